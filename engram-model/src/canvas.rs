//! Obsidian's canvases: JSON files whose cards are notes or text. Only their links are ever edited.

use std::ops::Range;

use crate::{
    dialect::Dialect,
    link::{self, Link, LinkForm},
    text::Lines,
};

pub(crate) const EXTENSION: &str = ".canvas";

/// Returns the links of the canvas `text`. A card gives its path from the top of the vault, so those
/// to the domain's notes start with `way_from_vault`.
pub(crate) fn links(text: &str, lines: &Lines, way_from_vault: &str) -> Vec<Link> {
    let mut links = Vec::new();
    for span in strings_of(text, "file") {
        let quoted = &text[span.start - 1..span.end + 1];
        if text[span.clone()].starts_with(way_from_vault)
            && let Ok(path) = serde_json::from_str::<String>(quoted)
            && let Some(path) = path.strip_prefix(way_from_vault)
        {
            let span = span.start + way_from_vault.len()..span.end;
            links.push(Link::new(LinkForm::Canvas, path.to_owned(), span));
        }
    }
    for span in strings_of(text, "text") {
        let found = link::scan(&text[..span.end], span.start, &[], Dialect::Obsidian);
        links.extend(found.into_iter().filter_map(|found| found.link));
    }
    links.sort_by_key(|link| link.span.start);
    for link in &mut links {
        link.line = lines.line_of(link.span.start);
    }
    links
}

/// Returns the text of the cards of the canvas `text`, as paragraphs.
pub(crate) fn prose(text: &str) -> String {
    let cards = strings_of(text, "text").filter_map(|span| {
        serde_json::from_str::<String>(&text[span.start - 1..span.end + 1]).ok()
    });
    cards.collect::<Vec<_>>().join("\n\n")
}

pub(crate) fn is_valid(text: &str) -> bool {
    serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()
}

/// Returns the span of each string that is the value of `key`, without its quotes. A parser of JSON
/// would not say where they stand.
fn strings_of<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    text.match_indices(key).filter_map(move |(offset, _)| {
        text[..offset]
            .strip_suffix('"')
            .filter(|before| !before.ends_with('\\'))?;
        let rest = text[offset + key.len()..].strip_prefix('"')?.trim_start();
        let value = rest.strip_prefix(':')?.trim_start().strip_prefix('"')?;
        let mut is_escaped = false;
        let length = value.bytes().position(|byte| {
            let is_end = byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
            is_end
        })?;
        let start = text.len() - value.len();
        Some(start..start + length)
    })
}
