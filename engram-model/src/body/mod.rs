//! The markdown below the frontmatter. comrak gives the blocks; links and observations are read from
//! the source text of those blocks, so that their spans are exact.

mod blocks;
mod link;
mod observation;

use std::ops::Range;

pub use link::{Link, LinkForm};
pub use observation::{Basis, Observation, Provenance};

use crate::text::Lines;
use blocks::BlockKind;
pub(crate) use link::in_field;

/// A heading at the top level of the body.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Heading {
    /// 1 to 6.
    pub level: u8,
    /// Its text, without markup.
    pub text: String,
    /// Its line, from 1.
    pub line: usize,
    /// Its lines in [`Engram::text`](crate::Engram::text).
    pub span: Range<usize>,
}

/// A list item outside quotes.
#[derive(Clone, Debug)]
pub(crate) struct Bullet {
    /// Its lines, nested ones included.
    pub(crate) span: Range<usize>,
    /// Its first paragraph, without the marker.
    pub(crate) text: Range<usize>,
}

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

impl Body {
    pub(crate) fn parse(text: &str, start: usize, lines: &Lines, links: &mut Vec<Link>) -> Self {
        let mut body = Self::default();
        let mut covered = start;
        blocks::each(text, start, lines, |block| {
            link::definitions(text, covered..block.span.start.max(covered), lines, links);
            covered = covered.max(block.span.end);
            body.block_starts.push(block.span.start);
            match block.kind {
                BlockKind::Code { unclosed } => {
                    body.open_fence = unclosed.then_some(block.span.start);
                    return;
                }
                BlockKind::Heading { level, ref title } => body.headings.push(Heading {
                    level,
                    text: title.clone(),
                    line: lines.line_of(block.span.start),
                    span: block.span.clone(),
                }),
                BlockKind::Bullet(_) | BlockKind::Prose => {}
            }
            let code = blocks::literal_spans(text, block.span.clone());
            let mut found = link::inline(text, block.span, &code, lines);
            if let BlockKind::Bullet(bullet) = block.kind {
                if let [only] = &mut found[..] {
                    only.read_as_relation(text, &bullet.text);
                }
                let mut opaque = code;
                opaque.extend(found.iter().map(|link| link.whole.clone()));
                opaque.sort_by_key(|span| span.start);
                body.observations
                    .extend(Observation::parse(text, &bullet, &opaque, lines));
                body.bullets.push(bullet);
            }
            links.extend(found.into_iter().filter_map(|found| found.link));
        });
        link::definitions(text, covered..text.len(), lines, links);
        body.file_links = links.extract_if(.., |link| link.is_to_file()).collect();
        body
    }
}

/// Whether `at` lies in one of the sorted `spans`.
fn inside(spans: &[Range<usize>], at: usize) -> bool {
    spans[..spans.partition_point(|span| span.start <= at)]
        .last()
        .is_some_and(|span| at < span.end)
}
