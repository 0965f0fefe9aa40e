//! Reads the markdown below the frontmatter.
//!
//! The body is first divided into blocks. Links and observations are then read from the source
//! text of those blocks, so that their spans are exact.

mod block;
mod commonmark;
mod literal;
mod markers;
mod observation;
mod provenance;

use std::ops::Range;

use crate::{
    compact::exact,
    link::{self, Link},
    text::Lines,
};
use block::{Block, BlockKind, Bullet};
use literal::literal_spans;
pub(crate) use markers::first_conflict_marker;
pub use observation::Observation;
pub use provenance::{Basis, Provenance};

/// The structure of the text below the frontmatter.
#[derive(Clone, Debug)]
pub(crate) struct Body {
    pub(crate) headings: Box<[Heading]>,
    pub(crate) bullets: Box<[Bullet]>,
    pub(crate) block_starts: Box<[usize]>,
    /// Markdown links and images whose targets are local files other than notes.
    pub(crate) file_links: Box<[Link]>,
    /// Where a code fence opens that the text never closes.
    pub(crate) open_fence: Option<usize>,
}

/// A heading at the top level of the body.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Heading {
    /// The level, from 1 to 6.
    pub level: u8,
    /// The text, without markup.
    pub text: String,
    /// The heading's line, from 1.
    pub line: usize,
    /// The heading's lines in [`Engram::text`](crate::Engram::text).
    pub span: Range<usize>,
}

impl Body {
    /// Reads `text[start..]`, and adds its links to other notes to `links`.
    pub(crate) fn parse(text: &str, start: usize, lines: &Lines, links: &mut Vec<Link>) -> Self {
        let mut reader = Reader {
            text,
            lines,
            links,
            gap_start: start,
            headings: Vec::new(),
            bullets: Vec::new(),
            block_starts: Vec::new(),
            open_fence: None,
        };
        commonmark::for_each_block(text, start, lines, |block| reader.add_block(block));
        reader.finish()
    }
}

/// Collects a [`Body`] from its blocks, which must come in order.
struct Reader<'a> {
    text: &'a str,
    lines: &'a Lines,
    links: &'a mut Vec<Link>,
    /// The end of the last block. Link definitions are no blocks, so they stand in the gaps.
    gap_start: usize,
    headings: Vec<Heading>,
    bullets: Vec<Bullet>,
    block_starts: Vec<usize>,
    open_fence: Option<usize>,
}

impl Reader<'_> {
    fn add_block(&mut self, block: Block) {
        let span = block.span;
        self.add_definitions_before(span.start);
        self.gap_start = self.gap_start.max(span.end);
        self.block_starts.push(span.start);
        match block.kind {
            BlockKind::Code => self.open_fence = None,
            BlockKind::UnclosedCode => self.open_fence = Some(span.start),
            BlockKind::Prose => self.add_links(span, None),
            BlockKind::Heading { level, title } => {
                self.add_links(span.clone(), None);
                self.headings.push(Heading {
                    level,
                    text: title,
                    line: self.lines.line_of(span.start),
                    span,
                });
            }
            BlockKind::Bullet(bullet) => {
                self.add_links(span, Some(&bullet));
                self.bullets.push(bullet);
            }
        }
    }

    /// Adds the links in a block. If the block is a `bullet`, a lone link may be a relation.
    fn add_links(&mut self, block: Range<usize>, bullet: Option<&Bullet>) {
        let literals = literal_spans(self.text, block.clone());
        let mut all_found = link::find_inline(self.text, block, &literals, self.lines);
        if let Some(bullet) = bullet
            && let [only] = all_found.as_mut_slice()
        {
            link::read_as_relation(only, self.text, bullet.text());
        }
        let links = all_found.into_iter().filter_map(|found| found.link);
        self.links.extend(links);
    }

    fn add_definitions_before(&mut self, end: usize) {
        if self.gap_start < end {
            link::find_definitions(self.text, self.gap_start..end, self.lines, self.links);
        }
    }

    fn finish(mut self) -> Body {
        self.add_definitions_before(self.text.len());
        let file_links = self.links.extract_if(.., |link| link.is_to_file());
        Body {
            headings: exact(self.headings).into(),
            bullets: exact(self.bullets).into(),
            block_starts: exact(self.block_starts).into(),
            file_links: file_links.collect(),
            open_fence: self.open_fence,
        }
    }
}
