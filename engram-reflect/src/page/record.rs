//! Reads and writes the `reflection:` frontmatter of a page. This is a durable format.

use engram_model::{Checksum, EditError, Engram, Value};

/// The frontmatter key that maps each section's id to its record.
const KEY: &str = "reflection";
/// The length of the longest section id.
const MAX_ID_LENGTH: usize = 32;

/// What is recorded of a section as the agent last left it.
#[derive(Clone, Default)]
pub(crate) struct Record {
    pub(crate) id: String,
    pub(crate) sources: Vec<Source>,
    /// The hash of the section's text.
    pub(crate) hash: Option<Checksum>,
    /// Whether a person started the section, in which case no agent rewrites it.
    pub(crate) by_person: bool,
}

/// An engram that a section rests on, as it was when the section was written.
#[derive(Clone)]
pub(crate) struct Source {
    /// The engram's path.
    pub(crate) engram: String,
    /// The checksum of what the engram said.
    pub(crate) checksum: Option<Checksum>,
}

impl Record {
    /// Returns the records of a page. Whatever makes no sense is left out.
    pub(super) fn all_in(file: &Engram) -> Vec<Self> {
        let Some(Value::Map(entries)) = file.field(KEY).map(|field| &field.value) else {
            return Vec::new();
        };
        entries
            .iter()
            .filter(|(id, _)| is_valid_id(id))
            .map(|(id, value)| Self::from_value(id, value))
            .collect()
    }

    /// Replaces the records of a page.
    pub(super) fn write_all(records: &[Self], file: &mut Engram) -> Result<(), EditError> {
        let entries = records
            .iter()
            .map(|record| (record.id.as_str(), record.to_value()));
        file.set(KEY, Value::map(entries))
    }

    fn from_value(id: &str, value: &Value) -> Self {
        let sources = value.get("sources").map(Value::items).unwrap_or_default();
        Self {
            id: id.to_owned(),
            sources: sources.iter().filter_map(Source::from_value).collect(),
            hash: read_checksum(value, "hash"),
            by_person: value.get("by").and_then(Value::as_str) == Some("person"),
        }
    }

    fn to_value(&self) -> Value {
        let sources = self.sources.iter().map(Source::to_value).collect();
        let mut fields = vec![
            ("sources", Value::List(sources)),
            ("hash", checksum_value(self.hash)),
        ];
        if self.by_person {
            fields.push(("by", "person".into()));
        }
        Value::map(fields)
    }
}

impl Source {
    fn from_value(value: &Value) -> Option<Self> {
        Some(Self {
            engram: value.get("engram")?.as_str()?.to_owned(),
            checksum: read_checksum(value, "checksum"),
        })
    }

    fn to_value(&self) -> Value {
        Value::map([
            ("engram", self.engram.as_str().into()),
            ("checksum", checksum_value(self.checksum)),
        ])
    }
}

/// Returns whether `id` can be a section's id. It becomes a file name, so it must be plain.
pub(super) fn is_valid_id(id: &str) -> bool {
    (1..=MAX_ID_LENGTH).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

fn read_checksum(map: &Value, key: &str) -> Option<Checksum> {
    Checksum::parse(map.get(key)?.as_str()?)
}

fn checksum_value(checksum: Option<Checksum>) -> Value {
    match checksum {
        Some(checksum) => checksum.to_string().into(),
        None => Value::Null,
    }
}
