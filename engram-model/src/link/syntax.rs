//! Scans text for wikilinks, markdown links, link definitions and bare addresses.

use std::ops::Range;

use percent_encoding::percent_decode_str;

use super::{
    markup,
    types::{Link, LinkForm},
};
use crate::{
    address::{Address, SCHEMES},
    dialect::{Dialect, Wikilinks},
    span::any_contains,
    text::{Lines, excerpt, split_lines},
};

/// This is longer than any path, and short enough that looking for a link's end stays cheap.
pub(super) const MAX_LINK_BYTES: usize = 2048;
/// The most characters of a markdown link's label that are kept.
const MAX_LABEL_CHARS: usize = 200;
/// The deepest nesting of parentheses in a markdown link's destination.
const MAX_PARENTHESIS_DEPTH: usize = 32;

/// A stretch of text that has the syntax of a link.
pub(crate) struct Found {
    /// All of the syntax, with its brackets and label.
    pub(crate) whole: Range<usize>,
    /// This is absent if the link leads out of the knowledge, as one to a web page does.
    pub(crate) link: Option<Link>,
}

/// Returns the links in `text[block]` that start outside the sorted `literals`.
pub(crate) fn find_inline(
    text: &str,
    block: Range<usize>,
    literals: &[Range<usize>],
    lines: &Lines,
    dialect: Dialect,
) -> Vec<Found> {
    let mut all_found = scan(&text[..block.end], block.start, literals, dialect);
    for found in &mut all_found {
        if let Some(link) = &mut found.link {
            link.line = lines.line_of(link.span.start);
        }
    }
    all_found
}

/// Adds the `[label]: target.md` lines in `gap`, a stretch that belongs to no block, to `links`.
pub(crate) fn find_definitions(
    text: &str,
    gap: Range<usize>,
    lines: &Lines,
    links: &mut Vec<Link>,
) {
    let mut start = gap.start;
    for line in split_lines(&text[gap]) {
        let end = start + line.len();
        if line.trim_start().starts_with('[')
            && let Some(label_end) = line.find("]:")
            && let Some(destination) = destination(&text[..end], start + label_end + "]:".len())
            && let Some(mut link) = link_to(text, destination.target, LinkForm::Definition)
        {
            link.line = lines.line_of(start);
            links.push(link);
        }
        start = end;
    }
}

/// Returns the links in `text[start..]` that start outside `literals`, without their lines.
pub(crate) fn scan(
    text: &str,
    start: usize,
    literals: &[Range<usize>],
    dialect: Dialect,
) -> Vec<Found> {
    let mut all_found: Vec<Found> = Vec::new();
    let mut open_brackets = Vec::new();
    let mut cursor = start;
    while let Some(offset) = next_special_byte(text, cursor) {
        cursor = offset + 1;
        if any_contains(literals, offset) {
            continue;
        }
        // A link may reach back for its `!` or its scheme, but not into the link before it.
        let previous_end = all_found.last().map_or(start, |found| found.whole.end);
        let found = match text.as_bytes()[offset] {
            b'\\' => {
                // The byte after a backslash is escaped.
                cursor += 1;
                continue;
            }
            b'[' => {
                let found = wikilink(text, offset, previous_end, dialect.wikilinks());
                if found.is_none() {
                    open_brackets.push(offset);
                }
                found
            }
            b']' => open_brackets
                .pop()
                .and_then(|open| markdown_link(text, open, offset)),
            b'=' => attribute(text, offset, start),
            _ => bare_address(text, offset, previous_end),
        };
        if let Some(found) = found {
            cursor = found.whole.end;
            all_found.push(found);
        }
    }
    all_found
}

/// Returns the offset of the next bracket, colon, equals sign or backslash.
fn next_special_byte(text: &str, start: usize) -> Option<usize> {
    let rest = text.as_bytes().get(start..)?;
    let distance = rest
        .iter()
        .position(|byte| matches!(byte, b'[' | b']' | b':' | b'=' | b'\\'))?;
    Some(start + distance)
}

