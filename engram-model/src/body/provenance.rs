//! Reads the bracket that says how something is known.

use serde::Serialize;

use crate::{date::Date, text::starts_with_digit};

/// How an observation is known: `[stated ana 2026-03-02]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Provenance {
    /// Whether it was stated, observed or inferred.
    pub basis: Basis,
    /// Who stated, observed or inferred it.
    pub by: Option<String>,
    /// The day on which they did.
    pub on: Option<Date>,
}

/// The ways in which something is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Basis {
    /// Someone said so.
    Stated,
    /// It was seen to be so.
    Observed,
    /// It was concluded.
    Inferred,
}

impl Provenance {
    /// Reads the provenance in the first or second bracket of a bullet's text, and returns it with
    /// the text after that bracket.
    ///
    /// ```
    /// use engram_model::{Basis, Provenance};
    ///
    /// let (provenance, rest) = Provenance::of_line("[fact] [inferred] It warps").unwrap();
    /// assert_eq!(provenance.basis, Basis::Inferred);
    /// assert_eq!(rest, " It warps");
    /// ```
    pub fn of_line(text: &str) -> Option<(Self, &str)> {
        if let Some(in_first_bracket) = Self::split_off(text) {
            return Some(in_first_bracket);
        }
        let (_category, rest) = split_bracket(text)?;
        Self::split_off(rest)
    }

    /// Reads the bracket that `text` starts with, and returns it with the text after it.
    pub(super) fn split_off(text: &str) -> Option<(Self, &str)> {
        let (inner, rest) = split_bracket(text.trim_start())?;
        // With a parenthesis after it, the bracket is the label of a markdown link.
        if rest.starts_with('(') {
            return None;
        }
        let mut words = inner.split([' ', ',']).filter(|word| !word.is_empty());
        let basis = match words.next()?.to_lowercase().as_str() {
            "stated" => Basis::Stated,
            "observed" => Basis::Observed,
            "inferred" => Basis::Inferred,
            _ => return None,
        };
        let (dates, names): (Vec<&str>, Vec<&str>) = words
            .filter(|word| !matches!(*word, "by" | "on" | "at"))
            .partition(|word| starts_with_digit(word));
        let provenance = Self {
            basis,
            by: (!names.is_empty()).then(|| names.join(" ")),
            on: dates.first().and_then(|date| date.parse().ok()),
        };
        Some((provenance, rest))
    }
}

/// Splits `[inner] rest` into the trimmed text in the bracket and the text after it.
pub(super) fn split_bracket(text: &str) -> Option<(&str, &str)> {
    let (inner, rest) = text.strip_prefix('[')?.split_once(']')?;
    if inner.contains(['[', '\n', '\r']) {
        return None;
    }
    Some((inner.trim(), rest))
}
