//! The leaf blocks of a body, by comrak.

use std::{borrow::Cow, collections::HashMap, ops::Range};

use comrak::{
    Arena, Options,
    nodes::{Node, NodeValue},
};

use super::Bullet;
use crate::text::{Lines, split_lines, squeeze};

pub(super) struct Block {
    /// Whole lines.
    pub(super) span: Range<usize>,
    pub(super) kind: BlockKind,
}

pub(super) enum BlockKind {
    Code { unclosed: bool },
    Heading { level: u8, title: String },
    Bullet(Bullet),
    Prose,
}

/// A syntax tree takes many times the memory of its text, so a long body is parsed in windows.
const WINDOW: usize = 128 << 10;
/// A single block that outgrows this is read as several, unless it is code, whose tree is small.
const LARGEST_WINDOW: usize = 2 << 20;
/// The start of a line decides which block it belongs to, so comrak sees no more of it than this.
const LINE: usize = 64 << 10;

/// Calls `visit` for each leaf block of `text[start..]`, in order.
pub(super) fn each(text: &str, mut start: usize, lines: &Lines, mut visit: impl FnMut(Block)) {
    let mut options = Options::default();
    options.extension.table = true;
    let mut window = WINDOW;
    while start < text.len() {
        let end = lines.start(lines.line_of(start + window) + 1);
        let arena = Arena::new();
        let root = comrak::parse_document(&arena, &prepared(&text[start..end]), &options);
        let above = lines.line_of(start) - 1;
        // The window may have cut its last block or list item short; the next one starts there.
        let may_grow = |last: &Node<'_>| {
            window < LARGEST_WINDOW || matches!(last.data().value, NodeValue::CodeBlock(_))
        };
        let resume = match root.last_child().filter(|last| {
            end < text.len() && (may_grow(last) || last.previous_sibling().is_some())
        }) {
            Some(last) => {
                let is_list = matches!(last.data().value, NodeValue::List(_));
                let last = last.last_child().filter(|_| is_list).unwrap_or(last);
                lines.start(above + last.data().sourcepos.start.line)
            }
            None => end,
        };
        if resume <= start {
            window *= 4;
            continue;
        }
        let span_of = |node: Node<'_>| {
            let position = node.data().sourcepos;
            lines.span(above + position.start.line, above + position.end.line)
        };
        let mut stack: Vec<_> = root.reverse_children().map(|node| (node, false)).collect();
        let mut covered = start;
        while let Some((node, quoted)) = stack.pop() {
            let span = span_of(node);
            let data = node.data();
            let parent = node.parent().unwrap_or(root);
            let on_top = parent.same_node(root);
            let kind = match &data.value {
                NodeValue::CodeBlock(code) => BlockKind::Code {
                    unclosed: on_top && code.fenced && !code.closed,
                },
                NodeValue::Heading(heading) if on_top => BlockKind::Heading {
                    level: heading.level,
                    title: squeeze(&node.collect_text()),
                },
                NodeValue::Paragraph
                    if !quoted
                        && node.previous_sibling().is_none()
                        && matches!(parent.data().value, NodeValue::Item(_)) =>
                {
                    let column = span.start + data.sourcepos.start.column.saturating_sub(1);
                    let from = text.floor_char_boundary(column.min(span.end));
                    let to = from + text[from..span.end].trim_end().len();
                    let item = span_of(parent);
                    let filled = item.start + text[item.clone()].trim_end().len();
                    let item_end = lines
                        .start(lines.line_of(filled.saturating_sub(1)) + 1)
                        .max(span.end);
                    BlockKind::Bullet(Bullet {
                        span: item.start..item_end,
                        text: from..to,
                    })
                }
                NodeValue::Paragraph
                | NodeValue::Heading(_)
                | NodeValue::TableRow(_)
                | NodeValue::HtmlBlock(_) => BlockKind::Prose,
                container => {
                    let quoted = quoted || matches!(container, NodeValue::BlockQuote);
                    stack.extend(node.reverse_children().map(|child| (child, quoted)));
                    continue;
                }
            };
            if span.start >= resume {
                break;
            }
            if span.start >= covered {
                covered = span.end;
                visit(Block { span, kind });
            }
        }
        (start, window) = (resume, WINDOW);
    }
}

/// `text` with two spaces for a no-break space after a bullet or heading mark, as pasted text has it. That is as many
/// bytes, so every position holds. A very long line is cut.
fn prepared(text: &str) -> Cow<'_, str> {
    if !text.contains('\u{A0}')
        && (text.len() <= LINE || split_lines(text).all(|line| line.len() <= LINE))
    {
        return text.into();
    }
    let is_mark = |lead: &str| {
        matches!(lead, "-" | "*" | "+")
            || (!lead.is_empty() && lead.bytes().all(|byte| byte == b'#'))
    };
    let mend = |line: &str| match line.split_once('\u{A0}') {
        Some((lead, rest)) if is_mark(lead.trim_start_matches([' ', '\t'])) => {
            format!("{lead}  {rest}")
        }
        _ => line.to_owned(),
    };
    let cut = |line: &str| match line.trim_end_matches(['\r', '\n']) {
        bare if bare.len() > LINE => {
            mend(&bare[..bare.floor_char_boundary(LINE)]) + &line[bare.len()..]
        }
        _ => mend(line),
    };
    split_lines(text).map(cut).collect::<String>().into()
}

/// The code spans and HTML comments in `block`, in order. Nothing in them is a link or a tag.
pub(super) fn literal_spans(text: &str, block: Range<usize>) -> Vec<Range<usize>> {
    let source = &text[block.clone()];
    let bytes = source.as_bytes();
    let run_at = |at: usize| bytes[at..].iter().take_while(|&&byte| byte == b'`').count();
    let mut runs: HashMap<usize, Vec<usize>> = HashMap::new();
    let mut at = 0;
    while let Some(found) = source[at..].find('`') {
        let length = run_at(at + found);
        runs.entry(length).or_default().push(at + found);
        at += found + length;
    }
    let last_comment_end = source.rfind("-->");
    let mut spans = Vec::new();
    let mut at = 0;
    while at < bytes.len() {
        let (end, step) = match bytes[at] {
            b'\\' => (None, 2),
            b'`' => {
                let length = run_at(at);
                let alike = runs.get(&length).map_or(&[][..], Vec::as_slice);
                (
                    alike
                        .get(alike.partition_point(|&run| run <= at))
                        .map(|close| close + length),
                    length,
                )
            }
            b'<' if bytes[at..].starts_with(b"<!--")
                && last_comment_end.is_some_and(|last| last > at) =>
            {
                (source[at..].find("-->").map(|close| at + close + 3), 1)
            }
            _ => (None, 1),
        };
        spans.extend(end.map(|end| block.start + at..block.start + end));
        at = end.unwrap_or(at + step);
    }
    spans
}
