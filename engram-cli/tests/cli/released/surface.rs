//! Holds facts about the binary's interface, and tells which differences break a caller.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use serde_json::Value;

/// Starts a fact that limits the caller. Such a fact may go, but a released subject gains none.
const RESTRICTION: &str = "requires ";

/// The JSON fields whose strings are names that a program matches on.
const ENUM_FIELDS: [&str; 13] = [
    "basis",
    "class",
    "decision",
    "default_level",
    "family",
    "fate",
    "hookEventName",
    "journal",
    "kind",
    "level",
    "outcome",
    "reception",
    "rule",
];

/// Facts by their subject. A subject is something like a flag, a JSON field or a route.
///
/// As text, each subject has one line: `subject: fact; fact`.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Surface {
    facts: BTreeMap<String, BTreeSet<String>>,
}

impl Surface {
    pub(super) fn parse(text: &str) -> Self {
        let mut surface = Self::default();
        for line in text.lines() {
            let (subject, facts) = line.split_once(": ").unwrap();
            for fact in facts.split("; ") {
                surface.add(subject, fact);
            }
        }
        surface
    }

    pub(super) fn add(&mut self, subject: &str, fact: &str) {
        let facts = self.facts.entry(subject.to_owned()).or_default();
        facts.insert(fact.to_owned());
    }

    /// Notes something that a caller of `subject` must give.
    pub(super) fn require(&mut self, subject: &str, what: &str) {
        self.add(subject, &format!("{RESTRICTION}{what}"));
    }

    /// Adds the type of `value` and of everything in it, under paths such as `source .hits[].line`.
    pub(super) fn add_json(&mut self, source: &str, value: &Value) {
        self.add_value(&format!("{source} ."), value);
    }

    fn add_value(&mut self, path: &str, value: &Value) {
        self.add(path, json_type(value));
        match value {
            Value::Array(items) => {
                for item in items {
                    self.add_value(&format!("{path}[]"), item);
                }
            }
            Value::Object(fields) => {
                for (name, field) in fields {
                    let field_path = format!("{}.{name}", path.trim_end_matches('.'));
                    self.add_value(&field_path, field);
                    if field.is_string() && ENUM_FIELDS.contains(&name.as_str()) {
                        self.add(&field_path, &format!("can be {field}"));
                    }
                }
            }
            _ => {}
        }
    }

    /// Returns a sentence for each way in which this surface fails a caller of `released`.
    pub(super) fn breaks(&self, released: &Self) -> Vec<String> {
        let mut breaks = Vec::new();
        for (subject, released_facts) in &released.facts {
            let Some(facts) = self.facts.get(subject) else {
                breaks.push(format!("`{subject}` is gone"));
                continue;
            };
            for lost in released_facts.difference(facts) {
                if !lost.starts_with(RESTRICTION) {
                    let found = join(facts);
                    breaks.push(format!("`{subject}` has lost `{lost}`; found `{found}`"));
                }
            }
            for gained in facts.difference(released_facts) {
                if gained.starts_with(RESTRICTION) {
                    breaks.push(format!("`{subject}` {gained}, and the release did not"));
                }
            }
        }
        breaks
    }
}

impl fmt::Display for Surface {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (subject, facts) in &self.facts {
            writeln!(formatter, "{subject}: {}", join(facts))?;
        }
        Ok(())
    }
}

fn join(facts: &BTreeSet<String>) -> String {
    let facts: Vec<&str> = facts.iter().map(String::as_str).collect();
    facts.join("; ")
}

/// Returns the name that JSON Schema has for the type of `value`.
fn json_type(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

mod tests {
    use serde_json::json;

    use super::*;

    const NONE: [&str; 0] = [];

    fn breaks(released: &str, current: &str) -> Vec<String> {
        Surface::parse(current).breaks(&Surface::parse(released))
    }

    #[test]
    fn added_subjects_and_facts_pass() {
        let current = "--tag: repeats; takes a value\n--all: takes no value";
        assert_eq!(breaks("--tag: takes a value", current), NONE);
    }

    #[test]
    fn a_missing_subject_is_a_break() {
        assert_eq!(breaks(".line: integer", ""), ["`.line` is gone"]);
    }

    #[test]
    fn a_changed_type_is_a_break() {
        assert_eq!(
            breaks(".line: integer", ".line: string"),
            ["`.line` has lost `integer`; found `string`"]
        );
    }

    #[test]
    fn an_added_requirement_is_a_break() {
        assert_eq!(
            breaks("read: tool", "read: requires id; tool"),
            ["`read` requires id, and the release did not"]
        );
    }

    #[test]
    fn a_dropped_requirement_passes() {
        assert_eq!(breaks("read: requires id; tool", "read: tool"), NONE);
    }

    #[test]
    fn an_added_subject_may_have_requirements() {
        assert_eq!(breaks("", "read: requires id; tool"), NONE);
    }

    #[test]
    fn json_gives_every_type_that_a_nested_field_takes() {
        let mut surface = Surface::default();
        let reply = json!({ "hits": [{ "score": 1.0, "kind": "edit" }, { "score": null }] });

        surface.add_json("search", &reply);

        let expected = "\
            search .: object\n\
            search .hits: array\n\
            search .hits[]: object\n\
            search .hits[].kind: can be \"edit\"; string\n\
            search .hits[].score: null; number\n";
        assert_eq!(surface.to_string(), expected);
        assert_eq!(Surface::parse(expected), surface);
    }
}
