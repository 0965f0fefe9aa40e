//! The only module that knows YAML.

use std::{cell::Cell, fmt, fmt::Write};

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, VariantAccess, Visitor};

use crate::{MAX_FRONTMATTER_BYTES, MAX_FRONTMATTER_DEPTH, Value};

pub(crate) struct YamlError {
    pub(crate) message: String,
    /// From 1, within the parsed text.
    pub(crate) line: usize,
    pub(crate) past_limit: bool,
}

const TOO_DEEP: &str = "nests deeper than the limit of 64 levels";
const TOO_LARGE: &str = "has aliases that expand past the limit of 256 KiB";

/// serde gives `1.10` as a float unless it is asked for a string, and only a first pass can tell
/// where asking is allowed. So text with numbers or booleans is read twice.
pub(crate) fn parse(text: &str) -> Result<Value, YamlError> {
    let text = &*with_plain_spaces(text);
    if flow_depth(text) > 2 * MAX_FRONTMATTER_DEPTH {
        return Err(YamlError {
            message: TOO_DEEP.into(),
            line: 1,
            past_limit: true,
        });
    }
    let saw_literal = Cell::new(false);
    let pass = |shape| {
        let budget = Cell::new(2 * MAX_FRONTMATTER_BYTES);
        let reader = Reader {
            shape,
            depth: 0,
            budget: &budget,
            saw_literal: &saw_literal,
        };
        reader.deserialize(serde_yaml::Deserializer::from_str(text))
    };
    let explain = |error: serde_yaml::Error| {
        let message = error.to_string();
        let limit = [TOO_DEEP, TOO_LARGE]
            .into_iter()
            .find(|limit| message.contains(limit));
        YamlError {
            message: limit
                .unwrap_or(message.split(" at line ").next().unwrap_or_default())
                .to_owned(),
            line: error.location().map_or(1, |location| location.line()),
            past_limit: limit.is_some(),
        }
    };
    let shape = pass(None).map_err(explain)?;
    let mut value = if saw_literal.get() {
        pass(Some(&shape)).map_err(explain)?
    } else {
        shape
    };
    if text.contains("[[") {
        restore_wikilinks(&mut value);
    }
    Ok(value)
}

