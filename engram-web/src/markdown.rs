//! Markdown as HTML that is safe to show: no raw HTML, no script URL, and nothing loaded from elsewhere.

use comrak::{
    Arena, Options,
    nodes::{NodeLink, NodeValue},
};
use percent_encoding::percent_decode_str;

/// What becomes of the links that stay within the site.
pub(crate) struct Links<'a> {
    /// Gives the page for a target. A link that has none becomes plain text.
    pub(crate) resolve: &'a dyn Fn(&str) -> Option<String>,
    /// Leaves out that text too, for someone who may not know the engrams' names.
    pub(crate) hide: bool,
}

impl Links<'_> {
    pub(crate) const NONE: Self = Self {
        resolve: &|_| None,
        hide: false,
    };
}

/// A syntax tree takes hundreds of times the memory of the densest text, so no more than this is shown.
const MOST: usize = 512 << 10;
const HIDDEN: &str = "(a source)";

/// `text` without the wiki links and addresses in it, code included.
pub(crate) fn without_names(text: &str) -> String {
    let (mut out, mut rest) = (String::new(), text);
    while let Some(c) = rest.chars().next() {
        let starts = |lead: &str| {
            rest.get(..lead.len())
                .is_some_and(|own| own.eq_ignore_ascii_case(lead))
        };
        let length = if starts("[[") {
            rest[..rest.floor_char_boundary(2048)]
                .lines()
                .next()
                .and_then(|line| line.find("]]"))
                .map(|end| end + 2)
        } else {
            (starts("engram://") || starts("crystalline://")).then(|| {
                rest.find(|c: char| c.is_whitespace() || c == ')')
                    .unwrap_or(rest.len())
            })
        };
        match length {
            Some(_) => out.push_str(HIDDEN),
            None => out.push(c),
        }
        rest = &rest[length.unwrap_or(c.len_utf8())..];
    }
    out
}

/// The HTML of the category or relation that opens a bullet, and the rest of `text`. Only plain words get through.
fn chip(text: &str, precedes_link: bool) -> Option<(String, &str)> {
    let (class, word, rest) = match text.strip_prefix('[').and_then(|own| own.split_once("] ")) {
        Some((category, rest)) => ("chip", category, rest),
        None => (
            "chip relation",
            text.strip_suffix(' ').filter(|_| precedes_link)?,
            "",
        ),
    };
    let is_word = (2..40).contains(&word.len())
        && word
            .chars()
            .all(|c| c.is_alphanumeric() || "-_".contains(c));
    is_word.then(|| {
        (
            format!("<span class=\"{class}\">{}</span>", word.replace('_', " ")),
            rest,
        )
    })
}

/// Whether the words of `passage` stand in `html`, which is from [`render`].
pub(crate) fn shows(html: &str, passage: &str) -> bool {
    let letters = |text: &str| {
        text.chars()
            .filter(|c| c.is_alphanumeric())
            .collect::<String>()
    };
    let outside_tags = html
        .split('<')
        .map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text));
    let text = ["&quot;", "&amp;", "&lt;", "&gt;"]
        .iter()
        .fold(outside_tags.collect::<String>(), |text, entity| {
            text.replace(entity, "")
        });
    letters(&text).contains(&letters(passage))
}

pub(crate) fn render(text: &str, links: &Links<'_>) -> String {
    let (text, rest) = text.split_at(text.floor_char_boundary(MOST));
    let text = if links.hide {
        without_names(text)
    } else {
        text.to_owned()
    };
    let (arena, mut options) = (Arena::new(), Options::default());
    let extension = &mut options.extension;
    [
        extension.table,
        extension.strikethrough,
        extension.autolink,
        extension.tasklist,
        extension.wikilinks_title_after_pipe,
    ] = [true; 5];
    extension.footnotes = true;
    options.render.escape = true;
    let root = comrak::parse_document(&arena, &text, &options);
    for node in root.descendants().collect::<Vec<_>>() {
        let opens_bullet = node.previous_sibling().is_none()
            && node
                .parent()
                .and_then(|own| own.parent())
                .is_some_and(|own| matches!(own.data.borrow().value, NodeValue::Item(_)));
        let value = node.data.borrow().value.clone();
        let url = match value {
            NodeValue::Link(link) | NodeValue::Image(link) => link.url,
            NodeValue::WikiLink(link) => link.url,
            NodeValue::HtmlInline(html) if html.starts_with("<!--") => {
                node.detach();
                continue;
            }
            NodeValue::HtmlBlock(block)
                if block.literal.trim().starts_with("<!--")
                    && block.literal.trim().ends_with("-->") =>
            {
                node.detach();
                continue;
            }
            NodeValue::Text(text) if opens_bullet => {
                let precedes_link = node
                    .next_sibling()
                    .is_some_and(|next| matches!(next.data.borrow().value, NodeValue::WikiLink(_)));
                if let Some((chip, rest)) = chip(&text, precedes_link) {
                    node.insert_before(arena.alloc(NodeValue::Raw(chip).into()));
                    node.data.borrow_mut().value = NodeValue::Text(format!(" {rest}").into());
                }
                continue;
            }
            _ => continue,
        };
        let is_outside = ["http://", "https://", "mailto:"]
            .iter()
            .any(|scheme| url.to_lowercase().starts_with(scheme));
        let is_anchor = url.starts_with('#');
        let href = if is_outside {
            Some(url)
        } else {
            (links.resolve)(&percent_decode_str(&url).decode_utf8_lossy())
        };
        if let Some(url) = href {
            let mut link = Box::<NodeLink>::default();
            link.url = url;
            node.data.borrow_mut().value = NodeValue::Link(link);
            continue;
        } else if links.hide && !is_anchor {
            node.insert_before(arena.alloc(NodeValue::Text(HIDDEN.into()).into()));
        } else {
            node.children()
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|child| node.insert_before(child));
        }
        node.detach();
    }
    let mut html = String::new();
    comrak::format_html(root, &options, &mut html).expect("a string takes any text");
    if !rest.is_empty() {
        html +=
            "<p class=\"notice\">Only the first 512 KiB are shown here. The file has the rest.</p>";
    }
    html
}

#[cfg(test)]
mod tests {
    use super::{Links, render};

    #[test]
    fn nothing_runs_and_nothing_is_loaded() {
        let text = "<script>alert(1)</script>\n\n<b onclick=x>b</b> [a](javascript:alert(1)) [b](JaVaScRiPt:x) [c](data:text/html,x) \
            ![d](https://example.com/t.png) [[javascript:x|e]]\n\n- [<i>] f\n- [fact] g";
        let html = render(text, &Links::NONE).to_lowercase();
        ["<script", "<b", "<img", "<i>", "javascript", "data:"]
            .iter()
            .for_each(|bad| assert!(!html.contains(bad), "{html}"));
        assert!(
            html.contains("<a href=\"https://example.com/t.png\">d</a>")
                && html.contains("<span class=\"chip\">fact</span> g")
        );
    }

    #[test]
    fn hidden_links_name_nothing() {
        let html = render(
            "[[Plum]] ![[Plum|Plum]] `engram://kb/plum` [Plum](../plum.md) [Plum][1]\n\n[1]: plum.md",
            &Links {
                hide: true,
                ..Links::NONE
            },
        );
        assert!(!html.to_lowercase().contains("plum"), "{html}");
    }
}
