//! Repairs the slips in a config file that every release has accepted. Each repair runs only after
//! the file has failed to parse as it is.

use toml_edit::{DocumentMut, Item};

use super::keys::{GLOBAL, Key, Kind, PER_DOMAIN, item_at, put_item};

const NO_BREAK_SPACE: char = '\u{A0}';

/// Returns `text` with a line feed for each lone carriage return, and a space for each no-break
/// space outside quotes.
pub(super) fn plain_whitespace(text: &str) -> String {
    let mut repaired = String::with_capacity(text.len());
    let mut open_quote = None;
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\n' | '\r' => open_quote = None,
            '"' | '\'' if open_quote.is_none() => open_quote = Some(character),
            _ if open_quote == Some(character) => open_quote = None,
            _ => {}
        }
        repaired.push(match character {
            '\r' if characters.peek() != Some(&'\n') => '\n',
            NO_BREAK_SPACE if open_quote.is_none() => ' ',
            _ => character,
        });
    }
    repaired
}

/// Reads each number, switch or list that stands in quotes as `engram config set` would.
pub(super) fn unquote_values(document: &mut DocumentMut) {
    for key in GLOBAL {
        let parts: Vec<_> = key.name.split('.').collect();
        unquote(document, &parts, key);
    }
    let domains = document.get("domains").and_then(Item::as_table_like);
    let names: Vec<String> = domains
        .iter()
        .flat_map(|table| table.iter())
        .map(|(name, _)| name.to_owned())
        .collect();
    for name in &names {
        for key in PER_DOMAIN {
            unquote(document, &["domains", name, key.name], key);
        }
    }
}

fn unquote(document: &mut DocumentMut, parts: &[&str], key: &Key) {
    if !matches!(key.kind, Kind::Text(_))
        && let Some(text) = item_at(document, parts).and_then(Item::as_str)
        && let Ok(typed) = key.parse(key.name, text)
    {
        put_item(document, parts, typed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_no_break_space_is_replaced_only_outside_quotes() {
        let repaired = plain_whitespace("actor\u{A0}= \"a\u{A0}b\"\rautopush = true\r\n");

        assert_eq!(repaired, "actor = \"a\u{A0}b\"\nautopush = true\r\n");
    }

    #[test]
    fn a_quoted_number_becomes_a_number_and_keeps_its_comment() {
        let mut document = "actor = \"7\"\n[agent]\ntimeout = \"60\" # a minute\n"
            .parse()
            .unwrap();

        unquote_values(&mut document);

        let expected = "actor = \"7\"\n[agent]\ntimeout = 60 # a minute\n";
        assert_eq!(document.to_string(), expected);
    }
}
