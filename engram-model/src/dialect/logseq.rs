//! Logseq: a graph has `logseq/config.edn`. A page is known by its name, which need have no file,
//! and its properties are the `key:: value` lines at its top.

use std::ops::Range;

use percent_encoding::percent_decode_str;

use super::conventions::{Settings, Surroundings, within_domain};
use crate::{
    date::Date,
    engram::Engram,
    link::{Link, LinkForm},
    text::{self, split_lines},
};

const MARKER: &str = "logseq/config.edn";
const DEFAULT_DATE_FORMAT: &str = "MMM do, yyyy";
/// What a file name has for the `/` in a page's name.
const SLASH: &str = "___";
/// The characters that a file name has percent-encoded.
const ENCODED: &str = "<>:\"|?*\\#%";
const UUID_LENGTH: usize = 36;

pub(super) fn detect(folder: &impl Surroundings) -> Option<Settings> {
    if !folder.has(MARKER) {
        return None;
    }
    let config = folder.text_of(MARKER);
    let folder_of = |key, default| within_domain(folder, setting(&config, key).unwrap_or(default));
    let date_format =
        setting(&config, ":journal/page-title-format").or(setting(&config, ":date-formatter"));
    Some(Settings {
        note_folders: Vec::from_iter(folder_of(":pages-directory", "pages")),
        journal_folder: folder_of(":journals-directory", "journals"),
        date_format: date_format.map(str::to_owned),
        ..Settings::default()
    })
}

/// Returns the string that follows `key` in the config, outside its comments.
fn setting<'a>(config: &'a str, key: &str) -> Option<&'a str> {
    split_lines(config).find_map(|line| {
        let (before, rest) = line.split_once(key)?;
        let (value, _) = rest.trim_start().strip_prefix('"')?.split_once('"')?;
        (!before.contains(';')).then_some(value)
    })
}

pub(super) fn complete(note: &mut Engram, settings: Option<&Settings>) {
    let block_ids = split_lines(note.body()).filter_map(|line| {
        let id = line
            .trim_start_matches([' ', '\t', '-'])
            .strip_prefix("id::")?
            .trim();
        Some(id.to_owned())
    });
    let block_ids: Vec<String> = block_ids.collect();
    let has_title = note
        .field("title")
        .is_some_and(|field| !field.value.is_blank());
    let is_template = note.field("template").is_some();

    let summary = &mut note.summary;
    summary.traits.other_names.extend(block_ids);
    summary.traits.is_template = is_template;
    summary.traits.has_heading_as_title = false;
    for name in summary.aliases.iter_mut().chain(&mut summary.tags) {
        *name = name
            .trim_start_matches('#')
            .trim_start_matches("[[")
            .trim_end_matches("]]")
            .to_owned();
    }
    let journal_folder = settings.map_or(Some("journals"), |settings| {
        settings.journal_folder.as_deref()
    });
    let day = day_named(summary.stem()).filter(|_| Some(summary.folder()) == journal_folder);
    summary.recorded_at = summary.recorded_at.or(day);
    summary.traits.is_daily = day.is_some();
    if !has_title {
        let format = settings.and_then(|settings| settings.date_format.as_deref());
        summary.title = match day {
            Some(day) => format_day(day, format.unwrap_or(DEFAULT_DATE_FORMAT)),
            None => percent_decode_str(&summary.stem().replace(SLASH, "/"))
                .decode_utf8_lossy()
                .into_owned(),
        };
    }
}

/// Returns the links that only Logseq has in `text[block]`: `((uuid))`, which leads to a block.
pub(crate) fn find_references(text: &str, block: Range<usize>) -> impl Iterator<Item = Link> {
    text[block.clone()]
        .match_indices("((")
        .filter_map(move |(distance, opening)| {
            let start = block.start + distance + opening.len();
            let id = text.get(start..start + UUID_LENGTH)?;
            let is_uuid = id
                .bytes()
                .all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
            let span = start..start + UUID_LENGTH;
            (is_uuid && text[span.end..].starts_with("))"))
                .then(|| Link::new(LinkForm::Block, id.to_owned(), span))
        })
}

pub(super) fn parent_of(name: &str) -> Option<&str> {
    let (parent, _) = name.rsplit_once('/')?;
    Some(parent)
}

/// Returns the file name that Logseq gives a page, or a plainer one where that would not do.
pub(super) fn file_stem(title: &str) -> String {
    let mut stem = String::new();
    for character in title.chars() {
        match character {
            '/' => stem += SLASH,
            _ if ENCODED.contains(character) => stem += &format!("%{:02X}", u32::from(character)),
            _ => stem.push(character),
        }
    }
    let plain = text::file_stem(title);
    let is_reserved = plain != text::slug(title);
    if is_reserved
        || stem.len() > text::MAX_STEM_BYTES
        || stem.starts_with(['.', '~'])
        || stem.ends_with('.')
    {
        return plain;
    }
    stem
}

/// Reads a journal's file name, such as `2026_03_02`.
fn day_named(stem: &str) -> Option<Date> {
    let digits = stem.replace(['_', '-'], "");
    let (year, rest) = digits.split_at_checked("yyyy".len())?;
    let (month, day) = rest.split_at_checked("MM".len())?;
    Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?)
}

/// Writes `day` by a pattern such as `MMM do, yyyy`.
fn format_day(day: Date, mut pattern: &str) -> String {
    /// Each symbol of a pattern with that of `strftime`, the longer of two alike first.
    const SYMBOLS: [(&str, &str); 12] = [
        ("yyyy", "%Y"),
        ("yy", "%y"),
        ("MMMM", "%B"),
        ("MMM", "%b"),
        ("MM", "%m"),
        ("M", "%-m"),
        ("dd", "%d"),
        ("do", "%-d"),
        ("d", "%-d"),
        ("EEEE", "%A"),
        ("EEE", "%a"),
        ("E", "%a"),
    ];
    let mut written = String::new();
    while let Some(next) = pattern.chars().next() {
        let Some((symbol, format)) = SYMBOLS
            .iter()
            .find(|(symbol, _)| pattern.starts_with(symbol))
        else {
            written.push(next);
            pattern = &pattern[next.len_utf8()..];
            continue;
        };
        let part = day.format(format);
        written += &part;
        if *symbol == "do" {
            written += match part.as_str() {
                "1" | "21" | "31" => "st",
                "2" | "22" => "nd",
                "3" | "23" => "rd",
                _ => "th",
            };
        }
        pattern = &pattern[symbol.len()..];
    }
    written
}
