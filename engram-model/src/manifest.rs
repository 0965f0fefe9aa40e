use serde::Serialize;

use crate::{
    Engram, Problem, ProblemKind, Value,
    text::{self, excerpt, fold, squeeze},
};

/// A domain's `MANIFEST.md`: what the domain is for, and its settings.
#[derive(Clone, Debug)]
pub struct Manifest {
    source: Engram,
    levels: Vec<(String, Level)>,
    tag_aliases: Vec<(String, String)>,
    problems: Vec<Problem>,
}

/// How seriously a domain takes a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Level {
    /// The rule does not run.
    Off,
    /// Its findings are listed.
    Warning,
    /// Its findings fail `check`.
    Error,
}

impl Manifest {
    /// The manifest's path within a domain.
    pub const PATH: &str = "MANIFEST.md";

    /// Reads a manifest. What can't be read becomes a [`Problem`].
    pub fn parse(bytes: &[u8]) -> Self {
        let source = Engram::parse(Self::PATH, bytes);
        let mut problems = source.problems().to_vec();
        let mut levels = Vec::new();
        if let Some(field) = source.field("rules") {
            let mut complain =
                |message| problems.push(Problem::new(ProblemKind::Field, field.line, message));
            for entry in field.value.items() {
                let Value::Map(rules) = entry else {
                    complain("rules: expected lines such as `orphan: off`".to_owned());
                    continue;
                };
                for (rule, level) in rules {
                    match level.as_str().and_then(Level::parse) {
                        Some(level) => levels.push((text::slug(rule), level)),
                        None => complain(format!(
                            "rules: set `{}` to off, warning or error",
                            excerpt(rule, 60)
                        )),
                    }
                }
            }
        }
        let alias = |line: String| {
            let (old, new) = ["->", "→", "=>"]
                .iter()
                .find_map(|arrow| line.split_once(arrow))?;
            let clean = |tag: &str| tag.trim_matches([' ', '`', '#']).to_owned();
            Some((fold(&clean(old)), clean(new)))
        };
        let tag_aliases = bullets(&source, "Tag Aliases")
            .into_iter()
            .filter_map(alias)
            .collect();
        Self {
            source,
            levels,
            tag_aliases,
            problems,
        }
    }

    /// `domain_name`.
    pub fn name(&self) -> Option<&str> {
        self.setting("domain_name")
    }

    /// The bullets under `When to Use`, else under `Scope`, which route agents here.
    pub fn routing(&self) -> Vec<String> {
        let when = bullets(&self.source, "When to Use");
        if when.is_empty() {
            bullets(&self.source, "Scope")
        } else {
            when
        }
    }

    /// The level that `rules` gives to `rule`.
    pub fn level(&self, rule: &str) -> Option<Level> {
        self.levels
            .iter()
            .find(|(name, _)| name == rule)
            .map(|&(_, level)| level)
    }

    /// The names under `rules`.
    pub fn rules(&self) -> impl Iterator<Item = &str> {
        self.levels.iter().map(|(name, _)| name.as_str())
    }

    /// The tag that `tag` stands for, after every `- old -> new` line that applies.
    pub fn canonical_tag<'a>(&'a self, mut tag: &'a str) -> &'a str {
        for _ in 0..self.tag_aliases.len().min(16) {
            let folded = fold(tag);
            match self.tag_aliases.iter().find(|(old, _)| *old == folded) {
                Some((_, new)) if new != tag => tag = new,
                _ => break,
            }
        }
        tag
    }

    /// Every spelling that stands for the same tag as `tag`, folded.
    #[doc(hidden)]
    pub fn tag_spellings(&self, tag: &str) -> Vec<String> {
        let canonical = fold(self.canonical_tag(tag));
        let olds = self.tag_aliases.iter().map(|(old, _)| old);
        let mut spellings: Vec<_> = olds
            .filter(|old| fold(self.canonical_tag(old)) == canonical)
            .cloned()
            .collect();
        spellings.push(canonical);
        spellings
    }

    /// The manifest's file with the line `- old -> new`, and without one that says the reverse.
    #[doc(hidden)]
    pub fn with_tag_alias(&self, old: &str, new: &str) -> Result<Engram, crate::EditError> {
        let mut file = self.source.clone();
        let reverse = fold(&format!("{new} -> {old}"));
        let stale = self
            .source
            .bullets()
            .filter(|(_, text)| fold(text) == reverse);
        file.splice(stale.map(|(span, _)| (span, String::new())).collect())?;
        let line = format!("- {old} -> {new}");
        if file.sections("Tag Aliases").is_empty() {
            file.append(&format!(
                "{}## Tag Aliases\n\n{line}",
                if file.text().is_empty() { "" } else { "\n" }
            ))?;
        } else if !file
            .bullets()
            .any(|(_, text)| fold(text) == fold(&line[2..]))
        {
            file.append_to_section("Tag Aliases", &line)?;
        }
        Ok(file)
    }

    /// A frontmatter setting's text.
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.source
            .field(key)?
            .value
            .as_str()
            .map(str::trim)
            .filter(|value| !value.is_empty())
    }

    /// Whether a switch is set, and to something other than `off`, `false` or `no`.
    pub fn is_on(&self, key: &str) -> bool {
        self.setting(key)
            .is_some_and(|value| Level::parse(value) != Some(Level::Off))
    }

    /// What could not be read as meant.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// The file as a note, for editing.
    pub fn source(&self) -> &Engram {
        &self.source
    }
}

impl Default for Manifest {
    fn default() -> Self {
        Self::parse(b"")
    }
}

impl Level {
    fn parse(text: &str) -> Option<Self> {
        match fold(text).as_str() {
            "off" | "false" | "no" => Some(Self::Off),
            "warning" | "warn" | "on" | "true" | "yes" => Some(Self::Warning),
            "error" => Some(Self::Error),
            _ => None,
        }
    }
}

fn bullets(source: &Engram, heading: &str) -> Vec<String> {
    let sections = source.sections(heading);
    let within = source
        .bullets()
        .filter(|(span, _)| sections.iter().any(|(_, s)| s.contains(&span.start)));
    within.map(|(_, text)| squeeze(text)).collect()
}

impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
