//! Takes the names of engrams out of a text, for someone who may read pages but not engrams.

/// What stands in the place of a name.
pub(crate) const PLACEHOLDER: &str = "(a source)";
/// Stands for the placeholder while a text is parsed. It is no markup, so a link to it stays a link.
pub(super) const MARK: char = '\u{E000}';
/// What comes before the name in the URL of an engram's page.
const ENGRAM_ROUTE: &str = "/engrams/";
/// The other routes after which a name can come. These are common words, so they count only
/// straight after a host.
const OTHER_ROUTES: [&str; 5] = ["/change/", "/drift/", "/files/", "/domains/", "/?q="];
const MAX_HOST_BYTES: usize = 300;
/// How far the end of a link is looked for. Without a limit, a line of opening brackets
/// would take time in the square of its length.
const MAX_LINK_BYTES: usize = 2048;
const ADDRESS_SCHEMES: [&str; 2] = ["engram://", "crystalline://"];

/// Returns `text` with a placeholder for each wiki link, address and link to an engram's page, also
/// for those in code.
pub(crate) fn without_names(text: &str) -> String {
    with_marks(text).replace(MARK, PLACEHOLDER)
}

/// Like [`without_names`], with a [`MARK`] for each placeholder.
pub(super) fn with_marks(text: &str) -> String {
    let mut redacted = String::new();
    let mut rest = text;
    while let Some(character) = rest.chars().next() {
        if let Some(length) = wiki_link_length(rest)
            .or_else(|| address_length(rest))
            .or_else(|| html_link_length(rest))
        {
            redacted.push(MARK);
            rest = &rest[length..];
        } else if let Some(length) = route_length(&redacted, rest) {
            // The scheme and the host have been copied already.
            redacted.truncate(
                redacted
                    .trim_end_matches(|character| !ends_url(character))
                    .len(),
            );
            redacted.push(MARK);
            rest = &rest[length..];
        } else {
            redacted.push(character);
            rest = &rest[character.len_utf8()..];
        }
    }
    redacted
}

/// Returns the length of the wiki link that `text` starts with, if it starts with one.
fn wiki_link_length(text: &str) -> Option<usize> {
    if !text.starts_with("[[") {
        return None;
    }
    let window = &text[..text.floor_char_boundary(MAX_LINK_BYTES)];
    let closing = window.lines().next()?.find("]]")?;
    Some(closing + "]]".len())
}

/// Returns the length of the HTML link that `text` starts with, if it starts with one. Of a link
/// that is not closed, it is the length of the opening tag.
fn html_link_length(text: &str) -> Option<usize> {
    let after_name = text
        .strip_prefix("<a")
        .or_else(|| text.strip_prefix("<A"))?;
    if !after_name.starts_with(char::is_whitespace) {
        return None;
    }
    let window = text[..text.floor_char_boundary(MAX_LINK_BYTES)].to_ascii_lowercase();
    let closed = window.find("</a>").map(|start| start + "</a>".len());
    closed.or_else(|| Some(window.find('>')? + 1))
}

/// Returns the length of the address that `text` starts with, if it starts with one.
fn address_length(text: &str) -> Option<usize> {
    let has_scheme = |scheme: &str| {
        text.get(..scheme.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    };
    if !ADDRESS_SCHEMES.into_iter().any(has_scheme) {
        return None;
    }
    Some(text.find(ends_url).unwrap_or(text.len()))
}

/// Returns the length of the rest of a URL, if `text` starts with a route of this site that can name
/// an engram. The host does not count, since a server can be known by many names.
fn route_length(before: &str, text: &str) -> Option<usize> {
    let is_revealing = text.starts_with(ENGRAM_ROUTE)
        || (OTHER_ROUTES.iter().any(|route| text.starts_with(route)) && ends_with_host(before));
    is_revealing.then(|| text.find(ends_url).unwrap_or(text.len()))
}

fn ends_with_host(text: &str) -> bool {
    let end = &text[text.floor_char_boundary(text.len().saturating_sub(MAX_HOST_BYTES))..];
    end.rsplit_once("://")
        .is_some_and(|(_, host)| !host.contains('/') && !host.contains(ends_url))
}

fn ends_url(character: char) -> bool {
    character.is_whitespace() || "()<>[]`\"".contains(character)
}

#[cfg(test)]
mod tests {
    use super::without_names;

    #[test]
    fn links_and_addresses_are_replaced() {
        assert_eq!(
            without_names("See [[Plum]] (ENGRAM://kb/plum) or crystalline://kb/plum"),
            "See (a source) ((a source)) or (a source)"
        );
    }

    #[test]
    fn a_pasted_url_of_an_engram_is_replaced_and_a_path_in_prose_is_not() {
        assert_eq!(
            without_names("localhost:7437/engrams/kb/plum and src/files/a.rs"),
            "(a source) and src/files/a.rs"
        );
    }

    #[test]
    fn brackets_that_close_on_a_later_line_are_no_link() {
        assert_eq!(without_names("[[ -f\nx ]]"), "[[ -f\nx ]]");
    }
}
