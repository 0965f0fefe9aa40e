//! Takes the names of engrams out of a text, for someone who may read pages but not engrams.

/// What stands in the place of a name.
pub(super) const PLACEHOLDER: &str = "(a source)";
/// How far the end of a wiki link is looked for. Without a limit, a line of opening brackets
/// would take time in the square of its length.
const MAX_WIKI_LINK_BYTES: usize = 2048;
const ADDRESS_SCHEMES: [&str; 2] = ["engram://", "crystalline://"];

/// Returns `text` with a placeholder for each wiki link and address, also for those in code.
pub(crate) fn without_names(text: &str) -> String {
    let mut redacted = String::new();
    let mut rest = text;
    while let Some(character) = rest.chars().next() {
        if let Some(length) = wiki_link_length(rest).or_else(|| address_length(rest)) {
            redacted.push_str(PLACEHOLDER);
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
    let window = &text[..text.floor_char_boundary(MAX_WIKI_LINK_BYTES)];
    let closing = window.lines().next()?.find("]]")?;
    Some(closing + "]]".len())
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
    let end = text.find(|character: char| character.is_whitespace() || character == ')');
    Some(end.unwrap_or(text.len()))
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
    fn brackets_that_close_on_a_later_line_are_no_link() {
        assert_eq!(without_names("[[ -f\nx ]]"), "[[ -f\nx ]]");
    }
}