/// Reads `[[target#anchor|label]]` from its first bracket, which is at `open`.
fn wikilink(text: &str, open: usize, previous_end: usize, style: Wikilinks) -> Option<Found> {
    let inner = wikilink_inner(text[open..].strip_prefix("[[")?)?;
    let inner_start = open + "[[".len();
    let end = inner_start + inner.len() + "]]".len();
    // `[[1]](https://…)` is a markdown link whose label has brackets, as is `[[[A]]](…)`.
    if inner.trim().is_empty() || text[end..].starts_with("(http") {
        return None;
    }
    // In a table the bar is written `\|`.
    let halves = inner
        .split_once('|')
        .map(|(first, second)| (first.trim_end_matches('\\'), second));
    let (reference, label, reference_start) = match (halves, style) {
        (None, _) | (_, Wikilinks::ByPageName) => (inner, None, inner_start),
        (Some((label, reference)), Wikilinks::LabelFirst) => (
            reference,
            Some(label),
            inner_start + inner.len() - reference.len(),
        ),
        (Some((reference, label)), _) => (reference, Some(label), inner_start),
    };
    let target_start = reference_start + reference.len() - reference.trim_start().len();
    let reference = reference.trim();
    let (target, anchor) = match style {
        Wikilinks::ByPageName => (reference, None),
        _ => split_anchor(reference),
    };

    let is_embed = open > previous_end && text[..open].ends_with('!');
    let form = if is_embed {
        LinkForm::Embed
    } else {
        LinkForm::Wiki
    };
    let start = if is_embed { open - 1 } else { open };
    let span = target_start..target_start + target.len();
    let mut link = Link::new(form, target.to_owned(), span);
    link.label = label.map(|label| label.trim().to_owned());
    if let Some(anchor) = anchor {
        link.anchor = Some(anchor.to_owned());
        link.unsplit = Some(reference.to_owned());
    }
    Some(Found {
        whole: start..end,
        link: Some(link),
    })
}

