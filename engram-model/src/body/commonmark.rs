//! Divides any markdown into its leaf blocks, with comrak.
//!
//! A syntax tree takes many times the memory of its text, so a long body is parsed in windows.

use std::{borrow::Cow, ops::Range};

use comrak::{
    Arena, Options,
    nodes::{Node, NodeValue},
};

use super::block::{Block, BlockKind, Bullet};
use crate::text::{Lines, split_lines, squeeze};

/// The size of a window, unless its first block needs more.
const WINDOW_BYTES: usize = 128 << 10;
/// The factor by which a window grows when its first block does not fit.
const WINDOW_GROWTH: usize = 4;
/// A single block that outgrows this is read as several, unless it is code, whose tree is small.
const MAX_WINDOW_BYTES: usize = 2 << 20;
/// The start of a line decides which block it belongs to, so comrak sees no more of it than this.
pub(super) const MAX_LINE_BYTES: usize = 64 << 10;

/// Calls `visit` for each leaf block of `text[start..]`, in order.
pub(super) fn for_each_block(
    text: &str,
    mut start: usize,
    lines: &Lines,
    mut visit: impl FnMut(Block),
) {
    let mut options = Options::default();
    options.extension.table = true;
    let mut window_bytes = WINDOW_BYTES;
    while start < text.len() {
        let end = lines.end_of_line_at(start + window_bytes);
        let arena = Arena::new();
        let window = Window {
            text,
            lines,
            span: start..end,
            lines_above: lines.line_of(start) - 1,
            root: comrak::parse_document(&arena, &prepared(&text[start..end]), &options),
        };
        let next_start = window.next_start(window_bytes);
        if next_start <= start {
            window_bytes *= WINDOW_GROWTH;
            continue;
        }
        window.visit_blocks_before(next_start, &mut visit);
        start = next_start;
        window_bytes = WINDOW_BYTES;
    }
}

/// Some whole lines of a note, and their syntax tree.
struct Window<'a> {
    /// The text of the whole note, into which all spans point.
    text: &'a str,
    lines: &'a Lines,
    span: Range<usize>,
    /// The number of lines above the window, which comrak's positions leave out.
    lines_above: usize,
    root: Node<'a>,
}

/// A node that the walk of the tree has yet to reach.
struct Pending<'a> {
    node: Node<'a>,
    is_quoted: bool,
}

impl<'a> Window<'a> {
    /// Returns where the next window starts: at the last block or list item of this one, which its
    /// end may have cut short.
    fn next_start(&self, window_bytes: usize) -> usize {
        let Some(mut last) = self.root.last_child() else {
            return self.span.end;
        };
        let is_code = matches!(last.data().value, NodeValue::CodeBlock(_));
        let is_alone = last.previous_sibling().is_none();
        let must_be_split = is_alone && !is_code && window_bytes >= MAX_WINDOW_BYTES;
        if self.span.end >= self.text.len() || must_be_split {
            return self.span.end;
        }
        if matches!(last.data().value, NodeValue::List(_)) {
            last = last.last_child().unwrap_or(last);
        }
        self.span_of(last).start
    }

    /// Calls `visit` for each leaf block that starts before `limit`.
    fn visit_blocks_before(&self, limit: usize, visit: &mut impl FnMut(Block)) {
        // The walk keeps its own stack, because deeply nested quotes would overflow the call stack.
        let mut stack = vec![Pending {
            node: self.root,
            is_quoted: false,
        }];
        let mut visited_to = self.span.start;
        while let Some(Pending { node, is_quoted }) = stack.pop() {
            let Some(kind) = self.leaf_kind(node, is_quoted) else {
                let is_quoted = is_quoted || matches!(node.data().value, NodeValue::BlockQuote);
                for node in node.reverse_children() {
                    stack.push(Pending { node, is_quoted });
                }
                continue;
            };
            let span = self.span_of(node);
            if span.start >= limit {
                break;
            }
            if span.start >= visited_to {
                visited_to = span.end;
                visit(Block { span, kind });
            }
        }
    }

