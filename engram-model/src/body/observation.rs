//! Recognises an observation among a note's bullets, and reads its tags.

use std::{collections::HashSet, ops::Range};

use serde::Serialize;

use super::{
    block::Bullet,
    inline,
    literal::literal_spans,
    provenance::{Provenance, split_bracket},
};
use crate::{
    dialect::Dialect,
    link,
    text::{Lines, distinct, fold, squeeze, starts_with_digit},
};

/// A bracket with more in it than this is part of the sentence.
const MAX_CATEGORY_BYTES: usize = 80;

/// A bullet of the form `- [category] text #tag`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Observation {
    /// The word in the first bracket.
    pub category: String,
    /// The text on one line, without the tags that end it.
    pub text: String,
    /// The observation's tags, without `#`.
    pub tags: Vec<String>,
    /// The observation's first line, from 1.
    pub line: usize,
    /// How it is known, if a second bracket says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
    /// The observation's lines in [`Engram::text`](crate::Engram::text), nested bullets included.
    #[serde(skip)]
    pub span: Range<usize>,
    /// Where the name of each tag stands, repeats included.
    #[serde(skip)]
    pub(crate) tag_spans: Vec<Range<usize>>,
}

impl Observation {
    /// Reads `bullet`, if it is an observation.
    pub(crate) fn parse(text: &str, bullet: &Bullet, lines: &Lines) -> Option<Self> {
        let parts = Parts::split(text, bullet)?;
        let tag_spans = find_tags(text, bullet, parts.statement.clone());
        let statement = without_trailing_tags(text, parts.statement, &tag_spans);
        Some(Self {
            category: parts.category.to_owned(),
            text: squeeze(statement),
            tags: distinct(tag_spans.iter().map(|span| text[span.clone()].to_owned())),
            line: lines.line_of(bullet.text().start),
            provenance: parts.provenance,
            span: bullet.lines(),
            tag_spans,
        })
    }

    /// Returns the [`tags`](Self::tags) that [`parse`](Self::parse) would give, without copying.
    pub(crate) fn borrowed_tags<'a>(text: &'a str, bullet: &Bullet) -> Vec<&'a str> {
        let Some(parts) = Parts::split(text, bullet) else {
            return Vec::new();
        };
        let mut seen = HashSet::new();
        find_tags(text, bullet, parts.statement)
            .into_iter()
            .map(|span| &text[span])
            .filter(|tag| seen.insert(fold(tag)))
            .collect()
    }
}

/// The three parts of `[category] [provenance] statement`.
struct Parts<'a> {
    category: &'a str,
    provenance: Option<Provenance>,
    /// The span of all that follows the brackets, tags included.
    statement: Range<usize>,
}

impl<'a> Parts<'a> {
    fn split(text: &'a str, bullet: &Bullet) -> Option<Self> {
        let (category, after_category) = split_bracket(&text[bullet.text()])?;
        let (provenance, statement) = match Provenance::split_off(after_category) {
            Some((provenance, rest)) => (Some(provenance), rest),
            None => (None, after_category),
        };
        // Scripts that put no spaces between words need none after the bracket.
        let is_set_apart = statement.starts_with(char::is_whitespace) || !category.is_ascii();
        if !is_category(category) || !is_set_apart || statement.trim().is_empty() {
            return None;
        }
        let end = bullet.text().end;
        Some(Self {
            category,
            provenance,
            statement: end - statement.len()..end,
        })
    }
}

/// Tells a category from the task boxes, times, footnotes and callouts that have brackets too.
fn is_category(text: &str) -> bool {
    let is_time = starts_with_digit(text) && text.contains(':');
    text.contains(char::is_alphabetic)
        && !text.eq_ignore_ascii_case("x")
        && !text.starts_with(['^', '!', '@'])
        && !is_time
        && text.len() <= MAX_CATEGORY_BYTES
}

/// Returns the spans of the tags in `text[statement]`, without their `#`.
fn find_tags(text: &str, bullet: &Bullet, statement: Range<usize>) -> Vec<Range<usize>> {
    if !text[statement.clone()].contains('#') {
        return Vec::new();
    }
    inline::find_tags(text, statement, &opaque_spans(text, bullet.paragraph()))
}

/// Returns the code spans, comments and links of a paragraph, in order. No tag starts in them.
fn opaque_spans(text: &str, paragraph: Range<usize>) -> Vec<Range<usize>> {
    let mut spans = literal_spans(text, paragraph.clone());
    let links = link::scan(
        &text[..paragraph.end],
        paragraph.start,
        &spans,
        Dialect::Markdown,
    );
    spans.extend(links.into_iter().map(|found| found.whole));
    spans.sort_by_key(|span| span.start);
    spans
}

fn without_trailing_tags<'a>(
    text: &'a str,
    statement: Range<usize>,
    tag_spans: &[Range<usize>],
) -> &'a str {
    let mut end = statement.end;
    for tag in tag_spans.iter().rev() {
        if !text[tag.end..end].trim().is_empty() {
            break;
        }
        end = tag.start - "#".len();
    }
    &text[statement.start..end]
}
