//! Recognises a relation: a bullet such as `- part_of [[Studio]] (north room)`.

use std::ops::Range;

use super::syntax::Found;
use crate::text::{is_word_char, squeeze};

/// Gives the link a type if the text of its `bullet` is one word or quoted phrase, then the link,
/// and after that at most a remark in brackets and tags.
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
    let remark = without_trailing_tags(after.trim());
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

fn without_trailing_tags(mut text: &str) -> &str {
    while let Some((rest, tag)) = text.rsplit_once('#') {
        if tag.is_empty() || tag.contains(char::is_whitespace) || tag.contains(')') {
            break;
        }
        text = rest.trim_end();
    }
    text
}
