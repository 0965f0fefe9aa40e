//! Finds the engrams of one domain by name.
//!
//! A server makes a graph after every write and asks it for a handful of names, while a sweep
//! asks for a name for every link. So each tier of names starts out by scanning, and builds a
//! table only once its scans have cost as much as the table will.

mod ending;
mod nearest;
mod table;
mod tier;

use std::{
    borrow::Cow,
    ops::Range,
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering},
    },
};

use engram_model::{
    Dialect, LinkForm, Summary,
    text::{fold, slug, strip_md},
};

pub(crate) use self::tier::Tier;
use self::{
    ending::{Ending, Endings},
    nearest::{FolderIndex, nearest_by_comparing},
    table::Table,
};
use crate::node::{Node, Target};

/// Comparing the endings of this many engrams costs about as much as making one engram's keys.
const ENDINGS_PER_KEY: usize = 64;

/// The engrams of one domain, and the tables that find them.
pub(crate) struct Names<'a> {
    /// The index of the domain's first node.
    first_index: usize,
    /// Sorted by path.
    summaries: Vec<&'a Summary>,
    endings: OnceLock<Vec<Endings>>,
    tiers: [TierState; Tier::COUNT],
    has_mostly_markdown_links: OnceLock<bool>,
}

#[derive(Default)]
struct TierState {
    table: OnceLock<Table>,
    /// What scans have cost so far. Making the keys of one engram costs 1.
    scan_cost: AtomicUsize,
}

/// Which names a reference may match.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// File names only, as for a markdown link.
    Files,
    /// Every name, as for a wikilink.
    All,
    /// Every name, but no slug that drops a character with a meaning: `C++ tips` is not `C tips`.
    Careful,
}

/// The engrams that one name fits equally well.
#[derive(Default)]
pub(crate) struct Matches<'a> {
    pub(crate) nodes: Cow<'a, [Node]>,
    /// Present if the nodes are a table's group that is too large to compare one by one.
    folder_index: Option<&'a OnceLock<FolderIndex>>,
}

/// What a lookup found, and in which tier.
pub(crate) struct Found<'a> {
    /// A match in a lesser tier beats one in a greater tier, in any domain.
    pub(crate) tier: Tier,
    pub(crate) matches: Matches<'a>,
}

impl<'a> Names<'a> {
    pub(crate) fn new(first_index: usize, summaries: Vec<&'a Summary>) -> Self {
        Self {
            first_index,
            summaries,
            endings: OnceLock::new(),
            tiers: Default::default(),
            has_mostly_markdown_links: OnceLock::new(),
        }
    }

    /// Whether the domain belongs to no tool, and more of its links to notes are markdown links than
    /// wikilinks. It is then read where wikilinks are dead, as on a code host.
    pub(crate) fn has_mostly_markdown_links(&self) -> bool {
        *self.has_mostly_markdown_links.get_or_init(|| {
            let mut lead = 0_isize;
            for summary in self
                .summaries
                .iter()
                .filter(|summary| summary.traits.dialect == Dialect::Markdown)
            {
                lead += isize::from(summary.traits.is_decision);
                for link in &summary.links {
                    lead += isize::from(
                        link.form == LinkForm::Markdown && strip_md(&link.target).is_some(),
                    );
                    lead -= isize::from(link.form == LinkForm::Wiki);
                }
            }
            lead > 0
        })
    }

    /// Returns the one engram that has `text` as an H1 below other text.
    pub(crate) fn with_late_heading(&self, text: &str) -> Option<Node> {
        let nodes = self.node_indexes().map(Node::new);
        let mut fitting =
            nodes.filter(|&node| self.summary(node).traits.late_heading.as_deref() == Some(text));
        fitting.next().filter(|_| fitting.next().is_none())
    }

    pub(crate) fn node_indexes(&self) -> Range<usize> {
        self.first_index..self.first_index + self.summaries.len()
    }

