//! Pages as a reader sees them, and a person's edit of one section.

use engram_model::{Address, Checksum, Engram};
use serde::Serialize;

use crate::{
    FOLDER, Knowledge, PACT, ReflectError, Reflections, Thread,
    page::{Page, Section, hash},
    queue::drift,
    reflections::page_path,
};

/// A page, in a list of them.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PageInfo {
    /// Its path within `reflections/`.
    pub page: String,
    /// Its title.
    pub title: String,
    /// The headings of its sections.
    pub headings: Vec<String>,
    /// How many of its threads wait for a person.
    pub open_threads: usize,
}

/// A section of a page, or the text between sections, which has no id.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PageSection {
    /// Its id.
    pub id: String,
    /// Its heading.
    pub heading: String,
    /// The markdown under the heading.
    pub content: String,
    /// What an edit of it must expect.
    pub version: Checksum,
    /// Why it is out of date.
    pub stale: Option<String>,
    /// Whether it holds a person's edit that is not settled.
    pub edited: bool,
    /// The engrams that it rests on.
    pub sources: Vec<Cited>,
}

/// An engram that a section rests on.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cited {
    /// Its address.
    pub address: Address,
    /// Its title.
    pub title: String,
}

/// A section's heading line or lines, and the rest.
fn parts(section: &Section) -> (&str, &str) {
    let end = Engram::parse("", section.text.as_bytes())
        .headings()
        .first()
        .map_or(0, |heading| heading.span.end);
    (&section.text[..end], section.text[end..].trim_matches('\n'))
}

impl Reflections {
    /// Each page's title and headings.
    pub fn outline(&self) -> Vec<PageInfo> {
        let describe = |name: &str| {
            let page = self.page(name).ok()?;
            Some(PageInfo {
                page: name.to_owned(),
                title: page.file.summary().title.clone(),
                headings: page
                    .sections
                    .into_iter()
                    .map(|section| section.heading)
                    .collect(),
                open_threads: self
                    .threads(name)
                    .into_iter()
                    .filter(Thread::waits_for_person)
                    .count(),
            })
        };
        self.pages().filter_map(describe).collect()
    }

    /// All of a page's text, in order.
    pub fn sections(
        &self,
        page: &str,
        knowledge: &Knowledge<'_>,
    ) -> Result<Vec<PageSection>, ReflectError> {
        let page = self.page(&page_path(page)?)?;
        let (text, mut all) = (page.file.text(), Vec::new());
        let between = |content: &str| {
            let ([id, heading], version) = (Default::default(), hash(content));
            (!content.trim().is_empty()).then(|| PageSection {
                id,
                heading,
                content: content.into(),
                version,
                stale: None,
                edited: false,
                sources: Vec::new(),
            })
        };
        let mut at = text.len() - page.file.body().len();
        for section in &page.sections {
            all.extend(between(&text[at..section.span.start]));
            at = section.span.end;
            let sources = page
                .record(&section.id)
                .map_or(&[][..], |record| &record.sources);
            let drifted: Vec<_> = sources
                .iter()
                .filter_map(|source| Some(drift(source, knowledge)?.0))
                .collect();
            let cited = |node| Cited {
                address: knowledge.graph.address(node),
                title: knowledge.graph.summary(node).title.clone(),
            };
            all.push(PageSection {
                id: section.id.clone(),
                heading: section.heading.clone(),
                content: parts(section).1.to_owned(),
                version: hash(&section.text),
                stale: (!drifted.is_empty()).then(|| drifted.join("; ")),
                edited: page.is_edited(section),
                sources: sources
                    .iter()
                    .filter_map(|source| knowledge.locate(source))
                    .map(cited)
                    .collect(),
            });
        }
        all.extend(between(&text[at..]));
        Ok(all)
    }

    /// Puts a person's text under a section's heading. It then stands in the queue as their edit.
    pub fn revise(
        &mut self,
        page: &str,
        section: &str,
        content: &str,
        expect: Option<Checksum>,
    ) -> Result<(), ReflectError> {
        let name = page_path(page)?;
        let mut page = self.page(&name)?;
        let own = page
            .section(section)
            .filter(|own| expect.is_none_or(|version| version == hash(&own.text)));
        let own = own.ok_or(ReflectError::Conflict)?;
        let (id, text) = (
            own.id.clone(),
            format!(
                "{}\n{}\n",
                parts(own).0,
                content.replace("\r\n", "\n").trim()
            ),
        );
        if content.trim().is_empty() || !Page::is_one_section(&text) {
            return Err(ReflectError::Invalid(
                "a section needs text, with no H1, H2 or open code fence in it",
            ));
        }
        page.put(&id, &text)?;
        self.files
            .insert(format!("{FOLDER}{name}"), page.file.to_bytes());
        Ok(())
    }

    /// Replaces the pact, whose version is the checksum of its text.
    pub fn revise_pact(
        &mut self,
        text: &str,
        expect: Option<Checksum>,
    ) -> Result<(), ReflectError> {
        if expect.is_some_and(|version| version != Checksum::of(self.decoded(PACT))) {
            return Err(ReflectError::Conflict);
        }
        self.files
            .insert(PACT.into(), text.replace("\r\n", "\n").into());
        self.pact().map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        ItemKind,
        testing::{PAGE, SECTION, Studio, agent, knowledge},
    };

    fn sections(studio: &Studio) -> Vec<PageSection> {
        studio
            .reflections
            .sections(PAGE, &knowledge(&studio.engrams))
            .unwrap()
    }

    #[test]
    fn the_outline_counts_the_threads_that_wait_for_a_person() {
        let mut studio = Studio::new();
        studio.say(None, &agent());
        let outline = studio.reflections.outline();
        assert_eq!(outline[0].headings, [SECTION]);
        assert_eq!(outline[0].open_threads, 1);
    }

    #[test]
    fn a_page_is_shown_whole_with_its_sources() {
        let sections = sections(&Studio::new());
        assert_eq!(sections[0].content.trim(), "# Overview");
        assert_eq!(sections[1].content, "We fire at cone 6.");
        assert_eq!(sections[1].sources[0].title, "Kiln");
    }

    #[test]
    fn a_revision_stands_in_the_queue_as_an_edit() {
        let mut studio = Studio::new();
        let version = Some(sections(&studio)[1].version);
        studio
            .reflections
            .revise(PAGE, SECTION, "Cone 8.", version)
            .unwrap();
        assert_eq!(studio.kinds(), [ItemKind::Edit]);
    }

    #[test]
    fn a_revision_of_an_outdated_version_is_a_conflict() {
        let mut studio = Studio::new();
        let version = Some(sections(&studio)[1].version);
        studio.write(SECTION, "Cone 10.").unwrap();
        let result = studio.reflections.revise(PAGE, SECTION, "Cone 8.", version);
        assert!(matches!(result, Err(ReflectError::Conflict)), "{result:?}");
    }
}
