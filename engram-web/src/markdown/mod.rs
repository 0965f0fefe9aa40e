//! Renders markdown as HTML that is safe to show.
//!
//! The result has no script and no script URL, and loads nothing from another site.

mod chip;
mod highlight;
mod links;
mod plain;
mod redact;
mod sanitize;
mod visible_text;

use std::borrow::Cow;

use askama::filters::{Html, escape};
use comrak::{Arena, Node, Options, arena_tree::NodeEdge, nodes::NodeValue};
pub(crate) use links::{Files, anchor_id};
pub(crate) use plain::plain_text;
pub(crate) use redact::{PLACEHOLDER, without_names};
pub(crate) use visible_text::VisibleText;

/// How much of a text is shown. A syntax tree takes hundreds of times the memory of the densest
/// text, so a huge file must not be parsed whole. Pasted pictures do not count.
const MAX_RENDERED_BYTES: usize = 512 * 1024;
const TRUNCATION_NOTICE: &str =
    "<p class=\"notice\">Only the first 512 KiB are shown here. The file has the rest.</p>";
/// The sanitiser's time grows with the square of the depth, so a deeper text is shown as its source.
const MAX_DEPTH: usize = 100;

/// Whether the reader may know the names of engrams.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Names {
    /// A link that leads nowhere keeps its text.
    #[default]
    Shown,
    /// Wiki links, addresses and links that lead nowhere are replaced by a placeholder.
    Hidden,
}

/// How a text is to be shown.
#[derive(Clone, Default)]
pub(crate) struct Style {
    pub(crate) names: Names,
    /// Where the text's attachments are. With none, it shows no attachment.
    pub(crate) files: Option<Files>,
    /// Whether `%%` starts a comment, as in Obsidian.
    pub(crate) has_comments: bool,
    /// Whether a link that leads nowhere looks different from prose.
    pub(crate) marks_dead_links: bool,
}

/// Renders `text`. `href_for` returns the page that a link within the site leads to, if any.
pub(crate) fn render(
    text: &str,
    style: &Style,
    mut href_for: impl FnMut(&str) -> Option<String>,
) -> String {
    let (shown, left_out) = text.split_at(shown_length(text));
    let shown = match style.names {
        Names::Shown => Cow::Borrowed(shown),
        Names::Hidden => Cow::Owned(redact::with_marks(shown)),
    };
    let arena = Arena::new();
    let mut options = comrak_options();
    options.extension.ofm_comments = style.has_comments;
    let root = comrak::parse_document(&arena, &shown, &options);

    let mut html = String::new();
    if depth_of(root) > MAX_DEPTH {
        html = format!("<pre>{}</pre>", escaped(&shown));
    } else {
        // The nodes are collected first, because the steps change the tree.
        let nodes: Vec<Node<'_>> = root.descendants().collect();
        sanitize::show_unknown_html_as_text(&nodes);
        highlight::colour_code(&nodes);
        for &node in &nodes {
            chip::mark_up(&arena, node);
        }
        for &node in &nodes {
            links::resolve(&arena, node, style, &mut href_for);
        }
        // An id is made of its heading's words, so this must follow the hiding of names.
        for &node in &nodes {
            links::anchor_heading(&arena, node);
        }
        comrak::format_html(root, &options, &mut html).expect("a string takes any text");
        html = sanitize::clean(&html, style.files.clone());
    }
    if style.names == Names::Hidden {
        html = html.replace(redact::MARK, PLACEHOLDER);
    }
    if !left_out.is_empty() {
        html.push_str(TRUNCATION_NOTICE);
    }
    html
}

/// Renders `text`, with the links that stay within the site as plain text.
pub(crate) fn render_unlinked(text: &str) -> String {
    render(text, &Style::default(), |_| None)
}

/// Returns the target of each link in `text` that stays within the site, as [`render`] gives it
/// to `href_for`.
pub(crate) fn internal_urls(text: &str) -> Vec<String> {
    let arena = Arena::new();
    let root = comrak::parse_document(&arena, &text[..shown_length(text)], &comrak_options());
    root.descendants().filter_map(links::internal_url).collect()
}

fn comrak_options() -> Options<'static> {
    let mut options = Options::default();
    options.extension.table = true;
    options.extension.strikethrough = true;
    options.extension.autolink = true;
    options.extension.tasklist = true;
    options.extension.wikilinks_title_after_pipe = true;
    options.extension.footnotes = true;
    options.extension.inline_footnotes = true;
    options.extension.highlight = true;
    options.extension.ofm_callouts = true;
    options.extension.ofm_block_ids = true;
    // The sanitiser sees all of the result, and decides what stays.
    options.render.r#unsafe = true;
    options
}

/// Returns how many bytes of `text` are shown.
fn shown_length(text: &str) -> usize {
    let mut end = MAX_RENDERED_BYTES;
    if text.len() > end {
        for picture in engram_model::pasted_data(text) {
            if picture.start < end {
                end += picture.len();
            }
        }
    }
    text.floor_char_boundary(end)
}

fn depth_of(root: Node<'_>) -> usize {
    let mut depth = 0;
    let mut greatest = 0;
    for edge in root.traverse() {
        match edge {
            NodeEdge::Start(_) => depth += 1,
            NodeEdge::End(_) => depth -= 1,
        }
        greatest = greatest.max(depth);
    }
    greatest
}

/// Returns `text` as HTML that shows it as it is.
pub(crate) fn escaped(text: &str) -> String {
    let Ok(html) = escape(text, Html);
    html.to_string()
}

/// Puts `html` in the place of `node` and of what it holds.
fn replace_with_html(node: Node<'_>, html: String) {
    while let Some(child) = node.first_child() {
        child.detach();
    }
    node.data.borrow_mut().value = NodeValue::Raw(html);
}

#[cfg(test)]
mod tests;
