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
