//! Works out what a link points at.

use std::borrow::Cow;

use engram_model::{
    Address, Link, LinkForm, Manifest,
    text::{slug, strip_md},
};

use crate::{
    graph::Graph,
    names::{Matches, Names, Reach},
    node::{Node, Target},
    paths::{is_dotted, join},
};

/// A link to a file with one of these extensions is to an attachment, and so is never broken.
const ATTACHMENT_EXTENSIONS: &[&str] = &[
    "png",
    "jpg",
    "jpeg",
    "gif",
    "svg",
    "webp",
    "avif",
    "bmp",
    "ico",
    "heic",
    "tif",
    "tiff",
    "pdf",
    "mp3",
    "wav",
    "m4a",
    "ogg",
    "flac",
    "mp4",
    "mov",
    "mkv",
    "webm",
    "base",
    "canvas",
    "excalidraw",
    "drawio",
    "csv",
    "tsv",
    "json",
    "yaml",
    "yml",
    "toml",
    "xml",
    "txt",
    "html",
    "zip",
    "gz",
    "doc",
    "docx",
    "xls",
    "xlsx",
    "ppt",
    "pptx",
    "epub",
];

/// The folder from which a link into another domain is measured.
const ROOT: &str = "";

impl Graph<'_> {
    /// Returns what `link` points at when it stands in `from`.
    pub fn resolve(&self, from: Node, link: &Link) -> Target {
        self.resolve_in(&self.home(from).names, self.summary(from).folder(), link)
    }

    /// Returns the path, with `.md`, that the target of `link` spells when it is read as a path
    /// from the folder of `from`. No file need be there. Returns `None` if it leaves the domain.
    pub fn path_of(&self, from: Node, link: &Link) -> Option<String> {
        let mut path = join(self.summary(from).folder(), &link.target)?;
        if strip_md(&path).is_none() {
            path.push_str(".md");
        }
        Some(path)
    }

    /// Returns what `link` points at when it stands in `folder` of the domain with these `names`.
    pub(crate) fn resolve_in(&self, names: &Names<'_>, folder: &str, link: &Link) -> Target {
        if link.target.is_empty() {
            return Target::Own;
        }
        if let Some(address) = Address::parse(&link.target) {
            return match self.names_in(address.domain()) {
                Some(names) => names.nearest(ROOT, &addressed(names, address.permalink())),
                None => Target::External,
            };
        }
        if let Some(target) = resolve_as_path(names, folder, link) {
            return target;
        }
        if let Some(target) = resolve_as_name(names, folder, link) {
            return target;
        }
        match link.target.split_once(':') {
            Some((domain, name)) if !is_markdown(link) => self.resolve_prefixed(domain, name),
            _ => Target::Missing,
        }
    }

    /// Resolves a wikilink of the form `[[domain:name]]`.
    fn resolve_prefixed(&self, domain: &str, name: &str) -> Target {
        if let Some(names) = self.names_in(domain.trim()) {
            return match names.lookup(name.trim(), Reach::All) {
                Some(found) => names.nearest(ROOT, &found.matches),
                None => Target::Missing,
            };
        }
        // `ops:Runbook` names a domain that is not open, but `Kiln: first firing` is a title.
        if domain.replace('_', "-") == slug(domain) && !name.starts_with(' ') {
            Target::External
        } else {
            Target::Missing
        }
    }
}

/// Reads the target as a path from `folder`. Returns `None` if it may still be some other name.
fn resolve_as_path(names: &Names<'_>, folder: &str, link: &Link) -> Option<Target> {
    let target = link.target.as_str();
    if !is_markdown(link) && !target.contains('/') {
        return None;
    }
    let Some(path) = join(folder, target) else {
        return Some(Target::External);
    };
    if path == Manifest::PATH {
        return Some(Target::Attachment);
    }
    // A wikilink with no leading dot prefers the path from the root to the one from its folder.
    let beside = names.by_path(&path);
    if !beside.is_empty()
        && (is_markdown(link) || is_dotted(target) || names.by_path(target).is_empty())
    {
        return Some(names.nearest(folder, &beside));
    }
    let can_only_be_path = is_dotted(target) || (is_markdown(link) && target.starts_with('/'));
    if !can_only_be_path {
        None
    } else if is_attachment(target) {
        Some(Target::Attachment)
    } else {
        Some(Target::Missing)
    }
}

/// Reads the target as a name within the domain. Returns `None` if nothing there has that name.
fn resolve_as_name(names: &Names<'_>, folder: &str, link: &Link) -> Option<Target> {
    // A title that holds `#` looks like a target with an anchor.
    if let Some(whole) = &link.unsplit {
        let titled = names.titled(whole);
        if !titled.is_empty() {
            return Some(names.nearest(folder, &titled));
        }
    }
    let target = link.target.as_str();
    let is_attachment = is_attachment(target);
    let reach = if is_markdown(link) || is_attachment {
        Reach::Files
    } else {
        Reach::All
    };
    if let Some(found) = names.lookup(target, reach) {
        return Some(names.nearest(folder, &found.matches));
    }
    let is_manifest = strip_md(Manifest::PATH) == Some(strip_md(target).unwrap_or(target));
    if !is_attachment && !is_manifest {
        return None;
    }
    let titled = names.titled(target);
    if titled.is_empty() {
        Some(Target::Attachment)
    } else {
        Some(names.nearest(folder, &titled))
    }
}

/// Returns the engrams that `name`, the part of an address after the domain, stands for.
pub(crate) fn addressed<'a>(names: &'a Names<'_>, name: &str) -> Matches<'a> {
    if let Some(node) = names.exact(name).or_else(|| names.permalink_owner(name)) {
        return Matches::from(Cow::Owned(vec![node]));
    }
    match names.lookup(name, Reach::Careful) {
        Some(found) => found.matches,
        None => Matches::default(),
    }
}

/// Returns whether `link` is a markdown link or a reference definition, which name files.
pub(crate) fn is_markdown(link: &Link) -> bool {
    matches!(link.form, LinkForm::Markdown | LinkForm::Definition)
}

fn is_attachment(target: &str) -> bool {
    let Some((_, extension)) = target.rsplit_once('.') else {
        return false;
    };
    let mut known = ATTACHMENT_EXTENSIONS.iter();
    known.any(|known| known.eq_ignore_ascii_case(extension))
}
