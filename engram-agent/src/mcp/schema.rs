//! Derives a tool's JSON Schema from its argument struct, and flattens it.
//!
//! Unions, references and formats break some clients, and every byte of a schema takes up the
//! agent's context. So a client sees only `type`, `items` and `description` of each argument.
//!
//! A field can carry these marks, as `#[schemars(extend("x-keeps-empty" = true))]`. They steer
//! this crate, and no client sees them.
//!
//! | Mark | Meaning |
//! |---|---|
//! | `x-keeps-empty` | An empty text is a value, and does not stand for a missing argument. |
//! | `x-prose-items` | The items of the list may hold commas, so a text is not split at them. |
//! | `x-writes` | The argument is not shown to a caller who can't write. |

use schemars::{JsonSchema, generate::SchemaSettings};
use serde::Deserialize;
use serde_json::{Map, Value, json};

/// The keywords of an argument's schema that a client is shown, in this order.
const PUBLISHED_KEYWORDS: [&str; 3] = ["type", "items", "description"];

/// One argument that a tool takes.
pub(super) struct Parameter {
    pub(super) name: String,
    pub(super) kind: Kind,
    pub(super) is_required: bool,
    /// Whether the field has the mark `x-keeps-empty`.
    pub(super) keeps_empty: bool,
    /// Whether the field has the mark `x-prose-items`.
    pub(super) has_prose_items: bool,
    /// Whether the field has the mark `x-writes`.
    pub(super) writes: bool,
    /// The schema that a client is shown.
    published: Map<String, Value>,
}

/// The JSON type of a parameter.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kind {
    String,
    /// A whole number that is not negative.
    Integer,
    Number,
    Boolean,
    /// A list of strings.
    Array,
    Object,
}

impl Kind {
    /// Returns the type's name in JSON Schema.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::String => "string",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Boolean => "boolean",
            Self::Array => "array",
            Self::Object => "object",
        }
    }
}

/// Returns a parameter for each field of the struct `T`, in the order of the fields.
///
/// # Panics
///
/// Panics if a field has no single JSON type. Any test that lists the tools would show that.
pub(super) fn parameters_of<T: JsonSchema>() -> Vec<Parameter> {
    let schema = SchemaSettings::default()
        .with(|settings| settings.inline_subschemas = true)
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value();
    let required = schema["required"].as_array();

    let mut parameters = Vec::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let published = flatten(property);
        parameters.push(Parameter {
            name: name.clone(),
            kind: Kind::deserialize(&published["type"]).expect("an argument has one JSON type"),
            is_required: required.is_some_and(|names| names.iter().any(|known| known == name)),
            keeps_empty: property["x-keeps-empty"] == true,
            has_prose_items: property["x-prose-items"] == true,
            writes: property["x-writes"] == true,
            published,
        });
    }
    parameters
}

/// Returns the part of a field's schema that a client is shown.
fn flatten(property: &Value) -> Map<String, Value> {
    let mut flat = Map::new();
    for keyword in PUBLISHED_KEYWORDS {
        if let Some(value) = property.get(keyword) {
            flat.insert(keyword.to_owned(), value.clone());
        }
    }
    // An `Option` has the type `[T, "null"]`. That it is not required already says as much.
    if let Some(inner_type) = property["type"].get(0) {
        flat.insert("type".to_owned(), inner_type.clone());
    }
    flat
}

/// Returns the schema of an object with these parameters, which is a tool's `inputSchema`.
pub(super) fn input_schema<'a>(
    parameters: impl IntoIterator<Item = &'a Parameter>,
) -> Map<String, Value> {
    let mut properties = Map::new();
    let mut required = Vec::new();
    for parameter in parameters {
        properties.insert(parameter.name.clone(), parameter.published.clone().into());
        if parameter.is_required {
            required.push(parameter.name.as_str());
        }
    }

    let mut schema = Map::new();
    schema.insert("type".to_owned(), json!("object"));
    schema.insert("properties".to_owned(), properties.into());
    if !required.is_empty() {
        schema.insert("required".to_owned(), required.into());
    }
    schema
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only the schema is used")]
    struct Example {
        /// A name
        #[schemars(extend("x-keeps-empty" = true))]
        name: String,
        limit: Option<usize>,
        #[serde(default)]
        tags: Vec<String>,
        #[serde(default, rename = "where")]
        fields: Map<String, Value>,
    }

    #[test]
    fn a_published_schema_has_no_nulls_formats_defaults_or_marks() {
        let schema = input_schema(&parameters_of::<Example>());

        let expected = json!({
            "type": "object",
            "properties": {
                "name": { "type": "string", "description": "A name" },
                "limit": { "type": "integer" },
                "tags": { "type": "array", "items": { "type": "string" } },
                "where": { "type": "object" },
            },
            "required": ["name"],
        });
        assert_eq!(Value::Object(schema).to_string(), expected.to_string());
    }
}
