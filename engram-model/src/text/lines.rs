//! Splits a text into lines, and converts between line numbers and byte offsets.

use std::ops::Range;

use crate::compact::exact;

/// The line numbers of a text, as [`Engram::lines`](crate::Engram::lines) gives them.
///
/// Lines are counted from 1. A line ends in LF, CRLF or a lone CR.
#[derive(Clone, Debug)]
pub struct Lines {
    /// The offset of each line. The size limit of a note keeps these within 32 bits.
    starts: Box<[u32]>,
    text_len: usize,
}

impl Lines {
    pub(crate) fn new(text: &str) -> Self {
        let mut starts = Vec::new();
        let mut offset = 0;
        for line in split_lines(text) {
            starts.push(offset as u32);
            offset += line.len();
        }
        Self {
            starts: exact(starts).into(),
            text_len: text.len(),
        }
    }

    /// Returns the number of lines. An empty text has none.
    pub fn count(&self) -> usize {
        self.starts.len()
    }

    /// Returns the number of the line that holds the byte at `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        self.starts
            .partition_point(|&start| start as usize <= offset)
            .max(1)
    }

    /// Returns the offset at which `line` starts, or the end of the text for a line past the last.
    pub fn start(&self, line: usize) -> usize {
        match self.starts.get(line.saturating_sub(1)) {
            Some(&start) => start as usize,
            None => self.text_len,
        }
    }

    /// Returns the bytes of the lines `first..=last`, with their line ends.
    pub fn span(&self, first: usize, last: usize) -> Range<usize> {
        let line_after = last.saturating_add(1).max(first);
        self.start(first)..self.start(line_after)
    }

    /// Returns the offset just past the line that holds the byte at `offset`.
    pub(crate) fn end_of_line_at(&self, offset: usize) -> usize {
        self.start(self.line_of(offset) + 1)
    }

    /// Returns the offset just past the last line of `text[span]` that is not blank.
    pub(crate) fn end_of_content(&self, text: &str, span: Range<usize>) -> usize {
        let content_end = span.start + text[span].trim_end().len();
        self.end_of_line_at(content_end.saturating_sub(1))
    }
}

/// Returns the lines of `text`, each with its line end: LF, CRLF or a lone CR.
pub fn split_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let length = match rest.bytes().position(|byte| byte == b'\n' || byte == b'\r') {
            Some(offset) if rest[offset..].starts_with("\r\n") => offset + 2,
            Some(offset) => offset + 1,
            None => rest.len(),
        };
        let (line, after) = rest.split_at(length);
        rest = after;
        Some(line)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_line_end_ends_a_line() {
        let lines: Vec<_> = split_lines("a\nb\r\nc\rd").collect();
        assert_eq!(lines, ["a\n", "b\r\n", "c\r", "d"]);
    }

    #[test]
    fn a_line_end_belongs_to_its_line() {
        let lines = Lines::new("ab\ncd\n");
        assert_eq!(lines.line_of(2), 1);
        assert_eq!(lines.line_of(3), 2);
    }

    #[test]
    fn a_span_stops_at_the_end_of_the_text() {
        assert_eq!(Lines::new("ab\ncd").span(2, 9), 3..5);
    }
}