/// Returns `rest` up to the `]]` that closes a wikilink. It must be on one line, and may hold
/// single brackets that pair up.
fn wikilink_inner(rest: &str) -> Option<&str> {
    let mut depth = 0;
    for (offset, pair) in rest.as_bytes().windows(2).enumerate().take(MAX_LINK_BYTES) {
        match pair {
            b"]]" if depth == 0 => return Some(&rest[..offset]),
            b"[[" | [b'\n' | b'\r', _] => return None,
            [b'[', _] => depth += 1,
            [b']', _] if depth == 0 => return None,
            [b']', _] => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Splits `Kiln#Vents` into target and anchor. The `#` of `C# Notes` starts no anchor.
fn split_anchor(reference: &str) -> (&str, Option<&str>) {
    for (hash, _) in reference.match_indices('#') {
        let anchor = &reference[hash + 1..];
        if anchor.starts_with(|first: char| !first.is_whitespace() && first != '#') {
            return (reference[..hash].trim_end(), Some(anchor));
        }
    }
    (reference, None)
}

/// Reads `[label](target "title")`, whose square brackets are at `open` and `close`.
fn markdown_link(text: &str, open: usize, close: usize) -> Option<Found> {
    if !text[close..].starts_with("](") {
        return None;
    }
    let destination = destination(text, close + "](".len())?;
    // Logseq gives a link a label as `[label]([[page]])` and `[label](((block)))`.
    if ["[[", "(("]
        .iter()
        .any(|start| text[destination.target.start..].starts_with(start))
    {
        return None;
    }
    let tail = within_reach(text, destination.end);
    let after_link = skip_title(tail.trim_start())?.strip_prefix(')')?;
    let end = destination.end + tail.len() - after_link.len();
    let mut link = link_to(text, destination.target, LinkForm::Markdown);
    if let Some(link) = &mut link {
        link.label = Some(excerpt(&text[open + 1..close], MAX_LABEL_CHARS));
    }
    Some(Found {
        whole: open..end,
        link,
    })
}

/// Reads an attribute such as `href="target"`, whose `=` is at `equals`, in a block from `start`.
fn attribute(text: &str, equals: usize, start: usize) -> Option<Found> {
    let reach = text.ceil_char_boundary(equals.saturating_sub(MAX_LINK_BYTES).max(start));
    let value =
        markup::attribute_value(&text[reach..equals], equals, within_reach(text, equals + 1))?;
    Some(Found {
        whole: equals..value.end + 1,
        link: link_to(text, value, LinkForm::Html),
    })
}

/// Returns `text` without the quoted title that it may start with, or `None` if that is unclosed.
fn skip_title(text: &str) -> Option<&str> {
    let Some(quote @ ('"' | '\'')) = text.chars().next() else {
        return Some(text);
    };
    let (_title, rest) = text[1..].split_once(quote)?;
    Some(rest.trim_start())
}

/// Where a markdown link or a definition points.
struct Destination {
    /// The path or URL, without the angle brackets that it may have.
    target: Range<usize>,
    /// Where the text after the destination starts.
    end: usize,
}

/// Reads the destination that starts, after any spaces, at `from`.
fn destination(text: &str, from: usize) -> Option<Destination> {
    let window = within_reach(text, from);
    let rest = window.trim_start_matches([' ', '\t']);
    let start = from + window.len() - rest.len();
    if let Some((path, length)) = markup::shortcode(rest) {
        return Some(Destination {
            target: start + path.start..start + path.end,
            end: start + length + bare_destination_len(&rest[length..]),
        });
    }
    if rest.starts_with('<') {
        let close = start + rest.find('>')?;
        return Some(Destination {
            target: start + 1..close,
            end: close + 1,
        });
    }
    let end = start + bare_destination_len(rest);
    Some(Destination {
        target: start..end,
        end,
    })
}

/// A destination without angle brackets ends at white space or at a `)` that it did not open.
fn bare_destination_len(text: &str) -> usize {
    let mut depth = 0;
    for (offset, byte) in text.bytes().enumerate() {
        match byte {
            b'(' if depth == MAX_PARENTHESIS_DEPTH => return offset,
            b'(' => depth += 1,
            b')' if depth == 0 => return offset,
            b')' => depth -= 1,
            _ if byte.is_ascii_whitespace() => return offset,
            _ => {}
        }
    }
    text.len()
}

/// Returns the link to the percent-encoded `text[span]`, unless that leads out of the knowledge.
fn link_to(text: &str, span: Range<usize>, form: LinkForm) -> Option<Link> {
    let written = &text[span.clone()];
    let (path, anchor) = match written.split_once('#') {
        Some((path, anchor)) => (path, Some(anchor)),
        None => (written, None),
    };
    // What follows `?` is for the server, unless it is the rest of a file's name.
    let path = match path.split_once('?') {
        Some((before, query)) if query.contains('=') => before,
        _ => path,
    };
    let target = percent_decode_str(path).decode_utf8_lossy();
    let form = match Address::parse(&target) {
        Some(_) => LinkForm::Address,
        None if path.is_empty() || is_url(path) => return None,
        None => form,
    };
    let span = span.start..span.start + path.len();
    let mut link = Link::new(form, target.into_owned(), span);
    link.anchor = anchor.map(str::to_owned);
    Some(link)
}

fn is_url(path: &str) -> bool {
    let first_segment = path.split('/').next().unwrap_or_default();
    path.starts_with("//") || first_segment.contains(':')
}

/// Reads an address in running text, whose `://` starts at `colon`.
fn bare_address(text: &str, colon: usize, previous_end: usize) -> Option<Found> {
    if !text[colon..].starts_with("://") {
        return None;
    }
    let before = &text[previous_end.min(colon)..colon];
    let scheme = SCHEMES
        .iter()
        .map(|scheme| scheme.trim_end_matches("://"))
        .find(|scheme| before.ends_with(scheme))?;
    let start = colon - scheme.len();
    let ends_address =
        |character: char| character.is_whitespace() || "<>\"'`()[]|".contains(character);
    let word = within_reach(text, start).split(ends_address).next()?;
    // Punctuation at the end belongs to the sentence.
    let address = word.trim_end_matches(['.', ',', ';', ':', '!', '?', '*']);
    let whole = start..start + address.len();
    let link = link_to(text, whole.clone(), LinkForm::Address)?;
    if link.form != LinkForm::Address {
        return None;
    }
    Some(Found {
        whole,
        link: Some(link),
    })
}

/// Returns as much of `text[start..]` as a link can span.
fn within_reach(text: &str, start: usize) -> &str {
    &text[start..text.floor_char_boundary(start + MAX_LINK_BYTES)]
}
