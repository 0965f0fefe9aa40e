//! The files of a domain's `reflections/` folder, held in memory.

use std::collections::{BTreeMap, BTreeSet};

use engram_model::{
    Engram, FileChange,
    text::{decode, excerpt},
};

use crate::{
    error::ReflectError,
    pact::Pact,
    page::Page,
    paths::{
        FOLDER, PACT, SHOWN_NAME_CHARS, THREADS_SUFFIX, is_pact, is_page, kept_path, page_path,
        threads_path,
    },
    thread::{self, Thread},
};

/// The most pages that the error for a missing page lists.
const MAX_LISTED_PAGES: usize = 30;

/// Everything under a domain's `reflections/`.
///
/// Edits are made in memory, and [`changes`](Self::changes) returns them.
#[derive(Clone, Debug)]
pub struct Reflections {
    domain: String,
    /// The bytes of each file with the edits made, by its path within the domain.
    pub(crate) files: BTreeMap<String, Vec<u8>>,
    /// The same files before any edit.
    original: BTreeMap<String, Vec<u8>>,
}

impl Reflections {
    /// Takes the path and bytes of each markdown file in the folder, `.reflected/` included.
    pub fn new(domain: &str, files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Self {
        let files: BTreeMap<_, _> = files.into_iter().collect();
        Self {
            domain: domain.to_owned(),
            original: files.clone(),
            files,
        }
    }

    /// Returns the pages' paths within `reflections/`.
    pub fn pages(&self) -> impl Iterator<Item = &str> {
        self.files
            .keys()
            .filter_map(|path| path.strip_prefix(FOLDER))
            .filter(|page| is_page(page))
    }

    /// Returns the text of a page without its frontmatter, or the whole text of `PACT.md`.
    pub fn text(&self, page: &str) -> Result<String, ReflectError> {
        if is_pact(page) {
            return Ok(self.decoded(PACT));
        }
        let page = self.page(&page_path(page)?)?;
        Ok(page.file.body().to_owned())
    }

    /// Returns a page's threads, in the order in which they were started.
    pub fn threads(&self, page: &str) -> Vec<Thread> {
        self.threads_with(page, &self.orphaned_threads())
    }

    /// Returns a page's threads, for a caller that looks for the orphans once for many pages.
    pub(crate) fn threads_with(&self, page: &str, orphans: &[OrphanedThreads]) -> Vec<Thread> {
        let Ok(page) = page_path(page) else {
            return Vec::new();
        };
        thread::parse(&self.decoded(&self.threads_file(&page, orphans)))
    }

    /// Returns the agent's sections on each page where a person has edited or removed one of them.
    ///
    /// Each pair is a section's text as the agent left it, and its present text unless it was
    /// removed. The two are equal for a section that the person left alone.
    pub fn drafts(&self) -> Vec<(String, Option<String>)> {
        let mut drafts = Vec::new();
        for name in self.pages() {
            let Ok(page) = self.page(name) else {
                continue;
            };
            let mut page_drafts = Vec::new();
            let mut is_edited = false;
            for record in page.records.iter().filter(|record| !record.by_person) {
                let section = page.section(&record.id);
                is_edited |= section.is_none_or(|section| page.is_edited(section));
                let kept = self.kept_text(name, &record.id);
                if !kept.is_empty() {
                    page_drafts.push((kept, section.map(|section| section.text.clone())));
                }
            }
            if is_edited {
                drafts.extend(page_drafts);
            }
        }
        drafts
    }

    /// Returns a change for each file that the edits have created, altered or removed.
    pub fn changes(&self) -> Vec<FileChange> {
        let paths: BTreeSet<_> = self.files.keys().chain(self.original.keys()).collect();
        let mut changes = Vec::new();
        for path in paths {
            let before = self.original.get(path);
            let after = self.files.get(path);
            if before != after {
                changes.push(FileChange::new(
                    &self.domain,
                    path,
                    before.cloned(),
                    after.cloned(),
                ));
            }
        }
        changes
    }

    /// Returns the path of the file that holds a page's threads.
    ///
    /// That is the file beside the page. If there is none, the page may have been renamed, so an
    /// orphaned file that names one of its sections is taken.
    pub(crate) fn threads_file(&self, name: &str, orphans: &[OrphanedThreads]) -> String {
        let beside = threads_path(name);
        if !orphans.is_empty()
            && !self.files.contains_key(&beside)
            && let Ok(page) = self.page(name)
            && let Some(orphan) = orphans.iter().find(|orphan| orphan.is_about(&page))
        {
            return orphan.path.clone();
        }
        beside
    }

    /// Returns the files of threads that have no page beside them.
    pub(crate) fn orphaned_threads(&self) -> Vec<OrphanedThreads> {
        let mut orphans = Vec::new();
        for path in self.files.keys() {
            if let Some(stem) = path.strip_suffix(THREADS_SUFFIX)
                && !self.files.contains_key(&format!("{stem}.md"))
            {
                orphans.push(OrphanedThreads {
                    path: path.clone(),
                    threads: thread::parse(&self.decoded(path)),
                });
            }
        }
        orphans
    }

    /// Returns the bytes of a file, or nothing if it does not exist.
    pub(crate) fn bytes(&self, path: &str) -> &[u8] {
        self.files.get(path).map_or(&[], Vec::as_slice)
    }

    /// Returns the text of a file, or nothing if it does not exist.
    pub(crate) fn decoded(&self, path: &str) -> String {
        decode(self.bytes(path))
    }

    /// Returns a section's text as the agent last left it, or nothing if none is kept.
    pub(crate) fn kept_text(&self, page: &str, section_id: &str) -> String {
        self.decoded(&kept_path(page, section_id))
    }

    pub(crate) fn pact(&self) -> Result<Pact, ReflectError> {
        Pact::parse(self.bytes(PACT))
    }

    /// Parses the page with this path within `reflections/`.
    pub(crate) fn page(&self, name: &str) -> Result<Page, ReflectError> {
        let Some(bytes) = self.files.get(&format!("{FOLDER}{name}")) else {
            return Err(ReflectError::NoPage {
                page: excerpt(name, SHOWN_NAME_CHARS),
                known: self
                    .pages()
                    .take(MAX_LISTED_PAGES)
                    .map(str::to_owned)
                    .collect(),
            });
        };
        Ok(Page::new(Engram::parse(name, bytes)))
    }

    pub(crate) fn store_page(&mut self, name: &str, page: &Page) {
        self.files
            .insert(format!("{FOLDER}{name}"), page.file.to_bytes());
    }
}

/// A file of threads whose page was renamed or removed.
pub(crate) struct OrphanedThreads {
    path: String,
    threads: Vec<Thread>,
}

impl OrphanedThreads {
    fn is_about(&self, page: &Page) -> bool {
        self.threads
            .iter()
            .any(|thread| page.section(&thread.section).is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{PAGE, Studio, person};

    #[test]
    fn threads_follow_a_renamed_page() {
        let mut studio = Studio::new();
        studio.say(None, &person());
        let files = &mut studio.reflections.files;
        let page = files.remove(&format!("{FOLDER}{PAGE}")).unwrap();
        files.insert(format!("{FOLDER}renamed.md"), page);
        files.insert(format!("{FOLDER}unrelated.md"), b"## Glazes\n".to_vec());
        assert_eq!(studio.reflections.threads("renamed").len(), 1);
        assert_eq!(studio.reflections.threads("unrelated").len(), 0);
    }

    #[test]
    fn an_edit_makes_every_section_of_its_page_a_draft() {
        let mut studio = Studio::new();
        studio.write("Cooling", "Wait a day.").unwrap();
        assert_eq!(studio.reflections.drafts(), []);

        studio.edit(|text| text.replace("a day", "a week"));

        let drafts = studio.reflections.drafts();
        assert_eq!(drafts.len(), 2);
        assert_eq!(
            drafts[1],
            (
                "## Cooling\n\nWait a day.\n".into(),
                Some("## Cooling\n\nWait a week.\n".into())
            )
        );
    }
}
