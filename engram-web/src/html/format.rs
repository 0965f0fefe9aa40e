//! Turns addresses, times and messages into what a template shows.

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

/// Returns the link to an engram.
pub(crate) fn engram_href(address: &Address) -> String {
    href_under("engrams", address)
}

/// Returns the link to the forms that change an engram.
pub(crate) fn change_href(address: &Address) -> String {
    href_under("change", address)
}

/// Returns the link to an engram's drifted lines, beside the code's changes.
pub(crate) fn drift_href(address: &Address) -> String {
    href_under("drift", address)
}

fn href_under(route: &str, address: &Address) -> String {
    let domain = url_encoded(address.domain());
    let permalink = url_encoded(address.permalink());
    format!("/{route}/{domain}/{permalink}")
}

/// Returns the link to a domain's home.
pub(crate) fn domain_href(domain: &str) -> String {
    format!("/domains/{}", url_encoded(domain))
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

/// Returns an actor such as `human:ada` without its kind.
pub(crate) fn actor_name(actor: &str) -> &str {
    actor
        .trim_start_matches("human:")
        .trim_start_matches("process:")
}

/// Gives a message of the library a capital letter and a full stop.
pub(crate) fn sentence(message: &str) -> String {
    let mut characters = message.trim_end_matches('.').chars();
    let first = characters.next().into_iter().flat_map(char::to_uppercase);
    first.chain(characters).chain(['.']).collect()
}

/// Returns whether a browser stays on this site when it is sent to `path`. Browsers read `//` and
/// `/\` as the start of another host, and skip tabs and line breaks.
pub(crate) fn is_local_path(path: &str) -> bool {
    path.starts_with('/')
        && !path.starts_with("//")
        && path
            .bytes()
            .all(|byte| byte.is_ascii_graphic() && byte != b'\\')
}
