//! One version of one source file, with its comments told from its code.

use std::ops::Range;

use crate::file_kind::Comments;

const TRIPLE_QUOTES: [&str; 2] = ["\"\"\"", "'''"];
/// A quote that is not closed within this many bytes opens no string. The limit also keeps a line
/// full of lone quotes from being read again for each.
const MAX_STRING_BYTES: usize = 500;
/// A longer line is generated or minified, and defines nothing that a note speaks of.
pub(crate) const MAX_LINE_BYTES: usize = 1000;
/// How far above a line the start of its statement is looked for.
const MAX_WRAPPED_LINES: usize = 10;
const TAB_WIDTH: usize = 4;

/// The text of a file.
pub(crate) struct Source {
    /// The file as it is written.
    pub(crate) text: String,
    /// The file with spaces in place of its comments, so that offsets are the same in both.
    pub(crate) code: String,
    /// The offset of each line, and then that of the end.
    line_starts: Vec<usize>,
}

impl Source {
    pub(crate) fn new(path: &str, text: String) -> Self {
        let mut line_starts = vec![0];
        line_starts.extend(memchr::memchr_iter(b'\n', text.as_bytes()).map(|offset| offset + 1));
        line_starts.push(text.len());
        Self {
            code: without_comments(&text, Comments::of(path)),
            text,
            line_starts,
        }
    }

    pub(crate) fn line_count(&self) -> usize {
        self.line_starts.len() - 1
    }

    /// Returns the line, from 0, that holds the byte at `offset`.
    pub(crate) fn line_at(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    /// Returns the bytes of these lines.
    pub(crate) fn span(&self, lines: &Range<usize>) -> Range<usize> {
        self.line_starts[lines.start]..self.line_starts[lines.end]
    }

    /// Returns the code on one line, without the space around it.
    pub(crate) fn line(&self, line: usize) -> &str {
        self.code[self.span(&(line..line + 1))].trim()
    }

    /// Returns the code that stands before `offset` on its line, or the end of that if it is long.
    pub(crate) fn line_before(&self, offset: usize) -> &str {
        let earliest = self
            .code
            .ceil_char_boundary(offset.saturating_sub(MAX_LINE_BYTES));
        &self.code[self.line_starts[self.line_at(offset)].max(earliest)..offset]
    }

    /// Returns the line of which `line` continues a call, a list or an expression, if there is one.
    /// A long list is a table, in which each entry stands for itself.
    pub(crate) fn wrapping_line(&self, line: usize) -> Option<usize> {
        let indent = self.indent(line)?;
        let mut above = (0..line).rev().take(MAX_WRAPPED_LINES);
        let outer = above.find(|&outer| self.indent(outer).is_some_and(|outer| outer < indent))?;
        let code = self.line(outer);
        let is_open =
            code.ends_with(['(', '[', ',', '=']) || self.line(line).starts_with(['.', '?']);
        is_open.then_some(outer)
    }

    /// Returns how far a line is indented, or `None` if it has no code.
    pub(crate) fn indent(&self, line: usize) -> Option<usize> {
        let mut width = 0;
        for byte in self.code[self.span(&(line..line + 1))].bytes() {
            match byte {
                b' ' | b'\r' | b'\n' => width += 1,
                b'\t' => width += TAB_WIDTH,
                _ => return Some(width),
            }
        }
        None
    }
}

fn without_comments(text: &str, comments: Comments) -> String {
    let mut code = String::with_capacity(text.len());
    let mut copied_to = 0;
    let mut position = 0;
    let is_mark = |byte: &u8| b"\"'`#-/;%<".contains(byte);
    while let Some(distance) = text.as_bytes()[position..].iter().position(is_mark) {
        position += distance;
        let Some(length) = comment_length(text, position, comments) else {
            position += string_length(&text[position..]).unwrap_or(1);
            continue;
        };
        code += &text[copied_to..position];
        let comment = text[position..position + length].bytes();
        code.extend(comment.map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        position += length;
        copied_to = position;
    }
    code + &text[copied_to..]
}

/// Returns the length of the comment that starts at `start`, if one does.
fn comment_length(text: &str, start: usize, comments: Comments) -> Option<usize> {
    let (before, rest) = text.split_at(start);
    if let Some((open, close)) = comments.block
        && rest.starts_with(open)
    {
        return Some(length_through(rest, open, close));
    }
    // In a shell, `$#` and `a#b` start no comment.
    let is_within_word = rest.starts_with('#') && before.ends_with(|last: char| last > ' ');
    if !is_within_word && comments.line.iter().any(|mark| rest.starts_with(mark)) {
        return Some(rest.find('\n').unwrap_or(rest.len()));
    }
    // A string that is a statement of its own, or an argument of `@doc`, is documentation.
    let quotes = TRIPLE_QUOTES.iter().find(|mark| rest.starts_with(*mark))?;
    let lead = before.trim_end_matches([' ', '\t', 'r']);
    let is_documentation = lead.is_empty() || lead.ends_with('\n') || lead.ends_with("doc");
    is_documentation.then(|| length_through(rest, quotes, quotes))
}

/// Returns the length of the string with which `text` starts, if it starts with one.
fn string_length(text: &str) -> Option<usize> {
    if let Some(quotes) = TRIPLE_QUOTES.iter().find(|mark| text.starts_with(*mark)) {
        return Some(length_through(text, quotes, quotes));
    }
    let quote = text.bytes().next().filter(|byte| b"\"'`".contains(byte))?;
    let mut is_escaped = false;
    for (offset, byte) in text.bytes().enumerate().take(MAX_STRING_BYTES).skip(1) {
        if byte == b'\n' {
            break;
        }
        if byte == quote && !is_escaped {
            return Some(offset + 1);
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    None
}

/// Returns the length of `text`, which starts with `open`, up to and including `close`.
fn length_through(text: &str, open: &str, close: &str) -> usize {
    match text[open.len()..].find(close) {
        Some(inner) => open.len() + inner + close.len(),
        None => text.len(),
    }
}

#[cfg(test)]
mod tests {
    use engram_model::text::squeeze;

    use super::*;

    fn code_of(path: &str, text: &str) -> String {
        let source = Source::new(path, text.to_owned());
        assert_eq!(source.code.len(), text.len());
        squeeze(&source.code)
    }

    #[test]
    fn comments_go_by_the_language() {
        assert_eq!(code_of("a.c", "#define A /* é */ 1 // b"), "#define A 1");
        assert_eq!(code_of("a.py", "a = b // c # d"), "a = b // c");
        assert_eq!(code_of("a.lua", "a = #b -- c"), "a = #b");
    }

    #[test]
    fn a_mark_within_a_string_starts_no_comment() {
        let code = "get('https://kiln/*', \"\\\"//\")";
        assert_eq!(code_of("a.js", code), code);
    }

    #[test]
    fn a_docstring_is_a_comment_and_another_long_string_is_not() {
        let text = "def a():\n    \"\"\"Old\n    name.\"\"\"\n    b = \"\"\"# c\"\"\"";
        assert_eq!(code_of("a.py", text), "def a(): b = \"\"\"# c\"\"\"");
    }
}
