//! Compact tables of resolved links.

use crate::node::{Node, Target};

/// The target of every link, and for each engram the links that lead to it.
///
/// Each list holds the entries of all nodes in a row. The entries of node `n` lie between
/// `starts[n]` and `starts[n + 1]`.
pub(crate) struct LinkTable {
    targets: Vec<Target>,
    target_starts: Vec<usize>,
    backlinks: Vec<Backlink>,
    backlink_starts: Vec<usize>,
}

/// A link that leads to another engram, seen from that engram.
#[derive(Clone, Copy)]
pub(crate) struct Backlink {
    pub(crate) from: Node,
    /// The link's position in the summary of `from`.
    pub(crate) position: u32,
}

impl LinkTable {
    /// Takes the targets of all links in node order, and how many links each node has.
    pub(crate) fn new(targets: Vec<Target>, link_counts: &[usize]) -> Self {
        let target_starts = running_totals(link_counts);
        let for_each_backlink = |visit: &mut dyn FnMut(Node, Backlink)| {
            for (index, bounds) in target_starts.windows(2).enumerate() {
                let from = Node::new(index);
                for (position, target) in (0..).zip(&targets[bounds[0]..bounds[1]]) {
                    if let Some(to) = target.node().filter(|&to| to != from) {
                        visit(to, Backlink { from, position });
                    }
                }
            }
        };

        // This is a counting sort by target: one pass sizes the groups, and one fills them.
        let mut backlink_counts = vec![0; link_counts.len()];
        for_each_backlink(&mut |to, _| backlink_counts[to.index()] += 1);
        let backlink_starts = running_totals(&backlink_counts);
        let placeholder = Backlink {
            from: Node::new(0),
            position: 0,
        };
        let mut backlinks = vec![placeholder; backlink_starts[link_counts.len()]];
        let mut next_slots = backlink_starts.clone();
        for_each_backlink(&mut |to, backlink| {
            backlinks[next_slots[to.index()]] = backlink;
            next_slots[to.index()] += 1;
        });

        Self {
            targets,
            target_starts,
            backlinks,
            backlink_starts,
        }
    }

    pub(crate) fn targets(&self, node: Node) -> &[Target] {
        let index = node.index();
        &self.targets[self.target_starts[index]..self.target_starts[index + 1]]
    }

    /// Returns the links to `node`, ordered by their source and then as written.
    pub(crate) fn backlinks(&self, node: Node) -> &[Backlink] {
        let index = node.index();
        &self.backlinks[self.backlink_starts[index]..self.backlink_starts[index + 1]]
    }
}

/// Returns zero, followed by the sum of each prefix of `counts`.
fn running_totals(counts: &[usize]) -> Vec<usize> {
    let mut totals = Vec::with_capacity(counts.len() + 1);
    let mut total = 0;
    totals.push(total);
    for count in counts {
        total += count;
        totals.push(total);
    }
    totals
}

/// Which engrams supersede which, whichever of the two says so.
pub(crate) struct Supersessions {
    /// Sorted, with no repeats.
    pairs: Vec<Supersession>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Supersession {
    pub(crate) old: Node,
    pub(crate) new: Node,
}

impl Supersessions {
    pub(crate) fn new(mut pairs: Vec<Supersession>) -> Self {
        pairs.retain(|pair| pair.old != pair.new);
        pairs.sort_unstable();
        pairs.dedup();
        Self { pairs }
    }

    pub(crate) fn pairs(&self) -> &[Supersession] {
        &self.pairs
    }

    /// Returns the engrams that supersede `old`, in order.
    pub(crate) fn successors(&self, old: Node) -> Vec<Node> {
        let start = self.pairs.partition_point(|pair| pair.old < old);
        let pairs = self.pairs[start..]
            .iter()
            .take_while(|pair| pair.old == old);
        pairs.map(|pair| pair.new).collect()
    }
}
