//! The rules by which engram compares names, splits words and counts lines.
//!
//! Use these functions to treat a title, tag or key exactly as the parser does.
//!
//! ```
//! use engram_model::text;
//!
//! assert_eq!(text::fold("  Thumbnail   EXPIRY "), "thumbnail expiry");
//! assert_eq!(text::slug("Ana's kiln: cone 6"), "anas-kiln-cone-6");
//! assert_eq!(text::key("Valid-From"), "valid_from");
//! ```

mod lines;

use std::{collections::HashSet, ops::RangeInclusive};

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::{checksum::Checksum, compact::exact, encoding::Encoding};
pub use lines::{Lines, split_lines};

/// The block of Unicode that holds the accents of Latin, Greek and Cyrillic letters.
const ACCENTS: RangeInclusive<char> = '\u{300}'..='\u{36F}';
const HEBREW_AND_ARABIC: RangeInclusive<char> = '\u{590}'..='\u{6FF}';
/// The tatweel, which only stretches a word.
const ARABIC_FILLER: char = '\u{640}';
const MARKDOWN_EXTENSIONS: [&str; 3] = ["md", "mdx", "markdown"];
/// These marks choose how an emoji is drawn, and belong to no word.
const VARIATION_SELECTORS: RangeInclusive<char> = '\u{FE00}'..='\u{FE0F}';
/// Most file systems allow names of 255 bytes. This leaves room for a suffix and the extension.
pub(crate) const MAX_STEM_BYTES: usize = 200;
/// The number of checksum digits that name a note whose title has no words.
const STEM_CHECKSUM_DIGITS: usize = 8;

/// Returns the form in which names are compared: in lower case and Unicode normal form C, with
/// single spaces.
pub fn fold(text: &str) -> String {
    let mut squeezed = squeeze(text);
    if !squeezed.is_ascii() {
        return squeezed.to_lowercase().nfc().collect();
    }
    squeezed.make_ascii_lowercase();
    squeezed
}

/// Trims `text` and turns each run of white space into one space.
pub fn squeeze(text: &str) -> String {
    let text = text.trim();
    if is_printable_ascii(text) && !text.contains("  ") {
        return text.to_owned();
    }
    let mut squeezed = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        if !squeezed.is_empty() {
            squeezed.push(' ');
        }
        squeezed.push_str(word);
    }
    squeezed
}

fn is_printable_ascii(text: &str) -> bool {
    // A loop with no early exit lets the compiler test many bytes at once.
    let mut is_printable = true;
    for byte in text.bytes() {
        is_printable &= matches!(byte, b' '..=b'~');
    }
    is_printable
}

/// Drops the accents from lower-case text, and spells letters such as `ß` and `ø` plainly.
///
/// The vowel marks of Arabic and Hebrew go too, since most text is written without them. Marks that
/// other scripts need to spell a word stay.
pub fn strip_accents(text: &str) -> String {
    let is_optional = |mark: char| {
        let is_semitic = is_combining_mark(mark) && HEBREW_AND_ARABIC.contains(&mark);
        ACCENTS.contains(&mark) || is_semitic || mark == ARABIC_FILLER
    };
    let unaccented = text.nfkd().filter(|&mark| !is_optional(mark)).nfc();
    let mut plain = String::with_capacity(text.len());
    for character in unaccented {
        match character {
            'ß' => plain.push_str("ss"),
            'æ' => plain.push_str("ae"),
            'œ' => plain.push_str("oe"),
            'ø' => plain.push('o'),
            'ł' => plain.push('l'),
            'đ' => plain.push('d'),
            'ı' => plain.push('i'),
            'ς' => plain.push('σ'),
            _ => plain.push(character),
        }
    }
    plain
}

/// Returns whether `character` is a letter, a digit, or a mark that belongs to one.
pub fn is_word_char(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_alphanumeric();
    }
    character.is_alphanumeric()
        || (is_combining_mark(character) && !VARIATION_SELECTORS.contains(&character))
}

/// Returns whether `character` can be part of a tag's name.
pub(crate) fn is_tag_char(character: char) -> bool {
    is_word_char(character) || matches!(character, '_' | '-' | '/')
}

/// Returns whether the first character of `text` is one of `0` to `9`.
pub(crate) fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
}

/// Returns the words of `text`, which are its runs of [word characters](is_word_char).
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_word_char(character))
        .filter(|word| !word.is_empty())
}

/// Returns the words of `text` in lower case, joined by `-`.
///
/// Letters of every script stay, and an apostrophe does not split a word.
pub fn slug(text: &str) -> String {
    if text.is_ascii() {
        return ascii_slug(text);
    }
    let folded = fold(&text.replace(['\'', '’'], ""));
    words(&folded).collect::<Vec<_>>().join("-")
}

