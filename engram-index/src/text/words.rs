//! Finds the words of a text, and the inner words of an identifier.

use engram_model::text::is_word_char;

/// A longest stretch of characters of one class.
pub(super) struct Run<'a> {
    /// The offset of the run in its text.
    pub(super) start: usize,
    pub(super) text: &'a str,
    pub(super) class: Class,
}

/// The kinds of character that are searched for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Class {
    /// Letters and digits of scripts that put spaces between words.
    Word,
    /// Scripts that are written without spaces: Chinese, Japanese, Korean, Thai and Lao.
    Unspaced,
    /// Emoji and other pictographs.
    Symbol,
}

/// Returns the runs of `text`, leaving out spaces and punctuation.
pub(super) fn runs(text: &str) -> impl Iterator<Item = Run<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let (skipped, class) = text[end..]
            .char_indices()
            .find_map(|(offset, character)| Some((offset, classify(character)?)))?;
        let start = end + skipped;
        end = match text[start..].find(|character| classify(character) != Some(class)) {
            Some(length) => start + length,
            None => text.len(),
        };
        Some(Run {
            start,
            text: &text[start..end],
            class,
        })
    })
}

#[inline]
fn classify(character: char) -> Option<Class> {
    if character.is_ascii() {
        return character.is_ascii_alphanumeric().then_some(Class::Word);
    }
    classify_beyond_ascii(character)
}

fn classify_beyond_ascii(character: char) -> Option<Class> {
    match u32::from(character) {
        0x2600..0x27C0 | 0x1F300..0x1FB00 => Some(Class::Symbol),
        _ if !is_word_char(character) => None,
        // Thai and Lao.
        0xE00..0xF00 => Some(Class::Unspaced),
        // Hangul letters and syllables.
        0x1100..0x1200 | 0xAC00..0xD7B0 => Some(Class::Unspaced),
        // Kana, Bopomofo and half-width Katakana.
        0x3005..0x3190 | 0xFF66..0xFFA0 => Some(Class::Unspaced),
        // Han ideographs.
        0x3400..0xA000 | 0xF900..0xFB00 | 0x20000..0x32400 => Some(Class::Unspaced),
        _ => Some(Class::Word),
    }
}

/// Returns the offsets at which the second and later words of a `camelCase` identifier start.
pub(super) fn camel_case_breaks(word: &str) -> Vec<usize> {
    let bytes = word.as_bytes();
    let mut breaks = Vec::new();
    for offset in 1..bytes.len() {
        if bytes[offset].is_ascii_uppercase()
            && (bytes[offset - 1].is_ascii_lowercase() || follows_acronym(bytes, offset))
        {
            breaks.push(offset);
        }
    }
    breaks
}

/// Returns whether the capital at `offset` starts a word after an acronym, as in `HTTPServer`.
///
/// Two small letters must follow it, so that a plural such as `URLs` stays whole.
fn follows_acronym(bytes: &[u8], offset: usize) -> bool {
    let next_two = bytes.get(offset + 1..offset + 3);
    offset > 1
        && bytes[offset - 1].is_ascii_uppercase()
        && next_two.is_some_and(|letters| letters.iter().all(u8::is_ascii_lowercase))
}