    /// Returns the kind of a leaf block, or `None` for any other node.
    fn leaf_kind(&self, node: Node<'a>, is_quoted: bool) -> Option<BlockKind> {
        let parent = node.parent()?;
        let is_top_level = parent.same_node(self.root);
        let starts_item =
            node.previous_sibling().is_none() && matches!(parent.data().value, NodeValue::Item(_));
        let is_in_list = starts_item && parent.ancestors().nth(2)?.same_node(self.root);
        let kind = match &node.data().value {
            NodeValue::CodeBlock(code) if is_top_level && code.fenced && !code.closed => {
                BlockKind::UnclosedCode
            }
            NodeValue::CodeBlock(code) if code.fenced => BlockKind::Code,
            NodeValue::CodeBlock(_) => BlockKind::IndentedCode,
            NodeValue::TableRow(_) => BlockKind::TableRow,
            NodeValue::Heading(heading) if is_top_level || is_in_list => BlockKind::Heading {
                is_in_list,
                level: heading.level,
                title: squeeze(&node.collect_text()),
            },
            NodeValue::Paragraph if starts_item && !is_quoted => {
                BlockKind::Bullet(self.bullet(parent, node))
            }
            NodeValue::Paragraph | NodeValue::Heading(_) | NodeValue::HtmlBlock(_) => {
                BlockKind::Prose
            }
            _ => return None,
        };
        Some(kind)
    }

    fn bullet(&self, item: Node<'a>, first_paragraph: Node<'a>) -> Bullet {
        let paragraph = self.span_of(first_paragraph);
        let column = first_paragraph.data().sourcepos.start.column;
        let after_marker = paragraph.start + column.saturating_sub(1);
        let text_start = self
            .text
            .floor_char_boundary(after_marker.min(paragraph.end));
        let text_end = text_start + self.text[text_start..paragraph.end].trim_end().len();

        let item = self.span_of(item);
        let item_end = self.lines.end_of_content(self.text, item.clone());
        Bullet::new(
            item.start..item_end.max(paragraph.end),
            paragraph,
            text_start..text_end,
        )
    }

    /// Returns the whole lines on which `node` stands.
    fn span_of(&self, node: Node<'a>) -> Range<usize> {
        let position = node.data().sourcepos;
        let first = self.lines_above + position.start.line;
        let last = self.lines_above + position.end.line;
        self.lines.span(first, last)
    }
}

/// Returns `text` as comrak should see it, with the same lines and columns.
///
/// Very long lines are cut. A no-break space after a bullet or heading mark, as pasted text has it,
/// becomes two plain spaces, which take as many bytes.
fn prepared(text: &str) -> Cow<'_, str> {
    let has_long_line =
        text.len() > MAX_LINE_BYTES && split_lines(text).any(|line| line.len() > MAX_LINE_BYTES);
    if !has_long_line && !text.contains('\u{A0}') {
        return Cow::Borrowed(text);
    }
    let mut prepared = String::new();
    for line in split_lines(text) {
        let content = line.trim_end_matches(['\r', '\n']);
        let line_end = &line[content.len()..];
        let kept = &content[..content.floor_char_boundary(MAX_LINE_BYTES)];
        match kept.split_once('\u{A0}') {
            Some((lead, rest)) if is_block_mark(lead.trim_start_matches([' ', '\t'])) => {
                prepared.extend([lead, "  ", rest]);
            }
            _ => prepared.push_str(kept),
        }
        prepared.push_str(line_end);
    }
    Cow::Owned(prepared)
}

fn is_block_mark(text: &str) -> bool {
    let is_heading_mark = !text.is_empty() && text.bytes().all(|byte| byte == b'#');
    is_heading_mark || matches!(text, "-" | "*" | "+")
}
