//! Reads the markdown below the frontmatter.
//!
//! The body is first divided into blocks. Links and observations are then read from the source
//! text of those blocks, so that their spans are exact.

mod block;
mod commonmark;
mod literal;
mod observation;
mod provenance;

use std::ops::Range;

use crate::{
    link::{self, Link},
    text::Lines,
};
use block::{Block, BlockKind, Bullet};
use literal::literal_spans;
pub use observation::Observation;
pub use provenance::{Basis, Provenance};

/// The structure of the text below the frontmatter.
#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    pub(crate) headings: Vec<Heading>,
    pub(crate) bullets: Vec<Bullet>,
    pub(crate) observations: Vec<Observation>,
    pub(crate) block_starts: Vec<usize>,
    /// Markdown links and images whose targets are local files other than notes.
    pub(crate) file_links: Vec<Link>,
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
        let mut body = Self::default();
        // Link definitions are no blocks, so they are sought in the gaps between blocks.
        let mut gap_start = start;
        commonmark::for_each_block(text, start, lines, |block| {
            let gap = gap_start..block.span.start.max(gap_start);
            link::find_definitions(text, gap, lines, links);
            gap_start = gap_start.max(block.span.end);
            body.add_block(block, text, lines, links);
        });
        link::find_definitions(text, gap_start..text.len(), lines, links);
        body.file_links = links.extract_if(.., |link| link.is_to_file()).collect();
        body
    }

    fn add_block(&mut self, block: Block, text: &str, lines: &Lines, links: &mut Vec<Link>) {
        let span = block.span;
        self.block_starts.push(span.start);
        match block.kind {
            BlockKind::Code => self.open_fence = None,
            BlockKind::UnclosedCode => self.open_fence = Some(span.start),
            BlockKind::Prose => add_links(find_links(text, span, lines), links),
            BlockKind::Heading { level, title } => {
                add_links(find_links(text, span.clone(), lines), links);
                self.headings.push(Heading {
                    level,
                    text: title,
                    line: lines.line_of(span.start),
                    span,
                });
            }
            BlockKind::Bullet(bullet) => {
                let mut found = find_links(text, span.clone(), lines);
                if let [only] = found.as_mut_slice() {
                    link::read_as_relation(only, text, bullet.text());
                }
                let mut opaque = literal_spans(text, span);
                opaque.extend(found.iter().map(|found| found.whole.clone()));
                opaque.sort_by_key(|span| span.start);
                if let Some(observation) = Observation::parse(text, &bullet, &opaque, lines) {
                    self.observations.push(observation);
                }
                add_links(found, links);
                self.bullets.push(bullet);
            }
        }
    }
}

fn find_links(text: &str, block: Range<usize>, lines: &Lines) -> Vec<link::Found> {
    let literals = literal_spans(text, block.clone());
    link::find_inline(text, block, &literals, lines)
}

fn add_links(found: Vec<link::Found>, links: &mut Vec<Link>) {
    links.extend(found.into_iter().filter_map(|found| found.link));
}
