//! Recognises a relation: a bullet such as `- part_of [[Studio]] (north room)`.

use std::ops::Range;

use super::syntax::Found;
use crate::text::{is_word_char, squeeze};

/// Gives the link a type if the text of its `bullet` is one word or quoted phrase, then the link,
/// and after that at most a remark in brackets, tags and a block id.
pub(crate) fn read_as_relation(found: &mut Found, text: &str, bullet: Range<usize>) {
    let Some(link) = &mut found.link else {
        return;
    };
    let Some(kind) = text.get(bullet.start..found.whole.start).and_then(kind) else {
        return;
    };
    let Some(after) = text.get(found.whole.end..bullet.end) else {
        return;
    };
    let remark = without_trailing_tags(without_block_id(after.trim()));
    let context = remark
        .strip_prefix('(')
        .and_then(|rest| rest.strip_suffix(')'));
    if remark.is_empty() || context.is_some() {
        link.kind = kind.to_owned();
        link.context = context.map(squeeze);
    }
}

/// Reads a relation's type from the text before its link, which must end in a space or a colon.
fn kind(before_link: &str) -> Option<&str> {
    let written = before_link.trim_end().trim_end_matches(':');
    if written.len() == before_link.len() {
        return None;
    }
    let phrase = written
        .strip_prefix(['"', '“'])
        .and_then(|rest| rest.strip_suffix(['"', '”']));
    let is_kind_char = |character| is_word_char(character) || matches!(character, '_' | '-');
    let kind = match phrase {
        Some(phrase) => phrase.trim(),
        None if written.chars().all(is_kind_char) => written,
        None => return None,
    };
    kind.contains(char::is_alphabetic).then_some(kind)
}

/// Drops the `^a1b2` by which Obsidian links to a block, and the properties of a block in Logseq.
fn without_block_id(text: &str) -> &str {
    let properties = text.lines().rev().take_while(|line| line.contains(":: "));
    if let Some(first_property) = properties.last()
        && let Some((before, _)) = text.split_once(first_property)
    {
        return before.trim_end();
    }
    let is_id = |id: &str| {
        id.chars()
            .all(|character| character.is_ascii_alphanumeric() || character == '-')
    };
    match text.rsplit_once('^') {
        Some((before, id)) if is_id(id) => before.trim_end(),
        _ => text,
    }
}

fn without_trailing_tags(mut text: &str) -> &str {
    while let Some((rest, tag)) = text.rsplit_once('#') {
        if tag.is_empty() || tag.contains(char::is_whitespace) || tag.contains(')') {
            break;
        }
        text = rest.trim_end();
    }
    text
}
