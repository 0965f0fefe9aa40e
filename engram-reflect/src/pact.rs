//! Reads the pact, which says what pages may exist and what engrams they must cover.

use engram_model::{Engram, ProblemKind, Summary, text::fold};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::{
    error::ReflectError,
    paths::{FOLDER, PACT},
};

/// A pact to start from, which allows any page and covers every engram.
pub const STARTER_PACT: &str = "---\npaths: [\"**/*.md\"]\ncover: [\"**\"]\n---\n\n# Pact\n\n\
    - Audience: a colleague who is new to this subject.\n\
    - Depth: what holds now and why; history only where it explains the present.\n\
    - Style: a few pages of short sections, in plain prose.\n";

/// The frontmatter of the pact. Its prose, on audience, depth and style, is only for the agent.
pub(crate) struct Pact {
    allowed_pages: GlobSet,
    covered_paths: GlobSet,
    covered_tags: Vec<String>,
}

impl Pact {
    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, ReflectError> {
        let file = Engram::parse(PACT, bytes);
        for problem in file.problems() {
            if problem.kind != ProblemKind::Encoding {
                let message = format!("line {}: {}", problem.line, problem.message);
                return Err(ReflectError::Pact(message));
            }
        }
        let list = |key| {
            file.field(key)
                .map(|field| field.value.scalars())
                .unwrap_or_default()
        };

        let pages: Vec<_> = list("paths")
            .into_iter()
            .map(|pattern| pattern.trim_start_matches(FOLDER))
            .collect();
        let mut covered_paths = Vec::new();
        let mut covered_tags = Vec::new();
        for entry in list("cover") {
            if entry.starts_with('#') || entry.starts_with("tag:") {
                let tag = entry.trim_start_matches("tag:").trim_start_matches('#');
                covered_tags.push(fold(tag));
            } else {
                covered_paths.push(entry);
            }
        }
        let invalid = |error: globset::Error| ReflectError::Pact(error.to_string());
        Ok(Self {
            allowed_pages: glob_set(&pages).map_err(invalid)?,
            covered_paths: glob_set(&covered_paths).map_err(invalid)?,
            covered_tags,
        })
    }

    /// Returns whether a page may be created at this path within `reflections/`.
    pub(crate) fn allows(&self, page: &str) -> bool {
        self.allowed_pages.is_empty() || self.allowed_pages.is_match(page)
    }

    /// Returns whether some section should cite this engram.
    pub(crate) fn covers(&self, summary: &Summary) -> bool {
        self.covered_paths.is_match(&summary.path)
            || summary
                .tags
                .iter()
                .any(|tag| self.covered_tags.contains(&fold(tag)))
    }
}

/// Compiles globs that ignore case. One that ends in `/` matches everything under that folder.
fn glob_set(patterns: &[&str]) -> Result<GlobSet, globset::Error> {
    let mut set = GlobSetBuilder::new();
    for &pattern in patterns {
        let mut pattern = pattern.to_owned();
        if pattern.ends_with('/') {
            pattern += "**";
        }
        let glob = GlobBuilder::new(&pattern)
            .literal_separator(true)
            .case_insensitive(true)
            .build()?;
        set.add(glob);
    }
    set.build()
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
