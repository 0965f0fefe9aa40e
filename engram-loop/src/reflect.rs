//! Reflect: the pages for people, their queue, and every change to them.

use engram_model::{ChangeSet, Engram, FileChange, Manifest, text::strip_md};
use engram_reflect::{
    Author, Comment, FOLDER, Item, Knowledge, PACT, PageInfo, PageSection, Reflections,
    STARTER_PACT, SectionDraft, Settlement, Thread,
};
use serde::Serialize;

use crate::{Error, Memory, Verb, Writer, Written, domain::Domain, write::Planned};

/// What a domain's pages need.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ReflectQueue {
    /// The domain.
    pub domain: String,
    /// The pact's text.
    pub pact: String,
    /// The pages, within `reflections/`.
    pub pages: Vec<String>,
    /// The most pressing first.
    pub items: Vec<Item>,
    /// How many threads wait for a person.
    pub open_threads: usize,
}

/// A page for people.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ReflectionPage {
    /// Its markdown, without frontmatter.
    pub content: String,
    /// Its threads.
    pub threads: Vec<Thread>,
}

impl Domain {
    pub(crate) fn reflections(&self) -> Result<Reflections, Error> {
        let (mut files, mut open) = (Vec::new(), vec![FOLDER.to_owned()]);
        while let Some(dir) = open.pop() {
            for entry in std::fs::read_dir(self.pages.root().join(&dir))
                .into_iter()
                .flatten()
                .flatten()
            {
                let (name, Ok(kind)) = (
                    entry.file_name().to_string_lossy().into_owned(),
                    entry.file_type(),
                ) else {
                    continue;
                };
                if kind.is_dir() && (!name.starts_with('.') || name == ".reflected") {
                    open.push(format!("{dir}{name}/"));
                } else if kind.is_file() && strip_md(&name).is_some() {
                    files.extend(
                        self.pages
                            .read(&format!("{dir}{name}"))?
                            .map(|bytes| (format!("{dir}{name}"), bytes)),
                    );
                }
            }
        }
        Ok(Reflections::new(&self.name, files))
    }

    fn engrams(&self) -> Result<Vec<Engram>, Error> {
        Ok(self.folder.read_all(&mut self.scan()?.1))
    }
}

impl Memory {
    /// Derives the reflect queue from the files. `domain` may be left out if only one has pages.
    /// Within an unattended run, it holds only what is left of that run's items.
    pub fn reflect_queue(&self, domain: Option<&str>) -> Result<ReflectQueue, Error> {
        let domain = self.switched_on(domain, "reflection")?;
        if !self.scope.curates(&domain.name) {
            return Err(Error::Forbidden(format!(
                "the queue of `{}` is for those who curate it; name a page to read",
                domain.name
            )));
        }
        self.derive_queue(&domain.name)
    }

    pub(crate) fn derive_queue(&self, domain: &str) -> Result<ReflectQueue, Error> {
        let domain = self.domain(domain)?;
        let (reflections, engrams) = (domain.reflections()?, domain.engrams()?);
        let mut items = reflections.queue(&Knowledge::new(&domain.name, &engrams, self.today()))?;
        items.retain(|item| {
            self.run
                .as_ref()
                .is_none_or(|run| run.places.contains(&item.place()))
        });
        Ok(ReflectQueue {
            domain: domain.name.clone(),
            pact: reflections.text("PACT.md")?,
            pages: reflections.pages().map(str::to_owned).collect(),
            open_threads: reflections
                .pages()
                .flat_map(|page| reflections.threads(page))
                .filter(Thread::waits_for_person)
                .count(),
            items,
        })
    }

    /// Lists the pages.
    pub fn reflection_pages(&self, domain: Option<&str>) -> Result<Vec<PageInfo>, Error> {
        Ok(self
            .switched_on(domain, "reflection")?
            .reflections()?
            .outline())
    }

    /// Reads a page section by section, each with its sources and whether it is out of date.
    pub fn reflection_sections(
        &self,
        domain: Option<&str>,
        page: &str,
    ) -> Result<Vec<PageSection>, Error> {
        let domain = self.switched_on(domain, "reflection")?;
        Ok(domain.reflections()?.sections(
            page,
            &Knowledge::new(&domain.name, &domain.engrams()?, self.today()),
        )?)
    }

    /// Reads a page and its threads.
    pub fn reflection(&self, domain: Option<&str>, page: &str) -> Result<ReflectionPage, Error> {
        let reflections = self.switched_on(domain, "reflection")?.reflections()?;
        Ok(ReflectionPage {
            content: reflections.text(page)?,
            threads: reflections.threads(page),
        })
    }
}

