//! The leaf blocks into which a body is divided.

use std::ops::Range;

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
    /// Fenced code at the top level that the text never closes.
    UnclosedCode,
    /// A heading at the top level.
    Heading {
        level: u8,
        title: String,
    },
    /// The first paragraph of a list item.
    Bullet(Bullet),
    Prose,
}

/// A list item outside quotes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Bullet {
    lines: Range<usize>,
    text: Range<usize>,
}

impl Bullet {
    pub(super) fn new(lines: Range<usize>, text: Range<usize>) -> Self {
        Self { lines, text }
    }

    /// Returns the span of the item's lines, nested items included.
    pub(crate) fn lines(&self) -> Range<usize> {
        self.lines.clone()
    }

    /// Returns the span of the item's first paragraph, without the marker.
    pub(crate) fn text(&self) -> Range<usize> {
        self.text.clone()
    }
}
