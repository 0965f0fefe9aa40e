//! Renders markdown as HTML that is safe to show.
//!
//! The result has no raw HTML and no script URL, and loads nothing from elsewhere.

mod chip;
mod redact;
mod visible_text;

use std::borrow::Cow;

use comrak::{
    Arena, Node, Options,
    nodes::{NodeLink, NodeValue},
};
use percent_encoding::percent_decode_str;
use redact::PLACEHOLDER;
pub(crate) use redact::without_names;
pub(crate) use visible_text::VisibleText;

/// How much of a text is shown. A syntax tree takes hundreds of times the memory of the densest
/// text, so a huge file must not be parsed whole.
const MAX_RENDERED_BYTES: usize = 512 * 1024;
const TRUNCATION_NOTICE: &str =
    "<p class=\"notice\">Only the first 512 KiB are shown here. The file has the rest.</p>";
/// The only kinds of link that may lead away from the site.
const EXTERNAL_SCHEMES: [&str; 3] = ["http://", "https://", "mailto:"];

/// Whether the reader may know the names of engrams.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Names {
    /// A link that leads nowhere keeps its text.
    Shown,
    /// Wiki links, addresses and links that lead nowhere are replaced by a placeholder.
    Hidden,
}

/// Renders `text`. `href_for` returns the page that a link within the site leads to, if any.
pub(crate) fn render(
    text: &str,
    names: Names,
    mut href_for: impl FnMut(&str) -> Option<String>,
) -> String {
    let (shown, left_out) = text.split_at(text.floor_char_boundary(MAX_RENDERED_BYTES));
    let shown = match names {
        Names::Shown => Cow::Borrowed(shown),
        Names::Hidden => Cow::Owned(without_names(shown)),
    };
    let arena = Arena::new();
    let options = comrak_options();
    let root = comrak::parse_document(&arena, &shown, &options);

    // The nodes are collected first, because the loop changes the tree.
    let nodes: Vec<Node<'_>> = root.descendants().collect();
    for node in nodes {
        if is_html_comment(node) {
            node.detach();
        } else if let Some(url) = link_url(node) {
            let href = if is_external(&url) {
                Some(url.clone())
            } else {
                href_for(&percent_decode_str(&url).decode_utf8_lossy())
            };
            match href {
                Some(href) => turn_into_link(node, href),
                None if names == Names::Hidden && !url.starts_with('#') => {
                    node.insert_before(arena.alloc(NodeValue::Text(PLACEHOLDER.into()).into()));
                    node.detach();
                }
                None => replace_with_children(node),
            }
        } else {
            chip::mark_up(&arena, node);
        }
    }

    let mut html = String::new();
    comrak::format_html(root, &options, &mut html).expect("a string takes any text");
    if !left_out.is_empty() {
        html.push_str(TRUNCATION_NOTICE);
    }
    html
}

/// Renders `text`, with the links that stay within the site as plain text.
pub(crate) fn render_unlinked(text: &str) -> String {
    render(text, Names::Shown, |_| None)
}

/// Returns the target of each link in `text` that stays within the site, as [`render`] gives it
/// to `href_for`.
pub(crate) fn internal_urls(text: &str) -> Vec<String> {
    let mut urls = Vec::new();
    render(text, Names::Shown, |url| {
        urls.push(url.to_owned());
        None
    });
    urls
}

fn comrak_options() -> Options<'static> {
    let mut options = Options::default();
    options.extension.table = true;
    options.extension.strikethrough = true;
    options.extension.autolink = true;
    options.extension.tasklist = true;
    options.extension.wikilinks_title_after_pipe = true;
    options.extension.footnotes = true;
    options.render.escape = true;
    options
}

fn is_html_comment(node: Node<'_>) -> bool {
    match &node.data.borrow().value {
        NodeValue::HtmlInline(html) => html.starts_with("<!--"),
        NodeValue::HtmlBlock(block) => {
            let html = block.literal.trim();
            html.starts_with("<!--") && html.ends_with("-->")
        }
        _ => false,
    }
}

/// Returns the target of a link. An image counts as a link, so that showing it loads nothing.
fn link_url(node: Node<'_>) -> Option<String> {
    match &node.data.borrow().value {
        NodeValue::Link(link) | NodeValue::Image(link) => Some(link.url.clone()),
        NodeValue::WikiLink(link) => Some(link.url.clone()),
        _ => None,
    }
}

fn is_external(url: &str) -> bool {
    let url = url.to_lowercase();
    EXTERNAL_SCHEMES
        .iter()
        .any(|scheme| url.starts_with(scheme))
}

fn turn_into_link(node: Node<'_>, href: String) {
    let mut link = Box::<NodeLink>::default();
    link.url = href;
    node.data.borrow_mut().value = NodeValue::Link(link);
}

fn replace_with_children(node: Node<'_>) {
    while let Some(child) = node.first_child() {
        node.insert_before(child);
    }
    node.detach();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn raw_html_and_script_urls_do_not_get_through() {
        let text = "<script>alert(1)</script>\n\n\
                    <b onclick=x>b</b> [a](javascript:alert(1)) [b](JaVaScRiPt:x) \
                    [c](data:text/html,x) ![d](https://example.com/t.png) [[javascript:x|e]]\n\n\
                    - [<i>] f";
        let html = render_unlinked(text).to_lowercase();
        for unsafe_part in ["<script", "<b", "<img", "<i>", "javascript", "data:"] {
            assert!(!html.contains(unsafe_part), "{unsafe_part} in {html}");
        }
    }

    #[test]
    fn an_image_becomes_a_link() {
        assert_eq!(
            render_unlinked("![d](https://example.com/t.png)"),
            "<p><a href=\"https://example.com/t.png\">d</a></p>\n"
        );
    }

    #[test]
    fn an_observations_category_becomes_a_chip() {
        assert_eq!(
            render_unlinked("- [fact] g"),
            "<ul>\n<li><span class=\"chip\">fact</span> g</li>\n</ul>\n"
        );
    }

    #[test]
    fn hidden_links_name_nothing() {
        let text = "[[Plum]] ![[Plum|Plum]] `engram://kb/plum` [Plum](../plum.md) [Plum][1]\n\n\
                    [1]: plum.md";
        let html = render(text, Names::Hidden, |_| None);
        assert!(!html.to_lowercase().contains("plum"), "{html}");
    }
}
