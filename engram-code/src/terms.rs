//! Cuts text into the tokens of a program, and into the words that prose and code have in common.

use std::sync::LazyLock;

use foldhash::HashSet;
use frostem::{Algorithm, Stemmer};

/// From here on, scripts such as Chinese put no space between a name and the words around it.
const FIRST_UNSPACED_LETTER: char = '\u{2E80}';
/// Shorter words are in any code by chance.
const MIN_WORD_CHARS: usize = 3;
/// Words that say nothing about a piece of code, since all prose or all code has them.
const COMMON_WORDS: &str = "\
    about after all also and any are because been before both but call calls can const def does \
    each else every for from function get gets has have how including instead into its itself just \
    let like may more must new none not null one only other our out own per return returns same self set should \
    since some still such than that the their them then there these they this those through too \
    two under unless until use used uses value values var via void was what when whether which \
    while will with without would you your";

static COMMON: LazyLock<HashSet<&str>> = LazyLock::new(|| COMMON_WORDS.split(' ').collect());

/// Returns whether `character` can be part of an identifier.
pub(crate) fn is_token_char(character: char) -> bool {
    (character.is_alphanumeric() && character < FIRST_UNSPACED_LETTER) || character == '_'
}

/// Returns the identifiers and numbers in `text`.
pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_token_char(character))
        .filter(|token| !token.is_empty())
}

/// Returns the parts of `text`, with identifiers in snake case and camel case taken apart.
pub(crate) fn subwords(text: &str) -> impl Iterator<Item = &str> {
    let parts = text.split(|character: char| !character.is_alphanumeric());
    parts.flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let word;
            (word, rest) = rest.split_at(end_of_subword(rest));
            (!word.is_empty()).then_some(word)
        })
    })
}

/// Returns where the second word of an identifier starts, as in `maxAge` or `JSONEncoder`.
fn end_of_subword(identifier: &str) -> usize {
    let bytes = identifier.as_bytes();
    let starts_word = |&index: &usize| {
        let is_before_lower = bytes.get(index + 1).is_some_and(u8::is_ascii_lowercase);
        bytes[index].is_ascii_uppercase()
            && (bytes[index - 1].is_ascii_lowercase() || is_before_lower)
    };
    (1..bytes.len()).find(starts_word).unwrap_or(bytes.len())
}

/// Returns the stem of each telling word in `text`, with the word as it is written.
pub(crate) fn stems(text: &str) -> impl Iterator<Item = (String, &str)> {
    let stemmer = Stemmer::new(Algorithm::English);
    subwords(text).filter_map(move |word| {
        let lower = word.to_lowercase();
        let is_telling = lower.chars().count() >= MIN_WORD_CHARS && !COMMON.contains(&*lower);
        is_telling.then(|| (stemmer.stem(&lower).into_owned(), word))
    })
}

/// Returns the offsets at which `phrase` stands in `text`, other than as part of a longer token.
pub(crate) fn occurrences<'a>(text: &'a str, phrase: &'a str) -> impl Iterator<Item = usize> {
    let may_continue_left = phrase.starts_with(is_token_char);
    let may_continue_right = phrase.ends_with(is_token_char);
    let is_flag = phrase.starts_with('-');
    let is_number = phrase.starts_with(|first: char| first.is_ascii_digit());
    memchr::memmem::find_iter(text.as_bytes(), phrase).filter(move |&start| {
        let before = &text[..start];
        let after = &text[start + phrase.len()..];
        let is_fraction = is_number
            && before
                .strip_suffix('.')
                .is_some_and(|before| before.ends_with(|last: char| last.is_ascii_digit()));
        let is_part = (may_continue_left && before.ends_with(is_token_char))
            || (may_continue_right && after.starts_with(is_token_char))
            || (is_flag && after.starts_with('-'));
        !is_part && !is_fraction
    })
}

/// Returns whether `phrase` stands in `text`, other than as part of a longer token.
pub(crate) fn has_phrase(text: &str, phrase: &str) -> bool {
    occurrences(text, phrase).next().is_some()
}

/// Returns the comma-separated items with which `list` starts, up to the bracket that closes it.
pub(crate) fn items_of(list: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let mut depth = 0;
    let mut start = 0;
    for (offset, character) in list.char_indices() {
        if depth == 0 && matches!(character, ',' | ')') {
            items.push(list[start..offset].trim());
            start = offset + 1;
        }
        match character {
            ')' if depth == 0 => break,
            '(' | '[' | '{' | '<' => depth += 1,
            ')' | ']' | '}' | '>' if depth > 0 => depth -= 1,
            _ => {}
        }
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_are_taken_apart() {
        let words: Vec<_> = subwords("maxAge JSONEncoder _top_shelf").collect();
        assert_eq!(words, ["max", "Age", "JSON", "Encoder", "top", "shelf"]);
    }

    #[test]
    fn a_phrase_is_not_found_within_a_longer_one() {
        assert!(!has_phrase("preheat_kiln", "kiln"));
        assert!(!has_phrase("'--dry-run'", "--dry"));
        assert!(!has_phrase("1.3.6", "3.6"));
        assert!(has_phrase("kiln.fire(--dry)", "--dry"));
    }
}