    pub(crate) fn summary(&self, node: Node) -> &'a Summary {
        self.summaries[node.index() - self.first_index]
    }

    /// Returns the engram whose path is spelled exactly so.
    pub(crate) fn exact(&self, path: &str) -> Option<Node> {
        let position = self
            .summaries
            .binary_search_by(|summary| summary.path.as_str().cmp(path))
            .ok()?;
        Some(Node::new(self.first_index + position))
    }

    /// Returns the first engram by path that claims `permalink`.
    pub(crate) fn permalink_owner(&self, permalink: &str) -> Option<Node> {
        let claimants = self.get(Tier::Permalink, &fold(permalink));
        claimants.nodes.first().copied()
    }

    pub(crate) fn titled(&self, title: &str) -> Matches<'_> {
        self.get(Tier::Title, &fold(title))
    }

    /// Returns the engrams at `path`, with or without `.md`: the one that is spelled exactly so,
    /// or else all that differ only in case.
    pub(crate) fn by_path(&self, path: &str) -> Matches<'_> {
        let bare_path = strip_md(path).unwrap_or(path);
        let key = fold(bare_path);
        // The table, where there is one, is faster than a search by path. It holds the exact
        // spelling too, so it settles the matter unless it has several.
        if let Some(table) = self.tiers[Tier::Path as usize].table.get()
            && !key.is_empty()
            && let nodes @ ([] | [_]) = table.group(&key).nodes
        {
            return Matches::from(Cow::Borrowed(nodes));
        }
        let exact = self
            .exact(path)
            .or_else(|| self.exact(&format!("{bare_path}.md")));
        match exact {
            Some(node) => Matches::from(Cow::Owned(vec![node])),
            None => self.get(Tier::Path, &key),
        }
    }

    /// Returns the matches of the first tier that knows `name`.
    pub(crate) fn lookup(&self, name: &str, reach: Reach) -> Option<Found<'_>> {
        let path = name.trim_start_matches('/');
        let bare_path = fold(strip_md(path).unwrap_or(path));

        // A path and a permalink are equals, except that a name with `.md` prefers the path.
        let mut matches = self.by_path(path);
        if reach != Reach::Files
            && (matches.is_empty() || strip_md(path).is_none())
            && let Some(owner) = self.permalink_owner(&bare_path)
            && !matches.nodes.contains(&owner)
        {
            matches.nodes.to_mut().push(owner);
            matches.folder_index = None;
        }
        if !matches.is_empty() {
            let tier = Tier::Path;
            return Some(Found { tier, matches });
        }

        let tiers: &[Tier] = match reach {
            Reach::Files => &Tier::LOOSE_FILE_NAMES,
            Reach::All => &Tier::LOOSE_LINK_NAMES,
            Reach::Careful => &Tier::LOOSE_NAMES,
        };
        for &tier in tiers {
            let matches = match tier {
                Tier::Title | Tier::Alias => self.get(tier, &fold(name)),
                Tier::Slug if reach == Reach::Careful => self.by_careful_slug(&bare_path),
                Tier::Slug => self.by_slug(&bare_path),
                _ => self.get(tier, &bare_path),
            };
            if !matches.is_empty() {
                return Some(Found { tier, matches });
            }
        }
        None
    }

    /// Returns the target of a link that stands in `folder` and fits all of `matches`.
    pub(crate) fn nearest(&self, folder: &str, matches: &Matches<'_>) -> Target {
        if matches.nodes.len() <= 1 {
            return Target::among(&matches.nodes);
        }
        let candidates = matches.nodes.iter().map(|&node| (node, self.summary(node)));
        match matches.folder_index {
            Some(index) => {
                let index = index.get_or_init(|| FolderIndex::new(candidates));
                Target::among(index.nearest(folder))
            }
            None => Target::among(&nearest_by_comparing(folder, candidates)),
        }
    }

    /// Returns the engrams with the slug of `name`. `C`, `C#` and `C++` have one slug, and are three
    /// names.
    fn by_slug(&self, name: &str) -> Matches<'_> {
        let signs = |text: &str| text.matches(['+', '#']).collect::<String>();
        let mut matches = self.get(Tier::Slug, &slug(name));
        if let [node] = matches.nodes[..] {
            let title = &self.summary(node).title;
            let ends_in_sign = title.ends_with(['+', '#']) || name.ends_with(['+', '#']);
            if ends_in_sign && signs(title) != signs(name) {
                matches = Matches::default();
            }
        }
        matches
    }

    /// Returns the engrams with the slug of `name`, unless making the slug dropped more than
    /// separators from the name or from the title that it matches.
    fn by_careful_slug(&self, name: &str) -> Matches<'_> {
        let key = slug(name);
        if name == key {
            return self.get(Tier::Slug, &key);
        }
        if !survives_as_slug(name) {
            return Matches::default();
        }
        let mut nodes = self.get(Tier::Slug, &key).nodes.into_owned();
        nodes.retain(|&node| {
            let title = &self.summary(node).title;
            survives_as_slug(title) || slug(title) != key
        });
        Matches::from(Cow::Owned(nodes))
    }

    /// Returns the engrams that have `key` in `tier`, in node order.
    pub(crate) fn get(&self, tier: Tier, key: &str) -> Matches<'_> {
        if key.is_empty() {
            return Matches::default();
        }
        let state = &self.tiers[tier as usize];
        if state.table.get().is_none() {
            let candidates = self.candidates(tier, key);
            let cost = candidates.len() + self.summaries.len().div_ceil(ENDINGS_PER_KEY);
            let total_cost = state.scan_cost.fetch_add(cost, Ordering::Relaxed) + cost;
            if total_cost < self.summaries.len() {
                return Matches::from(Cow::Owned(self.confirm(candidates, tier, key)));
            }
        }
        let table = state.table.get_or_init(|| {
            let nodes = self.node_indexes().map(Node::new);
            Table::new(tier, nodes.zip(self.summaries.iter().copied()))
        });
        let group = table.group(key);
        Matches {
            nodes: Cow::Borrowed(group.nodes),
            folder_index: group.folder_index,
        }
    }

    /// Returns the engrams whose names in `tier` end so that they might have `key`.
    fn candidates(&self, tier: Tier, key: &str) -> Vec<Node> {
        let endings = self.endings.get_or_init(|| {
            let summaries = self.summaries.iter();
            summaries.map(|summary| Endings::of(summary)).collect()
        });
        let wanted = Ending::of(key);
        let mut candidates = Vec::new();
        for (index, endings) in (self.first_index..).zip(endings) {
            if endings.allow(tier, wanted) {
                candidates.push(Node::new(index));
            }
        }
        candidates
    }

    /// Keeps the candidates that really have `key` in `tier`.
    fn confirm(&self, mut candidates: Vec<Node>, tier: Tier, key: &str) -> Vec<Node> {
        candidates.retain(|&node| {
            let mut has_key = false;
            tier.for_each_key(self.summary(node), |known| has_key |= known == key);
            has_key
        });
        candidates
    }
}

