//! Works out what a link points at.

use std::borrow::Cow;

use engram_model::{
    Address, Dialect, Link, LinkForm, Manifest, Summary,
    text::{fold, slug, strip_md},
};

use crate::{
    graph::Graph,
    names::{Matches, Names, Reach, Tier},
    node::{Node, Target},
    paths::{is_dotted, join},
    relation::converse,
    routes,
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
        self.resolve_in(&self.home(from).names, self.summary(from), link)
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

    /// Returns what `link` points at when it stands in `holder`, in the domain with these `names`.
    pub(crate) fn resolve_in(&self, names: &Names<'_>, holder: &Summary, link: &Link) -> Target {
        if link.target.is_empty() {
            return Target::Own;
        }
        if let Some(address) = Address::parse(&link.target) {
            return match self.names_in(address.domain()) {
                Some(names) => names.nearest(ROOT, &addressed(names, address.permalink())),
                None => Target::External,
            };
        }
        let folder = holder.folder();
        match (link.form, holder.traits.dialect) {
            (LinkForm::Block | LinkForm::Number, _) => {
                names.nearest(folder, &names.get(Tier::Id, &fold(&link.target)))
            }
            (LinkForm::Canvas, _) => names.nearest(ROOT, &names.by_path(&link.target)),
            _ if link.is_url() => resolve_url(names, holder, link),
            (_, Dialect::Logseq) => self.resolve_page_name(names, link),
            (_, Dialect::Dendron) => resolve_in_hierarchy(names, folder, link)
                .unwrap_or_else(|| self.resolve_wikilink(names, folder, link)),
            _ => self.resolve_wikilink(names, folder, link),
        }
    }

    fn resolve_wikilink(&self, names: &Names<'_>, folder: &str, link: &Link) -> Target {
        // Earlier releases wrote the relations of lineage by title, and followed a title before a
        // file name.
        let is_lineage = link.is_typed() && converse(&link.relation()).is_some();
        if is_lineage
            && link.label.is_none()
            && let [titled] = names.titled(&link.target).nodes[..]
            && names.by_path(&link.target).is_empty()
        {
            return Target::Engram(titled);
        }
        if let Some(target) =
            resolve_as_path(names, folder, link).or_else(|| resolve_as_name(names, folder, link))
        {
            return target;
        }
        // They also took any H1 for a title.
        if is_lineage && let Some(node) = names.with_late_heading(&link.target) {
            return Target::Engram(node);
        }
        match link.target.split_once(':') {
            Some((domain, name)) => self.resolve_prefixed(domain, name),
            None => Target::Missing,
        }
    }

    /// Resolves a link of Logseq's. A page exists there once it is named, with a file or without.
    fn resolve_page_name(&self, names: &Names<'_>, link: &Link) -> Target {
        let name = fold(&link.target);
        for tier in [Tier::Title, Tier::Alias, Tier::Path] {
            let matches = names.get(tier, &name);
            if !matches.is_empty() {
                return names.nearest(ROOT, &matches);
            }
        }
        match link.target.split_once(':') {
            Some((domain, name)) if self.names_in(domain).is_some() => {
                self.resolve_prefixed(domain, name)
            }
            _ => Target::External,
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

/// Resolves a link whose target is a URL: as the path of a file, or else as the address of a page.
fn resolve_url(names: &Names<'_>, holder: &Summary, link: &Link) -> Target {
    let folder = holder.folder();
    let is_address = strip_md(&link.target).is_none();
    let by_file =
        || resolve_as_path(names, folder, link).or_else(|| resolve_as_name(names, folder, link));
    let by_address = || routes::resolve(names, holder, link);
    if is_address
        && holder.traits.dialect.is_site()
        && let Some(page) = by_address()
    {
        return page;
    }
    let target = by_file().unwrap_or(Target::Missing);
    if target.node().is_some() {
        return target;
    }
    match by_address() {
        Some(page) => page,
        // With no extension, the target may be a folder, or a file such as `LICENSE`.
        None if is_address && !routes::is_meant_for_a_page(names, holder, link) => {
            Target::Attachment
        }
        None => target,
    }
}

/// Resolves a wikilink of Dendron's. Returns `None` if it may still be some other name.
fn resolve_in_hierarchy(names: &Names<'_>, folder: &str, link: &Link) -> Option<Target> {
    let name = without_vault(&link.target);
    let matches = names.get(Tier::Stem, &fold(strip_md(name).unwrap_or(name)));
    if !matches.is_empty() {
        let vault = link
            .target
            .strip_prefix("dendron://")
            .and_then(|rest| rest.split('/').next());
        let is_in_vault = |node: &&Node| {
            let mut folders = names.summary(**node).folder().split('/');
            folders.any(|name| Some(name) == vault)
        };
        let named = vault.and_then(|_| matches.nodes.iter().find(is_in_vault));
        return Some(named.map_or_else(
            || names.nearest(folder, &matches),
            |&node| Target::Engram(node),
        ));
    }
    // `tools.*` stands for the children of `tools`, which is there as a stub if it has any.
    let parent = name.strip_suffix(".*").unwrap_or(name);
    if !names.get(Tier::Parent, &fold(parent)).is_empty() {
        return Some(Target::Attachment);
    }
    // The vault that it names may not be in the domain.
    (name != link.target).then_some(Target::External)
}

/// Returns the note's name in Dendron's `dendron://vault/name`, and any other target as it is.
pub(crate) fn without_vault(target: &str) -> &str {
    let in_vault = target
        .strip_prefix("dendron://")
        .and_then(|rest| rest.split_once('/'));
    in_vault.map_or(target, |(_, name)| name)
}

/// Reads the target as a path from `folder`. Returns `None` if it may still be some other name.
fn resolve_as_path(names: &Names<'_>, folder: &str, link: &Link) -> Option<Target> {
    let target = link.target.as_str();
    if !link.is_url() && !target.contains('/') {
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
        && (link.is_url() || is_dotted(target) || names.by_path(target).is_empty())
    {
        return Some(names.nearest(folder, &beside));
    }
    let can_only_be_path = is_dotted(target) || (link.is_url() && target.starts_with('/'));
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
    let reach = if link.is_url() || is_attachment {
        Reach::Files
    } else {
        Reach::All
    };
    if let Some(mut found) = names.lookup(target, reach) {
        // Of several files with this name, those that have it as their title too are meant.
        let has_it_as_title = |node: &Node| names.summary(*node).title == target;
        if found.tier == Tier::Stem && (2..=Target::MAX_RIVALS).contains(&found.matches.nodes.len())
        {
            let titled: Vec<Node> = found
                .matches
                .nodes
                .iter()
                .copied()
                .filter(has_it_as_title)
                .collect();
            if !titled.is_empty() && names.summary(titled[0]).traits.dialect == Dialect::Markdown {
                found.matches = Matches::from(Cow::Owned(titled));
            }
        }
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

fn is_attachment(target: &str) -> bool {
    let Some((_, extension)) = target.rsplit_once('.') else {
        return false;
    };
    let mut known = ATTACHMENT_EXTENSIONS.iter();
    known.any(|known| known.eq_ignore_ascii_case(extension))
}
