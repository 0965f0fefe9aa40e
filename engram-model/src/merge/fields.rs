//! Merges frontmatter field by field, keeping the layout and the comments of each.

use std::collections::HashSet;

use super::{Conflict, Versions, conflict, lines::bare_lines};
use crate::{engram::Engram, value::Value};

const FENCE: &str = "---\n";
/// The fields that are lists even where a note gives one value.
const LIST_FIELDS: [&str; 6] = [
    "tags",
    "aliases",
    "verified",
    "evolve_ack",
    "supersedes",
    conflict::FIELD,
];
/// The fields that say when a note began. The earlier of two values stands.
const FIRST_STAMPS: [&str; 3] = ["generated", "recorded_at", "created"];
/// The fields that say when something last happened. The later of two values stands.
const LAST_STAMPS: [&str; 4] = ["last_verified", "updated", "modified", "timestamp"];

/// Returns the merged frontmatter with its fences, and adds to `conflicts`.
pub(super) fn merge(notes: Versions<&Engram>, conflicts: &mut Vec<Conflict>) -> String {
    let whole = notes.map(|note| normalized(&note.text[..note.frontmatter.body_start]));
    if let Some(standing) = whole.as_ref().undisputed() {
        return standing.clone();
    }
    let mut merged = String::from(FENCE);
    let mut seen = HashSet::new();
    for field in notes.theirs.fields().iter().chain(notes.ours.fields()) {
        if seen.insert(&field.key) {
            merged += &merge_field(&field.key, notes, conflicts);
        }
    }
    merged += &merge_comments(notes.map(comments));
    merged + FENCE
}

/// Returns the lines of the field `key`, which are none if it was removed.
fn merge_field(key: &str, notes: Versions<&Engram>, conflicts: &mut Vec<Conflict>) -> String {
    let written = notes.map(|note| lines_of(note, key));
    if let Some(standing) = written.as_ref().undisputed() {
        return standing.clone();
    }
    let values = notes.map(|note| note.field(key).map(|field| &field.value));
    let meanings = values.map(|value| value.map(Value::as_written));
    let meanings = meanings.as_ref();
    if let Some(standing) = meanings.undisputed() {
        let is_theirs = standing == meanings.theirs;
        return if is_theirs {
            written.theirs
        } else {
            written.ours
        };
    }
    let is_list = |value: Option<&Value>| matches!(value, Some(Value::List(_)));
    if LIST_FIELDS.contains(&key) || values.any(is_list) {
        return with_items(key, &written.theirs, merge_items(key, values));
    }

    let ours_is_later = time_of(values.ours) > time_of(values.theirs);
    let keeps_ours = if FIRST_STAMPS.contains(&key) {
        !ours_is_later
    } else if LAST_STAMPS.contains(&key) {
        ours_is_later
    } else {
        conflicts.push(Conflict::Field {
            key: key.to_owned(),
            first: values.theirs.cloned(),
            second: values.ours.cloned(),
        });
        false
    };
    if keeps_ours {
        written.ours
    } else {
        written.theirs
    }
}

/// Returns the items that either side added, and those of the base that neither removed.
fn merge_items(key: &str, values: Versions<Option<&Value>>) -> Vec<Value> {
    let items = values.map(|value| match value {
        Some(value) if key == "tags" => value.tags().into_iter().map(Value::from).collect(),
        Some(value) => value.items().to_vec(),
        None => Vec::new(),
    });
    let identity = |item: &Value| item.as_written().into_owned();
    let held: Versions<HashSet<String>> = items
        .as_ref()
        .map(|items| items.iter().map(identity).collect());
    let mut seen = HashSet::new();
    let mut merged = items.theirs;
    merged.extend(items.ours);
    merged.retain(|item| {
        let item = identity(item);
        let is_in_both = held.ours.contains(&item) && held.theirs.contains(&item);
        (is_in_both || !held.base.contains(&item)) && seen.insert(item)
    });
    merged
}

/// Returns the lines of a list field, in the style of the lines `model` where that works.
fn with_items(key: &str, model: &str, items: Vec<Value>) -> String {
    if items.is_empty() {
        return String::new();
    }
    let list = Value::List(items);
    let mut note = Engram::parse("", format!("{FENCE}{model}{FENCE}").as_bytes());
    match note.set(key, list.clone()) {
        Ok(()) => lines_of(&note, key),
        Err(_) => format!("{key}: {list}\n"),
    }
}

/// Returns the day or the time that a stamp gives, in a form that sorts.
fn time_of(stamp: Option<&Value>) -> Option<&str> {
    let stamp = stamp?;
    stamp.get("at").unwrap_or(stamp).as_str()
}

fn lines_of(note: &Engram, key: &str) -> String {
    let place = note.frontmatter.get(key).and_then(|field| field.place);
    place.map_or_else(String::new, |place| normalized(&note.text[place.whole()]))
}

/// Returns the comment lines that stand between the fields.
fn comments(note: &Engram) -> Vec<&str> {
    let Some(inner) = note.frontmatter.inner.map(|inner| inner.range()) else {
        return Vec::new();
    };
    let mut lines = Vec::new();
    let mut start = inner.start;
    for place in note.fields().iter().filter_map(|field| field.place) {
        lines.extend(bare_lines(
            &note.text[start..place.whole().start.max(start)],
        ));
        start = place.whole().end.max(start);
    }
    lines.extend(bare_lines(&note.text[start..inner.end]));
    lines.retain(|line| line.trim_start().starts_with('#'));
    lines
}

fn merge_comments(comments: Versions<Vec<&str>>) -> String {
    let Versions { base, ours, theirs } = &comments;
    let mut seen = HashSet::new();
    let mut merged = String::new();
    for line in theirs.iter().chain(ours) {
        let is_in_both = ours.contains(line) && theirs.contains(line);
        if (is_in_both || !base.contains(line)) && seen.insert(line) {
            merged.extend([line.trim_start(), "\n"]);
        }
    }
    merged
}

/// Returns `text` with `\n` at the end of each line.
fn normalized(text: &str) -> String {
    let lines = bare_lines(text).into_iter();
    lines.flat_map(|line| [line, "\n"]).collect()
}
