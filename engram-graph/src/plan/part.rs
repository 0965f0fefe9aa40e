//! Names the bullets and sections that a supersession keeps or a split moves.

use std::{cmp::Reverse, ops::Range};

use engram_model::{
    Engram,
    text::{excerpt, fold, split_lines},
};

use super::error::PlanError;

/// An error quotes this many characters of the text that was looked for.
const QUOTED_CHARS: usize = 60;

/// A piece of an engram.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Part {
    /// The bullet on this line, with what is nested under it.
    Line(usize),
    /// The one bullet that holds this text.
    Text(String),
    /// The section with this heading.
    Section(String),
}

impl Part {
    /// Reads `text` as a line number if it is one, and otherwise as text to look for.
    pub fn bullet(text: &str) -> Self {
        match text.trim().parse() {
            Ok(line) => Self::Line(line),
            Err(_) => Self::Text(text.to_owned()),
        }
    }

    /// Returns the bytes of [`Engram::text`] that hold the part's lines. Fails unless the part
    /// names exactly one bullet or section.
    pub fn span(&self, engram: &Engram) -> Result<Range<usize>, PlanError> {
        match self {
            Self::Section(heading) => {
                let (_, span) = engram.section(heading)?;
                Ok(span)
            }
            Self::Line(line) => innermost_bullet(engram, *line).ok_or(PlanError::NoSuchBullet {
                given: line.to_string(),
                found: 0,
            }),
            Self::Text(text) => match &bullets_holding(engram, text)[..] {
                [span] => Ok(span.clone()),
                spans => Err(PlanError::NoSuchBullet {
                    given: excerpt(text, QUOTED_CHARS),
                    found: spans.len(),
                }),
            },
        }
    }
}

fn innermost_bullet(engram: &Engram, line: usize) -> Option<Range<usize>> {
    if line == 0 {
        return None;
    }
    let line_start = engram.lines().start(line);
    let mut spans = engram.bullets().map(|(span, _)| span);
    spans.rfind(|span| span.contains(&line_start))
}

/// Returns the bullets that are exactly `text`, or if there are none, those that contain it.
fn bullets_holding(engram: &Engram, text: &str) -> Vec<Range<usize>> {
    let wanted = fold(text.trim().trim_start_matches(['-', '*', '+']));
    let mut equal = Vec::new();
    let mut containing = Vec::new();
    for (span, bullet) in engram.bullets() {
        let bullet = fold(bullet);
        if bullet == wanted {
            equal.push(span);
        } else if bullet.contains(&wanted) {
            containing.push(span);
        }
    }
    if equal.is_empty() { containing } else { equal }
}

/// Returns the spans of `parts` in the order of the file, without those that lie inside another.
pub(super) fn outer_spans(engram: &Engram, parts: &[Part]) -> Result<Vec<Range<usize>>, PlanError> {
    let mut spans = Vec::new();
    for part in parts {
        spans.push(part.span(engram)?);
    }
    spans.sort_by_key(|span| (span.start, Reverse(span.end)));
    spans.dedup_by(|inner, outer| inner.start < outer.end);
    Ok(spans)
}

/// Returns the lines of `span`, moved left so that the first starts at the margin.
pub(super) fn unindented(engram: &Engram, span: &Range<usize>) -> String {
    let text = &engram.text()[span.clone()];
    let indent = &text[..text.len() - text.trim_start_matches([' ', '\t']).len()];
    let mut lines = String::new();
    for line in split_lines(text) {
        let line = line.strip_prefix(indent).unwrap_or(line);
        lines.push_str(line.trim_end_matches(['\r', '\n']));
        lines.push('\n');
    }
    lines
}
