//! Finds the markers that git leaves in a file where a merge failed.

use super::{block::BlockKind, commonmark};
use crate::{span::any_contains, text::Lines};

const OPENING: &str = "<<<<<<<";
const CLOSING: &str = ">>>>>>>";

/// Returns the line on which the first conflict opens. Markers in a code block are text.
pub(crate) fn first_conflict_marker(text: &str, body_start: usize, lines: &Lines) -> Option<usize> {
    if !text.contains(OPENING) {
        return None;
    }
    let mut code = Vec::new();
    commonmark::for_each_block(text, body_start, lines, |block| {
        if matches!(block.kind, BlockKind::Code | BlockKind::UnclosedCode) {
            code.push(block.span);
        }
    });
    let is_marker = |number: usize, marker: &str| {
        let rest = text[lines.span(number, number)].strip_prefix(marker);
        rest.is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace))
    };
    let opening = (1..=lines.count())
        .find(|&number| is_marker(number, OPENING) && !any_contains(&code, lines.start(number)))?;
    let is_closed = (opening..=lines.count()).any(|number| is_marker(number, CLOSING));
    is_closed.then_some(opening)
}
