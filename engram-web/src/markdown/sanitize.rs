//! Says which HTML a text may bring into a page. The crate ammonia enforces that.

use std::{borrow::Cow, collections::HashSet, sync::LazyLock};

use ammonia::Builder;
use comrak::{Node, nodes::NodeValue};

use super::{
    escaped,
    highlight::CLASS_PREFIX,
    links::{Files, PASTED_PICTURE, anchor_id, anchor_in},
    replace_with_html,
};

/// The elements that are allowed beside ammonia's own choice.
const FURTHER_TAGS: [&str; 4] = ["audio", "input", "section", "video"];
/// The elements with which a text could pose as a part of the page around it.
const LANDMARK_TAGS: [&str; 4] = ["aside", "footer", "header", "nav"];
/// The classes that the renderer writes, beside those of highlighted code.
const CLASSES: [&str; 8] = [
    "callout",
    "callout-content",
    "callout-title",
    "chip",
    "footnote-ref",
    "footnotes",
    "relation",
    "unresolved",
];
const URL_SCHEMES: [&str; 4] = ["data", "http", "https", "mailto"];
/// Tags can nest as deep as they are many, and the sanitiser's time grows with the square of that.
const MAX_RAW_TAGS: usize = 5000;

static ALLOWED_TAGS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let mut tags = Builder::default().clone_tags();
    tags.extend(FURTHER_TAGS);
    tags.retain(|tag| !LANDMARK_TAGS.contains(tag));
    tags
});

/// Returns `html` without whatever could run, load from another site or restyle the page.
pub(super) fn clean(html: &str, files: Option<Files>) -> String {
    Builder::default()
        .tags(ALLOWED_TAGS.clone())
        .url_schemes(URL_SCHEMES.into())
        // Every answer forbids the referrer already, and no link opens another window.
        .link_rel(None)
        .add_generic_attributes(["class", "id"])
        .add_tag_attributes("a", ["aria-label"])
        .add_tag_attributes("audio", ["controls", "src"])
        .add_tag_attributes("video", ["controls", "src"])
        .add_tag_attributes("details", ["open"])
        .add_tag_attributes("div", ["data-callout"])
        .add_tag_attributes("input", ["checked"])
        .set_tag_attribute_value("input", "type", "checkbox")
        .set_tag_attribute_value("input", "disabled", "")
        .set_tag_attribute_value("input", "aria-label", "Done")
        .set_tag_attribute_value("img", "loading", "lazy")
        // A wide table scrolls, which a keyboard can do only once the table has the focus.
        .set_tag_attribute_value("table", "tabindex", "0")
        .attribute_filter(move |_, attribute, value| {
            filter_attribute(attribute, value, files.as_ref())
        })
        .clean(html)
        .to_string()
}

fn filter_attribute<'a>(
    attribute: &str,
    value: &'a str,
    files: Option<&Files>,
) -> Option<Cow<'a, str>> {
    match attribute {
        "id" => Some(anchor_id(value).into()),
        "class" => {
            let is_ours = |class: &str| class.starts_with(CLASS_PREFIX) || CLASSES.contains(&class);
            value
                .split_whitespace()
                .all(is_ours)
                .then_some(value.into())
        }
        "src" if value.starts_with(PASTED_PICTURE) => Some(value.into()),
        "src" => files?.href(value).map(Cow::Owned),
        "href" if value.starts_with('#') => Some(format!("#{}", anchor_in(value)?).into()),
        "href" if ammonia::Url::parse(value).is_ok_and(|url| url.scheme() == "data") => None,
        _ => Some(value.into()),
    }
}

/// Turns into text the HTML that starts with a tag which is not allowed. People write `Vec<String>`
/// and `<name>` in prose, and the sanitiser would drop those without a trace.
pub(super) fn show_unknown_html_as_text(nodes: &[Node<'_>]) {
    let mut tag_count = 0;
    for &node in nodes {
        let (html, is_block) = match &node.data.borrow().value {
            NodeValue::HtmlInline(html) => (html.clone(), false),
            NodeValue::HtmlBlock(block) => (block.literal.clone(), true),
            _ => continue,
        };
        tag_count += html.matches('<').count();
        if tag_count <= MAX_RAW_TAGS && starts_as_allowed(&html) {
            continue;
        }
        if is_block {
            replace_with_html(node, format!("<pre>{}</pre>", escaped(&html)));
        } else {
            node.data.borrow_mut().value = NodeValue::Text(html.into());
        }
    }
}

/// Whether `html` starts with a comment, or with a tag that the sanitiser lets through.
pub(super) fn starts_as_allowed(html: &str) -> bool {
    let inside = html.trim_start().trim_start_matches(['<', '/']);
    let mut names =
        inside.split(|character: char| !character.is_ascii_alphanumeric() && character != '-');
    let name = names.next().unwrap_or_default().to_ascii_lowercase();
    // A checkbox is allowed only for the renderer's own task lists.
    inside.starts_with("!--") || (ALLOWED_TAGS.contains(name.as_str()) && name != "input")
}
