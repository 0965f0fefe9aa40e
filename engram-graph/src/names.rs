//! The names by which the engrams of one domain can be found.

use std::sync::OnceLock;

use engram_model::{
    Summary,
    text::{fold, slug, split_path, strip_md},
};
use foldhash::HashMap;
use rayon::prelude::*;

use crate::Node;

#[derive(Clone, Copy)]
enum Tier {
    Path,
    Permalink,
    Title,
    Stem,
    Alias,
    Suffix,
    Slug,
}

pub(crate) struct Names<'a> {
    first: usize,
    /// In path order.
    summaries: Vec<&'a Summary>,
    tables: [OnceLock<HashMap<String, Vec<Node>>>; 7],
}

/// Which names a reference may match.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// File names only, as for a markdown link.
    Files,
    /// Every name.
    All,
    /// Every name, but no slug that drops a character with a meaning: `C++ tips` is not `C tips`.
    Careful,
}

impl<'a> Names<'a> {
    pub(crate) fn new(first: usize, summaries: Vec<&'a Summary>) -> Self {
        Self {
            first,
            summaries,
            tables: Default::default(),
        }
    }

    /// Builds the tables that nearly every link needs, side by side.
    pub(crate) fn prepare(&self) {
        [Tier::Path, Tier::Permalink, Tier::Title]
            .into_par_iter()
            .for_each(|tier| _ = self.get(tier, ""));
    }

    pub(crate) fn exact(&self, path: &str) -> Option<Node> {
        let index = self
            .summaries
            .binary_search_by(|summary| summary.path.as_str().cmp(path))
            .ok()?;
        Some(Node((self.first + index) as u32))
    }

    pub(crate) fn permalink_owner(&self, permalink: &str) -> Option<Node> {
        self.get(Tier::Permalink, &fold(permalink)).first().copied()
    }

    pub(crate) fn titled(&self, title: &str) -> &[Node] {
        self.get(Tier::Title, &fold(title))
    }

    /// The engrams at `path`, with or without `.md`: the one spelled exactly so, or else all in any case.
    pub(crate) fn by_path(&self, path: &str) -> Vec<Node> {
        let bare = strip_md(path).unwrap_or(path);
        match self
            .exact(path)
            .or_else(|| self.exact(&format!("{bare}.md")))
        {
            Some(node) => vec![node],
            None => self.get(Tier::Path, &fold(bare)).to_vec(),
        }
    }

    /// The equals of the first tier that knows `name`, and the tier's rank.
    pub(crate) fn lookup(&self, name: &str, reach: Reach) -> Option<(usize, Vec<Node>)> {
        let path = name.trim_start_matches('/');
        let (whole, bare) = (fold(name), fold(strip_md(path).unwrap_or(path)));
        let mut found = self.by_path(path);
        if reach != Reach::Files && (found.is_empty() || strip_md(path).is_none()) {
            found.extend(
                self.permalink_owner(&bare)
                    .filter(|owner| !found.contains(owner)),
            );
        }
        if !found.is_empty() {
            return Some((0, found));
        }
        let tiers: &[Tier] = match reach {
            Reach::Files => &[Tier::Stem, Tier::Suffix],
            _ => &[
                Tier::Title,
                Tier::Stem,
                Tier::Alias,
                Tier::Suffix,
                Tier::Slug,
            ],
        };
        tiers.iter().find_map(|&tier| {
            let mut nodes = match tier {
                Tier::Title | Tier::Alias => self.get(tier, &whole),
                Tier::Slug => self.get(tier, &slug(&bare)),
                _ => self.get(tier, &bare),
            }
            .to_vec();
            if matches!(tier, Tier::Slug) && reach == Reach::Careful {
                let plain = |name: &str| fold(name).replace([' ', '_', '/'], "-");
                let is_plain = |name: &str| plain(name) == slug(name);
                nodes.retain(|node| {
                    let title = &self.summaries[node.index() - self.first].title;
                    bare == slug(&bare)
                        || (is_plain(&bare) && (is_plain(title) || slug(title) != slug(&bare)))
                });
            }
            (!nodes.is_empty()).then_some((tier as usize, nodes))
        })
    }

    fn get(&self, tier: Tier, key: &str) -> &[Node] {
        let table = self.tables[tier as usize].get_or_init(|| {
            let mut table: HashMap<String, Vec<Node>> = HashMap::default();
            table.reserve(self.summaries.len());
            for (index, summary) in self.summaries.iter().enumerate() {
                let node = Node((self.first + index) as u32);
                for key in keys(tier, summary)
                    .into_iter()
                    .filter(|key| !key.is_empty())
                {
                    let nodes = table.entry(key).or_default();
                    if nodes.last() != Some(&node) {
                        nodes.push(node);
                    }
                }
            }
            table
        });
        table.get(key).map_or(&[], Vec::as_slice)
    }
}

fn keys(tier: Tier, summary: &Summary) -> Vec<String> {
    let path = summary.bare_path();
    let suffixes = || path.match_indices('/').map(|(at, _)| &path[at + 1..]);
    match tier {
        Tier::Path => vec![fold(path)],
        Tier::Permalink => vec![fold(&summary.permalink)],
        Tier::Title => vec![fold(&summary.title)],
        Tier::Stem => vec![fold(split_path(path).1)],
        Tier::Alias => summary.aliases.iter().map(|alias| fold(alias)).collect(),
        Tier::Suffix => suffixes()
            .filter(|suffix| suffix.contains('/'))
            .map(fold)
            .collect(),
        Tier::Slug => {
            let mut names = vec![path, &summary.permalink, &summary.title];
            names.dedup();
            names
                .into_iter()
                .chain(summary.aliases.iter().map(String::as_str))
                .chain(suffixes())
                .map(slug)
                .collect()
        }
    }
}
