//! Edits on an [`Engram`]. Each changes only the bytes it must, and leaves the engram parsed afresh.
//! One that fails changes nothing.

mod body;
mod fields;

use std::ops::Range;

use crate::{Engram, MAX_NOTE_BYTES, Problem, ProblemKind, encoding::Encoding, text::split_lines};

/// Why an edit can't be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EditError {
    /// The frontmatter has to be mended first.
    #[error("line {}: {}; mend that line first, by hand or by replacing its text", .0.line, .0.message)]
    Frontmatter(Problem),
    /// The field is laid out in a way that can't be edited without touching others.
    #[error(
        "`{0}` can't be changed without rewriting other fields; edit it by hand or by replacing its text"
    )]
    Layout(String),
    /// The key is empty or holds characters that a key should not.
    #[error("`{0}` is not a usable key; use letters, digits and `_`")]
    BadKey(String),
    /// The file's encoding has no place for a character.
    #[error("the file is saved as Windows-1252, which can't hold `{0}`; save it as UTF-8 first")]
    Unencodable(char),
    /// The file holds bytes that could not be decoded, which an edit would lose.
    #[error(
        "the file holds bytes that are not text, and an edit would lose them; save it as UTF-8 first"
    )]
    Damaged,
    /// The result would be past the size limit.
    #[error("the note would be larger than the limit of 32 MiB; split it")]
    TooLarge,
    /// There is no text to add or to look for.
    #[error("the text is empty; give some")]
    Empty,
    /// The text to replace is not there, or is there more than once.
    #[error("{}", match lines.len() {
        0 => format!("`{text}` is not in the engram; read it again and copy the text exactly"),
        _ => format!("`{text}` stands more than once (lines {}); give more of the text around it", list(lines)),
    })]
    #[non_exhaustive]
    Text {
        /// The start of the text.
        text: String,
        /// The first lines on which it stands.
        lines: Vec<usize>,
    },
    /// No section has that heading.
    #[error("section `{heading}` not found; {}", match known.len() {
        0 => "the engram has no headings".to_owned(),
        _ => format!("its headings are: {}", list(known)),
    })]
    #[non_exhaustive]
    NoSection {
        /// The heading asked for.
        heading: String,
        /// The first headings that there are.
        known: Vec<String>,
    },
    /// Several sections have that heading.
    #[error(
        "several sections are headed `{heading}` (lines {}); give its level, as in `## {heading}`, or go by text or lines",
        list(lines)
    )]
    #[non_exhaustive]
    SeveralSections {
        /// The heading asked for.
        heading: String,
        /// Their lines.
        lines: Vec<usize>,
    },
}

fn list(items: &[impl ToString]) -> String {
    items
        .iter()
        .take(20)
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(", ")
}

impl Engram {
    /// The file's bytes, in the encoding it came in. Bytes that could not be decoded are not among them.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.encoding
            .encode(&self.text)
            .unwrap_or_else(|_| self.text.clone().into_bytes())
    }

    /// Replaces spans of [`text`](Self::text). A span that overlaps an earlier one is left out.
    #[doc(hidden)]
    pub fn splice(&mut self, mut edits: Vec<(Range<usize>, String)>) -> Result<(), EditError> {
        if edits.is_empty() {
            return Ok(());
        }
        if self.encoding == Encoding::Damaged {
            return Err(EditError::Damaged);
        }
        edits.sort_by_key(|(span, _)| (span.start, span.end));
        let mut text = String::with_capacity(self.text.len());
        let mut at = 0;
        for (span, new) in edits {
            if span.start >= at {
                text.extend([&self.text[at..span.start], &new]);
                at = span.end;
            }
        }
        text.push_str(&self.text[at..]);
        let bytes = self
            .encoding
            .encode(&text)
            .map_err(EditError::Unencodable)?;
        if bytes.len() > MAX_NOTE_BYTES {
            return Err(EditError::TooLarge);
        }
        *self = Self::parse(&self.summary.path, &bytes);
        Ok(())
    }

    fn replace_span(&mut self, span: Range<usize>, new: String) -> Result<(), EditError> {
        self.splice(vec![(span, new)])
    }

    /// The line end that the file uses.
    fn newline(&self) -> &'static str {
        match split_lines(&self.text).next() {
            Some(line) if line.ends_with("\r\n") => "\r\n",
            Some(line) if line.ends_with('\r') => "\r",
            _ => "\n",
        }
    }

    /// `text` with the file's line ends.
    fn localise(&self, text: &str) -> String {
        text.replace("\r\n", "\n")
            .replace('\r', "\n")
            .replace('\n', self.newline())
    }

    fn frontmatter_problem(&self) -> Option<&Problem> {
        self.problems()
            .iter()
            .find(|problem| matches!(problem.kind, ProblemKind::Frontmatter | ProblemKind::Limit))
    }
}