impl Matches<'_> {
    pub(crate) fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }
}

impl<'a> From<Cow<'a, [Node]>> for Matches<'a> {
    fn from(nodes: Cow<'a, [Node]>) -> Self {
        Self {
            nodes,
            folder_index: None,
        }
    }
}

/// Returns whether the slug of `name` differs from it only in case and separators.
fn survives_as_slug(name: &str) -> bool {
    fold(name).replace([' ', '_', '/'], "-") == slug(name)
}

#[cfg(test)]
mod tests {
    use engram_model::Engram;

    use super::*;

    #[test]
    fn a_scan_finds_what_the_table_finds() {
        let files = [
            ("Gre\u{300}s.md", "# Caf\u{e9}  Menu"),
            ("a/b/c.md", "---\naliases: [Oven, \"C++\"]\n---\n# It's 1"),
            ("a/c.md", "---\npermalink: K/x\n---\n# 窯 2"),
            ("b/c.md", "# \u{212A}iln!"),
            ("x.md", "# ???"),
        ];
        let engrams = files.map(|(path, text)| Engram::parse(path, text.as_bytes()));
        let names = Names::new(0, engrams.iter().map(Engram::summary).collect());
        for tier in [Tier::Path, Tier::Permalink]
            .into_iter()
            .chain(Tier::LOOSE_NAMES)
        {
            let nodes = names.node_indexes().map(Node::new);
            let table = Table::new(tier, nodes.zip(names.summaries.iter().copied()));
            for summary in &names.summaries {
                tier.for_each_key(summary, |key| {
                    let scanned = names.confirm(names.candidates(tier, key), tier, key);
                    assert_eq!(scanned, table.group(key).nodes, "{tier:?} {key}");
                });
            }
        }
    }
}
