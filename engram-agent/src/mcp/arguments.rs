//! Reads a tool's arguments as clients really send them: numbers, lists and objects often come as
//! strings.

use engram_model::text::excerpt;
use serde_json::{Map, Value};

use super::{
    error::CallError,
    schema::{Kind, Parameter},
};

/// The most characters of a client's name or value that an error quotes.
pub(super) const MAX_QUOTED_CHARS: usize = 60;

/// Checks the `given` arguments of `tool`, and returns them with the types of their parameters.
pub(super) fn normalize(
    tool: &'static str,
    parameters: &[Parameter],
    given: Map<String, Value>,
) -> Result<Map<String, Value>, CallError> {
    let mut arguments = Map::new();
    for (name, value) in given {
        let Some(parameter) = parameters.iter().find(|known| known.name == name) else {
            return Err(CallError::UnknownArgument {
                name: excerpt(&name, MAX_QUOTED_CHARS),
                tool,
                known: parameters.iter().map(|known| known.name.clone()).collect(),
            });
        };
        // Some models fill every optional argument with an empty value.
        if value.is_null() || (value == "" && !parameter.keeps_empty) {
            continue;
        }
        let Some(coerced) = coerce(parameter, &value) else {
            return Err(CallError::WrongType {
                name,
                expected: parameter.kind.name(),
                found: excerpt(&value.to_string(), MAX_QUOTED_CHARS),
            });
        };
        arguments.insert(name, coerced);
    }

    for parameter in parameters {
        if parameter.is_required && !arguments.contains_key(&parameter.name) {
            return Err(CallError::MissingArgument {
                name: parameter.name.clone(),
            });
        }
    }
    Ok(arguments)
}

/// Returns `value` with the type of `parameter`, if it can be read as that type.
fn coerce(parameter: &Parameter, value: &Value) -> Option<Value> {
    match (parameter.kind, value) {
        (Kind::String, _) => scalar_as_text(value),

        (Kind::Boolean, Value::Bool(_)) => Some(value.clone()),
        (Kind::Boolean, Value::String(text)) => {
            text.trim().to_lowercase().parse().ok().map(Value::Bool)
        }

        (Kind::Array, Value::Array(items)) => items.iter().map(scalar_as_text).collect(),
        (Kind::Array, Value::Number(number)) => Some(vec![number.to_string()].into()),
        (Kind::Array, Value::String(text)) => match serde_json::from_str(text) {
            Ok(list @ Value::Array(_)) => coerce(parameter, &list),
            _ => Some(split_list(parameter, text).into()),
        },

        (Kind::Integer, Value::Number(number)) => {
            let number = number.as_f64()?;
            let is_count = number >= 0.0 && number.fract() == 0.0;
            is_count.then(|| Value::from(number as u64))
        }
        (Kind::Number, Value::Number(_)) | (Kind::Object, Value::Object(_)) => Some(value.clone()),
        (Kind::Integer | Kind::Number | Kind::Object, Value::String(text)) => {
            match serde_json::from_str(text).ok()? {
                Value::String(_) => None,
                inner => coerce(parameter, &inner),
            }
        }

        _ => None,
    }
}

fn scalar_as_text(value: &Value) -> Option<Value> {
    match value {
        Value::String(_) => Some(value.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => None,
    }
}

/// Splits a list that was sent as plain text at its commas.
fn split_list<'a>(parameter: &Parameter, text: &'a str) -> Vec<&'a str> {
    // A bullet or a heading has commas of its own. Without letters, the text lists line numbers.
    if parameter.has_prose_items && text.contains(char::is_alphabetic) {
        return vec![text];
    }
    text.split(',')
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .collect()
}

#[cfg(test)]
mod tests {
    use schemars::JsonSchema;
    use serde_json::json;

    use super::*;
    use crate::mcp::schema::parameters_of;

    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only the schema is used")]
    struct Example {
        id: String,
        #[schemars(extend("x-keeps-empty" = true))]
        with: Option<String>,
        limit: Option<usize>,
        share: Option<f32>,
        fix: Option<bool>,
        tags: Option<Vec<String>>,
        #[schemars(extend("x-prose-items" = true))]
        lines: Option<Vec<String>>,
        fields: Option<Map<String, Value>>,
    }

    fn read(given: Value) -> Result<Value, String> {
        let given = given.as_object().unwrap().clone();
        normalize("example", &parameters_of::<Example>(), given)
            .map(Value::Object)
            .map_err(|error| error.to_string())
    }

    /// Returns what becomes of one argument, which is null if it is dropped.
    fn read_one(name: &str, value: Value) -> Value {
        read(json!({ "id": "x", name: value })).unwrap()[name].take()
    }

    #[test]
    fn a_number_or_flag_is_read_as_text() {
        assert_eq!(read_one("with", json!(2026)), "2026");
        assert_eq!(read_one("with", json!(true)), "true");
    }

    #[test]
    fn text_that_looks_like_json_stays_text() {
        assert_eq!(read_one("with", json!("[1, 2]")), "[1, 2]");
    }

    #[test]
    fn numbers_flags_and_objects_are_read_from_text() {
        assert_eq!(read_one("limit", json!("3")), 3);
        assert_eq!(read_one("share", json!("0.5")), 0.5);
        assert_eq!(read_one("fix", json!(" True ")), true);
        assert_eq!(read_one("fields", json!(r#"{"a":1}"#)), json!({ "a": 1 }));
    }

    #[test]
    fn an_integer_may_be_written_with_a_point() {
        assert_eq!(read_one("limit", json!(3.0)), json!(3));
    }

    #[test]
    fn a_list_is_read_from_json_or_from_commas() {
        for given in [json!(["a", 7]), json!(r#"["a",7]"#), json!("a, 7,")] {
            assert_eq!(read_one("tags", given), json!(["a", "7"]));
        }
    }

    #[test]
    fn prose_is_not_split_at_its_commas() {
        assert_eq!(read_one("lines", json!("Up, out")), json!(["Up, out"]));
    }

    #[test]
    fn line_numbers_are_read_as_a_list() {
        assert_eq!(read_one("lines", json!("3, 5")), json!(["3", "5"]));
        assert_eq!(read_one("lines", json!(3)), json!(["3"]));
    }

    #[test]
    fn an_empty_value_is_dropped_unless_its_field_keeps_it() {
        let given = json!({ "id": "x", "limit": "", "tags": null, "with": "" });

        assert_eq!(read(given), Ok(json!({ "id": "x", "with": "" })));
    }

    #[test]
    fn an_empty_required_argument_is_missing() {
        assert_eq!(read(json!({ "id": "" })).unwrap_err(), "`id` is required");
    }

    #[test]
    fn a_value_of_another_type_is_quoted_in_the_error() {
        for value in [json!(-1), json!(1.5), json!("many"), json!("\"3\"")] {
            assert_eq!(
                read(json!({ "limit": value })).unwrap_err(),
                format!("`limit` must be of type \"integer\", and is {value}")
            );
        }
    }

    #[test]
    fn an_unknown_argument_is_refused_with_the_known_ones() {
        assert_eq!(
            read(json!({ "tgas": null })).unwrap_err(),
            "unknown argument `tgas`; \
             example takes id, with, limit, share, fix, tags, lines, fields"
        );
    }
}
