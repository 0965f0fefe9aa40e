//! From a link or a command's `ID` to an engram.

use engram_model::{
    Address, Link, LinkForm, Manifest,
    text::{fold, slug, split_path, strip_md},
};

use crate::{
    Graph, Node,
    graph::Domain,
    names::{Names, Reach},
};

/// What a link points at.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// One engram.
    Engram(Node),
    /// Some engrams that fit equally well, at most ten. The link is followed to the first.
    Ambiguous(Vec<Node>),
    /// A heading of the engram that holds the link.
    Own,
    /// A file that is not a note.
    Attachment,
    /// Something outside the open domains.
    External,
    /// Nothing.
    Missing,
}

impl Target {
    /// The engram that the link is followed to.
    pub fn node(&self) -> Option<Node> {
        match self {
            Self::Engram(node) => Some(*node),
            Self::Ambiguous(nodes) => nodes.first().copied(),
            _ => None,
        }
    }
}

const ATTACHMENTS: &str = "png jpg jpeg gif svg webp avif bmp ico heic tif tiff pdf mp3 wav m4a ogg flac mp4 mov mkv \
    webm base canvas excalidraw drawio csv tsv json yaml yml toml xml txt html zip gz doc docx xls xlsx ppt pptx epub";

impl Graph<'_> {
    /// What `link` points at when it stands in `from`.
    pub fn resolve(&self, from: Node, link: &Link) -> Target {
        self.resolve_in(self.home(from), self.summary(from).folder(), link)
    }

    pub(crate) fn resolve_in(&self, domain: &Domain<'_>, folder: &str, link: &Link) -> Target {
        let target = link.target.as_str();
        if target.is_empty() {
            return Target::Own;
        }
        if let Some(address) = Address::parse(target) {
            return match self.domain_index(address.domain()) {
                Some(index) => self.nearest(
                    "",
                    addressed(&self.domains[index].names, address.permalink()),
                ),
                None => Target::External,
            };
        }
        let is_markdown = matches!(link.form, LinkForm::Markdown | LinkForm::Definition);
        if is_markdown || target.contains('/') {
            let Some(path) = join(folder, target) else {
                return Target::External;
            };
            let beside = domain.names.by_path(&path);
            let is_relative = target.starts_with("./") || target.starts_with("../");
            if path == Manifest::PATH {
                return Target::Attachment;
            } else if !beside.is_empty()
                && (is_markdown || is_relative || domain.names.by_path(target).is_empty())
            {
                return self.nearest(folder, beside);
            } else if is_relative || (is_markdown && target.starts_with('/')) {
                return if is_attachment(link) {
                    Target::Attachment
                } else {
                    Target::Missing
                };
            }
        }
        let reach = if is_markdown || is_attachment(link) {
            Reach::Files
        } else {
            Reach::All
        };
        let with_hash = link
            .unsplit
            .as_deref()
            .map(|whole| domain.names.titled(whole))
            .filter(|n| !n.is_empty());
        if let Some(nodes) = with_hash
            .map(<[_]>::to_vec)
            .or_else(|| Some(domain.names.lookup(target, reach)?.1))
        {
            return self.nearest(folder, nodes);
        }
        if is_attachment(link)
            || strip_md(Manifest::PATH) == Some(strip_md(target).unwrap_or(target))
        {
            let titled = domain.names.titled(target);
            return if titled.is_empty() {
                Target::Attachment
            } else {
                self.nearest(folder, titled.to_vec())
            };
        }
        let Some((other, name)) = target.split_once(':').filter(|_| !is_markdown) else {
            return Target::Missing;
        };
        match self.domain_index(other.trim()) {
            Some(index) => {
                let found = self.domains[index].names.lookup(name.trim(), Reach::All);
                self.nearest("", found.map(|(_, nodes)| nodes).unwrap_or_default())
            }
            // `ops:Runbook` names a domain that is not open; `Kiln: first firing` is a title.
            None if other.replace('_', "-") == slug(other) && !name.starts_with(' ') => {
                Target::External
            }
            None => Target::Missing,
        }
    }

    /// The engrams that `id` names: an address, a permalink, a path or a title. Several are equals.
    pub fn find(&self, id: &str) -> Vec<Node> {
        self.find_within(id, &[])
    }

    /// Like [`find`](Self::find), among the named domains. No names means all.
    pub fn find_within(&self, id: &str, domains: &[String]) -> Vec<Node> {
        let id = id.trim();
        let id = id
            .strip_prefix("[[")
            .and_then(|id| id.strip_suffix("]]"))
            .unwrap_or(id);
        let wanted = |domain: &&Domain<'_>| {
            domains.is_empty() || domains.iter().any(|d| fold(d) == fold(domain.name))
        };
        let named = |name: &str| {
            self.domain_index(name)
                .map(|index| &self.domains[index])
                .filter(wanted)
        };
        if let Some(address) = Address::parse(id) {
            let Some(domain) = named(address.domain()) else {
                return Vec::new();
            };
            let decoded =
                percent_encoding::percent_decode_str(address.permalink()).decode_utf8_lossy();
            let found = addressed(&domain.names, address.permalink());
            return if found.is_empty() {
                addressed(&domain.names, &decoded)
            } else {
                found
            };
        }
        let id = id.strip_prefix("./").unwrap_or(id);
        let matches: Vec<_> = self
            .domains
            .iter()
            .filter(wanted)
            .filter_map(|d| d.names.lookup(id, Reach::Careful))
            .collect();
        let mut best: Vec<_> = match matches.iter().map(|(rank, _)| *rank).min() {
            Some(best) => matches
                .into_iter()
                .filter(|(rank, _)| *rank == best)
                .flat_map(|(_, nodes)| nodes)
                .collect(),
            None => {
                let other = id.split_once(':').and_then(|(other, name)| {
                    named(other)?.names.lookup(name.trim(), Reach::Careful)
                });
                other.map(|(_, nodes)| nodes).unwrap_or_default()
            }
        };
        // `Plan` is the path of plan.md only if case is ignored, and then it is as much a title.
        if let [only] = best[..]
            && fold(&self.summary(only).title) == fold(id)
            && ![
                self.summary(only).bare_path(),
                &self.summary(only).permalink,
            ]
            .contains(&id)
        {
            best = self
                .domains
                .iter()
                .filter(wanted)
                .flat_map(|domain| domain.names.titled(id))
                .copied()
                .collect();
        }
        best
    }

    /// Returns the engram that `name` means to a reader in `domain`.
    ///
    /// It looks in `domain` first, then reads the name as `other:name`, and then looks in every
    /// domain. Of several engrams that fit equally well, it returns the first.
    pub fn find_from(&self, domain: &str, name: &str) -> Option<Node> {
        let first_within = |domain: &str, name: &str| {
            let found = self.find_within(name, &[domain.to_owned()]);
            found.first().copied()
        };
        if let Some(node) = first_within(domain, name) {
            return Some(node);
        }
        if let Some((other_domain, rest)) = name.split_once(':')
            && let Some(node) = first_within(other_domain, rest)
        {
            return Some(node);
        }
        self.find(name).first().copied()
    }

    /// The engrams of `domain` that have this title.
    #[doc(hidden)]
    pub fn titled(&self, domain: &str, title: &str) -> &[Node] {
        self.domain_index(domain)
            .map_or(&[], |index| self.domains[index].names.titled(title))
    }

    /// The engrams whose titles are most like `id`, for a message that says it was not found.
    pub fn suggest(&self, id: &str, limit: usize) -> Vec<Node> {
        let id = slug(&engram_model::text::excerpt(
            split_path(strip_md(id).unwrap_or(id)).1,
            200,
        ));
        let likeness = |node| strsim::sorensen_dice(&id, &slug(&self.summary(node).title));
        let mut alike: Vec<_> = self
            .nodes()
            .map(|node| (likeness(node), node))
            .filter(|(score, _)| *score > 0.45)
            .collect();
        alike.sort_by(|a, b| b.0.total_cmp(&a.0));
        alike
            .into_iter()
            .take(limit)
            .map(|(_, node)| node)
            .collect()
    }

    /// The path within its domain that a link names, if it is written as one.
    #[doc(hidden)]
    pub fn path_of(&self, from: Node, link: &Link) -> Option<String> {
        let path = join(self.summary(from).folder(), &link.target)?;
        Some(if strip_md(&path).is_some() {
            path
        } else {
            path + ".md"
        })
    }

    fn nearest(&self, folder: &str, mut nodes: Vec<Node>) -> Target {
        if nodes.len() > 1 {
            let rank = |node: &Node| {
                (
                    self.summary(*node).is_template(),
                    distance(folder, self.summary(*node).folder()),
                )
            };
            let best = nodes.iter().map(rank).min();
            nodes = nodes
                .into_iter()
                .filter(|node| Some(rank(node)) == best)
                .take(10)
                .collect();
        }
        match nodes[..] {
            [] => Target::Missing,
            [node] => Target::Engram(node),
            _ => Target::Ambiguous(nodes),
        }
    }
}

