//! Changes JSON settings in place, so that their comments and their layout stay.

use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstInputValue, CstObject, CstRootNode},
};
use serde_json::{Map, Value};

use super::error::MergeError;

type Object = Map<String, Value>;

/// Reads settings, which may have comments and trailing commas. An empty text has no settings.
pub(super) fn parse(text: &str) -> Result<Object, MergeError> {
    match syntax_tree(text)?.to_serde_value() {
        None => Ok(Object::new()),
        Some(Value::Object(settings)) => Ok(settings),
        Some(_) => Err(MergeError::NoObject),
    }
}

/// Returns `text` with the least changes that make it hold `settings`.
pub(super) fn rewrite(text: &str, settings: &Object) -> Result<String, MergeError> {
    let root = syntax_tree(text)?;
    update_object(&root.object_value_or_set(), settings);
    Ok(root.to_string())
}

fn syntax_tree(text: &str) -> Result<CstRootNode, MergeError> {
    // No harness reads these, so a file that has them is broken and must not seem to work.
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    Ok(CstRootNode::parse(text, &options)?)
}

fn update_object(object: &CstObject, wanted: &Object) {
    for property in object.properties() {
        if property
            .decoded_name()
            .is_some_and(|name| !wanted.contains_key(&name))
        {
            property.remove();
        }
    }
    for (name, value) in wanted {
        let Some(property) = object.get(name) else {
            object.append(name, input(value));
            continue;
        };
        match (value, property.object_value(), property.array_value()) {
            (Value::Object(fields), Some(child), _) => update_object(&child, fields),
            (Value::Array(items), _, Some(child)) => update_array(&child, items),
            _ if property.to_serde_value().as_ref() == Some(value) => {}
            _ => property.set_value(input(value)),
        }
    }
}

/// Keeps the elements that are wanted in their place, and writes the others anew.
fn update_array(array: &CstArray, wanted: &[Value]) {
    let mut kept = 0;
    for element in array.elements() {
        if element.to_serde_value().as_ref() == wanted.get(kept) {
            kept += 1;
        } else {
            element.remove();
        }
    }
    for value in wanted.iter().skip(kept) {
        array.append(input(value));
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields
                .iter()
                .map(|(name, value)| (name.clone(), input(value)))
                .collect(),
        ),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn comments_and_layout_survive_an_addition_and_its_removal() {
        let text = "{\r\n\t// Mine.\r\n\t\"list\": [\r\n\t\t1, /* one */\r\n\t],\r\n}\r\n";
        let before = parse(text).unwrap();
        let after = json!({ "list": [1, 2], "ours": { "on": true } });

        let changed = rewrite(text, after.as_object().unwrap()).unwrap();

        assert_eq!(Value::Object(parse(&changed).unwrap()), after);
        assert_eq!(rewrite(&changed, &before).unwrap(), text);
    }

    #[test]
    fn what_no_harness_can_read_is_refused() {
        for text in ["[]", "{ broken", "{a: 1}", "{\"a\": 1 \"b\": 2}"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
