//! Turns a passage of markdown into one line of plain text.

use comrak::{Arena, nodes::NodeValue};
use engram_loop::plumbing::is_attachment;
use engram_model::text::squeeze;

use super::{Names, PLACEHOLDER, chip, comrak_options, links, redact, sanitize};

/// How much of a passage is read. Whoever asks for one line shows far less.
const MAX_READ_BYTES: usize = 8 * 1024;
/// What stands between two blocks.
const SEPARATOR: &str = " · ";

/// Returns the words of `passage`, without its markup, pictures and categories.
pub(crate) fn plain_text(passage: &str, names: Names) -> String {
    let passage = match names {
        Names::Shown => passage.to_owned(),
        Names::Hidden => redact::with_marks(passage),
    };
    let is_cut = passage.len() > MAX_READ_BYTES;
    if is_cut && names == Names::Hidden {
        // A link that is cut in two, or cut off from its definition, would show its name.
        return String::new();
    }
    let arena = Arena::new();
    let start = &passage[..passage.floor_char_boundary(MAX_READ_BYTES)];
    let mut options = comrak_options();
    options.extension.ofm_comments = true;
    let root = comrak::parse_document(&arena, start, &options);
    for node in Vec::from_iter(root.descendants()) {
        chip::mark_up(&arena, node);
        let url = links::internal_url(node);
        let is_picture = match &node.data.borrow().value {
            NodeValue::Image(_) => true,
            NodeValue::WikiLink(link) => link.embed && is_attachment(&link.url),
            _ => false,
        };
        if is_picture {
            node.detach();
        } else if names == Names::Hidden && url.is_some() {
            node.insert_before(arena.alloc(NodeValue::Text(PLACEHOLDER.into()).into()));
            node.detach();
        }
    }

    let mut blocks = Vec::new();
    let mut block = String::new();
    for node in root.descendants() {
        match &node.data.borrow().value {
            NodeValue::Text(text) => block += &without_footnote_marks(text),
            NodeValue::Code(code) => block += &code.literal,
            NodeValue::HtmlInline(html) if !sanitize::starts_as_allowed(html) => block += html,
            NodeValue::SoftBreak | NodeValue::LineBreak | NodeValue::HtmlInline(_) => {
                block.push(' ')
            }
            NodeValue::CodeBlock(code) => {
                blocks.extend([std::mem::take(&mut block), code.literal.clone()])
            }
            NodeValue::Paragraph | NodeValue::Heading(_) | NodeValue::TableCell => {
                blocks.push(std::mem::take(&mut block));
            }
            _ => {}
        }
    }
    blocks.push(block);
    // The rows of a table that lacks its head are read as a paragraph.
    let cells = blocks.iter().flat_map(|block| block.split(" | "));
    let mut cells = Vec::from_iter(cells.map(|cell| squeeze(cell.trim().trim_matches('|'))));
    cells.retain(|cell| !cell.is_empty());
    cells.join(SEPARATOR).replace(redact::MARK, PLACEHOLDER)
}

/// A passage seldom holds its footnotes too, so their marks are read as text.
fn without_footnote_marks(text: &str) -> String {
    let mut pieces = text.split("[^");
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        kept += piece.split_once(']').map_or(piece, |(_, after)| after);
    }
    kept
}
