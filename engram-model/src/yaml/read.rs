//! Reads YAML into a [`Value`], within limits on its depth and on what aliases expand to.

use std::{borrow::Cow, cell::Cell, fmt};

use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, VariantAccess, Visitor};

use crate::{
    compact::exact,
    limits::{MAX_FRONTMATTER_BYTES, MAX_FRONTMATTER_DEPTH},
    value::Value,
};

const TOO_DEEP: &str = "nests deeper than the limit of 64 levels";
const TOO_LARGE: &str = "has aliases that expand past the limit of 256 KiB";
/// The most that a value may hold once its aliases are expanded: bytes of text, plus one an item.
const MAX_EXPANDED_SIZE: usize = 2 * MAX_FRONTMATTER_BYTES;
/// The most brackets that may be open at once. The count includes brackets inside strings, so it
/// allows more than the limit on nesting.
const MAX_OPEN_BRACKETS: usize = 2 * MAX_FRONTMATTER_DEPTH;

/// Reads a YAML document. Numbers and booleans keep their spelling.
pub(crate) fn parse(text: &str) -> Result<Value, YamlError> {
    let text = with_plain_spaces(text);
    // The parser's time grows with the square of bracket depth, so that is checked before it runs.
    if has_too_many_open_brackets(&text) {
        return Err(YamlError::PastLimit(TOO_DEEP));
    }
    let mut value = deserialize(&text)?;
    if text.contains("[[") {
        restore_wikilinks(&mut value);
    }
    Ok(value)
}

/// Why a text could not be read as YAML.
#[derive(Debug)]
pub(crate) enum YamlError {
    /// The text is past a limit. The phrase completes a sentence that starts "the frontmatter".
    PastLimit(&'static str),
    /// The text is not YAML. The line is counted from 1 within it.
    Syntax { message: String, line: usize },
}

impl From<serde_yaml::Error> for YamlError {
    fn from(error: serde_yaml::Error) -> Self {
        // serde carries the errors of a `Reader` only as text.
        let message = error.to_string();
        for limit in [TOO_DEEP, TOO_LARGE] {
            if message.contains(limit) {
                return Self::PastLimit(limit);
            }
        }
        let without_location = message.split(" at line ").next().unwrap_or_default();
        Self::Syntax {
            message: without_location.to_owned(),
            line: error.location().map_or(1, |location| location.line()),
        }
    }
}

/// Reads `text` with serde_yaml.
///
/// serde gives `1.10` as a float unless it is asked for a string, and only a first pass can tell
/// where asking is allowed. So text with numbers or booleans is read twice.
pub(super) fn deserialize(text: &str) -> Result<Value, serde_yaml::Error> {
    let first_pass = Pass::new();
    let shape = first_pass.read(text, None)?;
    if !first_pass.saw_literal.get() {
        return Ok(shape);
    }
    Pass::new().read(text, Some(&shape))
}

/// Turns a no-break space after a key or a list's dash, as pasted text has it, into a plain space.
fn with_plain_spaces(text: &str) -> Cow<'_, str> {
    if !text.contains('\u{A0}') {
        return Cow::Borrowed(text);
    }
    let mut mended = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        match line.split_once('\u{A0}') {
            Some((lead, rest)) if is_key_or_dash(lead.trim_start_matches(' ')) => {
                mended.extend([lead, " ", rest]);
            }
            _ => mended.push_str(line),
        }
    }
    Cow::Owned(mended)
}

fn is_key_or_dash(lead: &str) -> bool {
    let is_key_char = |character: char| character.is_alphanumeric() || "-_".contains(character);
    match lead.strip_suffix(':') {
        Some(key) => key.chars().all(is_key_char),
        None => lead == "-",
    }
}

fn has_too_many_open_brackets(text: &str) -> bool {
    let mut open: usize = 0;
    for byte in text.bytes() {
        match byte {
            b'[' | b'{' if open == MAX_OPEN_BRACKETS => return true,
            b'[' | b'{' => open += 1,
            b']' | b'}' => open = open.saturating_sub(1),
            _ => {}
        }
    }
    false
}

/// Turns each unquoted `[[Kiln]]`, which to YAML is a list within a list, back into text.
fn restore_wikilinks(value: &mut Value) {
    if let Some(wikilink) = as_wikilink(value) {
        *value = Value::Text(wikilink);
        return;
    }
    match value {
        Value::List(items) => {
            for item in items {
                restore_wikilinks(item);
            }
        }
        Value::Map(entries) => {
            for (_, entry) in entries {
                restore_wikilinks(entry);
            }
        }
        _ => {}
    }
}

