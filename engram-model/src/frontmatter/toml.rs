//! TOML frontmatter, which stands between lines of `+++` in the pages of Hugo and Zola.

use std::{collections::HashSet, ops::Range};

use toml_edit::{Array, Document, DocumentMut, InlineTable, Item};

use super::{Field, Place, invalid};
use crate::{
    date::Date,
    problem::Problem,
    text::{self, Lines},
    value::Value,
};

/// The table in which Zola wants the keys that it does not know itself.
const EXTRA: &str = "extra";
/// The table in which Zola wants tags.
const TAXONOMIES: &str = "taxonomies";
/// The tables whose keys count as fields, unless the top level has them too.
const FIELD_TABLES: [&str; 3] = [TAXONOMIES, EXTRA, "params"];
/// The keys that engram may set and that Zola takes at the top level.
const ZOLA_KEYS: [&str; 9] = [
    "title",
    "description",
    "date",
    "updated",
    "weight",
    "draft",
    "slug",
    "path",
    "aliases",
];

/// Reads the fields in `text[inner]`. Invalid TOML has none, and is added to `problems`.
pub(super) fn read_fields(
    text: &str,
    inner: Range<usize>,
    lines: &Lines,
    problems: &mut Vec<Problem>,
) -> Vec<Field> {
    let document = match Document::parse(&text[inner.clone()]) {
        Ok(document) => document,
        Err(error) => {
            let offset = inner.start + error.span().map_or(0, |span| span.start);
            problems.push(invalid(lines.line_of(offset), error.message()));
            return Vec::new();
        }
    };
    let tables = FIELD_TABLES
        .iter()
        .filter_map(|name| document.get(name)?.as_table_like());
    let entries = document
        .iter()
        .filter(|(name, _)| !FIELD_TABLES.contains(name));
    let mut fields: Vec<Field> = Vec::new();
    let mut seen = HashSet::new();
    for (name, item) in entries.chain(tables.flat_map(|table| table.iter())) {
        let key = text::key(name);
        let span = item.span().unwrap_or_default();
        let span = inner.start + span.start..inner.start + span.end;
        if seen.insert(key.clone()) {
            fields.push(Field {
                key,
                value: read_item(item),
                line: lines.line_of(span.start),
                place: Some(Place::new(span.clone(), span.start)),
            });
        }
    }
    fields
}

/// Returns the TOML `block` with `key` set to `value`, or without it for `None`. Everything else
/// stays as it was written.
pub(crate) fn with_field(
    block: &str,
    key: &str,
    value: Option<&Value>,
    is_for_zola: bool,
) -> Option<String> {
    let mut document: DocumentMut = block.parse().ok()?;
    let wanted = text::key(key);
    let name_in = |table: &dyn toml_edit::TableLike| {
        let mut names = table.iter().map(|(name, _)| name);
        names
            .find(|name| text::key(name) == wanted)
            .map(str::to_owned)
    };
    let in_table = FIELD_TABLES
        .into_iter()
        .find_map(|table| Some((Some(table), name_in(document.get(table)?.as_table_like()?)?)));
    let (table, name) = match name_in(document.as_table()) {
        Some(name) => (None, name),
        None => in_table.unwrap_or_else(|| {
            let table = if wanted == "tags" { TAXONOMIES } else { EXTRA };
            let needs_table = is_for_zola && !ZOLA_KEYS.contains(&wanted.as_str());
            (needs_table.then_some(table), key.to_owned())
        }),
    };
    let table = match table {
        Some(table) => document
            .entry(table)
            .or_insert_with(toml_edit::table)
            .as_table_like_mut()?,
        None => document.as_table_mut(),
    };
    match (
        value.map(write_value),
        table.get_mut(&name).and_then(Item::as_value_mut),
    ) {
        (Some(mut new), Some(old)) => {
            *new.decor_mut() = old.decor().clone();
            *old = new;
        }
        (Some(new), None) => drop(table.insert(&name, new.into())),
        (None, _) => drop(table.remove(&name)),
    }
    Some(document.to_string())
}

fn read_item(item: &Item) -> Value {
    item.clone()
        .into_value()
        .map_or(Value::Null, |value| read_value(&value))
}

fn read_value(value: &toml_edit::Value) -> Value {
    match value {
        toml_edit::Value::String(text) => Value::Text(text.value().clone()),
        toml_edit::Value::Integer(number) => Value::Literal(number.value().to_string()),
        toml_edit::Value::Float(number) => Value::Literal(number.value().to_string()),
        toml_edit::Value::Boolean(truth) => Value::Literal(truth.value().to_string()),
        toml_edit::Value::Datetime(time) => Value::Literal(time.value().to_string()),
        toml_edit::Value::Array(items) => Value::List(items.iter().map(read_value).collect()),
        toml_edit::Value::InlineTable(table) => {
            Value::map(table.iter().map(|(key, value)| (key, read_value(value))))
        }
    }
}

fn write_value(value: &Value) -> toml_edit::Value {
    match value {
        Value::List(items) => items.iter().map(write_value).collect::<Array>().into(),
        Value::Map(entries) => {
            let entries = entries.iter().map(|(key, value)| (key, write_value(value)));
            entries.collect::<InlineTable>().into()
        }
        Value::Literal(written) => match written.parse() {
            // A literal stays a string if TOML would spell it differently, as it would `1.10`.
            Ok(typed) if read_value(&typed) == *value || written.parse::<Date>().is_ok() => typed,
            _ => written.into(),
        },
        Value::Text(text) => text.into(),
        Value::Null => "".into(),
    }
}
