//! Reads the markdown below the frontmatter.
//!
//! The body is first divided into blocks. Links and observations are then read from the source
//! text of those blocks, so that their spans are exact.

mod block;
mod commonmark;
mod hidden;
mod inline;
mod literal;
mod markers;
mod observation;
mod provenance;

use std::ops::Range;

use crate::{
    compact::{Span, exact},
    dialect::{Dialect, find_logseq_references, is_script},
    frontmatter::Field,
    link::{self, Found, Link, LinkForm},
    span::any_contains,
    text::Lines,
};
use block::{Block, BlockKind, Bullet};
use hidden::Hidden;
pub use inline::pasted_data;
use literal::literal_spans;
pub(crate) use markers::first_conflict_marker;
pub use observation::Observation;
pub use provenance::{Basis, Provenance};

/// What opens a box or a tab in MkDocs.
const ADMONITION_MARKS: [&str; 3] = ["!!! ", "???", "=== \""];
/// The HTML tags whose content is no text.
const RAW_TAGS: [&str; 2] = ["<style", "<script"];

/// The structure of the text below the frontmatter.
#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    pub(crate) headings: Box<[Heading]>,
    pub(crate) bullets: Box<[Bullet]>,
    pub(crate) block_starts: Box<[usize]>,
    /// Markdown links and images whose targets are local files other than notes.
    pub(crate) file_links: Box<[Link]>,
    /// The names of the tags in the text.
    pub(crate) tags: Box<[Span]>,
    /// Dataview's fields.
    pub(crate) fields: Box<[Field]>,
    /// The scripts and JSX tags of an MDX page.
    pub(crate) markup: Box<[Span]>,
    /// Where each row of a table starts.
    pub(crate) table_rows: Box<[usize]>,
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
    pub(crate) fn parse(
        text: &str,
        start: usize,
        lines: &Lines,
        flavour: Flavour,
        links: &mut Vec<Link>,
    ) -> Self {
        let mut reader = Reader {
            flavour,
            hidden: Hidden::new(text, flavour.dialect.has_obsidian_syntax()),
            has_colon_pairs: text.contains("::"),
            tags: Vec::new(),
            fields: Vec::new(),
            markup: Vec::new(),
            text,
            lines,
            links,
            gap_start: start,
            headings: Vec::new(),
            bullets: Vec::new(),
            block_starts: Vec::new(),
            table_rows: Vec::new(),
            is_in_admonition: false,
            open_fence: None,
        };
        commonmark::for_each_block(text, start, lines, |block| reader.add_block(block));
        reader.finish()
    }
}

/// Which markdown a file is written in.
#[derive(Clone, Copy)]
pub(crate) struct Flavour {
    pub(crate) dialect: Dialect,
    pub(crate) is_mdx: bool,
}

/// Collects a [`Body`] from its blocks, which must come in order.
struct Reader<'a> {
    flavour: Flavour,
    hidden: Hidden,
    /// Whether the note can have a `key:: value` anywhere.
    has_colon_pairs: bool,
    tags: Vec<Span>,
    fields: Vec<Field>,
    markup: Vec<Span>,
    text: &'a str,
    lines: &'a Lines,
    links: &'a mut Vec<Link>,
    /// The end of the last block. Link definitions are no blocks, so they stand in the gaps.
    gap_start: usize,
    headings: Vec<Heading>,
    bullets: Vec<Bullet>,
    block_starts: Vec<usize>,
    table_rows: Vec<usize>,
    /// Whether the last block opens one of MkDocs's boxes or tabs, whose text is indented.
    is_in_admonition: bool,
    open_fence: Option<usize>,
}

