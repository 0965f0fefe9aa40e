//! Pages as a reader sees them, and a person's edit of one section or of the pact.

use engram_model::{Address, Checksum};
use serde::Serialize;

use crate::{
    error::ReflectError,
    knowledge::{Drift, Knowledge},
    page::{Page, Section, split_heading},
    paths::{PACT, page_path},
    reflections::Reflections,
};

/// A page, in a list of them.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PageInfo {
    /// The page's path within `reflections/`.
    pub page: String,
    /// The page's title.
    pub title: String,
    /// The headings of its sections.
    pub headings: Vec<String>,
    /// How many of its threads wait for a person.
    pub open_threads: usize,
}

/// A section of a page, or the text between sections.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PageSection {
    /// The section's id, which is empty for text between sections.
    pub id: String,
    /// The section's heading, which is empty for text between sections.
    pub heading: String,
    /// The markdown under the heading.
    pub content: String,
    /// The version to pass to [`Reflections::revise`], which then detects a concurrent edit.
    pub version: Checksum,
    /// Why it is out of date, if it is.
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
    /// The engram's address.
    pub address: Address,
    /// The engram's title.
    pub title: String,
    /// The engram's file, relative to its domain.
    pub path: String,
    /// Whether a session has reported it as wrong since it was last verified.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_contradicted: bool,
}

impl Reflections {
    /// Returns each page's title and headings, by its `order` and then by its path.
    pub fn outline(&self) -> Vec<PageInfo> {
        let orphans = self.orphaned_threads();
        let mut outline = Vec::new();
        let mut pages = Vec::from_iter(
            self.pages()
                .filter_map(|name| Some((name, self.page(name).ok()?))),
        );
        pages.sort_by_key(|(_, page)| page.order());
        for (name, page) in pages {
            let threads = self.threads_with(name, &orphans);
            outline.push(PageInfo {
                page: name.to_owned(),
                title: page.file.summary().title.clone(),
                headings: page
                    .sections
                    .into_iter()
                    .map(|section| section.heading)
                    .collect(),
                open_threads: threads
                    .iter()
                    .filter(|thread| thread.waits_for_person())
                    .count(),
            });
        }
        outline
    }

    /// Returns all of a page's text in order: its sections, and whatever stands between them.
    pub fn sections(
        &self,
        page: &str,
        knowledge: &Knowledge<'_>,
    ) -> Result<Vec<PageSection>, ReflectError> {
        let page = self.page(&page_path(page)?)?;
        let text = page.file.text();
        let mut sections = Vec::new();
        let mut shown_up_to = text.len() - page.file.body().len();
        for section in &page.sections {
            push_untracked(&mut sections, &text[shown_up_to..section.span.start]);
            sections.push(PageSection::new(section, &page, knowledge));
            shown_up_to = section.span.end;
        }
        push_untracked(&mut sections, &text[shown_up_to..]);
        Ok(sections)
    }

    /// Puts a person's text under a section's heading. It then stands in the queue as their edit.
    ///
    /// It is a conflict if the section is gone, or if `expect` is given and is not its version.
    pub fn revise(
        &mut self,
        page: &str,
        section: &str,
        content: &str,
        expect: Option<Checksum>,
    ) -> Result<(), ReflectError> {
        let name = page_path(page)?;
        let mut page = self.page(&name)?;
        let section = page.section(section).ok_or(ReflectError::Conflict)?;
        if expect.is_some_and(|version| version != version_of(&section.text)) {
            return Err(ReflectError::Conflict);
        }
        let (heading, _) = split_heading(&section.text);
        let content = content.replace("\r\n", "\n");
        let text = format!(
            "{heading}\n{}\n",
            content.trim_end().trim_start_matches('\n')
        );
        if content.trim().is_empty() || !Page::is_one_section(&text) {
            return Err(ReflectError::Invalid(
                "a section needs text, with no H1, H2 or open code fence in it",
            ));
        }
        let id = section.id.clone();
        page.put(&id, &text)?;
        self.store_page(&name, &page);
        Ok(())
    }

    /// Replaces the pact, and returns an error if the replacement can't be read.
    ///
    /// It is a conflict if `expect` is given and is not the checksum of the pact's present text.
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
        self.pact()?;
        Ok(())
    }
}

impl PageSection {
    fn new(section: &Section, page: &Page, knowledge: &Knowledge<'_>) -> Self {
        let sources = match page.record(&section.id) {
            Some(record) => record.sources.as_slice(),
            None => &[],
        };
        let mut cited = Vec::new();
        for node in sources.iter().filter_map(|source| knowledge.locate(source)) {
            cited.push(Cited {
                address: knowledge.graph.address(node),
                title: knowledge.graph.summary(node).title.clone(),
                path: knowledge.graph.summary(node).path.clone(),
                is_contradicted: false,
            });
        }
        let (_, content) = split_heading(&section.text);
        Self {
            id: section.id.clone(),
            heading: section.heading.clone(),
            content: content.trim_matches('\n').to_owned(),
            version: version_of(&section.text),
            stale: Drift::describe(&knowledge.drifts(sources)),
            edited: page.is_edited(section),
            sources: cited,
        }
    }
}

/// Returns the version of a section. Indentation counts, since it shapes lists and code. The blank
/// lines at the end do not, since they come and go with the next section.
fn version_of(text: &str) -> Checksum {
    Checksum::of(text.trim_end())
}

/// Adds text that lies outside every section, unless it is blank.
fn push_untracked(sections: &mut Vec<PageSection>, content: &str) {
    if content.trim().is_empty() {
        return;
    }
    sections.push(PageSection {
        id: String::new(),
        heading: String::new(),
        content: content.to_owned(),
        version: version_of(content),
        stale: None,
        edited: false,
        sources: Vec::new(),
    });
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
