//! Edits of the text and the sections below the frontmatter.

use std::ops::Range;

use super::error::{EditError, MAX_LISTED};
use crate::{
    body::Heading,
    engram::Engram,
    text::{excerpt, fold, split_lines},
};

const LINE_ENDS: [char; 2] = ['\n', '\r'];
/// The most characters of a sought text that an error quotes.
const MAX_QUOTED_TEXT_CHARS: usize = 60;
/// The most characters of a heading that an error quotes.
const MAX_QUOTED_HEADING_CHARS: usize = 80;

impl Engram {
    /// Adds lines at the end.
    pub fn append(&mut self, text: &str) -> Result<(), EditError> {
        self.insert_lines(self.text.len(), text)
    }

    /// Adds lines at the end of a section.
    pub fn append_to_section(&mut self, heading: &str, text: &str) -> Result<(), EditError> {
        let (_, section) = self.section(heading)?;
        self.insert_lines(self.lines.end_of_content(&self.text, section), text)
    }

    /// Replaces `old`, which must stand exactly once in the file.
    pub fn replace(&mut self, old: &str, new: &str) -> Result<(), EditError> {
        if old.is_empty() {
            return Err(EditError::Empty);
        }
        let mut spans = self.occurrences(old);
        if spans.is_empty() {
            spans = self.occurrences(&self.with_own_newlines(old));
        }
        if let [only] = spans.as_slice() {
            return self.replace_span(only.clone(), self.with_own_newlines(new));
        }
        let lines = spans.iter().map(|span| self.lines.line_of(span.start));
        Err(EditError::Text {
            text: excerpt(old, MAX_QUOTED_TEXT_CHARS),
            lines: lines.collect(),
        })
    }

    /// Replaces the whole text, frontmatter included. The file keeps its encoding and its line ends.
    pub fn replace_all(&mut self, text: &str) -> Result<(), EditError> {
        if text.trim().is_empty() {
            return Err(EditError::Empty);
        }
        self.splice(vec![(0..self.text.len(), self.with_own_newlines(text))])
    }

    /// Returns the first places at which `sought` stands.
    fn occurrences(&self, sought: &str) -> Vec<Range<usize>> {
        self.text
            .match_indices(sought)
            .take(MAX_LISTED)
            .map(|(start, _)| start..start + sought.len())
            .collect()
    }

    /// Returns the one section with this heading. See [`sections`](Self::sections).
    pub fn section(&self, heading: &str) -> Result<(&Heading, Range<usize>), EditError> {
        let mut sections = self.sections(heading);
        let quote = |heading: &str| excerpt(heading, MAX_QUOTED_HEADING_CHARS);
        match sections.len() {
            1 => Ok(sections.remove(0)),
            0 => {
                let known = self.headings().iter().take(MAX_LISTED);
                Err(EditError::NoSection {
                    heading: quote(heading),
                    known: known.map(|known| quote(&known.text)).collect(),
                })
            }
            _ => Err(EditError::SeveralSections {
                heading: quote(heading),
                lines: sections.iter().map(|(heading, _)| heading.line).collect(),
            }),
        }
    }

    /// Replaces what stands under a heading, subsections included.
    ///
    /// `content` may start by repeating the heading, which is then not written twice.
    pub fn replace_section(&mut self, heading: &str, content: &str) -> Result<(), EditError> {
        let (heading, section) = self.section(heading)?;
        let content = without_repeated_heading(content, heading);
        // The blank lines around the old content are layout, and stay.
        let end = self.lines.end_of_content(&self.text, section);
        let blank_bytes: usize = split_lines(&self.text[heading.span.end..end])
            .take_while(|line| line.trim().is_empty())
            .map(str::len)
            .sum();
        let start = heading.span.end + blank_bytes;
        if content.trim().is_empty() {
            return self.replace_span(start..end, String::new());
        }
        self.replace_span(start..end, self.as_lines(start, content))
    }

    pub(super) fn insert_lines(&mut self, offset: usize, text: &str) -> Result<(), EditError> {
        if text.trim().is_empty() {
            return Err(EditError::Empty);
        }
        self.replace_span(offset..offset, self.as_lines(offset, text))
    }

    /// Returns `text` as whole lines that can stand at `offset`.
    fn as_lines(&self, offset: usize, text: &str) -> String {
        let is_mid_line = offset > 0 && !self.text[..offset].ends_with(LINE_ENDS);
        let line_break = if is_mid_line { "\n" } else { "" };
        let text = text.trim_end_matches(LINE_ENDS);
        self.with_own_newlines(&format!("{line_break}{text}\n"))
    }
}

fn without_repeated_heading<'a>(content: &'a str, heading: &Heading) -> &'a str {
    let content = content.trim_start_matches(LINE_ENDS);
    let first_line = split_lines(content).next().unwrap_or_default();
    let name = first_line.trim().trim_matches('#');
    if first_line.starts_with('#') && fold(name) == fold(&heading.text) {
        return content[first_line.len()..].trim_start_matches(LINE_ENDS);
    }
    content
}
