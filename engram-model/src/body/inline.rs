//! What a block of prose holds besides links: tags, Dataview fields, and things that are no text.

use std::ops::Range;

use crate::{
    frontmatter::{Field, properties::read_field},
    span::any_contains,
    text::{Lines, is_tag_char, split_lines},
};

/// The longest Dataview field in brackets, and the longest JSX tag. This keeps the cost linear.
const MAX_MARKUP_BYTES: usize = 2048;
const BASE64_MARK: &str = ";base64,";
/// Shorter data is left as it is, since it may be an example.
const MIN_DATA_BYTES: usize = 256;

/// Returns the spans of the tags in `text[block]` that start outside `opaque`, without their `#`.
pub(super) fn find_tags(
    text: &str,
    block: Range<usize>,
    opaque: &[Range<usize>],
) -> Vec<Range<usize>> {
    let mut tags = Vec::new();
    for (distance, _) in text[block.clone()].match_indices('#') {
        let hash = block.start + distance;
        let starts_word = hash == 0 || text[..hash].ends_with(char::is_whitespace);
        if !starts_word || any_contains(opaque, hash) {
            continue;
        }
        let start = hash + 1;
        let rest = &text[start..block.end];
        let length = rest.find(|character| !is_tag_char(character));
        let name = rest[..length.unwrap_or(rest.len())].trim_end_matches(['-', '/']);
        if name.contains(char::is_alphabetic) && !is_hex_colour(name) {
            tags.push(start..start + name.len());
        }
    }
    tags
}

/// Recognises `RGB`, `RRGGBB` and `RRGGBBAA`. `#facade` and `#add` are words, so a colour has a digit
/// or only one letter.
fn is_hex_colour(name: &str) -> bool {
    let bytes = name.as_bytes();
    matches!(bytes.len(), 3 | 6 | 8)
        && bytes.iter().all(u8::is_ascii_hexdigit)
        && (bytes.iter().any(u8::is_ascii_digit) || bytes.iter().all(|byte| *byte == bytes[0]))
}

/// Returns the Dataview fields in `text[block]` that lie outside `literals`. Each is a line
/// `key:: value`, or stands within a line as `[key:: value]` or `(key:: value)`.
pub(super) fn find_fields(
    text: &str,
    block: Range<usize>,
    literals: &[Range<usize>],
    lines: &Lines,
) -> Vec<Field> {
    let mut fields = Vec::new();
    let mut line_start = block.start;
    for line in split_lines(&text[block]) {
        let line_span = line_start..line_start + line.len();
        line_start = line_span.end;
        let mut unread_from = line_span.start;
        for (distance, _) in line.match_indices("::") {
            let colons = line_span.start + distance;
            if colons < unread_from || any_contains(literals, colons) {
                continue;
            }
            let before = unread_from..colons;
            let span = in_brackets(text, before, line_span.end).or_else(|| {
                let lead = line.len() - line.trim_start_matches([' ', '\t', '-', '>']).len();
                (unread_from == line_span.start).then_some(line_span.start + lead..line_span.end)
            });
            unread_from = colons + "::".len();
            if let Some(span) = span
                && let Some(field) = read_field(text, span.clone(), lines.line_of(colons))
            {
                unread_from = span.end;
                fields.push(field);
            }
        }
    }
    fields
}

/// Returns what stands between the bracket that is open at the end of `before` and its partner.
fn in_brackets(text: &str, before: Range<usize>, limit: usize) -> Option<Range<usize>> {
    let open = before.start + text[before].rfind(['[', '(', ']', ')'])?;
    let (opening, closing) = match text.as_bytes()[open] {
        b'[' => (b'[', b']'),
        b'(' => (b'(', b')'),
        _ => return None,
    };
    let mut depth = 0;
    for (distance, byte) in text[open..limit].bytes().enumerate().take(MAX_MARKUP_BYTES) {
        depth += i32::from(byte == opening) - i32::from(byte == closing);
        if depth == 0 {
            return Some(open + 1..open + distance);
        }
    }
    None
}

/// Returns the spans of the JSX and HTML tags in `text[block]` that start outside `literals`.
pub(super) fn find_markup(
    text: &str,
    block: Range<usize>,
    literals: &[Range<usize>],
) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for (distance, _) in text[block.clone()].match_indices('<') {
        let start = block.start + distance;
        let name = text[start + 1..block.end].trim_start_matches('/');
        let is_inside = spans.last().is_some_and(|last| start < last.end);
        if is_inside
            || any_contains(literals, start)
            || !name.starts_with(|first: char| first.is_ascii_alphabetic())
        {
            continue;
        }
        // A `>` within the braces of an attribute does not end the tag.
        let mut depth = 0;
        let mut bytes = text[start..block.end].bytes().take(MAX_MARKUP_BYTES);
        let length = bytes.position(|byte| {
            depth += i32::from(byte == b'{') - i32::from(byte == b'}');
            byte == b'>' && depth <= 0
        });
        spans.extend(length.map(|length| start..start + length + 1));
    }
    spans
}

/// Returns the spans of the `{/* comments */}` in `text[block]`.
pub(super) fn find_mdx_comments(text: &str, block: Range<usize>) -> Vec<Range<usize>> {
    let mut comments = Vec::new();
    let mut rest = &text[block.clone()];
    while let Some((_, inside)) = rest.split_once("{/*")
        && let Some((_, after)) = inside.split_once("*/}")
    {
        comments.push(block.end - inside.len()..block.end - after.len());
        rest = after;
    }
    comments
}

/// Returns the spans of the encoded bytes of each pasted file in `text`, as an image has them.
#[doc(hidden)]
pub fn pasted_data(text: &str) -> Vec<Range<usize>> {
    let is_encoded = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/=%".contains(byte);
    let spans = text.match_indices(BASE64_MARK).map(|(offset, _)| {
        let start = offset + BASE64_MARK.len();
        start..start + text[start..].bytes().take_while(is_encoded).count()
    });
    spans.filter(|span| span.len() >= MIN_DATA_BYTES).collect()
}
