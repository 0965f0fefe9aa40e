//! Writes a section from engrams, and settles the items that need no rewriting.

use std::{collections::HashSet, str::FromStr};

use engram_model::{
    Engram,
    text::{fold, split_path, squeeze, strip_md},
};

use crate::{
    arrange::plain_title,
    error::ReflectError,
    knowledge::Knowledge,
    page::{Page, Record, Section, Source, Tracked, generate_id, hash},
    paths::{PACT, SEEN_PACT, kept_path, page_path},
    reflections::Reflections,
    thread::{Author, Thread},
};

/// Opens the diff of a person's edit in the message that asks about it.
pub(crate) const EDIT_FENCE: &str = "```diff";

/// A section, written from engrams.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SectionDraft {
    /// The page's path within `reflections/`. The page is created if need be.
    pub page: String,
    /// The section's id or heading. A heading that the page lacks adds a section.
    pub section: String,
    /// The markdown under the heading.
    pub content: String,
    /// The engrams that it rests on. If this is empty, the section keeps those that it had.
    pub sources: Vec<String>,
    /// Refuses to replace a section that is there.
    pub must_be_new: bool,
    /// The title of the page, which must then be a new one.
    pub page_title: Option<String>,
}

/// How an item is resolved without rewriting the section.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Settlement {
    /// The engrams were changed to match a person's edit.
    Applied,
    /// A person's edit changed only the wording.
    Wording,
    /// The section is still right, although a source has changed.
    Current,
}

impl FromStr for Settlement {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match fold(text).as_str() {
            "applied" => Ok(Self::Applied),
            "wording" => Ok(Self::Wording),
            "current" => Ok(Self::Current),
            _ => Err("it is applied, wording or current"),
        }
    }
}

impl Reflections {
    /// Writes a section and returns its id.
    ///
    /// Its sources and text are recorded, so that it does not come back as a person's edit.
    pub fn write(
        &mut self,
        draft: &SectionDraft,
        knowledge: &Knowledge<'_>,
        author: &Author,
    ) -> Result<String, ReflectError> {
        let name = page_path(&draft.page)?;
        let mut page = self.page_or_new(&name)?;
        if let Some(title) = &draft.page_title {
            if self.pages().any(|other| fold(other) == fold(&name)) {
                return Err(ReflectError::Invalid(
                    "there is such a page already; add to that, or choose another title",
                ));
            }
            page.retitle(&plain_title(title)?)?;
        }
        let heading = squeeze(draft.section.trim_start_matches('#'));
        let existing = find_section(&page, &heading);
        if draft.must_be_new && existing.is_some() {
            return Err(ReflectError::Invalid(
                "the page has a section with that heading; edit that, or choose another",
            ));
        }

        let is_protected = match existing {
            Some(section) => self.is_protected(&name, &page, section),
            None => self.was_removed(&name, &page, &heading),
        };
        if author.is_agent && is_protected {
            return Err(ReflectError::PersonWrote);
        }

        let content = draft.content.replace("\r\n", "\n");
        let content = content.trim();
        let shown_heading = existing.map_or(&heading, |section| &section.heading);
        let text = format!("## {shown_heading}\n\n{content}\n");
        if heading.is_empty() || content.is_empty() || !Page::is_one_section(&text) {
            return Err(ReflectError::Invalid(
                "give a section's heading and its content, \
                 with no H1, H2, id line or open code fence in it",
            ));
        }

        let mut record = Record::default();
        if let Some(section) = existing {
            record = page.record(&section.id).cloned().unwrap_or_default();
            record.id = section.id.clone();
        } else {
            record.id = generate_id(&format!("{name} {heading} {}", page.file.text()));
        }
        record.sources = knowledge.sources(&draft.sources, &record.sources)?;
        if record.sources.is_empty() {
            return Err(ReflectError::Invalid(
                "a section needs sources; name the engrams that it rests on",
            ));
        }

        let id = record.id.clone();
        self.take_in(
            &name,
            &mut page,
            Tracked {
                record,
                text: Some(text),
            },
        )?;
        if !self.files.contains_key(SEEN_PACT) {
            self.settle_pact();
        }
        Ok(id)
    }