fn addressed(names: &Names<'_>, name: &str) -> Vec<Node> {
    match names.exact(name).or_else(|| names.permalink_owner(name)) {
        Some(node) => vec![node],
        None => names
            .lookup(name, Reach::Careful)
            .map(|(_, nodes)| nodes)
            .unwrap_or_default(),
    }
}

fn is_attachment(link: &Link) -> bool {
    let extension = link
        .target
        .rsplit_once('.')
        .map_or("", |(_, extension)| extension);
    !extension.is_empty()
        && extension.len() <= 10
        && ATTACHMENTS
            .split(' ')
            .any(|known| known.eq_ignore_ascii_case(extension))
}

fn parts(folder: &str) -> impl Iterator<Item = &str> + Clone {
    folder.split('/').filter(|part| !part.is_empty())
}

/// `target` seen from `folder`, or `None` if it climbs out of the domain.
pub(crate) fn join(folder: &str, target: &str) -> Option<String> {
    let mut path: Vec<_> = if target.starts_with('/') {
        Vec::new()
    } else {
        parts(folder).collect()
    };
    for part in parts(target) {
        match part {
            "." => {}
            ".." => _ = path.pop()?,
            _ => path.push(part),
        }
    }
    Some(path.join("/"))
}

/// The way from `folder` to `path`.
pub(crate) fn relative(folder: &str, path: &str) -> String {
    let shared = shared(folder, split_path(path).0);
    let up = parts(folder).skip(shared).map(|_| "..");
    up.chain(parts(path).skip(shared))
        .collect::<Vec<_>>()
        .join("/")
}

fn shared(a: &str, b: &str) -> usize {
    parts(a).zip(parts(b)).take_while(|(a, b)| a == b).count()
}

/// Steps up, then steps down.
fn distance(from: &str, to: &str) -> (usize, usize) {
    let shared = shared(from, to);
    (parts(from).count() - shared, parts(to).count() - shared)
}
