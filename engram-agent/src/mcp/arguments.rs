//! Tool arguments as clients really send them: numbers, lists and objects often come as strings.

use std::{fmt::Display, str::FromStr};

use engram_loop::Error;
use engram_model::text::excerpt;
use serde_json::{Map, Value, json};

use super::tools::Tool;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Text,
    Number,
    Share,
    Flag,
    List,
    Object,
}

/// Each value has the kind of its parameter.
pub(super) struct Arguments(Map<String, Value>);

impl Kind {
    pub(super) fn schema(self) -> Value {
        match self {
            Self::Text => json!({ "type": "string" }),
            Self::Number => json!({ "type": "integer" }),
            Self::Share => json!({ "type": "number" }),
            Self::Flag => json!({ "type": "boolean" }),
            Self::List => json!({ "type": "array", "items": { "type": "string" } }),
            Self::Object => json!({ "type": "object" }),
        }
    }

    fn coerce(self, name: &str, value: Value) -> Option<Value> {
        match (self, value) {
            (Self::Text, value @ Value::String(_))
            | (Self::Flag, value @ Value::Bool(_))
            | (Self::Share, value @ Value::Number(_))
            | (Self::Object, value @ Value::Object(_)) => Some(value),
            (Self::Text, value @ (Value::Number(_) | Value::Bool(_))) => {
                Some(value.to_string().into())
            }
            (Self::Number, Value::Number(number)) => number
                .as_f64()
                .filter(|n| *n >= 0.0 && n.fract() == 0.0)
                .map(|n| (n as u64).into()),
            (Self::List, Value::Array(items)) => items
                .into_iter()
                .map(|item| Self::Text.coerce(name, item))
                .collect(),
            (Self::List, number @ Value::Number(_)) => self.coerce(name, json!([number])),
            (Self::List, Value::String(text)) => match serde_json::from_str(&text) {
                Ok(list @ Value::Array(_)) => self.coerce(name, list),
                // A bullet or a heading has commas of its own.
                _ if ["keep", "lines", "sections"].contains(&name)
                    && text.contains(char::is_alphabetic) =>
                {
                    Some(json!([text]))
                }
                _ => Some(
                    text.split(',')
                        .map(str::trim)
                        .filter(|item| !item.is_empty())
                        .collect(),
                ),
            },
            (Self::Flag, Value::String(text)) => {
                text.trim().to_lowercase().parse().ok().map(Value::Bool)
            }
            (_, Value::String(text)) => self.coerce(
                name,
                serde_json::from_str(&text)
                    .ok()
                    .filter(|inner: &Value| !inner.is_string())?,
            ),
            _ => None,
        }
    }
}

impl Arguments {
    pub(super) fn read(tool: &Tool, given: Map<String, Value>) -> Result<Self, String> {
        let mut arguments = Map::new();
        for (name, value) in given {
            let Some((_, kind, _)) = tool.parameters.iter().find(|(known, ..)| *known == name)
            else {
                let known: Vec<_> = tool.parameters.iter().map(|(known, ..)| *known).collect();
                return Err(format!(
                    "unknown argument `{}`; {} takes {}",
                    excerpt(&name, 60),
                    tool.name,
                    known.join(", ")
                ));
            };
            // Some models fill every optional argument with an empty value.
            if value.is_null() || (value == "" && name != "with" && name != "content") {
                continue;
            }
            let wanted = || {
                format!(
                    "`{name}` must be of type {}, and is {}",
                    kind.schema()["type"],
                    excerpt(&value.to_string(), 60)
                )
            };
            arguments.insert(
                name.clone(),
                kind.coerce(&name, value.clone()).ok_or_else(wanted)?,
            );
        }
        match tool.parameters[..tool.required]
            .iter()
            .find(|(name, ..)| !arguments.contains_key(*name))
        {
            Some((name, ..)) => Err(format!("`{name}` is required")),
            None => Ok(Self(arguments)),
        }
    }

    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    pub(super) fn owned(&self, name: &str) -> Option<String> {
        self.get(name).map(str::to_owned)
    }

    pub(super) fn text(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    pub(super) fn parsed<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, Error> {
        self.get(name)
            .map(|text| {
                text.parse()
                    .map_err(|error| Error::Invalid(format!("`{name}`: {error}")))
            })
            .transpose()
    }

    pub(super) fn number(&self, name: &str) -> Option<usize> {
        usize::try_from(self.0.get(name)?.as_u64()?).ok()
    }

    pub(super) fn share(&self, name: &str) -> Option<f32> {
        Some(self.0.get(name)?.as_f64()? as f32)
    }

    pub(super) fn flag(&self, name: &str) -> bool {
        self.0.get(name).is_some_and(|value| *value == true)
    }

    pub(super) fn list(&self, name: &str) -> Vec<String> {
        self.0
            .get(name)
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(|item| item.as_str().map(str::to_owned))
            .collect()
    }

    /// An object's entries, as frontmatter values.
    pub(super) fn fields(&self, name: &str) -> Vec<(String, engram_loop::Value)> {
        fn convert(value: &Value) -> engram_loop::Value {
            match value {
                Value::Null => engram_loop::Value::Null,
                Value::String(text) => text
                    .parse::<engram_loop::Date>()
                    .ok()
                    .filter(|day| day.to_string() == *text)
                    .map_or_else(|| text.as_str().into(), Into::into),
                Value::Array(items) => {
                    engram_loop::Value::List(items.iter().map(convert).collect())
                }
                Value::Object(entries) => engram_loop::Value::map(
                    entries
                        .iter()
                        .map(|(key, value)| (key.as_str(), convert(value))),
                ),
                literal => engram_loop::Value::Literal(literal.to_string()),
            }
        }
        self.0
            .get(name)
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
            .map(|(key, value)| (key.clone(), convert(value)))
            .collect()
    }
}
