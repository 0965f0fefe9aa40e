//! Keeps every reply within the size that a harness passes on to its agent.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

/// The most bytes of a reply.
const MAX_REPLY_BYTES: usize = 24_000;
/// The most bytes of one page of a long text. It leaves half of a reply for the other fields.
const PAGE_BYTES: usize = 12_000;

/// Returns `reply` as compact JSON, shortened to fit.
///
/// While the reply is too long, its largest field is halved. The field `cut` then names the fields
/// that lost something.
pub(super) fn bounded(mut reply: Value) -> String {
    let mut cut_fields = BTreeSet::new();
    loop {
        let text = reply.to_string();
        if text.len() <= MAX_REPLY_BYTES {
            return text;
        }
        let Value::Object(fields) = &mut reply else {
            return text;
        };
        let Some(name) = halve_largest_field(fields) else {
            return text;
        };
        cut_fields.insert(name);
        let names = Vec::from_iter(cut_fields.iter().cloned()).join(", ");
        let note = format!("{names}: cut to fit; narrow the request, or use offset or read_engram");
        fields.insert("cut".to_owned(), note.into());
    }
}

/// Halves the largest field and returns its name, or returns `None` if that field is neither a list
/// nor a text. `content` is spared, because it is a page whose end `next_offset` has to match.
fn halve_largest_field(fields: &mut Map<String, Value>) -> Option<String> {
    let (name, largest) = fields
        .iter_mut()
        .filter(|(name, _)| *name != "content" && *name != "cut")
        .max_by_key(|(_, value)| value.to_string().len())?;
    match largest {
        Value::Array(items) if !items.is_empty() => items.truncate(items.len() / 2),
        Value::String(text) if !text.is_empty() => {
            text.truncate(text.floor_char_boundary(text.len() / 2));
        }
        _ => return None,
    }
    Some(name.clone())
}

/// Returns as much of the start of `text` as fits on a page. The page ends with a whole line,
/// unless its first line is too long for it.
pub(super) fn first_page(text: &str) -> &str {
    let mut used = 0;
    for (position, character) in text.char_indices() {
        used += json_length(character);
        if used > PAGE_BYTES {
            let fitting = &text[..position];
            return match fitting.rfind('\n') {
                Some(newline) => &fitting[..=newline],
                None => fitting,
            };
        }
    }
    text
}

/// Returns the most bytes that `character` takes within a JSON string.
fn json_length(character: char) -> usize {
    match character {
        '"' | '\\' | '\n' | '\r' | '\t' => r"\n".len(),
        '\0'..' ' => r"\u0000".len(),
        _ => character.len_utf8(),
    }
}

/// Returns the offset of the next page, if anything of `total` is left after a page's `end`.
pub(super) fn next_offset(end: usize, total: usize) -> Option<usize> {
    (end < total).then_some(end)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn bounded_value(reply: Value) -> Value {
        let text = bounded(reply);
        assert!(text.len() <= MAX_REPLY_BYTES, "{} bytes", text.len());
        serde_json::from_str(&text).unwrap()
    }

    #[test]
    fn a_short_reply_stays_whole() {
        assert_eq!(bounded(json!({ "hits": [1, 2] })), r#"{"hits":[1,2]}"#);
    }

    #[test]
    fn the_largest_list_is_halved_until_the_reply_fits() {
        let reply = json!({ "hits": vec!["x".repeat(1000); 80], "tags": ["a", "b"] });

        let reply = bounded_value(reply);

        assert_eq!(reply["hits"].as_array().unwrap().len(), 20);
        assert_eq!(reply["tags"], json!(["a", "b"]));
    }

    #[test]
    fn every_shortened_field_is_named() {
        let reply = json!({ "links": vec![1; 30_000], "diff": "窯".repeat(20_001) });

        let note = bounded_value(reply)["cut"].to_string();

        assert!(note.starts_with("\"diff, links: cut to fit"), "{note}");
    }

    #[test]
    fn the_page_of_content_is_never_shortened() {
        let content = "x".repeat(20_000);

        let reply = bounded_value(json!({ "content": content, "diff": "y".repeat(10_000) }));

        assert_eq!(reply["content"], content);
    }

    #[test]
    fn a_reply_that_cannot_be_shortened_is_sent_whole() {
        let reply = json!({ "nested": { "text": "x".repeat(30_000) } });

        assert_eq!(bounded(reply.clone()), reply.to_string());
    }

    #[test]
    fn a_page_ends_with_a_whole_line() {
        let line = "x".repeat(5000) + "\n";

        assert_eq!(first_page(&line.repeat(3)), line.repeat(2));
    }

    #[test]
    fn a_long_line_is_cut_between_characters() {
        assert_eq!(first_page(&"窯".repeat(9000)), "窯".repeat(4000));
    }

    #[test]
    fn a_page_is_measured_as_json() {
        assert_eq!(first_page(&"\"".repeat(9000)).len(), PAGE_BYTES / 2);
        assert_eq!(first_page(&"\u{1}".repeat(9000)).len(), PAGE_BYTES / 6);
    }
}