/// Makes a slug in one pass, which matters because every name in a link graph gets one.
fn ascii_slug(text: &str) -> String {
    let mut slug = String::with_capacity(text.len());
    let mut is_new_word = false;
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() {
            if is_new_word && !slug.is_empty() {
                slug.push('-');
            }
            slug.push(char::from(byte.to_ascii_lowercase()));
            is_new_word = false;
        } else if byte != b'\'' {
            is_new_word = true;
        }
    }
    slug
}

/// Returns a file name, without `.md`, for a new engram with this title.
///
/// The name is short, is never empty, and means nothing special to engram or to Windows.
pub fn file_stem(title: &str) -> String {
    let slug = slug(title);
    let stem = slug[..slug.floor_char_boundary(MAX_STEM_BYTES)].trim_end_matches('-');
    if stem.is_empty() {
        let checksum = Checksum::of(title).to_string();
        return format!("note-{}", &checksum[..STEM_CHECKSUM_DIGITS]);
    }
    if matches!(stem, "index" | "log" | "manifest" | "state") || is_windows_device(stem) {
        return format!("{stem}-note");
    }
    stem.to_owned()
}

/// Whether no file or folder can have this `name` on Windows, whatever characters it allows. One such
/// name in a repository keeps everyone there from checking it out.
#[doc(hidden)]
pub fn is_refused_by_windows(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default();
    name.ends_with(['.', ' ']) || is_windows_device(&stem.to_lowercase())
}

fn is_windows_device(stem: &str) -> bool {
    if let Some(port) = stem.strip_prefix("com").or(stem.strip_prefix("lpt")) {
        return port.len() == 1 && starts_with_digit(port);
    }
    matches!(stem, "con" | "prn" | "aux" | "nul")
}

/// Returns the one spelling of a frontmatter key or relation type: [folded](fold), with `_` for
/// each `-` and space.
pub fn key(text: &str) -> String {
    let folded = fold(text);
    if !folded.contains(['-', ' ']) {
        return folded;
    }
    folded.replace(['-', ' '], "_")
}

/// Returns `path` without its `.md`, `.mdx` or `.markdown`, in any letter case, or `None` if it has
/// another ending.
pub fn strip_md(path: &str) -> Option<&str> {
    let (bare, extension) = path.rsplit_once('.')?;
    let mut known = MARKDOWN_EXTENSIONS.iter();
    known
        .any(|known| extension.eq_ignore_ascii_case(known))
        .then_some(bare)
}

/// Returns whether `path` is that of a markdown file or of an Obsidian canvas.
#[doc(hidden)]
pub fn is_note_file(path: &str) -> bool {
    strip_md(path).is_some() || path.ends_with(crate::canvas::EXTENSION)
}

/// Returns the folder and the file name of a `/`-separated path.
pub fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// Returns `text` on one line. Past `max_chars` characters it is cut, and ends in `…`.
pub fn excerpt(text: &str, max_chars: usize) -> String {
    let text = text.trim();
    match text.char_indices().nth(max_chars) {
        Some((cut, _)) => squeeze(&text[..cut]) + "…",
        None => squeeze(text),
    }
}

/// Returns `text` without the characters that steer a terminal or turn the direction of writing.
/// Line feeds and tabs stay.
#[doc(hidden)]
pub fn without_controls(text: &str) -> String {
    let is_control = |character: char| {
        let turns_direction =
            matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
        turns_direction || (character.is_control() && !matches!(character, '\n' | '\t'))
    };
    text.replace(is_control, "")
}

/// Returns a number with an English noun that takes `s` in the plural: `1 note`, `2 notes`.
pub fn count(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{plural}")
}

/// Returns `items` in order, without the empty ones and those that [fold] like an earlier one.
pub fn distinct(items: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut items: Vec<_> = items.into_iter().filter(|item| !item.is_empty()).collect();
    if items.len() > 1 {
        let mut seen = HashSet::new();
        items.retain(|item| seen.insert(fold(item)));
    }
    exact(items)
}

/// Returns the text of a file in any encoding that engram reads, without a byte order mark.
pub fn decode(bytes: &[u8]) -> String {
    let (text, _) = Encoding::decode(bytes);
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folding_ignores_case_spacing_and_normal_form() {
        assert_eq!(fold(" CAFE\u{301}\t au  lait"), "café au lait");
    }

    #[test]
    fn a_slug_keeps_the_letters_of_every_script() {
        assert_eq!(slug("Ana’s 窯: Été"), "anas-窯-été");
    }

    #[test]
    fn a_file_stem_avoids_reserved_names() {
        assert_eq!(file_stem("Index"), "index-note");
        assert_eq!(file_stem("COM1"), "com1-note");
        assert_eq!(file_stem("COM10"), "com10");
    }

    #[test]
    fn distinct_keeps_the_first_spelling() {
        let tags = ["Clay", "", "clay", "slip"].map(String::from);
        assert_eq!(distinct(tags), ["Clay", "slip"]);
    }
}
