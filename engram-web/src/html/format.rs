//! Turns addresses, times and diffs into what a template shows.

use engram_loop::Address;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// The name under which a domain's pact is served, beside its pages.
pub(crate) const PACT: &str = "PACT.md";

/// The characters that are escaped in a link.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'_')
    .remove(b'.');
/// How many lines of one diff are shown.
const MAX_DIFF_LINES: usize = 200;

/// Returns the link to an engram.
pub(crate) fn engram_href(address: &Address) -> String {
    let domain = url_encoded(address.domain());
    let permalink = url_encoded(address.permalink());
    format!("/engrams/{domain}/{permalink}")
}

/// Returns the link to one of a domain's pages for people.
pub(crate) fn page_href(domain: &str, page: &str) -> String {
    format!("/pages/{}/{}", url_encoded(domain), url_encoded(page))
}

/// Escapes `text` for use in a link. Slashes are kept.
pub(crate) fn url_encoded(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// Shortens an RFC 3339 time in UTC to its minute, such as `2026-03-01 09:30 UTC`.
pub(crate) fn minute(timestamp: &str) -> String {
    match timestamp.get(.."YYYY-MM-DDThh:mm".len()) {
        Some(minute) => format!("{} UTC", minute.replace('T', " ")),
        None => timestamp.to_owned(),
    }
}

/// One line of a diff.
pub(crate) struct DiffLine<'a> {
    pub(crate) css_class: &'static str,
    pub(crate) text: &'a str,
}

/// Returns the first lines of a unified diff, without the headers of the file and its hunks.
pub(crate) fn diff_lines(diff: &str) -> Vec<DiffLine<'_>> {
    let is_hunk_header = |line: &str| line.starts_with("@@");
    diff.lines()
        .skip_while(|line| !is_hunk_header(line))
        .filter(|line| !is_hunk_header(line))
        .take(MAX_DIFF_LINES)
        .map(|text| {
            let css_class = match text.chars().next() {
                Some('+') => "ins",
                Some('-') => "del",
                _ => "same",
            };
            DiffLine { css_class, text }
        })
        .collect()
}
