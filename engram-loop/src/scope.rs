use engram_model::text::fold;

/// Who acts, and what they may read and do. [`Memory`](crate::Memory) enforces it on every finished change.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scope {
    /// `human:<id>`, `process:<id>` or `<tool>/<version>`.
    pub actor: String,
    /// The domains that can be read; all if absent. The others look as if they did not exist.
    pub read: Option<Vec<String>>,
    /// The domains that can be changed; all readable ones if absent.
    pub write: Option<Vec<String>>,
    /// The domains whose pact and reflect queue can be worked on; all writable ones if absent.
    pub curate: Option<Vec<String>>,
    /// The verbs that can be used; all if absent.
    pub verbs: Option<Vec<Verb>>,
    /// An agent can't change a manifest or `reflections/`, or sign as someone else.
    pub is_agent: bool,
    /// The agent session that retrievals and reports count under; else one for each actor and day.
    pub session: Option<String>,
}

/// A kind of change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verb {
    /// Write a new engram.
    Write,
    /// Edit, verify, retire or acknowledge.
    Edit,
    /// Supersede.
    Supersede,
    /// Split.
    Split,
    /// Move or retitle.
    Relocate,
    /// Delete.
    Delete,
    /// Apply the mechanical findings.
    Fix,
    /// Merge tags.
    MergeTags,
    /// Undo a change.
    Undo,
    /// Append to the journal, or settle a line of the state.
    Journal,
    /// Write a page for people, settle an item of its queue, change the pact, or comment as an agent.
    Reflect,
    /// Edit a section of a page as a person.
    Revise,
    /// Comment on a page as a person. It takes no more than the right to read.
    Comment,
    /// Change a switch of the manifest.
    Configure,
    /// Report, review, consolidate, and for a person decide on what that leaves.
    Learn,
}

impl Verb {
    pub(crate) fn is_for_pages(self) -> bool {
        matches!(self, Self::Reflect | Self::Revise | Self::Comment)
    }
}

impl Scope {
    /// A person, who may do anything.
    pub fn person(actor: impl Into<String>) -> Self {
        Self {
            actor: actor.into(),
            read: None,
            write: None,
            curate: None,
            verbs: None,
            is_agent: false,
            session: None,
        }
    }

    /// An agent, which may use every verb on engrams.
    pub fn agent(actor: impl Into<String>) -> Self {
        Self {
            is_agent: true,
            ..Self::person(actor)
        }
    }

    /// The same scope with no verbs.
    #[must_use]
    pub fn read_only(self) -> Self {
        Self {
            verbs: Some(Vec::new()),
            ..self
        }
    }

    /// Whether it includes `verb`.
    pub fn allows(&self, verb: Verb) -> bool {
        self.verbs
            .as_ref()
            .is_none_or(|verbs| verbs.contains(&verb))
    }

    pub(crate) fn reads(&self, domain: &str) -> bool {
        lists(&self.read, domain)
    }

    pub(crate) fn curates(&self, domain: &str) -> bool {
        self.writes(domain) && lists(&self.curate, domain)
    }

    pub(crate) fn writes(&self, domain: &str) -> bool {
        self.reads(domain) && lists(&self.write, domain)
    }
}

fn lists(names: &Option<Vec<String>>, domain: &str) -> bool {
    names
        .as_ref()
        .is_none_or(|names| names.iter().any(|name| fold(name) == fold(domain)))
}
