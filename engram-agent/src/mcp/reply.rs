//! Keeps every reply within what a harness passes on.

use serde_json::Value;

/// The most bytes of a reply.
const CAP: usize = 24_000;

/// `reply` as compact JSON. While it is too long, its largest part but the page of `content` is halved.
pub(super) fn bounded(mut reply: Value) -> String {
    let mut cut = std::collections::BTreeSet::new();
    loop {
        let text = reply.to_string();
        let Some(fields) = reply.as_object_mut().filter(|_| text.len() > CAP) else {
            return text;
        };
        let parts = fields
            .iter_mut()
            .filter(|(key, _)| *key != "content" && *key != "cut");
        let Some((key, largest)) = parts.max_by_key(|(_, value)| value.to_string().len()) else {
            return text;
        };
        match largest {
            Value::Array(items) if !items.is_empty() => items.truncate(items.len() / 2),
            Value::String(text) if !text.is_empty() => {
                text.truncate(text.floor_char_boundary(text.len() / 2))
            }
            _ => return text,
        }
        cut.insert(key.clone());
        let names = cut
            .iter()
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join(", ");
        fields.insert(
            "cut".into(),
            format!("{names}: cut to fit; narrow the request, or use offset or read_engram").into(),
        );
    }
}

/// The start of `text` that takes at most `budget` bytes as JSON, ending at a line end where it can.
pub(super) fn page(text: &str, budget: usize) -> &str {
    let mut used = 0;
    let over = text.char_indices().find(|&(_, c)| {
        used += if "\"\\\n\r\t".contains(c) {
            2
        } else if c < ' ' {
            6
        } else {
            c.len_utf8()
        };
        used > budget
    });
    over.map_or(text, |(end, _)| {
        &text[..text[..end].rfind('\n').map_or(end, |newline| newline + 1)]
    })
}
