//! Chooses among the engrams that share a name.
//!
//! Any other engram beats a template. After that, the fewest steps up from the link's folder win,
//! and then the fewest steps down.

use engram_model::Summary;
use foldhash::HashMap;

use crate::{
    node::{Node, Target},
    paths::{Distance, ancestors, depth},
};

/// Returns the candidates that are nearest to `folder`, by looking at each of them.
pub(super) fn nearest_by_comparing<'a>(
    folder: &str,
    candidates: impl Iterator<Item = (Node, &'a Summary)>,
) -> Vec<Node> {
    let mut nearest = Vec::new();
    let mut best_rank = None;
    for (node, summary) in candidates {
        let distance = Distance::between(folder, summary.folder());
        let rank = (summary.is_template(), distance);
        if best_rank.is_none_or(|best| rank < best) {
            best_rank = Some(rank);
            nearest.clear();
        }
        if best_rank == Some(rank) {
            nearest.push(node);
        }
    }
    nearest
}

/// Makes the same choice for a large group, in a time that does not grow with the group.
pub(super) struct FolderIndex {
    /// Has an entry for each folder with a candidate in or below it.
    by_folder: HashMap<String, Shallowest>,
}

/// The first few of the candidates that lie least deep below a folder.
struct Shallowest {
    depth: usize,
    nodes: Vec<Node>,
}

impl FolderIndex {
    pub(super) fn new<'a>(candidates: impl Iterator<Item = (Node, &'a Summary)> + Clone) -> Self {
        let all_are_templates = candidates.clone().all(|(_, summary)| summary.is_template());
        let mut by_folder: HashMap<String, Shallowest> = HashMap::default();
        for (node, summary) in candidates {
            if summary.is_template() && !all_are_templates {
                continue;
            }
            let depth = depth(summary.folder());
            for folder in ancestors(summary.folder()) {
                let shallowest = by_folder.entry(folder.to_owned()).or_insert(Shallowest {
                    depth,
                    nodes: Vec::new(),
                });
                if depth < shallowest.depth {
                    shallowest.depth = depth;
                    shallowest.nodes.clear();
                }
                if depth == shallowest.depth && shallowest.nodes.len() < Target::MAX_RIVALS {
                    shallowest.nodes.push(node);
                }
            }
        }
        Self { by_folder }
    }

    pub(super) fn nearest(&self, folder: &str) -> &[Node] {
        match ancestors(folder).find_map(|folder| self.by_folder.get(folder)) {
            Some(shallowest) => &shallowest.nodes,
            None => &[],
        }
    }
}

#[cfg(test)]
mod tests {
    use engram_model::Engram;

    use super::*;

    #[test]
    fn the_index_chooses_as_comparing_does() {
        let folders = [
            "a/b/c",
            "a/b/d",
            "a/e",
            "ab",
            "f/templates",
            "g/h/i",
            "templates",
        ];
        let engrams = folders.map(|folder| Engram::parse(&format!("{folder}/x.md"), b""));
        // Each bit of `subset` says whether one of the engrams is a candidate.
        for subset in 1..1_usize << folders.len() {
            let candidates = (0..folders.len())
                .filter(|index| subset & (1 << index) != 0)
                .map(|index| (Node::new(index), engrams[index].summary()));
            let index = FolderIndex::new(candidates.clone());
            for folder in folders.into_iter().chain(["", "a", "a/b/z", "f", "z/z"]) {
                let compared = nearest_by_comparing(folder, candidates.clone());
                assert_eq!(index.nearest(folder), compared, "{subset:b} from {folder}");
            }
        }
    }
}
