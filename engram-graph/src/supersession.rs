//! Which engrams replace which. Only the links that say so are resolved, so a search can ask.

use engram_model::Link;
use petgraph::{algo::kosaraju_scc, graphmap::DiGraphMap};

use crate::{
    graph::Graph,
    link_table::{Supersession, Supersessions},
    node::Node,
    relation::{SUPERSEDED_BY, SUPERSEDES},
};

impl Graph<'_> {
    /// Returns the engrams that supersede `node`, whichever of the two says so.
    pub fn successors(&self, node: Node) -> Vec<Node> {
        self.supersessions().successors(node)
    }

    /// Returns the groups of engrams that supersede each other. Each group is sorted.
    pub fn supersession_cycles(&self) -> Vec<Vec<Node>> {
        let pairs = self.supersessions().pairs().iter();
        let graph: DiGraphMap<Node, ()> = pairs.map(|pair| (pair.old, pair.new)).collect();
        let mut cycles = kosaraju_scc(&graph);
        cycles.retain(|component| component.len() > 1);
        for cycle in &mut cycles {
            cycle.sort_unstable();
        }
        cycles.sort_unstable();
        cycles
    }

    fn supersessions(&self) -> &Supersessions {
        self.supersessions.get_or_init(|| {
            let mut pairs = Vec::new();
            for node in self.nodes() {
                for link in &self.summary(node).links {
                    if may_declare_supersession(link) {
                        pairs.extend(self.declared_supersession(node, link));
                    }
                }
            }
            Supersessions::new(pairs)
        })
    }

    fn declared_supersession(&self, from: Node, link: &Link) -> Option<Supersession> {
        match link.relation().as_str() {
            SUPERSEDES => Some(Supersession {
                old: self.resolve(from, link).node()?,
                new: from,
            }),
            SUPERSEDED_BY => Some(Supersession {
                old: from,
                new: self.resolve(from, link).node()?,
            }),
            _ => None,
        }
    }
}

/// Rules out most links without the allocation that `Link::relation` makes.
fn may_declare_supersession(link: &Link) -> bool {
    link.kind.len() >= SUPERSEDES.len() && link.kind.trim_start().starts_with(['s', 'S'])
}
