use std::fmt;

use crate::{Date, text};

/// A frontmatter value. Scalars keep their spelling, so `1.10` and `007` survive.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Value {
    /// No value.
    Null,
    /// A string. It is quoted on writing wherever YAML would read it as something else.
    Text(String),
    /// A number, boolean or date, which is written bare.
    Literal(String),
    /// A list.
    List(Vec<Value>),
    /// A map, in the order written.
    Map(Vec<(String, Value)>),
}

impl Value {
    /// Reads what a person typed after `key=`: `8`, `true` and `[a, b]` are YAML, the rest is text.
    pub fn typed(input: &str) -> Self {
        let input = input.trim();
        let structured = input.starts_with(['[', '{', '"', '\'']) && !input.starts_with("[[");
        match crate::yaml::parse(input) {
            Ok(Self::Literal(literal)) if literal == input => Self::Literal(literal),
            Ok(value) if structured => value,
            _ if input
                .parse::<Date>()
                .is_ok_and(|day| day.to_string() == input) =>
            {
                Self::Literal(input.into())
            }
            _ => Self::Text(input.into()),
        }
    }

    /// The text of a scalar.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Literal(text) => Some(text),
            _ => None,
        }
    }

    /// The value of `key` in a map, however the key is spelled there.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Map(entries) = self else {
            return None;
        };
        entries
            .iter()
            .find(|(name, _)| text::key(name) == key)
            .map(|(_, value)| value)
    }

    /// The items of a list; any other value is a list of one, or of none if it is null.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            Self::Null => &[],
            other => std::slice::from_ref(other),
        }
    }

    /// Every scalar in the value, at any depth.
    pub fn scalars(&self) -> Vec<&str> {
        match self {
            Self::List(items) => items.iter().flat_map(Self::scalars).collect(),
            Self::Map(entries) => entries
                .iter()
                .flat_map(|(_, value)| value.scalars())
                .collect(),
            scalar => scalar.as_str().into_iter().collect(),
        }
    }

    /// The value as a list of tags: split at commas, and at spaces where it is one string.
    pub fn tags(&self) -> Vec<String> {
        let pieces = self.scalars().into_iter().flat_map(|scalar| {
            let by_space =
                scalar.contains(" #") || (self.as_str().is_some() && !scalar.contains([',', ';']));
            scalar.split(move |c: char| c == ',' || c == ';' || (by_space && c.is_whitespace()))
        });
        text::distinct(pieces.map(|piece| piece.trim().trim_start_matches('#').to_owned()))
    }

    /// A map from pairs.
    pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Map(
            entries
                .into_iter()
                .map(|(key, value)| (key.to_owned(), value))
                .collect(),
        )
    }

    pub(crate) fn map_scalars(&self, change: &impl Fn(&str) -> String) -> Self {
        match self {
            Self::Text(text) => Self::Text(change(text)),
            Self::List(items) => {
                Self::List(items.iter().map(|item| item.map_scalars(change)).collect())
            }
            Self::Map(entries) => Self::Map(
                entries
                    .iter()
                    .map(|(key, value)| (key.clone(), value.map_scalars(change)))
                    .collect(),
            ),
            other => other.clone(),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<Date> for Value {
    fn from(day: Date) -> Self {
        Self::Literal(day.to_string())
    }
}

/// The value as one line of YAML.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::yaml::render(self, false))
    }
}
