//! The values of frontmatter fields.

use std::{borrow::Cow, iter::zip};

use crate::{date::Date, text};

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
    /// Returns the text of a scalar.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) | Self::Literal(text) => Some(text),
            _ => None,
        }
    }

    /// Returns the value of `key` in a map, however the key is spelled there.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Map(entries) = self else {
            return None;
        };
        entries
            .iter()
            .find(|(name, _)| text::key(name) == key)
            .map(|(_, value)| value)
    }

    /// Returns the items of a list. Any other value is a list of one, or of none if it is null.
    pub fn items(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            Self::Null => &[],
            other => std::slice::from_ref(other),
        }
    }

    /// Returns every scalar in the value, at any depth.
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

    /// Returns the value as a list of tags, without their `#`.
    ///
    /// Commas and semicolons separate tags. Spaces do too, in `#clay #glaze` and in a value that
    /// is one string with no other separator.
    pub fn tags(&self) -> Vec<String> {
        const SEPARATORS: [char; 2] = [',', ';'];
        let is_one_string = self.as_str().is_some();
        let mut tags = Vec::new();
        for scalar in self.scalars() {
            let splits_at_spaces =
                scalar.contains(" #") || (is_one_string && !scalar.contains(SEPARATORS));
            let is_separator = |character: char| {
                SEPARATORS.contains(&character) || (splits_at_spaces && character.is_whitespace())
            };
            for tag in scalar.split(is_separator) {
                tags.push(tag.trim().trim_start_matches('#').to_owned());
            }
        }
        text::distinct(tags)
    }

    /// Builds a map from pairs of key and value.
    pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        Self::Map(
            entries
                .into_iter()
                .map(|(key, value)| (key.to_owned(), value))
                .collect(),
        )
    }

    /// Returns whether the value holds nothing but white space, at any depth.
    pub(crate) fn is_blank(&self) -> bool {
        match self {
            Self::Null => true,
            Self::Text(text) | Self::Literal(text) => text.trim().is_empty(),
            Self::List(items) => items.iter().all(Self::is_blank),
            Self::Map(entries) => entries.iter().all(|(_, value)| value.is_blank()),
        }
    }

    /// Returns the text of a scalar, or any other value as YAML.
    #[doc(hidden)]
    pub fn as_written(&self) -> Cow<'_, str> {
        match self.as_str() {
            Some(text) => Cow::Borrowed(text),
            None => Cow::Owned(self.to_string()),
        }
    }

    /// Compares two values, ignoring whether a scalar is text or a literal. A date is written as a
    /// literal and read back as text.
    pub(crate) fn is_equivalent(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Null, Self::Null) => true,
            (Self::List(left), Self::List(right)) => {
                left.len() == right.len()
                    && zip(left, right).all(|(left, right)| left.is_equivalent(right))
            }
            (Self::Map(left), Self::Map(right)) => {
                left.len() == right.len()
                    && zip(left, right).all(|((left_key, left), (right_key, right))| {
                        left_key == right_key && left.is_equivalent(right)
                    })
            }
            _ => self.as_str().is_some() && self.as_str() == other.as_str(),
        }
    }

    /// Returns a copy in which `change` has been applied to each [`Text`](Self::Text).
    pub(crate) fn map_text(&self, change: &impl Fn(&str) -> String) -> Self {
        match self {
            Self::Text(text) => Self::Text(change(text)),
            Self::List(items) => {
                Self::List(items.iter().map(|item| item.map_text(change)).collect())
            }
            Self::Map(entries) => Self::map(
                entries
                    .iter()
                    .map(|(key, value)| (key.as_str(), value.map_text(change))),
            ),
            Self::Null | Self::Literal(_) => self.clone(),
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
