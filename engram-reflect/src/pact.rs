use engram_model::{Engram, ProblemKind, Summary, text::fold};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::{PACT, ReflectError};

/// What code reads of the pact. Its prose, on audience, depth and style, is for the agent.
pub(crate) struct Pact {
    paths: GlobSet,
    cover: GlobSet,
    tags: Vec<String>,
}

impl Pact {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, ReflectError> {
        let file = Engram::parse(PACT, bytes);
        if let Some(problem) = file
            .problems()
            .iter()
            .find(|problem| problem.kind != ProblemKind::Encoding)
        {
            return Err(ReflectError::Pact(format!(
                "line {}: {}",
                problem.line, problem.message
            )));
        }
        let list = |key| {
            file.field(key)
                .map(|field| field.value.scalars())
                .unwrap_or_default()
        };
        let globs = |patterns: Vec<&str>| {
            let mut set = GlobSetBuilder::new();
            for pattern in patterns {
                let pattern = if pattern.ends_with('/') {
                    format!("{pattern}**")
                } else {
                    pattern.to_owned()
                };
                set.add(
                    GlobBuilder::new(&pattern)
                        .literal_separator(true)
                        .case_insensitive(true)
                        .build()?,
                );
            }
            set.build()
        };
        let bad = |error: globset::Error| ReflectError::Pact(error.to_string());
        let (tags, cover): (Vec<_>, Vec<_>) = list("cover")
            .into_iter()
            .partition(|entry| entry.starts_with('#') || entry.starts_with("tag:"));
        let tags = tags
            .into_iter()
            .map(|tag| fold(tag.trim_start_matches("tag:").trim_start_matches('#')))
            .collect();
        let paths = list("paths")
            .into_iter()
            .map(|path| path.trim_start_matches(crate::FOLDER))
            .collect();
        Ok(Self {
            paths: globs(paths).map_err(bad)?,
            cover: globs(cover).map_err(bad)?,
            tags,
        })
    }

    /// `page` is relative to `reflections/`.
    pub(crate) fn allows(&self, page: &str) -> bool {
        self.paths.is_empty() || self.paths.is_match(page)
    }

    pub(crate) fn covers(&self, summary: &Summary) -> bool {
        self.cover.is_match(&summary.path)
            || summary
                .tags
                .iter()
                .any(|tag| self.tags.contains(&fold(tag)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pact(frontmatter: &str) -> Result<Pact, ReflectError> {
        Pact::parse(format!("---\n{frontmatter}\n---\n").as_bytes())
    }

    fn covers(pact: &Pact, path: &str, text: &str) -> bool {
        pact.covers(Engram::parse(path, text.as_bytes()).summary())
    }

    #[test]
    fn an_empty_pact_allows_any_page_and_covers_nothing() {
        let pact = Pact::parse(b"").unwrap();
        assert!(pact.allows("any/page.md"));
        assert!(!covers(&pact, "kiln.md", ""));
    }

    #[test]
    fn a_star_stays_within_one_folder() {
        let pact = pact("paths: ['topics/*.md']").unwrap();
        assert!(pact.allows("Topics/kiln.md"));
        assert!(!pact.allows("topics/old/kiln.md"));
    }

    #[test]
    fn engrams_are_covered_by_glob_or_tag() {
        let pact = pact("cover: ['decisions/', '#On-Call']").unwrap();
        assert!(covers(&pact, "decisions/2026/kiln.md", ""));
        assert!(covers(&pact, "pager.md", "---\ntags: [on-call]\n---\n"));
        assert!(!covers(&pact, "pager.md", ""));
    }

    #[test]
    fn a_broken_glob_is_an_error() {
        assert!(matches!(pact("cover: ['[']"), Err(ReflectError::Pact(_))));
    }
}
