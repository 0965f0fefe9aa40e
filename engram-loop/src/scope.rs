//! The public description of what an actor may do.

use engram_model::text::fold;

/// Who acts, and what they may read and do. A [`Memory`](crate::Memory) enforces its scope on
/// every operation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scope {
    /// `human:<id>`, `process:<id>` or `<tool>/<version>`.
    pub actor: String,
    /// The domains that can be read; all if absent. The others look as if they did not exist.
    pub read: Option<Vec<String>>,
    /// The domains that can be changed; all readable ones if absent.
    pub write: Option<Vec<String>>,
    /// The domains whose pact, reflect queue and house rules can be worked on; all writable ones
    /// if absent.
    pub curate: Option<Vec<String>>,
    /// The verbs that can be used; all if absent.
    pub verbs: Option<Vec<Verb>>,
    /// An agent can't change a manifest or `reflections/`, or sign as someone else.
    pub is_agent: bool,
    /// The agent session that retrievals and reports count under; else one for each actor and day.
    pub session: Option<String>,
    /// Further domains whose pages can be read and commented on, though their engrams can't be.
    pub comment: Vec<String>,
    /// The domains in which rights can be given and the canary cleared; all curated ones if absent.
    pub admin: Option<Vec<String>>,
}

/// A kind of change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verb {
    /// Write a new engram.
    Write,
    /// Edit, verify, retire or acknowledge.
    Edit,
    /// Replace an engram by a successor.
    Supersede,
    /// Move a part of an engram into a new one.
    Split,
    /// Move or retitle.
    Relocate,
    /// Delete an engram.
    Delete,
    /// Apply the mechanical findings.
    Fix,
    /// Merge tags.
    MergeTags,
    /// Undo a change.
    Undo,
    /// Append to the journal, or settle a line of the state.
    Journal,
    /// Write a page for people, settle an item of its queue, change the pact, or comment as an
    /// agent.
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

/// How far a scope reaches into one domain. Each level includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    Hidden,
    Pages,
    Read,
    Write,
    Curate,
    Admin,
}

impl Verb {
    pub(crate) fn is_for_pages(self) -> bool {
        matches!(self, Self::Reflect | Self::Revise | Self::Comment)
    }
}

impl Scope {
    /// Returns the scope of a person, who may do anything.
    pub fn person(actor: impl Into<String>) -> Self {
        Self {
            actor: actor.into(),
            read: None,
            write: None,
            curate: None,
            verbs: None,
            is_agent: false,
            session: None,
            comment: Vec::new(),
            admin: None,
        }
    }

    /// Returns the scope of an agent, which may use every verb on engrams.
    pub fn agent(actor: impl Into<String>) -> Self {
        Self {
            is_agent: true,
            ..Self::person(actor)
        }
    }

    /// Returns the same scope with no verbs.
    #[must_use]
    pub fn read_only(self) -> Self {
        Self {
            verbs: Some(Vec::new()),
            ..self
        }
    }

    /// Whether the scope includes `verb`.
    pub fn allows(&self, verb: Verb) -> bool {
        self.verbs
            .as_ref()
            .is_none_or(|verbs| verbs.contains(&verb))
    }

    /// Whether what the actor says on a page is an agent's word. That is also so for a process or a
    /// tool that has a person's rights, as on the command line.
    pub(crate) fn speaks_as_agent(&self) -> bool {
        let is_program = self.actor.starts_with("process:") || self.actor.contains('/');
        self.is_agent || (is_program && !self.actor.starts_with("human:"))
    }

    pub(crate) fn level(&self, domain: &str) -> Level {
        let includes = |names: &Option<Vec<String>>| match names {
            Some(names) => lists(names, domain),
            None => true,
        };
        if !includes(&self.read) && !lists(&self.comment, domain) {
            Level::Hidden
        } else if !includes(&self.read) {
            Level::Pages
        } else if !includes(&self.write) {
            Level::Read
        } else if !includes(&self.curate) {
            Level::Write
        } else if !includes(&self.admin) {
            Level::Curate
        } else {
            Level::Admin
        }
    }

    /// Returns `requested`, less every right that this scope lacks. The actor and the session are
    /// no rights, and are taken from `requested`.
    pub(crate) fn narrow(&self, requested: Self) -> Self {
        let mut comment = [&self.comment[..], &requested.comment].concat();
        comment.retain(|domain| self.level(domain).min(requested.level(domain)) == Level::Pages);
        let verbs = match requested.verbs {
            Some(verbs) => Some(
                verbs
                    .into_iter()
                    .filter(|&verb| self.allows(verb))
                    .collect(),
            ),
            None => self.verbs.clone(),
        };
        Self {
            actor: requested.actor,
            session: requested.session,
            is_agent: self.is_agent || requested.is_agent,
            read: in_both(&self.read, requested.read),
            write: in_both(&self.write, requested.write),
            curate: in_both(&self.curate, requested.curate),
            admin: in_both(&self.admin, requested.admin),
            comment,
            verbs,
        }
    }
}

/// Intersects two lists of domains, where an absent list stands for all.
fn in_both(first: &Option<Vec<String>>, second: Option<Vec<String>>) -> Option<Vec<String>> {
    match (first, second) {
        (Some(first), Some(mut second)) => {
            second.retain(|domain| lists(first, domain));
            Some(second)
        }
        (Some(first), None) => Some(first.clone()),
        (None, second) => second,
    }
}

fn lists(names: &[String], domain: &str) -> bool {
    let domain = fold(domain);
    names.iter().any(|name| fold(name) == domain)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns every scope that lists, or does not list, the domain `kb` in each of its lists.
    fn every_scope() -> Vec<Scope> {
        let lists = [None, Some(Vec::new()), Some(vec!["KB".to_owned()])];
        let mut scopes = Vec::new();
        for read in &lists {
            for write in &lists {
                for curate in &lists {
                    for comment in [Vec::new(), vec!["kb".to_owned()]] {
                        scopes.push(Scope {
                            read: read.clone(),
                            write: write.clone(),
                            curate: curate.clone(),
                            admin: write.clone(),
                            comment,
                            ..Scope::person("human:test")
                        });
                    }
                }
            }
        }
        scopes
    }

    #[test]
    fn narrowing_gives_the_lower_of_the_two_levels() {
        for held in every_scope() {
            for requested in every_scope() {
                let lower = held.level("kb").min(requested.level("kb"));
                assert_eq!(held.narrow(requested).level("kb"), lower, "{held:?}");
            }
        }
    }

    #[test]
    fn narrowing_gives_no_verb_back_and_makes_no_agent_a_person() {
        let held = Scope::agent("tool/1").read_only();

        let narrowed = held.narrow(Scope::person("human:test"));

        assert_eq!(narrowed.verbs, Some(Vec::new()));
        assert!(narrowed.is_agent);
    }
}