/// The parser's time grows with the square of bracket depth, so that is checked before it runs.
fn flow_depth(text: &str) -> usize {
    let depths = text.bytes().scan(0usize, |depth, byte| {
        match byte {
            b'[' | b'{' => *depth += 1,
            b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

/// To YAML an unquoted `[[Kiln]]` is a list within a list.
fn restore_wikilinks(value: &mut Value) {
    match value {
        Value::List(items) => {
            if let [Value::List(inner)] = &items[..]
                && let Some(words) = inner.iter().map(Value::as_str).collect::<Option<Vec<_>>>()
                && !words.is_empty()
            {
                *value = Value::Text(format!("[[{}]]", words.join(", ")));
            } else {
                items.iter_mut().for_each(restore_wikilinks);
            }
        }
        Value::Map(entries) => entries
            .iter_mut()
            .for_each(|(_, value)| restore_wikilinks(value)),
        _ => {}
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    shape: Option<&'a Value>,
    depth: usize,
    budget: &'a Cell<usize>,
    saw_literal: &'a Cell<bool>,
}

impl<'a> Reader<'a> {
    fn spend<E: de::Error>(&self, bytes: usize) -> Result<(), E> {
        let left = self
            .budget
            .get()
            .checked_sub(bytes)
            .ok_or_else(|| E::custom(TOO_LARGE))?;
        self.budget.set(left);
        Ok(())
    }

    fn child<E: de::Error>(&self, index: usize) -> Result<Reader<'a>, E> {
        if self.depth >= MAX_FRONTMATTER_DEPTH {
            return Err(E::custom(TOO_DEEP));
        }
        self.spend(1)?;
        let shape = match self.shape {
            Some(Value::List(items)) => items.get(index),
            Some(Value::Map(entries)) => entries.get(index).map(|(_, value)| value),
            _ => None,
        };
        Ok(Reader {
            shape,
            depth: self.depth + 1,
            ..*self
        })
    }

    fn literal<E>(self) -> Result<Value, E> {
        self.saw_literal.set(true);
        Ok(Value::Literal(String::new()))
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        if let Some(Value::Literal(_)) = self.shape {
            let spelling = String::deserialize(deserializer)?;
            return self
                .spend(spelling.len())
                .map(|()| Value::Literal(spelling));
        }
        deserializer.deserialize_any(self)
    }
}

macro_rules! literals {
    ($($method:ident: $kind:ty),*) => {
        $(fn $method<E>(self, _: $kind) -> Result<Value, E> { self.literal() })*
    };
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    literals!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        self.spend(text.len()).map(|()| text.into())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut seq: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = seq.next_element_seed(self.child(items.len())?)? {
            items.push(item);
        }
        Ok(Value::List(items))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some(key) = map.next_key::<String>()? {
            self.spend(key.len())?;
            let value = map.next_value_seed(self.child(entries.len())?)?;
            entries.push((key, value));
        }
        Ok(Value::Map(entries))
    }

    fn visit_enum<A: de::EnumAccess<'de>>(self, tagged: A) -> Result<Value, A::Error> {
        tagged
            .variant::<de::IgnoredAny>()?
            .1
            .newtype_variant_seed(self)
    }
}

/// One line of YAML that a strict parser, of version 1.1 or 1.2, reads back as `value`.
pub(crate) fn render(value: &Value, in_flow: bool) -> String {
    match value {
        Value::Null => "null".into(),
        Value::Literal(text) if !text.is_empty() && text.chars().all(is_literal_char) => {
            text.clone()
        }
        Value::Text(text) if is_plain(text, in_flow) => text.clone(),
        Value::Text(text) | Value::Literal(text) => double_quoted(text),
        Value::List(items) => {
            format!(
                "[{}]",
                items
                    .iter()
                    .map(|item| render(item, true))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        Value::Map(entries) => {
            let entry = |(key, value): &(String, Value)| {
                format!(
                    "{}: {}",
                    render(&key.as_str().into(), true),
                    render(value, true)
                )
            };
            format!(
                "{{ {} }}",
                entries.iter().map(entry).collect::<Vec<_>>().join(", ")
            )
        }
    }
}

fn is_literal_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || "+-.:_".contains(c)
}

fn needs_escape(c: char) -> bool {
    c.is_control()
        || matches!(
            c,
            '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}'
        )
}

fn is_plain(text: &str, in_flow: bool) -> bool {
    const WORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    text.starts_with(char::is_alphabetic)
        && !text.ends_with(|c: char| c == ':' || c.is_whitespace())
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.contains(|c| needs_escape(c) || (in_flow && ",[]{}?".contains(c)))
        && !WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// `text` in the given quotes, or in double ones where single ones can't hold it.
pub(crate) fn quoted(text: &str, quote: char) -> String {
    if quote == '\'' && !text.contains(needs_escape) {
        format!("'{}'", text.replace('\'', "''"))
    } else {
        double_quoted(text)
    }
}

fn double_quoted(text: &str) -> String {
    let mut out = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            _ if needs_escape(c) => _ = write!(out, "\\u{:04X}", u32::from(c)),
            _ => out.push(c),
        }
    }
    out + "\""
}

/// `text` with a plain space for a no-break space after a key or a list's dash, as pasted text has it.
fn with_plain_spaces(text: &str) -> std::borrow::Cow<'_, str> {
    let is_mark = |lead: &str| {
        lead == "-"
            || lead
                .strip_suffix(':')
                .is_some_and(|key| key.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)))
    };
    let mend = |line: &str| match line.split_once('\u{A0}') {
        Some((lead, rest)) if is_mark(lead.trim_start_matches(' ')) => format!("{lead} {rest}"),
        _ => line.to_owned(),
    };
    if text.contains('\u{A0}') {
        text.split_inclusive('\n')
            .map(mend)
            .collect::<String>()
            .into()
    } else {
        text.into()
    }
}
