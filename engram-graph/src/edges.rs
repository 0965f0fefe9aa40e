//! The links into and out of an engram. The first question about them resolves every link.

use std::{num::NonZero, ops::Range, panic, thread};

use engram_model::Link;

use crate::{
    graph::Graph,
    link_table::LinkTable,
    node::{Node, Target},
    relation::{SUPERSEDED_BY, converse},
};

/// Starting a thread to resolve links pays only if it gets at least this many engrams.
const MIN_NODES_PER_THREAD: usize = 2000;

/// A link that resolves.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Edge<'a> {
    /// The engram that holds the link.
    pub from: Node,
    /// The engram that it points at.
    pub to: Node,
    /// The link as written.
    pub link: &'a Link,
    /// Whether no other engram fits as well.
    pub certain: bool,
}

impl Edge<'_> {
    fn has_relation(&self, relation: &str) -> bool {
        self.link.is_typed() && self.link.relation() == relation
    }
}

impl<'a> Graph<'a> {
    /// Returns what each link of `node` points at, in the order of its summary's links.
    pub fn targets(&self, node: Node) -> &[Target] {
        self.link_table().targets(node)
    }

    /// Returns the resolved links from `node` to other engrams.
    pub fn outbound(&self, node: Node) -> Vec<Edge<'a>> {
        let positions = 0..self.targets(node).len();
        let edges = positions.filter_map(|position| self.edge(node, position));
        edges.filter(|edge| edge.to != node).collect()
    }

    /// Returns the resolved links from other engrams to `node`.
    pub fn inbound(&self, node: Node) -> Vec<Edge<'a>> {
        let backlinks = self.link_table().backlinks(node).iter();
        backlinks
            .filter_map(|backlink| self.edge(backlink.from, backlink.position as usize))
            .collect()
    }

    /// Returns how many links [`inbound`](Self::inbound) would list, without listing them.
    pub fn inbound_count(&self, node: Node) -> usize {
        self.link_table().backlinks(node).len()
    }

    /// Returns the engrams that `node` has `relation` to, whichever of the two says so.
    pub fn related(&self, node: Node, relation: &str) -> Vec<Node> {
        if relation == SUPERSEDED_BY {
            return self.successors(node);
        }
        let mut related = Vec::new();
        for edge in self.outbound(node) {
            if edge.has_relation(relation) {
                related.push(edge.to);
            }
        }
        if let Some(converse) = converse(relation) {
            for edge in self.inbound(node) {
                if edge.has_relation(converse) {
                    related.push(edge.from);
                }
            }
        }
        related.sort_unstable();
        related.dedup();
        related
    }

    /// Returns the link at `position` in the summary of `from`, if it leads to an engram.
    fn edge(&self, from: Node, position: usize) -> Option<Edge<'a>> {
        let target = &self.targets(from)[position];
        Some(Edge {
            from,
            to: target.node()?,
            link: &self.summary(from).links[position],
            certain: matches!(target, Target::Engram(_)),
        })
    }

    fn link_table(&self) -> &LinkTable {
        self.link_table.get_or_init(|| {
            let link_counts: Vec<_> = self
                .nodes()
                .map(|node| self.summary(node).links.len())
                .collect();
            LinkTable::new(self.resolve_all(), &link_counts)
        })
    }

    /// Resolves every link, in node order.
    ///
    /// The work goes to threads of its own. Jobs on a pool could queue behind, or be picked up
    /// by, a worker that is itself waiting for this table, and would then never finish.
    fn resolve_all(&self) -> Vec<Target> {
        let node_count = self.node_count();
        if node_count < 2 * MIN_NODES_PER_THREAD {
            return self.resolve_range(0..node_count);
        }
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let chunk_size = node_count.div_ceil(cores).max(MIN_NODES_PER_THREAD);
        thread::scope(|scope| {
            let mut workers = Vec::new();
            for start in (chunk_size..node_count).step_by(chunk_size) {
                let end = node_count.min(start + chunk_size);
                workers.push(scope.spawn(move || self.resolve_range(start..end)));
            }
            let mut targets = self.resolve_range(0..chunk_size);
            for worker in workers {
                match worker.join() {
                    Ok(mut more) => targets.append(&mut more),
                    Err(payload) => panic::resume_unwind(payload),
                }
            }
            targets
        })
    }

    fn resolve_range(&self, indexes: Range<usize>) -> Vec<Target> {
        let mut targets = Vec::new();
        for node in indexes.map(Node::new) {
            for link in &self.summary(node).links {
                targets.push(self.resolve(node, link));
            }
        }
        targets
    }
}
