//! The leaf blocks into which a body is divided.

use std::ops::Range;

use crate::compact::Span;

/// A paragraph, heading, table row, piece of HTML or code block.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Block {
    /// The block's whole lines.
    pub(super) span: Range<usize>,
    pub(super) kind: BlockKind,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum BlockKind {
    Code,
    /// Lines that CommonMark takes for code because they are indented.
    IndentedCode,
    /// Fenced code at the top level that the text never closes.
    UnclosedCode,
    /// A heading at the top level, or with which an item of a list at the top level starts.
    Heading {
        level: u8,
        title: String,
        is_in_list: bool,
    },
    TableRow,
    /// The first paragraph of a list item.
    Bullet(Bullet),
    Prose,
}

/// A list item outside quotes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Bullet {
    lines: Span,
    paragraph: Span,
    text: Span,
}

impl Bullet {
    pub(super) fn new(lines: Range<usize>, paragraph: Range<usize>, text: Range<usize>) -> Self {
        Self {
            lines: Span::new(lines),
            paragraph: Span::new(paragraph),
            text: Span::new(text),
        }
    }

    /// Returns the span of the item's lines, nested items included.
    pub(crate) fn lines(&self) -> Range<usize> {
        self.lines.range()
    }

    /// Returns the span of the whole lines of the item's first paragraph.
    pub(super) fn paragraph(&self) -> Range<usize> {
        self.paragraph.range()
    }

    /// Returns the span of the item's first paragraph, without the marker.
    pub(crate) fn text(&self) -> Range<usize> {
        self.text.range()
    }
}
