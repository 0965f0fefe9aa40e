use std::collections::BTreeMap;

use engram_model::{
    Engram, FileChange,
    text::{decode, excerpt, strip_md},
};

use crate::{ReflectError, Thread, pact::Pact, page::Page, thread};

/// The folder of a domain that holds the pages.
pub const FOLDER: &str = "reflections/";
/// The agreement on the pages.
pub const PACT: &str = "reflections/PACT.md";
/// A pact to start from.
pub const STARTER_PACT: &str = "---\npaths: [\"**/*.md\"]\ncover: [\"**\"]\n---\n\n# Pact\n\n\
    - Audience: a colleague who is new to this subject.\n\
    - Depth: what holds now and why; history only where it explains the present.\n\
    - Style: a few pages of short sections, in plain prose.\n";
/// The pact as the agent last took it in.
pub(crate) const SEEN_PACT: &str = "reflections/.reflected/PACT.md";

/// Everything under a domain's `reflections/`. Edits are made in memory, and [`changes`](Self::changes) gives them.
#[derive(Clone, Debug)]
pub struct Reflections {
    pub(crate) domain: String,
    pub(crate) files: BTreeMap<String, Vec<u8>>,
    original: BTreeMap<String, Vec<u8>>,
}

impl Reflections {
    /// From the path and bytes of each markdown file there, `.reflected/` included.
    pub fn new(domain: &str, files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Self {
        let files: BTreeMap<_, _> = files.into_iter().collect();
        Self {
            domain: domain.to_owned(),
            original: files.clone(),
            files,
        }
    }

    /// The pages' paths within `reflections/`.
    pub fn pages(&self) -> impl Iterator<Item = &str> {
        self.files
            .keys()
            .filter_map(|path| path.strip_prefix(FOLDER))
            .filter(|page| is_page(page))
    }

    /// The text of a page, or of `PACT.md`, without its frontmatter.
    pub fn text(&self, page: &str) -> Result<String, ReflectError> {
        if is_pact(page) {
            Ok(self.decoded(PACT))
        } else {
            Ok(self.page(&page_path(page)?)?.file.body().to_owned())
        }
    }

    /// A page's threads.
    pub fn threads(&self, page: &str) -> Vec<Thread> {
        page_path(page)
            .map(|page| thread::parse(&self.decoded(&self.threads_file(&page))))
            .unwrap_or_default()
    }

    /// On each page that a person has edited, each section as the agent left it, and as it is now unless it was removed.
    #[doc(hidden)]
    pub fn drafts(&self) -> Vec<(String, Option<String>)> {
        let mut drafts = Vec::new();
        for (name, page) in self
            .pages()
            .filter_map(|name| Some((name, self.page(name).ok()?)))
        {
            let own = page.records.iter().filter(|record| !record.by_person);
            let own: Vec<_> = own
                .map(|record| {
                    (
                        self.decoded(&kept_path(name, &record.id)),
                        page.section(&record.id),
                    )
                })
                .collect();
            if own
                .iter()
                .any(|(_, now)| now.is_none_or(|section| page.is_edited(section)))
            {
                let known = own.into_iter().filter(|(kept, _)| !kept.is_empty());
                drafts.extend(
                    known.map(|(kept, now)| (kept, now.map(|section| section.text.clone()))),
                );
            }
        }
        drafts
    }

    /// What the edits come to.
    pub fn changes(&self) -> Vec<FileChange> {
        let paths: std::collections::BTreeSet<_> =
            self.files.keys().chain(self.original.keys()).collect();
        let changed = paths
            .into_iter()
            .filter(|path| self.original.get(*path) != self.files.get(*path));
        changed
            .map(|path| {
                FileChange::new(
                    &self.domain,
                    path,
                    self.original.get(path).cloned(),
                    self.files.get(path).cloned(),
                )
            })
            .collect()
    }

    /// The page's own file of threads; or, after a rename, one with no page that names a section of it.
    pub(crate) fn threads_file(&self, page: &str) -> String {
        let own = threads_path(page);
        let is_left_behind = |path: &&String| {
            let has_no_page = path
                .strip_suffix(".threads.md")
                .is_some_and(|bare| !self.files.contains_key(&format!("{bare}.md")));
            let is_about = |page: Page| {
                thread::parse(&self.decoded(path))
                    .iter()
                    .any(|thread| page.section(&thread.section).is_some())
            };
            !self.files.contains_key(&own) && has_no_page && self.page(page).is_ok_and(is_about)
        };
        self.files
            .keys()
            .find(is_left_behind)
            .cloned()
            .unwrap_or(own)
    }

    pub(crate) fn decoded(&self, path: &str) -> String {
        self.files
            .get(path)
            .map(|bytes| decode(bytes))
            .unwrap_or_default()
    }

    pub(crate) fn pact(&self) -> Result<Pact, ReflectError> {
        Pact::parse(self.files.get(PACT).map_or(&[], Vec::as_slice))
    }

    pub(crate) fn page(&self, page: &str) -> Result<Page, ReflectError> {
        let bytes =
            self.files
                .get(&format!("{FOLDER}{page}"))
                .ok_or_else(|| ReflectError::NoPage {
                    page: excerpt(page, 100),
                    known: self.pages().take(30).map(str::to_owned).collect(),
                })?;
        Ok(Page::new(Engram::parse(page, bytes)))
    }
}

/// Whether `page` names the pact.
#[doc(hidden)]
pub fn is_pact(page: &str) -> bool {
    page.trim().trim_start_matches(FOLDER) == "PACT.md"
}

fn is_page(page: &str) -> bool {
    let is_plain = |part: &str| {
        !part.is_empty()
            && !part.starts_with('.')
            && !part.contains(|c: char| c.is_control() || "\\:".contains(c))
    };
    page.split('/').all(is_plain)
        && !page.eq_ignore_ascii_case("PACT.md")
        && strip_md(page).is_some_and(|bare| !bare.to_lowercase().ends_with(".threads"))
}

/// A page's path within `reflections/`, from the ways in which people name it.
pub(crate) fn page_path(name: &str) -> Result<String, ReflectError> {
    let name = name.trim().trim_start_matches(FOLDER);
    let page = if strip_md(name).is_some() {
        name.to_owned()
    } else {
        format!("{name}.md")
    };
    if is_page(&page) {
        Ok(page)
    } else {
        Err(ReflectError::Path(excerpt(name, 100)))
    }
}

fn threads_path(page: &str) -> String {
    format!("{FOLDER}{}.threads.md", strip_md(page).unwrap_or(page))
}

/// Where the text of a section is kept as the agent last left it.
pub(crate) fn kept_path(page: &str, id: &str) -> String {
    format!(
        "{FOLDER}.reflected/{}/{id}.md",
        strip_md(page).unwrap_or(page)
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{PAGE, Studio, person};

    #[test]
    fn a_page_can_be_named_with_or_without_folder_and_extension() {
        for name in ["kiln", "kiln.md", " reflections/kiln.md "] {
            assert_eq!(page_path(name).unwrap(), "kiln.md");
        }
    }

    #[test]
    fn a_page_cannot_leave_the_folder_or_take_a_reserved_name() {
        for name in [
            "../kiln",
            "/kiln",
            "c:kiln",
            ".reflected/a",
            "pact",
            "a.threads",
        ] {
            assert!(page_path(name).is_err(), "{name}");
        }
    }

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
