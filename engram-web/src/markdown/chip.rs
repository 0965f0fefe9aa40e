//! Shows the category or relation that opens a bullet as a chip, which is a small rounded label.

use std::ops::Range;

use comrak::{Arena, Node, nodes::NodeValue};

/// How many bytes a chip's word can have.
const WORD_LENGTH: Range<usize> = 2..40;

/// Gives `node` a chip if it is the text that opens a bullet such as `- [fact] It is hot` or
/// `- relates_to [[Kiln]]`.
pub(super) fn mark_up<'a>(arena: &'a Arena<'a>, node: Node<'a>) {
    if !opens_bullet(node) {
        return;
    }
    let NodeValue::Text(text) = node.data.borrow().value.clone() else {
        return;
    };
    let Some(chip) = Chip::parse(&text, precedes_wiki_link(node)) else {
        return;
    };
    // The word goes into the page unescaped, so nothing but a plain word may get through.
    if !is_plain_word(chip.word) {
        return;
    }
    let label = chip.word.replace('_', " ");
    let html = format!("<span class=\"{}\">{label}</span>", chip.css_class);
    node.insert_before(arena.alloc(NodeValue::Raw(html).into()));
    node.data.borrow_mut().value = NodeValue::Text(format!(" {}", chip.text_after).into());
}

struct Chip<'a> {
    css_class: &'static str,
    word: &'a str,
    text_after: &'a str,
}

impl<'a> Chip<'a> {
    fn parse(text: &'a str, precedes_wiki_link: bool) -> Option<Self> {
        if let Some(after_bracket) = text.strip_prefix('[')
            && let Some((category, text_after)) = after_bracket.split_once("] ")
        {
            return Some(Self {
                css_class: "chip",
                word: category,
                text_after,
            });
        }
        if !precedes_wiki_link {
            return None;
        }
        Some(Self {
            css_class: "chip relation",
            word: text.strip_suffix(' ')?,
            text_after: "",
        })
    }
}

/// Returns whether `node` comes first in a paragraph of a list item.
fn opens_bullet(node: Node<'_>) -> bool {
    let Some(grandparent) = node.parent().and_then(|paragraph| paragraph.parent()) else {
        return false;
    };
    node.previous_sibling().is_none()
        && matches!(grandparent.data.borrow().value, NodeValue::Item(_))
}

fn precedes_wiki_link(node: Node<'_>) -> bool {
    node.next_sibling()
        .is_some_and(|next| matches!(next.data.borrow().value, NodeValue::WikiLink(_)))
}

fn is_plain_word(word: &str) -> bool {
    let is_plain = |character: char| character.is_alphanumeric() || "-_".contains(character);
    WORD_LENGTH.contains(&word.len()) && word.chars().all(is_plain)
}
