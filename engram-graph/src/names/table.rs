//! A table from the keys of one tier to the engrams that have them.

use std::{hash::BuildHasher, sync::OnceLock};

use engram_model::Summary;
use foldhash::{HashMap, quality::RandomState};

use super::{nearest::FolderIndex, tier::Tier};
use crate::node::Node;

/// A group of more engrams than this gets a [`FolderIndex`].
const MAX_GROUP_TO_COMPARE: usize = 8;

/// Two parallel lists, sorted by hash and then by node.
///
/// A key is known only by its 64-bit hash, under a random seed. Among a million keys, a lookup
/// meets a wrong one less than once in 10^13 times.
pub(super) struct Table {
    hasher: RandomState,
    hashes: Vec<u64>,
    nodes: Vec<Node>,
    /// Has an entry for the hash of each large group.
    folder_indexes: HashMap<u64, OnceLock<FolderIndex>>,
}

/// The engrams that share a key.
pub(super) struct Group<'a> {
    pub(super) nodes: &'a [Node],
    pub(super) folder_index: Option<&'a OnceLock<FolderIndex>>,
}

impl Table {
    pub(super) fn new<'a>(tier: Tier, engrams: impl Iterator<Item = (Node, &'a Summary)>) -> Self {
        let hasher = RandomState::default();
        let mut entries = Vec::new();
        for (node, summary) in engrams {
            tier.for_each_key(summary, |key| entries.push((hasher.hash_one(key), node)));
        }
        entries.sort_unstable();
        entries.dedup();
        let (hashes, nodes): (Vec<u64>, Vec<Node>) = entries.into_iter().unzip();

        let mut folder_indexes = HashMap::default();
        for group in hashes.chunk_by(u64::eq) {
            if group.len() > MAX_GROUP_TO_COMPARE {
                folder_indexes.insert(group[0], OnceLock::new());
            }
        }
        Self {
            hasher,
            hashes,
            nodes,
            folder_indexes,
        }
    }

    pub(super) fn group(&self, key: &str) -> Group<'_> {
        let hash = self.hasher.hash_one(key);
        let start = self.hashes.partition_point(|&known| known < hash);
        let folder_index = self.folder_indexes.get(&hash);
        let rest = &self.hashes[start..];
        let size = match folder_index {
            Some(_) => rest.partition_point(|&known| known == hash),
            None => rest.iter().take_while(|&&known| known == hash).count(),
        };
        Group {
            nodes: &self.nodes[start..start + size],
            folder_index,
        }
    }
}
