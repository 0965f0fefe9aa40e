//! Replaces spans of an engram's text, which is what every other edit comes down to.

use std::ops::Range;

use super::error::EditError;
use crate::{
    canvas, encoding::Encoding, engram::Engram, limits::MAX_NOTE_BYTES, text::split_lines,
};

/// A span of an engram's text, and the text that takes its place.
pub(super) type Replacement = (Range<usize>, String);

impl Engram {
    /// Replaces spans of [`text`](Self::text), each with its own new text.
    ///
    /// The spans may come in any order. One that overlaps an earlier span of the text is left out.
    ///
    /// # Panics
    ///
    /// Panics if a span is out of bounds, or does not lie on character boundaries.
    pub fn splice(&mut self, mut edits: Vec<(Range<usize>, String)>) -> Result<(), EditError> {
        if edits.is_empty() {
            return Ok(());
        }
        if self.encoding == Encoding::Damaged {
            return Err(EditError::Damaged);
        }
        edits.sort_by_key(|(span, _)| (span.start, span.end));
        let mut text = String::with_capacity(self.text.len());
        let mut copied_to = 0;
        for (span, new) in edits {
            if span.start >= copied_to {
                text.push_str(&self.text[copied_to..span.start]);
                text.push_str(&new);
                copied_to = span.end;
            }
        }
        text.push_str(&self.text[copied_to..]);
        let bytes = self
            .encoding
            .encode(&text)
            .map_err(EditError::Unencodable)?;
        if bytes.len() > MAX_NOTE_BYTES {
            return Err(EditError::TooLarge);
        }
        if self.summary.is_canvas() && !canvas::is_valid(&text) {
            return Err(EditError::Canvas);
        }
        *self = Self::parse_as(&self.summary.path, &bytes, &self.conventions);
        Ok(())
    }

    /// Returns the file's bytes, in the encoding it came in.
    ///
    /// Bytes that could not be decoded are not among them.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.encoding
            .encode(&self.text)
            .unwrap_or_else(|_| self.text.as_bytes().to_vec())
    }

    /// Returns a copy with the replacements made, which the caller can check before keeping.
    pub(super) fn spliced(&self, replacements: Vec<Replacement>) -> Result<Self, EditError> {
        let mut edited = self.clone();
        edited.splice(replacements)?;
        Ok(edited)
    }

    pub(super) fn replace_span(
        &mut self,
        span: Range<usize>,
        new: String,
    ) -> Result<(), EditError> {
        self.splice(vec![(span, new)])
    }

    /// Returns the line end that the file uses, going by its first line.
    pub(super) fn newline(&self) -> &'static str {
        match split_lines(&self.text).next() {
            Some(line) if line.ends_with("\r\n") => "\r\n",
            Some(line) if line.ends_with('\r') => "\r",
            _ => "\n",
        }
    }

    /// Returns `text` with the file's line ends in place of its own.
    pub(crate) fn with_own_newlines(&self, text: &str) -> String {
        text.replace("\r\n", "\n")
            .replace('\r', "\n")
            .replace('\n', self.newline())
    }
}
