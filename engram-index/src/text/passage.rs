//! Cuts a note into passages: between bullets or sentences, and never across a heading.

use std::ops::Range;

use engram_model::{
    Engram, Heading,
    text::{excerpt, fold},
};
use serde::{Deserialize, Serialize};

/// The [`width`] that a passage should not exceed.
const TARGET_WIDTH: usize = 600;
/// With fewer bytes than this, the end of a section stays with the passage before it, where it has
/// a meaning.
const MIN_REST_BYTES: usize = TARGET_WIDTH / 5;
/// How many characters of the title go into a passage's context.
const MAX_TITLE_CHARS: usize = 200;
/// How many characters of each heading go into a passage's context.
const MAX_HEADING_CHARS: usize = 100;
/// The Chinese, Japanese and Korean scripts start here. A model reads each character as a token.
const FIRST_DENSE_CHAR: char = '\u{2E80}';
/// How many letters one character of a dense script counts as.
const DENSE_CHAR_WIDTH: usize = 3;

/// A piece of a note that is scored and embedded by itself.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Passage {
    /// The note's title and the headings above the passage.
    pub(crate) context: String,
    pub(crate) text: String,
    /// The line of the file on which the text starts.
    pub(crate) line: usize,
    /// Where the last heading starts in `context`, if it has any.
    section_start: Option<usize>,
}

impl Passage {
    /// Returns the heading under which the passage stands.
    pub(crate) fn section(&self) -> Option<&str> {
        self.context.get(self.section_start?..)
    }

    /// Returns what a model reads, which is also what the passage's vector is keyed by.
    pub(crate) fn with_context(&self) -> String {
        [self.context.as_str(), self.text.as_str()].join("\n")
    }
}

/// Returns the passages of `engram`, of which there is at least one.
pub(super) fn split(engram: &Engram) -> Vec<Passage> {
    let summary = engram.summary();
    let title = excerpt(&summary.title, MAX_TITLE_CHARS);
    let mut passages = Vec::new();
    if let Some(description) = &summary.description
        && let Some(field) = engram.field("description").or(engram.field("desc"))
    {
        passages.push(Passage {
            context: title.clone(),
            text: excerpt(description, TARGET_WIDTH),
            line: field.line,
            section_start: None,
        });
    }
    split_body(engram, &title, &mut passages);
    if passages.is_empty() {
        passages.push(Passage {
            context: title,
            text: excerpt(&list_fields(engram), TARGET_WIDTH),
            line: 1,
            section_start: None,
        });
    }
    passages
}

/// Adds the passages of each section of the body.
fn split_body(engram: &Engram, title: &str, passages: &mut Vec<Passage>) {
    let text = engram.text();
    // The headings above the section, outermost first.
    let mut trail: Vec<&Heading> = Vec::new();
    let mut start = text.len() - engram.body().len();
    // Each section ends at the next heading, and the last at none.
    for next in engram.headings().iter().map(Some).chain([None]) {
        let mut section = start..next.map_or(text.len(), |next| next.span.start);
        // A heading with no text or subsection under it is all that its section says.
        if let Some(heading) = trail.last()
            && next.is_none_or(|next| next.level <= heading.level)
            && text[section.clone()].trim().is_empty()
        {
            section = heading.span.clone();
        }
        let (context, section_start) = context(engram, title, &trail);
        for span in pack(text, section, engram.block_starts()) {
            let unindented = text[span.clone()].trim_start();
            if !unindented.is_empty() {
                passages.push(Passage {
                    context: context.clone(),
                    text: with_unix_line_ends(unindented.trim_end()),
                    line: engram.lines().line_of(span.end - unindented.len()),
                    section_start,
                });
            }
        }
        if let Some(next) = next {
            trail.retain(|above| above.level < next.level);
            trail.push(next);
            start = next.span.end;
        }
    }
}

/// Returns `title`, followed by those headings of `trail` that do not repeat it, and the offset of
/// the last of them.
fn context(engram: &Engram, title: &str, trail: &[&Heading]) -> (String, Option<usize>) {
    let mut context = title.to_owned();
    let mut section_start = None;
    for heading in trail {
        if fold(&heading.text) != fold(&engram.summary().title) {
            context.push_str(" > ");
            section_start = Some(context.len());
            context.push_str(&excerpt(&heading.text, MAX_HEADING_CHARS));
        }
    }
    (context, section_start)
}

