//! Text helpers that the engram crates share.

use std::ops::Range;

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::{Checksum, encoding::Encoding};

/// Where each line of a text starts. A line ends in LF, CRLF or a lone CR.
#[derive(Clone, Debug)]
pub struct Lines {
    starts: Vec<u32>,
    len: usize,
}

impl Lines {
    pub fn new(text: &str) -> Self {
        let mut end = 0;
        let starts = split_lines(text).map(|line| {
            end += line.len();
            (end - line.len()) as u32
        });
        Self {
            starts: starts.collect(),
            len: text.len(),
        }
    }

    pub fn count(&self) -> usize {
        self.starts.len()
    }

    /// The line, from 1, that holds `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        self.starts
            .partition_point(|&start| start as usize <= offset)
            .max(1)
    }

    /// Where `line` starts; the end of the text for a line past the last.
    pub fn start(&self, line: usize) -> usize {
        self.starts
            .get(line.saturating_sub(1))
            .map_or(self.len, |&start| start as usize)
    }

    /// The bytes of the lines `first..=last`, with their line ends.
    pub fn span(&self, first: usize, last: usize) -> Range<usize> {
        self.start(first)..self.start(last.saturating_add(1).max(first))
    }
}

/// The lines of `text`, each with its line end.
pub fn split_lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = match text.bytes().position(|byte| byte == b'\n' || byte == b'\r') {
            Some(at) if text[at..].starts_with("\r\n") => at + 2,
            Some(at) => at + 1,
            None => text.len(),
        };
        let line;
        (line, text) = text.split_at(end);
        (end > 0).then_some(line)
    })
}

/// The text of a file in any encoding that engram reads.
pub fn decode(bytes: &[u8]) -> String {
    Encoding::decode(bytes).0
}

/// The form in which names are compared: without case or Unicode normal form, with single spaces.
pub fn fold(text: &str) -> String {
    let mut text = squeeze(text);
    text.make_ascii_lowercase();
    if text.is_ascii() {
        text
    } else {
        text.to_lowercase().nfc().collect()
    }
}

/// Trims `text` and turns each run of white space into one space.
pub fn squeeze(text: &str) -> String {
    let text = text.trim();
    if text
        .bytes()
        .fold(true, |plain, byte| plain & (b' '..0x7F).contains(&byte))
        && !text.contains("  ")
    {
        return text.to_owned();
    }
    let mut out = String::with_capacity(text.len());
    for word in text.split_whitespace() {
        if !out.is_empty() {
            out.push(' ');
        }
        out.push_str(word);
    }
    out
}

/// Drops accents. Marks that other scripts need to spell a word, such as vowel signs, stay.
pub fn strip_accents(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text
        .nfkd()
        .filter(|c| !('\u{300}'..='\u{36F}').contains(c))
        .nfc()
    {
        match c {
            'ß' => out.push_str("ss"),
            'æ' => out.push_str("ae"),
            'œ' => out.push_str("oe"),
            'ø' => out.push('o'),
            'ł' => out.push('l'),
            'đ' => out.push('d'),
            'ı' => out.push('i'),
            'ς' => out.push('σ'),
            _ => out.push(c),
        }
    }
    out
}

/// A letter, a digit, or a mark that belongs to one.
pub fn is_word_char(c: char) -> bool {
    c.is_alphanumeric()
        || (!c.is_ascii() && is_combining_mark(c) && !('\u{FE00}'..='\u{FE0F}').contains(&c))
}

/// The words of `text`.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word_char(c))
        .filter(|word| !word.is_empty())
}

/// Lower-case words joined by `-`. Letters of every script stay.
pub fn slug(text: &str) -> String {
    words(&fold(&text.replace(['\'', '’'], "")))
        .collect::<Vec<_>>()
        .join("-")
}

/// A file name, without `.md`, for a new engram: short, never empty and never a reserved name.
pub fn file_stem(title: &str) -> String {
    let mut stem = slug(title);
    stem.truncate(stem.floor_char_boundary(200));
    let stem = stem.trim_end_matches('-');
    let windows_device = matches!(stem, "con" | "prn" | "aux" | "nul")
        || matches!(
            stem.as_bytes(),
            [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
        );
    match stem {
        "" => format!("note-{}", &Checksum::of(title).to_string()[..8]),
        "index" | "log" | "manifest" | "state" => format!("{stem}-note"),
        _ if windows_device => format!("{stem}-note"),
        _ => stem.to_owned(),
    }
}

/// A frontmatter key or relation type in its one spelling: lower case, with `_`.
pub fn key(text: &str) -> String {
    fold(text).replace(['-', ' '], "_")
}

/// `path` without its `.md`, if it has one.
pub fn strip_md(path: &str) -> Option<&str> {
    let cut = path.len().checked_sub(3)?;
    path.get(cut..)?
        .eq_ignore_ascii_case(".md")
        .then(|| &path[..cut])
}

/// The folder and the file name of a `/`-separated path.
pub fn split_path(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// `text` on one line, cut to `max` characters.
pub fn excerpt(text: &str, max: usize) -> String {
    let text = text.trim();
    match text.char_indices().nth(max) {
        Some((cut, _)) => squeeze(&text[..cut]) + "…",
        None => squeeze(text),
    }
}

/// `1 note`, `2 notes`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// `items` without repeats, in the order of their first appearance.
pub fn distinct(items: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    items
        .into_iter()
        .filter(|item| !item.is_empty() && seen.insert(fold(item)))
        .collect()
}
