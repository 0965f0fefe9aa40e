use std::ops::Range;

use serde::Serialize;

use super::{Bullet, inside};
use crate::{
    Date,
    text::{Lines, distinct, is_word_char, squeeze},
};

/// A bullet of the form `- [category] text #tag`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Observation {
    /// The word in the first bracket.
    pub category: String,
    /// The text on one line, without the tags that end it.
    pub text: String,
    /// Its tags, without `#`.
    pub tags: Vec<String>,
    /// Its first line, from 1.
    pub line: usize,
    /// How it is known, if a second bracket says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
    /// Its lines in [`Engram::text`](crate::Engram::text), nested bullets included.
    #[serde(skip)]
    pub span: Range<usize>,
    #[serde(skip)]
    pub(crate) tag_spans: Vec<Range<usize>>,
}

/// How an observation is known: `[stated ana 2026-03-02]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Provenance {
    /// Stated, observed or inferred.
    pub basis: Basis,
    /// By whom.
    pub by: Option<String>,
    /// On which day.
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

impl Observation {
    /// `opaque` holds the code spans and links, in which `#` starts no tag.
    pub(super) fn parse(
        text: &str,
        bullet: &Bullet,
        opaque: &[Range<usize>],
        lines: &Lines,
    ) -> Option<Self> {
        let (category, mut rest) = bracket(&text[bullet.text.clone()])?;
        let provenance = Provenance::strip(rest).map(|(provenance, after)| {
            rest = after;
            provenance
        });
        let set_apart = rest.starts_with(char::is_whitespace) || !category.is_ascii();
        if !is_category(category) || !set_apart || rest.trim().is_empty() {
            return None;
        }
        let start = bullet.text.end - rest.len();
        let tag_spans = tags(text, start..bullet.text.end, opaque);
        let mut end = bullet.text.end;
        for tag in tag_spans.iter().rev() {
            if !text[tag.end..end].trim().is_empty() {
                break;
            }
            end = tag.start - 1;
        }
        Some(Self {
            category: category.to_owned(),
            text: squeeze(&text[start..end]),
            tags: distinct(tag_spans.iter().map(|span| text[span.clone()].to_owned())),
            line: lines.line_of(bullet.text.start),
            provenance,
            span: bullet.span.clone(),
            tag_spans,
        })
    }
}

impl Provenance {
    /// How a bullet says it is known, in its first or second bracket, and the text after that.
    #[doc(hidden)]
    pub fn of_line(text: &str) -> Option<(Self, &str)> {
        Self::strip(text).or_else(|| Self::strip(bracket(text)?.1))
    }

    /// Reads the bracket that `text` starts with, and gives the text after it.
    fn strip(text: &str) -> Option<(Self, &str)> {
        let (inner, rest) = bracket(text.trim_start())?;
        let mut words = inner.split([' ', ',']).filter(|word| !word.is_empty());
        let basis = match words.next()?.to_lowercase().as_str() {
            "stated" => Basis::Stated,
            "observed" => Basis::Observed,
            "inferred" => Basis::Inferred,
            _ => return None,
        };
        let (when, who): (Vec<_>, Vec<_>) = words
            .filter(|word| !matches!(*word, "by" | "on" | "at"))
            .partition(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        let by = (!who.is_empty()).then(|| who.join(" "));
        let on = when.first().and_then(|word| word.parse().ok());
        (!rest.starts_with('(')).then_some((Self { basis, by, on }, rest))
    }
}

fn bracket(text: &str) -> Option<(&str, &str)> {
    let (inner, rest) = text.strip_prefix('[')?.split_once(']')?;
    (!inner.contains(['[', '\n', '\r'])).then_some((inner.trim(), rest))
}

/// Task boxes, times, footnotes and callouts have brackets too.
fn is_category(text: &str) -> bool {
    let is_time = text.starts_with(|c: char| c.is_ascii_digit()) && text.contains(':');
    text.contains(char::is_alphabetic)
        && !text.eq_ignore_ascii_case("x")
        && !text.starts_with(['^', '!', '@'])
        && !is_time
        && text.len() <= 80
}

/// The names of the tags in `span`, without their `#`.
fn tags(text: &str, span: Range<usize>, opaque: &[Range<usize>]) -> Vec<Range<usize>> {
    let hashes = text[span.clone()]
        .match_indices('#')
        .map(|(at, _)| span.start + at);
    hashes
        .filter(|&at| text[..at].ends_with(char::is_whitespace) && !inside(opaque, at))
        .filter_map(|at| {
            let rest = &text[at + 1..span.end];
            let length = rest
                .find(|c| !is_word_char(c) && !"_-/".contains(c))
                .unwrap_or(rest.len());
            let name = rest[..length].trim_end_matches(['-', '/']);
            let is_colour = matches!(name.len(), 6 | 8)
                && name.bytes().all(|byte| byte.is_ascii_hexdigit())
                && name.bytes().any(|byte| byte.is_ascii_digit());
            (name.contains(char::is_alphabetic) && !is_colour).then(|| at + 1..at + 1 + name.len())
        })
        .collect()
}