impl Writer<'_> {
    /// Switches Reflection on, and writes a starter pact if there is none. In a team domain this machine becomes its home.
    pub fn start_reflection(&self, domain: Option<&str>) -> Result<Written, Error> {
        let domain = self.memory.named_or_only(domain)?;
        self.plan(Verb::Configure, |plan| {
            let manifest = plan.edit_file(&domain.name, Manifest::PATH)?;
            manifest.set("reflection", engram_model::Value::Literal("on".into()))?;
            if crate::heartbeat::is_team(&domain.manifest().0) && manifest.field("reflection_home").is_none() {
                let needs = || Error::Invalid("a team domain's pages live in one place; name this one with `engram config set public_url URL`".into());
                manifest.set("reflection_home", self.memory.shared.config.settings.public_url.as_deref().ok_or_else(needs)?)?;
            }
            let pact = plan.edit_file(&domain.name, PACT)?;
            if pact.text().is_empty() {
                pact.append(STARTER_PACT)?;
            }
            Ok((None, "switch Reflection on".into()))
        })
    }

    /// Writes a section of a page from engrams.
    pub fn write_reflection(
        &self,
        domain: Option<&str>,
        writing: &SectionDraft,
    ) -> Result<Written, Error> {
        self.reflect(Verb::Reflect, domain, |pages, knowledge, author| {
            Ok(format!(
                "write section {} of {}",
                pages.write(writing, knowledge, author)?,
                writing.page
            ))
        })
    }

    /// Resolves a person's edit or a stale section without rewriting it.
    pub fn settle_reflection(
        &self,
        domain: Option<&str>,
        page: &str,
        section: &str,
        how: Settlement,
        sources: &[String],
    ) -> Result<Written, Error> {
        self.reflect(Verb::Reflect, domain, |pages, knowledge, _| {
            Ok(pages
                .settle(page, section, how, sources, knowledge)
                .map(|()| format!("settle {section} of {page}"))?)
        })
    }

    /// Records that the pages follow the changed pact.
    pub fn settle_pact(&self, domain: Option<&str>) -> Result<Written, Error> {
        self.reflect(Verb::Reflect, domain, |pages, _, _| {
            pages.settle_pact();
            Ok("take in the pact".into())
        })
    }

    /// Starts a thread, or answers in one.
    pub fn comment(&self, domain: Option<&str>, comment: &Comment) -> Result<Written, Error> {
        self.reflect(
            if self.memory.scope.is_agent {
                Verb::Reflect
            } else {
                Verb::Comment
            },
            domain,
            |pages, _, author| {
                Ok(format!(
                    "comment in thread {}",
                    pages.comment(comment, author)?
                ))
            },
        )
    }

    /// Puts a person's text under a section's heading, provided that the section is the version in [`expect`](Self::expect).
    pub fn revise_reflection(
        &self,
        domain: Option<&str>,
        page: &str,
        section: &str,
        content: &str,
    ) -> Result<Written, Error> {
        self.reflect(Verb::Revise, domain, |pages, _, _| {
            Ok(pages
                .revise(page, section, content, self.expect)
                .map(|()| format!("edit section {section} of {page}"))?)
        })
    }

    /// Replaces the pact, provided that its text has the checksum in [`expect`](Self::expect). An agent is refused.
    pub fn revise_pact(&self, domain: Option<&str>, text: &str) -> Result<Written, Error> {
        self.reflect(Verb::Reflect, domain, |pages, _, author| {
            match author.is_agent {
                true => Err(Error::Forbidden(
                    "an agent can't change the pact; ask a person to".into(),
                )),
                false => Ok(pages
                    .revise_pact(text, self.expect)
                    .map(|()| "change the pact".to_owned())?),
            }
        })
    }

    fn reflect(
        &self,
        verb: Verb,
        domain: Option<&str>,
        edit: impl Fn(&mut Reflections, &Knowledge<'_>, &Author) -> Result<String, Error>,
    ) -> Result<Written, Error> {
        let (memory, signature) = (self.memory, self.memory.signature());
        let domain = memory.switched_on(domain, "reflection")?;
        let author = Author::new(
            format!("{}, {}", signature.actor, signature.now),
            memory.scope.is_agent,
        );
        let unrecorded = (!self.dry_run && verb == Verb::Reflect)
            .then(|| memory.note_reflection_edits(domain).err())
            .flatten();
        let written = self.commit(verb, || {
            let (mut pages, engrams) = (
                domain.reflections()?,
                if verb == Verb::Reflect {
                    domain.engrams()?
                } else {
                    Vec::new()
                },
            );
            let mut changes = ChangeSet::new(
                edit(
                    &mut pages,
                    &Knowledge::new(&domain.name, &engrams, signature.today),
                    &author,
                )?,
                &signature.actor,
            );
            pages
                .changes()
                .into_iter()
                .for_each(|file: FileChange| changes.push(file));
            Ok(Planned {
                changes,
                ..Planned::default()
            })
        })?;
        let unrecorded = unrecorded.map(|why| format!("people's edits were not recorded: {why}"));
        Ok(Written {
            warnings: written.warnings.iter().cloned().chain(unrecorded).collect(),
            ..written
        })
    }
}