fn with_unix_line_ends(text: &str) -> String {
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.to_owned()
    }
}

/// Returns the frontmatter as one line, which stands in for the text of a note that has none.
fn list_fields(engram: &Engram) -> String {
    let mut entries = Vec::new();
    for field in engram.fields() {
        let values = field.value.scalars();
        if field.key != "title" && !values.is_empty() {
            entries.push(format!("{}: {}", field.key, values.join(", ")));
        }
    }
    entries.join("; ")
}

/// Returns the spans of the passages of `section`. They are filled with whole blocks, and with the
/// sentences of a block that is too long for one passage.
fn pack(text: &str, section: Range<usize>, block_starts: &[usize]) -> Vec<Range<usize>> {
    let first_inner = block_starts.partition_point(|&start| start <= section.start);
    let block_ends = block_starts[first_inner..]
        .iter()
        .copied()
        .take_while(|&start| start < section.end)
        .chain([section.end]);
    let mut spans = Vec::new();
    let mut passage_start = section.start;
    let mut passage_width = 0;
    let mut position = section.start;
    for block_end in block_ends {
        let is_long_block = width(&text[position..block_end]) > TARGET_WIDTH;
        while position < block_end {
            let mut piece = &text[position..block_end];
            if is_long_block {
                piece = first_sentence(piece);
            }
            let piece_width = width(piece);
            let is_full = passage_width > 0 && passage_width + piece_width > TARGET_WIDTH;
            let is_short_rest =
                section.end - position < MIN_REST_BYTES && passage_width <= TARGET_WIDTH;
            if is_full && !is_short_rest {
                spans.push(passage_start..position);
                passage_start = position;
                passage_width = 0;
            }
            position += piece.len();
            passage_width += piece_width;
        }
    }
    spans.push(passage_start..section.end);
    spans
}

/// Returns the length of `text` in characters, counting those of dense scripts as several.
fn width(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.chars().map(char_width).sum()
    }
}

fn char_width(character: char) -> usize {
    if character >= FIRST_DENSE_CHAR {
        DENSE_CHAR_WIDTH
    } else {
        1
    }
}

/// Returns the first sentence of `text`. One that is too long for a passage is cut at a line end,
/// or else at a space.
fn first_sentence(text: &str) -> &str {
    let mut width = 0;
    let mut last_line_end = None;
    let mut last_space_end = None;
    let mut previous = ' ';
    for (offset, character) in text.char_indices() {
        width += char_width(character);
        if width > TARGET_WIDTH {
            return &text[..last_line_end.or(last_space_end).unwrap_or(offset)];
        }
        let end = offset + character.len_utf8();
        let ends_sentence = matches!(character, '。' | '！' | '？')
            || (character.is_whitespace() && matches!(previous, '.' | '!' | '?'));
        if ends_sentence {
            return &text[..end];
        }
        if character == '\n' {
            last_line_end = Some(end);
        } else if character.is_whitespace() {
            last_space_end = Some(end);
        }
        previous = character;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn passages(text: &str) -> Vec<String> {
        let engram = Engram::parse("Kiln.md", text.as_bytes());
        split(&engram).iter().map(Passage::with_context).collect()
    }

    #[test]
    fn a_passage_ends_at_a_heading_and_knows_those_above_it() {
        let text = "Intro\n\n## Firing\n\n### Cooling\n\nSlowly\n";
        assert_eq!(
            passages(text),
            ["Kiln\nIntro", "Kiln > Firing > Cooling\nSlowly"]
        );
    }

    #[test]
    fn a_long_paragraph_is_cut_between_sentences() {
        let sentence = format!("{}end.", "word ".repeat(80));
        let expected = format!("Kiln\n{sentence}");
        assert_eq!(
            passages(&format!("{sentence} {sentence}")),
            [expected.as_str(); 2]
        );
    }

    #[test]
    fn a_note_without_a_body_is_found_by_its_fields() {
        assert_eq!(passages("---\ncone: 6\n---\n"), ["Kiln\ncone: 6"]);
    }
}
