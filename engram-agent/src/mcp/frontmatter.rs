//! Turns a JSON object among a tool's arguments into frontmatter fields.

use engram_loop::{Date, Value};
use serde_json::{Map, Value as Json};

/// Returns the entries of `object` as frontmatter keys and values.
pub(super) fn fields(object: &Map<String, Json>) -> Vec<(String, Value)> {
    object
        .iter()
        .map(|(key, json)| (key.clone(), convert(json)))
        .collect()
}

fn convert(json: &Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(_) | Json::Number(_) => Value::Literal(json.to_string()),
        // JSON has no dates, so a text that is exactly a date is written as one, without quotes.
        Json::String(text) => match text.parse::<Date>() {
            Ok(date) if date.to_string() == *text => date.into(),
            _ => text.as_str().into(),
        },
        Json::Array(items) => Value::List(items.iter().map(convert).collect()),
        Json::Object(entries) => Value::map(
            entries
                .iter()
                .map(|(key, json)| (key.as_str(), convert(json))),
        ),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_text_that_is_exactly_a_date_becomes_one() {
        let date = Date::new(2026, 12, 1).unwrap();

        assert_eq!(convert(&json!("2026-12-01")), Value::from(date));
    }

    #[test]
    fn a_text_that_only_starts_with_a_date_stays_text() {
        let text = "2026-12-01T09:00:00Z";

        assert_eq!(convert(&json!(text)), Value::from(text));
    }

    #[test]
    fn numbers_and_flags_become_literals() {
        let literals = vec![Value::Literal("7".into()), Value::Literal("true".into())];

        assert_eq!(convert(&json!([7, true])), Value::List(literals));
    }
}
