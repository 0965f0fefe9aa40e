//! Decides where each link leads, and which pictures are shown.

use comrak::{
    Arena, Node,
    nodes::{NodeLink, NodeValue},
};
use engram_loop::plumbing::is_attachment;
use engram_model::text::fold;
use percent_encoding::percent_decode_str;

use super::{Names, Style, escaped, redact::MARK, replace_with_html};
use crate::{fields::Fields, html::url_encoded};

/// The only kinds of link that may lead away from the site.
const EXTERNAL_SCHEMES: [&str; 3] = ["http://", "https://", "mailto:"];
/// How a picture starts that is pasted into a note.
pub(super) const PASTED_PICTURE: &str = "data:image/";
/// Keeps the ids in a text apart from those of the page around it.
const ID_PREFIX: &str = "n-";

/// The place from which a text's attachments are looked for.
#[derive(Clone)]
pub(crate) struct Files {
    domain: String,
    folder: String,
}

impl Files {
    pub(crate) fn new(domain: &str, folder: &str) -> Self {
        Self {
            domain: domain.to_owned(),
            folder: folder.to_owned(),
        }
    }

    /// Returns the link that serves the file at `url`, if that is an attachment of the domain.
    pub(super) fn href(&self, url: &str) -> Option<String> {
        let name = decoded(url.split(['#', '?']).next()?);
        if !is_attachment(&name) || name.contains(':') || name.starts_with("//") {
            return None;
        }
        let query = Fields::default()
            .with("from", &self.folder)
            .with("name", &name);
        Some(format!(
            "/files/{}?{}",
            url_encoded(&self.domain),
            query.encoded()
        ))
    }
}

/// Returns the id of a heading or a block. Only its letters and digits count, so that every tool's
/// way of spelling a link to it gives the same id.
pub(crate) fn anchor_id(name: &str) -> String {
    let mut letters = fold(name);
    letters.retain(char::is_alphanumeric);
    format!("{ID_PREFIX}{letters}")
}

/// Returns the id that the part of `url` after its last `#` names.
pub(super) fn anchor_in(url: &str) -> Option<String> {
    let (_, name) = url.rsplit_once('#')?;
    Some(anchor_id(&decoded(name)))
}

/// Gives `node` an element that links can lead to, if it is a heading. The sanitiser spells its id.
pub(super) fn anchor_heading<'a>(arena: &'a Arena<'a>, node: Node<'a>) {
    if matches!(node.data.borrow().value, NodeValue::Heading(_)) {
        let html = format!("<span id=\"{}\"></span>", escaped(&node.collect_text()));
        node.prepend(arena.alloc(NodeValue::Raw(html).into()));
    }
}

/// Returns the target of `node`, if it is a link that stays within the site.
pub(super) fn internal_url(node: Node<'_>) -> Option<String> {
    let (url, _) = target_of(node)?;
    (!is_external(&url)).then(|| decoded(&url))
}

/// Turns `node` into a link that works, a picture, or plain text, if it is a link of any kind.
pub(super) fn resolve<'a>(
    arena: &'a Arena<'a>,
    node: Node<'a>,
    style: &Style,
    href_for: &mut impl FnMut(&str) -> Option<String>,
) {
    let Some((url, is_embedded)) = target_of(node) else {
        return;
    };
    let file_href = style.files.as_ref().and_then(|files| files.href(&url));
    if is_embedded
        && (file_href.is_some() || url.starts_with(PASTED_PICTURE))
        && let Some(html) = embedding(&url, &node.collect_text())
    {
        return replace_with_html(node, html);
    }
    let href = if url.contains(MARK) {
        None
    } else if is_external(&url) || url.starts_with('#') {
        Some(url)
    } else {
        let fragment = anchor_in(&url)
            .map(|id| format!("#{id}"))
            .unwrap_or_default();
        href_for(&decoded(&url))
            .map(|page| page + &fragment)
            .or(file_href)
    };
    match href {
        Some(href) => turn_into_link(arena, node, href),
        None if style.names == Names::Hidden => replace_with_html(node, MARK.to_string()),
        None if style.marks_dead_links => {
            let text = escaped(&node.collect_text());
            replace_with_html(
                node,
                format!(
                    "<span class=\"unresolved\" title=\"This link leads to no engram\">{text}</span>"
                ),
            );
        }
        None => replace_with_children(node),
    }
}

/// Returns the element that shows the picture, sound or film at `url`. The sanitiser makes the URL
/// one that is served. A `label` may end in a width, as in `chart|300` or `300x200`.
fn embedding(url: &str, label: &str) -> Option<String> {
    let source = escaped(url);
    let guess = mime_guess::from_path(url.split(['#', '?']).next()?).first_or_octet_stream();
    let kind = if url.starts_with(PASTED_PICTURE) {
        "image"
    } else {
        guess.type_().as_str()
    };
    let (description, size) = label.rsplit_once('|').unwrap_or(("", label));
    let width = size
        .split('x')
        .next()
        .and_then(|width| width.parse::<u16>().ok());
    match (kind, width) {
        ("image", Some(width)) => Some(format!(
            "<img src=\"{source}\" alt=\"{}\" width=\"{width}\">",
            escaped(description)
        )),
        ("image", None) => Some(format!("<img src=\"{source}\" alt=\"{}\">", escaped(label))),
        ("audio" | "video", _) => Some(format!("<{kind} src=\"{source}\" controls></{kind}>")),
        _ => None,
    }
}

/// Returns the target of a link or a picture, and whether that is to be shown in its place.
fn target_of(node: Node<'_>) -> Option<(String, bool)> {
    match &node.data.borrow().value {
        NodeValue::Link(link) => Some((link.url.clone(), false)),
        NodeValue::Image(link) => Some((link.url.clone(), true)),
        NodeValue::WikiLink(link) => Some((link.url.clone(), link.embed)),
        _ => None,
    }
}

fn decoded(url: &str) -> String {
    percent_decode_str(url).decode_utf8_lossy().into_owned()
}

fn is_external(url: &str) -> bool {
    let has_scheme = |scheme: &&str| {
        url.get(..scheme.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(scheme))
    };
    EXTERNAL_SCHEMES.iter().any(has_scheme)
}

fn turn_into_link<'a>(arena: &'a Arena<'a>, node: Node<'a>, href: String) {
    // A picture on another site often has no description, and a link needs a text.
    if node.first_child().is_none() {
        node.append(arena.alloc(NodeValue::Text(href.clone().into()).into()));
    }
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
