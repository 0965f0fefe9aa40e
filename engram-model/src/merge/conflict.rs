//! The conflicts that a note lists in its frontmatter, and how one is settled.
//!
//! The list travels with the note, so every clone reports it until someone has settled it.

use std::fmt;

use crate::{edit::EditError, engram::Engram, text::excerpt, value::Value};

/// The field that lists a note's conflicts.
pub(crate) const FIELD: &str = "merge_conflicts";
/// The most characters of a version that a description quotes.
const MAX_QUOTED_CHARS: usize = 200;

/// Two changes to a note that a merge could not reconcile. A version that is `None` is a removal.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Conflict {
    /// Both sides changed one line. The body holds both versions.
    Line {
        /// The version that was shared first.
        first: Option<String>,
        /// The other version.
        second: Option<String>,
    },
    /// Both sides changed one field. The field holds the first version.
    Field {
        /// The field's key.
        key: String,
        /// The value that was shared first.
        first: Option<Value>,
        /// The other value.
        second: Option<Value>,
    },
    /// One side deleted the note, and the other changed it. The note is still there.
    Deletion,
}

/// Which version of a [`Conflict`] stays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Keep {
    /// The first version.
    First,
    /// The second version.
    Second,
    /// The note as it stands, as after an edit by hand.
    AsIs,
}

impl Engram {
    /// Returns the conflicts that merges have left in this note, oldest first.
    pub fn conflicts(&self) -> Vec<Conflict> {
        self.conflict_entries()
            .iter()
            .filter_map(Conflict::read)
            .collect()
    }

    /// Settles the oldest conflict, and returns it. A [`Conflict::Deletion`] is only taken off the
    /// list, whatever `keep` says.
    pub fn settle_conflict(&mut self, keep: Keep) -> Result<Option<Conflict>, EditError> {
        let mut entries = self.conflict_entries().to_vec();
        let Some(oldest) = entries
            .iter()
            .position(|entry| Conflict::read(entry).is_some())
        else {
            return Ok(None);
        };
        let conflict = Conflict::read(&entries.remove(oldest));
        let mut settled = self.clone();
        match (&conflict, keep) {
            (Some(Conflict::Line { first, second }), Keep::First) => {
                settled.remove_line(second, first)?
            }
            (Some(Conflict::Line { first, second }), Keep::Second) => {
                settled.remove_line(first, second)?
            }
            (Some(Conflict::Field { key, first, .. }), Keep::First) => settled.put(key, first)?,
            (Some(Conflict::Field { key, second, .. }), Keep::Second) => {
                settled.put(key, second)?
            }
            _ => {}
        }
        settled.put(
            FIELD,
            &(!entries.is_empty()).then_some(Value::List(entries)),
        )?;
        settled.remove_empty_frontmatter()?;
        *self = settled;
        Ok(conflict)
    }

    pub(super) fn add_conflicts(&mut self, conflicts: &[Conflict]) -> Result<(), EditError> {
        let listed = self.conflicts();
        let mut entries = self.conflict_entries().to_vec();
        let new = conflicts
            .iter()
            .filter(|conflict| !listed.contains(conflict));
        entries.extend(new.map(Conflict::to_value));
        self.set(FIELD, Value::List(entries))
    }

    fn conflict_entries(&self) -> &[Value] {
        let field = self.frontmatter.get(FIELD);
        field.map_or(&[], |field| field.value.items())
    }

    fn put(&mut self, key: &str, value: &Option<Value>) -> Result<(), EditError> {
        match value {
            Some(value) => self.set(key, value.clone()),
            None => self.unset(key),
        }
    }

    /// Removes the line of the body that reads `unwanted`, if there still is one. Of several, it is
    /// the one beside the line `kept`.
    fn remove_line(
        &mut self,
        unwanted: &Option<String>,
        kept: &Option<String>,
    ) -> Result<(), EditError> {
        let reads = |number: usize, line: &Option<String>| {
            let text = self.text[self.lines.span(number, number)].trim_end_matches(['\r', '\n']);
            Some(text) == line.as_deref()
        };
        let first_number = self.lines.line_of(self.frontmatter.body_start);
        let mut numbers: Vec<usize> = (first_number..=self.lines.count())
            .filter(|&number| reads(number, unwanted))
            .collect();
        let all_numbers = numbers.clone();
        if numbers.len() > 1 {
            let last = self.lines.count();
            numbers.retain(|&number| {
                (number > 1 && reads(number - 1, kept))
                    || (number < last && reads(number + 1, kept))
            });
        }
        match (&numbers[..], unwanted) {
            (&[number], _) => self.splice(vec![(self.lines.span(number, number), String::new())]),
            (_, Some(line)) if !all_numbers.is_empty() => Err(EditError::AmbiguousConflict(
                excerpt(line, MAX_QUOTED_CHARS),
            )),
            _ => Ok(()),
        }
    }

    /// Removes the fences that only the list of conflicts had called for.
    fn remove_empty_frontmatter(&mut self) -> Result<(), EditError> {
        match self.frontmatter.inner {
            Some(inner) if inner.range().is_empty() => {
                self.splice(vec![(0..self.frontmatter.body_start, String::new())])
            }
            _ => Ok(()),
        }
    }
}

impl Conflict {
    fn read(entry: &Value) -> Option<Self> {
        let first = entry.get("first");
        let second = entry.get("second");
        let line = |version: Option<&Value>| Some(version?.as_str()?.to_owned());
        match entry.get("in")?.as_str()? {
            "line" => Some(Self::Line {
                first: line(first),
                second: line(second),
            }),
            "field" => Some(Self::Field {
                key: entry.get("key")?.as_str()?.to_owned(),
                first: first.cloned(),
                second: second.cloned(),
            }),
            "deletion" => Some(Self::Deletion),
            _ => None,
        }
    }

    fn to_value(&self) -> Value {
        let entries = match self.clone() {
            Self::Line { first, second } => vec![
                ("in", Some("line".into())),
                ("first", first.map(Value::from)),
                ("second", second.map(Value::from)),
            ],
            Self::Field { key, first, second } => vec![
                ("in", Some("field".into())),
                ("key", Some(key.into())),
                ("first", first),
                ("second", second),
            ],
            Self::Deletion => vec![("in", Some("deletion".into()))],
        };
        let entries = entries.into_iter();
        Value::map(entries.filter_map(|(key, value)| Some((key, value?))))
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |version: Option<&str>| match version {
            Some(text) => format!("says \"{}\"", excerpt(text, MAX_QUOTED_CHARS)),
            None => "removes it".to_owned(),
        };
        let (subject, first, second) = match self {
            Self::Line { first, second } => (
                "one line".to_owned(),
                quoted(first.as_deref()),
                quoted(second.as_deref()),
            ),
            Self::Field { key, first, second } => (
                format!("`{key}`"),
                quoted(first.as_ref().map(Value::as_written).as_deref()),
                quoted(second.as_ref().map(Value::as_written).as_deref()),
            ),
            Self::Deletion => {
                return formatter.write_str("one side deleted the note, and the other changed it");
            }
        };
        write!(
            formatter,
            "both sides changed {subject}: the first {first}, and the second {second}"
        )
    }
}
