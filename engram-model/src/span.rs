//! Byte ranges in the text of a note.

use std::ops::Range;

/// Returns whether `offset` lies in one of `spans`, which are sorted by their starts.
pub(crate) fn any_contains(spans: &[Range<usize>], offset: usize) -> bool {
    let started = spans.partition_point(|span| span.start <= offset);
    spans[..started]
        .last()
        .is_some_and(|span| offset < span.end)
}
