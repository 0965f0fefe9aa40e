//! Reads a domain's `MANIFEST.md`.

use std::fmt;

use serde::Serialize;

use crate::{
    dialect::Dialect,
    edit::EditError,
    engram::Engram,
    problem::{Problem, ProblemKind},
    text::{excerpt, fold, slug, squeeze},
    value::Value,
};

/// The heading of the section whose bullets read `old -> new`.
const TAG_ALIASES: &str = "Tag Aliases";
/// The settings that are either on or off.
const SWITCHES: [&str; 3] = ["journal", "reflection", "webhook"];
/// The longest chain of tag aliases that is followed. The bound also ends a circle of them.
const MAX_ALIAS_STEPS: usize = 16;
/// The most characters of a rule's name that a message quotes.
const MAX_QUOTED_CHARS: usize = 60;

/// A domain's `MANIFEST.md`: what the domain is for, and its settings.
#[derive(Clone, Debug)]
pub struct Manifest {
    source: Engram,
    levels: Vec<RuleLevel>,
    tag_aliases: Vec<TagAlias>,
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
        let levels = read_levels(&source, &mut problems);
        report_unknown_switches(&source, &mut problems);
        if let Some(field) = source.field("dialect")
            && let Err(known) = field.value.as_written().parse::<Dialect>()
        {
            let message = format!("dialect: it is unknown; {known}");
            problems.push(Problem::new(ProblemKind::Field, field.line, message));
        }
        let tag_aliases = bullets_under(&source, TAG_ALIASES)
            .iter()
            .filter_map(|bullet| TagAlias::parse(bullet))
            .collect();
        Self {
            source,
            levels,
            tag_aliases,
            problems,
        }
    }

    /// Returns the `domain_name` setting.
    pub fn name(&self) -> Option<&str> {
        self.setting("domain_name")
    }

    /// Returns the `dialect` setting.
    pub fn dialect(&self) -> Option<Dialect> {
        self.setting("dialect")?.parse().ok()
    }

    /// Returns the bullets that route agents here: those under `When to Use`, else under `Scope`.
    pub fn routing(&self) -> Vec<String> {
        let when_to_use = bullets_under(&self.source, "When to Use");
        if when_to_use.is_empty() {
            return bullets_under(&self.source, "Scope");
        }
        when_to_use
    }

    /// Returns the level that the `rules` setting gives to `rule`.
    pub fn level(&self, rule: &str) -> Option<Level> {
        let entry = self.levels.iter().find(|entry| entry.rule == rule)?;
        Some(entry.level)
    }

    /// Returns the names in the `rules` setting.
    pub fn rules(&self) -> impl Iterator<Item = &str> {
        self.levels.iter().map(|entry| entry.rule.as_str())
    }

    /// Returns the tag that `tag` stands for, after every `- old -> new` line that applies.
    pub fn canonical_tag<'a>(&'a self, mut tag: &'a str) -> &'a str {
        for _ in 0..self.tag_aliases.len().min(MAX_ALIAS_STEPS) {
            let folded = fold(tag);
            match self.tag_aliases.iter().find(|alias| alias.old == folded) {
                Some(alias) if alias.new != tag => tag = &alias.new,
                _ => break,
            }
        }
        tag
    }

    /// Returns every spelling that stands for the same tag as `tag`, each [folded](fold).
    pub fn tag_spellings(&self, tag: &str) -> Vec<String> {
        let canonical = fold(self.canonical_tag(tag));
        let mut spellings = Vec::new();
        for alias in &self.tag_aliases {
            if fold(self.canonical_tag(&alias.old)) == canonical {
                spellings.push(alias.old.clone());
            }
        }
        spellings.push(canonical);
        spellings
    }

    /// Returns the manifest's file with the line `- old -> new` under `Tag Aliases`, and without
    /// any line that says the reverse.
    pub fn with_tag_alias(&self, old: &str, new: &str) -> Result<Engram, EditError> {
        let mut file = self.source.clone();
        let reverse = fold(&format!("{new} -> {old}"));
        let removals = file
            .bullets()
            .filter(|(_, text)| fold(text) == reverse)
            .map(|(span, _)| (span, String::new()))
            .collect();
        file.splice(removals)?;

        let alias = format!("{old} -> {new}");
        if file.sections(TAG_ALIASES).is_empty() {
            let gap = if file.text().is_empty() { "" } else { "\n" };
            file.append(&format!("{gap}## {TAG_ALIASES}\n\n- {alias}"))?;
        } else if !file.bullets().any(|(_, text)| fold(text) == fold(&alias)) {
            file.append_to_section(TAG_ALIASES, &format!("- {alias}"))?;
        }
        Ok(file)
    }

    /// Returns the text of a frontmatter setting, unless it is blank.
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.source
            .field(key)?
            .value
            .as_str()
            .map(str::trim)
            .filter(|value| !value.is_empty())
    }

    /// Returns whether a switch is `on`, `true` or `yes`, or the journal is `required`. Any other
    /// value leaves it off.
    pub fn is_on(&self, key: &str) -> bool {
        self.setting(key).and_then(|value| read_switch(key, value)) == Some(true)
    }

    /// Returns whether the domain belongs to the repository that it lies in, as `project: on` says.
    pub fn is_of_project(&self) -> bool {
        self.is_on("project")
    }

    /// Returns what could not be read as meant.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// Returns the file as a note, for editing.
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

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Off => "off",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

