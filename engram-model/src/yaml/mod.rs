//! Reads and writes YAML. No other module knows its syntax.

mod read;
mod write;

pub(crate) use read::{YamlError, parse};
pub(crate) use write::{Context, quoted, render};

use crate::{date::Date, value::Value};

impl Value {
    /// Reads what a person typed after `key=`: `8`, `true` and `[a, b]` are YAML, the rest is text.
    pub fn typed(input: &str) -> Self {
        let input = input.trim();
        let is_structured = input.starts_with(['[', '{', '"', '\'']) && !input.starts_with("[[");
        match parse(input) {
            Ok(Self::Literal(literal)) if literal == input => Self::Literal(literal),
            Ok(value) if is_structured => value,
            _ if is_iso_date(input) => Self::Literal(input.into()),
            _ => Self::Text(input.into()),
        }
    }
}

fn is_iso_date(text: &str) -> bool {
    text.parse::<Date>()
        .is_ok_and(|day| day.to_string() == text)
}
