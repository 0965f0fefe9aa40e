//! Logseq's page properties, which are the `key:: value` lines at the top of a file.

use std::ops::Range;

use super::{Field, Frontmatter, Place, Syntax};
use crate::{
    compact::Span,
    text::{self, Lines, is_word_char},
    value::Value,
    yaml,
};

/// The properties whose value is a list with commas between its items.
const LIST_KEYS: [&str; 3] = ["alias", "aliases", "tags"];

/// Reads the properties at the top of `text`. A page with none has an empty block of them.
pub(super) fn parse(text: &str, lines: &Lines) -> Frontmatter {
    let mut fields = Vec::new();
    let mut end = 0;
    for number in 1..=lines.count() {
        let mut span = lines.span(number, number);
        // The properties may be the first item of the outline.
        if fields.is_empty() && text[span.clone()].starts_with("- ") {
            span.start += "- ".len();
        }
        match read_field(text, span.clone(), number) {
            Some(field) => fields.push(field),
            None if fields.is_empty() && text[span.clone()].trim().is_empty() => continue,
            None => break,
        }
        end = span.end;
    }
    // An item with text below its properties is a block like any other.
    let is_item = text[..end].trim_start().starts_with("- ");
    if is_item && text[end..].starts_with("  ") && !text[end..].trim_start().starts_with('-') {
        fields.clear();
        end = 0;
    }
    Frontmatter {
        fields: fields.into(),
        inner: Some(Span::new(0..end)),
        body_start: end,
        syntax: Syntax::Properties,
    }
}

/// Reads `text[span]` as `key:: value`, which is how Dataview writes a field too.
pub(crate) fn read_field(text: &str, span: Range<usize>, line: usize) -> Option<Field> {
    let (name, written) = text[span.clone()].split_once("::")?;
    let key = text::key(name.trim().trim_matches('*'));
    let is_key = key.starts_with(is_word_char)
        && key
            .chars()
            .all(|character| is_word_char(character) || "_.".contains(character));
    // `std::vector` is no field.
    if !is_key || written.starts_with(|first: char| !first.is_whitespace() && first != '[') {
        return None;
    }
    let after_colon = span.end - written.len();
    Some(Field {
        value: read_value(&key, written.trim()),
        key,
        line,
        place: Some(Place::new(span, after_colon)),
    })
}

/// Returns a value as it is written after its key.
pub(crate) fn write_value(key: &str, value: &Value) -> String {
    match value {
        Value::List(items) if LIST_KEYS.contains(&text::key(key).as_str()) => {
            let items: Vec<_> = items.iter().map(Value::as_written).collect();
            items.join(", ")
        }
        Value::List(items) if items.iter().all(|item| item.as_str().is_some()) => {
            let quoted: Vec<_> = value
                .scalars()
                .iter()
                .map(|item| yaml::quoted(item, '"'))
                .collect();
            format!("[{}]", quoted.join(", "))
        }
        value => value.as_written().into_owned(),
    }
}

fn read_value(key: &str, written: &str) -> Value {
    let is_structured = ["{ ", "[{ ", "[\""]
        .iter()
        .any(|start| written.starts_with(start));
    if written.is_empty() {
        Value::Null
    } else if is_structured && let Ok(value) = yaml::parse(written) {
        value
    } else if LIST_KEYS.contains(&key) {
        Value::List(split_items(written))
    } else {
        written.into()
    }
}

/// Splits at the commas outside `[[ ]]`, and between two such names.
fn split_items(written: &str) -> Vec<Value> {
    let mut items = Vec::new();
    let mut rest = written;
    while !rest.is_empty() {
        let length = if rest.trim_start_matches('#').starts_with("[[") {
            rest.find("]]").map(|offset| offset + "]]".len())
        } else {
            rest.find(',')
        };
        let (item, after) = rest.split_at(length.unwrap_or(rest.len()));
        items.extend(
            Some(item.trim())
                .filter(|item| !item.is_empty())
                .map(Value::from),
        );
        rest = after
            .trim_start_matches(|character: char| character == ',' || character.is_whitespace());
    }
    items
}
