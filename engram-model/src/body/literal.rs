//! Finds code spans and HTML comments. Nothing in them is a link or a tag.

use std::{collections::HashMap, ops::Range};

const COMMENT_START: &str = "<!--";
const COMMENT_END: &str = "-->";

/// Returns the code spans and HTML comments in `text[block]`, in order.
pub(super) fn literal_spans(text: &str, block: Range<usize>) -> Vec<Range<usize>> {
    let source = &text[block.clone()];
    if !source.contains('`') && !source.contains('<') {
        return Vec::new();
    }
    let bytes = source.as_bytes();
    // Both are found ahead, so that many openers without a closer don't take quadratic time.
    let backtick_runs = BacktickRuns::new(source);
    let last_comment_end = source.rfind(COMMENT_END);

    let mut spans = Vec::new();
    let mut cursor = 0;
    while cursor < bytes.len() {
        let start = cursor;
        cursor += 1;
        let end = match bytes[start] {
            b'\\' => {
                // The byte after a backslash is escaped.
                cursor += 1;
                None
            }
            b'`' => {
                let length = backtick_run_len(&source[start..]);
                cursor = start + length;
                let closer = backtick_runs.next_after(start, length);
                closer.map(|closer| closer + length)
            }
            b'<' if source[start..].starts_with(COMMENT_START)
                && last_comment_end.is_some_and(|last| last > start) =>
            {
                let distance = source[start..].find(COMMENT_END);
                distance.map(|distance| start + distance + COMMENT_END.len())
            }
            _ => None,
        };
        if let Some(end) = end {
            spans.push(block.start + start..block.start + end);
            cursor = end;
        }
    }
    spans
}

/// The runs of backticks in a text. A code span ends at the next run as long as its first.
struct BacktickRuns {
    starts_by_length: HashMap<usize, Vec<usize>>,
}

impl BacktickRuns {
    fn new(text: &str) -> Self {
        let mut starts_by_length: HashMap<usize, Vec<usize>> = HashMap::new();
        let mut cursor = 0;
        while let Some(distance) = text[cursor..].find('`') {
            let start = cursor + distance;
            let length = backtick_run_len(&text[start..]);
            starts_by_length.entry(length).or_default().push(start);
            cursor = start + length;
        }
        Self { starts_by_length }
    }

    /// Returns the start of the first run of this `length` after `offset`.
    fn next_after(&self, offset: usize, length: usize) -> Option<usize> {
        let starts = self.starts_by_length.get(&length)?;
        let passed = starts.partition_point(|&start| start <= offset);
        starts.get(passed).copied()
    }
}

fn backtick_run_len(text: &str) -> usize {
    text.bytes().take_while(|&byte| byte == b'`').count()
}