fn read_switch(key: &str, value: &str) -> Option<bool> {
    match fold(value.trim()).as_str() {
        "on" | "true" | "yes" => Some(true),
        "required" if key == "journal" => Some(true),
        "off" | "false" | "no" => Some(false),
        _ => None,
    }
}

fn report_unknown_switches(source: &Engram, problems: &mut Vec<Problem>) {
    for key in SWITCHES {
        if let Some(field) = source.field(key)
            && !field.value.is_blank()
            && read_switch(key, &field.value.as_written()).is_none()
        {
            let value = excerpt(&field.value.as_written(), MAX_QUOTED_CHARS);
            let message =
                format!("{key}: `{value}` is unknown, and leaves it off; set it to on or off");
            problems.push(Problem::new(ProblemKind::Field, field.line, message));
        }
    }
}

/// One entry of the `rules` setting.
#[derive(Clone, Debug)]
struct RuleLevel {
    rule: String,
    level: Level,
}

fn read_levels(source: &Engram, problems: &mut Vec<Problem>) -> Vec<RuleLevel> {
    let Some(field) = source.field("rules") else {
        return Vec::new();
    };
    let mut report = |fault: &str| {
        let message = format!("rules: {fault}");
        problems.push(Problem::new(ProblemKind::Field, field.line, message));
    };
    let mut levels = Vec::new();
    for item in field.value.items() {
        let Value::Map(entries) = item else {
            report("expected lines such as `orphan: off`");
            continue;
        };
        for (rule, value) in entries {
            let Some(level) = value.as_str().and_then(Level::parse) else {
                let rule = excerpt(rule, MAX_QUOTED_CHARS);
                report(&format!("set `{rule}` to off, warning or error"));
                continue;
            };
            let rule = slug(rule);
            levels.push(RuleLevel { rule, level });
        }
    }
    levels
}

/// A line that says that one tag stands for another.
#[derive(Clone, Debug)]
struct TagAlias {
    /// The tag that is replaced, folded.
    old: String,
    /// The tag that replaces it, as written.
    new: String,
}

impl TagAlias {
    fn parse(bullet: &str) -> Option<Self> {
        const DECORATION: [char; 3] = [' ', '`', '#'];
        let (old, new) = ["->", "→", "=>"]
            .iter()
            .find_map(|arrow| bullet.split_once(arrow))?;
        Some(Self {
            old: fold(old.trim_matches(DECORATION)),
            new: new.trim_matches(DECORATION).to_owned(),
        })
    }
}

/// Returns the text of each bullet in the sections with this heading, on one line.
fn bullets_under(source: &Engram, heading: &str) -> Vec<String> {
    let sections = source.sections(heading);
    let mut bullets = Vec::new();
    for (span, text) in source.bullets() {
        if sections
            .iter()
            .any(|(_, section)| section.contains(&span.start))
        {
            bullets.push(squeeze(text));
        }
    }
    bullets
}
