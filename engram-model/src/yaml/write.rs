//! Writes a [`Value`] as one line of YAML.

use std::fmt;

use crate::value::Value;

/// YAML 1.1 or 1.2 reads these words, in some letter case, as something other than text.
const RESERVED_WORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];

/// Where a value stands, in the terms of the YAML specification.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Context {
    /// After a top-level key or a list's dash.
    Block,
    /// Inside `[…]` or `{…}`, where commas and brackets are syntax.
    Flow,
}

/// Returns one line of YAML that a strict parser, of version 1.1 or 1.2, reads back as `value`.
pub(crate) fn render(value: &Value, context: Context) -> String {
    match value {
        Value::Null => "null".into(),
        Value::Literal(text) if is_bare_literal(text) => text.clone(),
        Value::Literal(text) => double_quoted(text),
        Value::Text(text) => render_text(text, context),
        Value::List(items) => {
            let items: Vec<_> = items
                .iter()
                .map(|item| render(item, Context::Flow))
                .collect();
            format!("[{}]", items.join(", "))
        }
        Value::Map(entries) => {
            let mut pairs = Vec::new();
            for (key, value) in entries {
                let key = render_text(key, Context::Flow);
                let value = render(value, Context::Flow);
                pairs.push(format!("{key}: {value}"));
            }
            format!("{{ {} }}", pairs.join(", "))
        }
    }
}

/// Shows the value as one line of YAML.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&render(self, Context::Block))
    }
}

fn render_text(text: &str, context: Context) -> String {
    if is_plain_text(text, context) {
        text.to_owned()
    } else {
        double_quoted(text)
    }
}

/// Returns whether `text` has only the characters of numbers, booleans and timestamps.
fn is_bare_literal(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"+-.:_".contains(&byte);
    !text.is_empty() && text.bytes().all(is_allowed)
}

/// Returns whether YAML reads `text`, written without quotes, as that same text.
pub(super) fn is_plain_text(text: &str, context: Context) -> bool {
    let is_flow_syntax = context == Context::Flow && text.contains([',', '[', ']', '{', '}', '?']);
    let is_reserved = RESERVED_WORDS
        .iter()
        .any(|word| word.eq_ignore_ascii_case(text));
    text.starts_with(char::is_alphabetic)
        && !text.ends_with(':')
        && !text.ends_with(char::is_whitespace)
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.contains(needs_escape)
        && !is_flow_syntax
        && !is_reserved
}

/// Returns whether YAML forbids `character` in a file, or takes it for a line break.
pub(super) fn needs_escape(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}'
        )
}

/// Returns `text` in the given quotes, or in double ones where single ones can't hold it.
pub(crate) fn quoted(text: &str, quote: char) -> String {
    if quote == '\'' && !text.contains(needs_escape) {
        format!("'{}'", text.replace('\'', "''"))
    } else {
        double_quoted(text)
    }
}

fn double_quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' => quoted.push_str("\\\""),
            '\\' => quoted.push_str("\\\\"),
            '\n' => quoted.push_str("\\n"),
            _ if needs_escape(character) => {
                quoted.push_str(&format!("\\u{:04X}", u32::from(character)));
            }
            _ => quoted.push(character),
        }
    }
    quoted.push('"');
    quoted
}