fn as_wikilink(value: &Value) -> Option<String> {
    let Value::List(outer) = value else {
        return None;
    };
    let [Value::List(inner)] = outer.as_slice() else {
        return None;
    };
    if inner.is_empty() {
        return None;
    }
    let parts: Vec<&str> = inner.iter().map(Value::as_str).collect::<Option<_>>()?;
    Some(format!("[[{}]]", parts.join(", ")))
}

/// The state that all the [`Reader`]s of one pass over a document share.
struct Pass {
    /// What is left of [`MAX_EXPANDED_SIZE`].
    budget: Cell<usize>,
    saw_literal: Cell<bool>,
}

impl Pass {
    fn new() -> Self {
        Self {
            budget: Cell::new(MAX_EXPANDED_SIZE),
            saw_literal: Cell::new(false),
        }
    }

    fn read(&self, text: &str, shape: Option<&Value>) -> Result<Value, serde_yaml::Error> {
        let reader = Reader {
            pass: self,
            shape,
            depth: 0,
        };
        reader.deserialize(serde_yaml::Deserializer::from_str(text))
    }

    fn spend<E: de::Error>(&self, size: usize) -> Result<(), E> {
        let Some(left) = self.budget.get().checked_sub(size) else {
            return Err(E::custom(TOO_LARGE));
        };
        self.budget.set(left);
        Ok(())
    }
}

/// Reads one value of a document.
#[derive(Clone, Copy)]
struct Reader<'a> {
    pass: &'a Pass,
    /// What the first pass found in this place. It is absent during the first pass.
    shape: Option<&'a Value>,
    depth: usize,
}

impl Reader<'_> {
    /// Returns the reader for the item at `index` of this list or map.
    fn child<E: de::Error>(self, index: usize) -> Result<Self, E> {
        if self.depth >= MAX_FRONTMATTER_DEPTH {
            return Err(E::custom(TOO_DEEP));
        }
        self.pass.spend(1)?;
        let shape = match self.shape {
            Some(Value::List(items)) => items.get(index),
            Some(Value::Map(entries)) => entries.get(index).map(|(_, value)| value),
            _ => None,
        };
        Ok(Self {
            pass: self.pass,
            shape,
            depth: self.depth + 1,
        })
    }

    /// Marks the place of a number or boolean, whose spelling the second pass fills in.
    fn literal_placeholder(self) -> Value {
        self.pass.saw_literal.set(true);
        Value::Literal(String::new())
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        if let Some(Value::Literal(_)) = self.shape {
            let spelling = String::deserialize(deserializer)?;
            self.pass.spend(spelling.len())?;
            return Ok(Value::Literal(spelling));
        }
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a YAML value")
    }

    fn visit_bool<E>(self, _: bool) -> Result<Value, E> {
        Ok(self.literal_placeholder())
    }

    fn visit_i64<E>(self, _: i64) -> Result<Value, E> {
        Ok(self.literal_placeholder())
    }

    fn visit_u64<E>(self, _: u64) -> Result<Value, E> {
        Ok(self.literal_placeholder())
    }

    fn visit_i128<E>(self, _: i128) -> Result<Value, E> {
        Ok(self.literal_placeholder())
    }

    fn visit_u128<E>(self, _: u128) -> Result<Value, E> {
        Ok(self.literal_placeholder())
    }

    fn visit_f64<E>(self, _: f64) -> Result<Value, E> {
        Ok(self.literal_placeholder())
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Value, E> {
        self.pass.spend(text.len())?;
        Ok(text.into())
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut sequence: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = sequence.next_element_seed(self.child(items.len())?)? {
            items.push(item);
        }
        Ok(Value::List(exact(items)))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut entries = Vec::new();
        while let Some(key) = map.next_key::<String>()? {
            self.pass.spend(key.len())?;
            let value = map.next_value_seed(self.child(entries.len())?)?;
            entries.push((key, value));
        }
        Ok(Value::Map(entries))
    }

    /// Reads a value that has a YAML tag, such as `!secret text`, and drops the tag.
    fn visit_enum<A: de::EnumAccess<'de>>(self, tagged: A) -> Result<Value, A::Error> {
        let (_tag, content) = tagged.variant::<de::IgnoredAny>()?;
        content.newtype_variant_seed(self)
    }
}