    /// Resolves a person's edit or a stale section, and leaves its text as it is.
    ///
    /// If any engrams are `named`, they replace the section's sources.
    pub fn settle(
        &mut self,
        page: &str,
        section: &str,
        how: Settlement,
        named: &[String],
        knowledge: &Knowledge<'_>,
    ) -> Result<(), ReflectError> {
        let name = page_path(page)?;
        let mut page = self.page(&name)?;
        let mut tracked = page.tracked(section)?;
        let settles_an_edit = how != Settlement::Current;
        if settles_an_edit != tracked.is_edited() {
            return Err(ReflectError::Invalid(
                "a person's edit is settled as applied or wording, and a stale section as current",
            ));
        }
        let sources = knowledge.sources(named, &tracked.record.sources)?;
        if how == Settlement::Applied && say_the_same(&sources, &tracked.record.sources) {
            return Err(ReflectError::Invalid(
                "no source of the section has changed; \
                 change the engrams first, and name any new one as a source",
            ));
        }
        // A change of wording says nothing about the sources, so a stale section stays stale.
        if how != Settlement::Wording || !named.is_empty() {
            tracked.record.sources = sources;
        }
        self.take_in(&name, &mut page, tracked)
    }

    /// Records that the pages follow the pact as it stands.
    pub fn settle_pact(&mut self) {
        self.files
            .insert(SEEN_PACT.into(), self.decoded(PACT).into());
    }

    /// Makes the tracked text the section as the agent last left it. With no text, this forgets the
    /// section.
    pub(crate) fn take_in(
        &mut self,
        name: &str,
        page: &mut Page,
        tracked: Tracked,
    ) -> Result<(), ReflectError> {
        let Tracked { mut record, text } = tracked;
        let kept_path = kept_path(name, &record.id);
        if let Some(text) = text {
            page.put(&record.id, &text)?;
            record.hash = Some(hash(&text));
            self.files.insert(kept_path, text.into());
            page.set_record(record)?;
        } else {
            self.files.remove(&kept_path);
            page.remove_record(&record.id)?;
        }
        self.store_page(name, page);
        Ok(())
    }

    /// Returns the page, or a blank one if it does not exist and the pact allows it.
    pub(crate) fn page_or_new(&self, name: &str) -> Result<Page, ReflectError> {
        if let Ok(page) = self.page(name) {
            return Ok(page);
        }
        if !self.pact()?.allows(name) {
            return Err(ReflectError::Path(name.to_owned()));
        }
        let text = format!("\n# {}\n", title_from_path(name));
        Ok(Page::new(Engram::parse(name, text.as_bytes())))
    }

    /// Returns whether a section holds a person's words, which an agent must not overwrite.
    pub(crate) fn is_protected(&self, name: &str, page: &Page, section: &Section) -> bool {
        page.is_edited(section)
            || page
                .record(&section.id)
                .is_some_and(|record| record.by_person)
            || self
                .threads(name)
                .iter()
                .any(|thread| thread.section == section.id && asks_about_edit(thread))
    }

    /// Returns whether a person removed the section with this id or heading, and that is unsettled.
    fn was_removed(&self, name: &str, page: &Page, id_or_heading: &str) -> bool {
        let wanted = plain_heading(&format!("## {id_or_heading}"));
        page.records
            .iter()
            .filter(|record| page.section(&record.id).is_none())
            .any(|record| {
                record.id == id_or_heading
                    || plain_heading(&self.kept_text(name, &record.id)) == wanted
            })
    }
}

/// Finds a section by its id or heading, also if the heading is given with other markup.
pub(crate) fn find_section<'a>(page: &'a Page, id_or_heading: &str) -> Option<&'a Section> {
    if let Some(section) = page.section(id_or_heading) {
        return Some(section);
    }
    let wanted = plain_heading(&format!("## {id_or_heading}"))?;
    page.sections
        .iter()
        .find(|section| fold(&section.heading) == wanted)
}

/// Returns the first heading of `markdown`, folded and without its markup.
fn plain_heading(markdown: &str) -> Option<String> {
    let parsed = Engram::parse("", markdown.as_bytes());
    let heading = parsed.headings().first()?;
    Some(fold(&heading.text))
}

/// Returns whether the agent has asked about a person's edit, and has had no answer.
fn asks_about_edit(thread: &Thread) -> bool {
    thread.waits_for_person()
        && thread
            .messages
            .last()
            .is_some_and(|last| last.text.contains(EDIT_FENCE))
}

/// Returns whether `sources` say nothing that the `previous` ones did not.
fn say_the_same(sources: &[Source], previous: &[Source]) -> bool {
    let checksums: HashSet<_> = previous.iter().map(|source| source.checksum).collect();
    sources.len() == previous.len()
        && sources
            .iter()
            .all(|source| checksums.contains(&source.checksum))
}

/// Returns `On call` for `topics/on-call.md`.
fn title_from_path(path: &str) -> String {
    let (_folder, stem) = split_path(strip_md(path).unwrap_or(path));
    let words = stem.replace(['-', '_'], " ");
    let mut characters = words.chars();
    match characters.next() {
        Some(first) => first.to_uppercase().chain(characters).collect(),
        None => String::new(),
    }
}

#[cfg(test)]
mod tests;