impl Reader<'_> {
    fn add_block(&mut self, block: Block) {
        let span = block.span;
        self.add_definitions_before(span.start);
        self.gap_start = self.gap_start.max(span.end);
        self.block_starts.push(span.start);
        let source = self.text[span.clone()].trim_start();
        let opens_admonition = ADMONITION_MARKS.iter().any(|mark| source.starts_with(mark));
        let is_in_admonition = std::mem::replace(&mut self.is_in_admonition, opens_admonition);
        if self.flavour.is_mdx && block.kind != BlockKind::Code {
            link::find_imports(self.text, span.clone(), self.lines, self.links);
        }
        match block.kind {
            // MDX has no indented code.
            BlockKind::IndentedCode if self.flavour.is_mdx || is_in_admonition => {
                self.add_prose(span, None);
            }
            BlockKind::Code | BlockKind::IndentedCode => self.open_fence = None,
            BlockKind::Prose if RAW_TAGS.iter().any(|tag| source.starts_with(tag)) => {}
            BlockKind::TableRow => {
                self.table_rows.push(span.start);
                self.add_prose(span, None);
            }
            // Only in Logseq, where everything is a list item, does such a heading start a section.
            BlockKind::Heading { is_in_list, .. }
                if is_in_list && self.flavour.dialect != Dialect::Logseq =>
            {
                self.add_prose(span, None);
            }
            BlockKind::UnclosedCode => self.open_fence = Some(span.start),
            BlockKind::Prose if self.flavour.is_mdx && is_script(&self.text[span.clone()]) => {
                self.markup.push(Span::new(span));
            }
            BlockKind::Prose => self.add_prose(span, None),
            BlockKind::Heading { level, title, .. } => {
                self.add_prose(span.clone(), None);
                self.headings.push(Heading {
                    level,
                    text: title,
                    line: self.lines.line_of(span.start),
                    span,
                });
            }
            BlockKind::Bullet(bullet) => {
                self.add_prose(span, Some(&bullet));
                self.bullets.push(bullet);
            }
        }
    }

    /// Adds the links, fields and tags in a block. If the block is a `bullet`, a lone link may be a
    /// relation.
    fn add_prose(&mut self, block: Range<usize>, bullet: Option<&Bullet>) {
        let text = self.text;
        let dialect = self.flavour.dialect;
        let mut literals = literal_spans(text, block.clone());
        self.hidden.add_to(&mut literals, text, block.clone());
        if self.flavour.is_mdx {
            literals.extend(inline::find_mdx_comments(text, block.clone()));
            literals = merged(literals);
        }
        let mut all_found = link::find_inline(text, block.clone(), &literals, self.lines, dialect);
        if let Some(bullet) = bullet
            && let [only] = all_found.as_mut_slice()
        {
            link::read_as_relation(only, text, bullet.text());
        }
        if self.has_colon_pairs {
            self.add_fields(block.clone(), &literals, &mut all_found);
        }
        if self.flavour.is_mdx {
            let tags = inline::find_markup(text, block.clone(), &literals);
            self.markup.extend(tags.into_iter().map(Span::new));
        }
        let known_tags = self.tags.len();
        if !dialect.is_site() && text[block.clone()].contains('#') {
            let mut opaque = literals.clone();
            opaque.extend(all_found.iter().map(|found| found.whole.clone()));
            opaque.extend(inline::find_markup(text, block.clone(), &literals));
            let tags = inline::find_tags(text, block.clone(), &merged(opaque));
            self.tags.extend(tags.into_iter().map(Span::new));
        }
        let known_links = self.links.len();
        self.links
            .extend(all_found.into_iter().filter_map(|found| found.link));
        if dialect == Dialect::Logseq {
            self.add_logseq_links(block, &literals, known_tags, known_links);
        }
    }

    /// In Logseq a tag is a link, `#[[a link]]` is a tag, and `((uuid))` leads to a block. The tags
    /// and links of `block` are those from `first_tag` and `first_link` on.
    fn add_logseq_links(
        &mut self,
        block: Range<usize>,
        literals: &[Range<usize>],
        first_tag: usize,
        first_link: usize,
    ) {
        let text = self.text;
        let tags = self.tags[first_tag..].iter().map(|span| span.range());
        let tags = tags.map(|span| Link::new(LinkForm::Tag, text[span.clone()].to_owned(), span));
        for mut link in tags.chain(find_logseq_references(text, block)) {
            if !any_contains(literals, link.span.start) {
                link.line = self.lines.line_of(link.span.start);
                self.links.push(link);
            }
        }
        let links = &mut self.links[first_link..];
        links.sort_by_key(|link| link.span.start);
        let bracketed = links
            .iter()
            .filter(|link| text[..link.span.start].ends_with("#[["));
        self.tags
            .extend(bracketed.map(|link| Span::new(link.span.clone())));
    }

    /// Gives each link in a `key:: value` the key as its type. In Logseq such a line belongs to its
    /// block, and is no field of the page.
    fn add_fields(
        &mut self,
        block: Range<usize>,
        literals: &[Range<usize>],
        all_found: &mut [Found],
    ) {
        let dialect = self.flavour.dialect;
        if !dialect.has_obsidian_syntax() && dialect != Dialect::Logseq {
            return;
        }
        for field in inline::find_fields(self.text, block, literals, self.lines) {
            let value = field.place.map_or(0..0, |place| place.after_colon());
            let first = all_found.partition_point(|found| found.whole.start < value.start);
            let inside = all_found[first..]
                .iter_mut()
                .take_while(|found| found.whole.end <= value.end);
            for link in inside.filter_map(|found| found.link.as_mut()) {
                link.kind.clone_from(&field.key);
            }
            if dialect.has_obsidian_syntax() {
                self.fields.push(field);
            }
        }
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
            tags: self.tags.into(),
            fields: self.fields.into(),
            markup: self.markup.into(),
            table_rows: self.table_rows.into(),
            open_fence: self.open_fence,
        }
    }
}

/// Sorts `spans`, and joins those that overlap.
fn merged(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    spans
}
