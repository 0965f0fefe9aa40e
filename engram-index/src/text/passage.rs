//! Cuts a note into passages: between bullets or sentences, and never across a heading.

use std::ops::Range;

use engram_model::{
    Engram, Heading,
    text::{excerpt, fold},
};
use serde::{Deserialize, Serialize};

/// About this many characters make a passage.
const TARGET: usize = 600;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Passage {
    /// The note's title and the headings above the passage.
    pub(crate) context: String,
    pub(crate) text: String,
    pub(crate) line: usize,
}

impl Passage {
    /// What a model reads, and what its vector is keyed by.
    pub(crate) fn with_context(&self) -> String {
        format!("{}\n{}", self.context, self.text)
    }
}

pub(crate) fn split(engram: &Engram) -> Vec<Passage> {
    let (text, summary, headings) = (engram.text(), engram.summary(), engram.headings());
    let title = excerpt(&summary.title, 200);
    let mut passages = Vec::new();
    if let (Some(description), Some(field)) = (&summary.description, engram.field("description")) {
        passages.push(Passage {
            context: title.clone(),
            text: excerpt(description, TARGET),
            line: field.line,
        });
    }
    let mut trail: Vec<&Heading> = Vec::new();
    let mut start = text.len() - engram.body().len();
    for next in headings.iter().map(Some).chain([None]) {
        let mut section = start..next.map_or(text.len(), |next| next.span.start);
        // A heading with nothing under it is all that its section says.
        if let Some(last) = trail
            .last()
            .filter(|last| next.is_none_or(|next| next.level <= last.level))
            && text[section.clone()].trim().is_empty()
        {
            section = last.span.clone();
        }
        let named = trail
            .iter()
            .filter(|heading| fold(&heading.text) != fold(&summary.title));
        let context = named.fold(title.clone(), |context, heading| {
            context + " > " + &excerpt(&heading.text, 100)
        });
        for span in pack(text, section, engram.block_starts()) {
            let piece = &text[span.clone()];
            let line = engram.lines().line_of(span.end - piece.trim_start().len());
            let text = piece.trim().replace("\r\n", "\n").replace('\r', "\n");
            passages.extend((!text.is_empty()).then(|| Passage {
                context: context.clone(),
                text,
                line,
            }));
        }
        if let Some(next) = next {
            trail.retain(|above| above.level < next.level);
            trail.push(next);
            start = next.span.end;
        }
    }
    if passages.is_empty() {
        let fields = engram
            .fields()
            .iter()
            .filter(|field| field.key != "title" && !field.value.scalars().is_empty());
        let lines: Vec<_> = fields
            .map(|field| format!("{}: {}", field.key, field.value.scalars().join(", ")))
            .collect();
        passages.push(Passage {
            context: title,
            text: excerpt(&lines.join("; "), TARGET),
            line: 1,
        });
    }
    passages
}

/// Fills passages with whole blocks, and with the sentences of a block that is too long for one.
fn pack(text: &str, section: Range<usize>, blocks: &[usize]) -> Vec<Range<usize>> {
    let inner = &blocks[blocks.partition_point(|&at| at <= section.start)..];
    let ends = inner
        .iter()
        .copied()
        .take_while(|&at| at < section.end)
        .chain([section.end]);
    let mut spans = Vec::new();
    let (mut open, mut filled, mut at) = (section.start, 0, section.start);
    for end in ends {
        let is_long = width(&text[at..end]) > TARGET;
        while at < end {
            let unit = if is_long {
                sentence(&text[at..end])
            } else {
                &text[at..end]
            };
            let size = width(unit);
            // A short rest stays with what came before it, where it has a meaning.
            let is_short_rest = section.end - at < TARGET / 5 && filled <= TARGET;
            if filled > 0 && filled + size > TARGET && !is_short_rest {
                spans.push(open..at);
                (open, filled) = (at, 0);
            }
            (at, filled) = (at + unit.len(), filled + size);
        }
    }
    spans.push(open..section.end);
    spans
}

/// Characters, counting those of dense scripts as three, since a model reads each as a token.
fn width(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.chars().map(char_width).sum()
    }
}

fn char_width(c: char) -> usize {
    if c >= '\u{2E80}' { 3 } else { 1 }
}

/// The first sentence of `text`. One that is too long for a passage ends at a line end or a space.
fn sentence(text: &str) -> &str {
    let (mut size, mut last_line, mut last_space, mut previous) = (0, None, None, ' ');
    for (at, c) in text.char_indices() {
        let end = at + c.len_utf8();
        size += char_width(c);
        if size > TARGET {
            return &text[..last_line.or(last_space).unwrap_or(at)];
        } else if matches!(c, '。' | '！' | '？')
            || (c.is_whitespace() && matches!(previous, '.' | '!' | '?'))
        {
            return &text[..end];
        } else if c == '\n' {
            last_line = Some(end);
        } else if c.is_whitespace() {
            last_space = Some(end);
        }
        previous = c;
    }
    text
}
