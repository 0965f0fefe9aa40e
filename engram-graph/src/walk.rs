use std::collections::BTreeMap;

use crate::{Edge, Graph, Node, converse};

/// An engram near another, and the link by which it was reached.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Neighbour<'a> {
    /// The engram.
    pub node: Node,
    /// How many links away it is.
    pub distance: usize,
    /// How closely it is tied, from 0 to 1.
    pub weight: f32,
    /// The last link on the way, which may point either way.
    pub via: Edge<'a>,
}

impl<'a> Graph<'a> {
    /// The engrams within `depth` links of `start`, in both directions, the most closely tied first.
    pub fn neighbours(&self, start: Node, depth: usize) -> Vec<Neighbour<'a>> {
        let mut reached: BTreeMap<Node, Neighbour<'a>> = BTreeMap::new();
        let mut frontier = vec![(start, 1.0)];
        for distance in (1..=depth).take(self.nodes().len()) {
            let mut ring: BTreeMap<Node, Neighbour<'a>> = BTreeMap::new();
            for (node, so_far) in frontier {
                let out = self
                    .outbound(node)
                    .into_iter()
                    .map(|edge| (edge.to, edge, 1.0));
                let back = self
                    .inbound(node)
                    .into_iter()
                    .map(|edge| (edge.from, edge, 0.9));
                for (next, via, direction) in out.chain(back) {
                    let weight = so_far * direction * self.weight(&via, next);
                    if next != start
                        && !reached.contains_key(&next)
                        && ring.get(&next).is_none_or(|n| n.weight < weight)
                    {
                        ring.insert(
                            next,
                            Neighbour {
                                node: next,
                                distance,
                                weight,
                                via,
                            },
                        );
                    }
                }
            }
            frontier = ring
                .values()
                .map(|neighbour| (neighbour.node, neighbour.weight * 0.5))
                .collect();
            reached.append(&mut ring);
        }
        let mut neighbours: Vec<_> = reached.into_values().collect();
        neighbours.sort_by(|a, b| {
            b.weight
                .total_cmp(&a.weight)
                .then(a.distance.cmp(&b.distance))
        });
        neighbours
    }

    /// Lineage ties closest, then a typed relation, then a mention. A listing links to everything.
    fn weight(&self, edge: &Edge<'_>, next: Node) -> f32 {
        match edge.link {
            _ if self.summary(next).is_listing() || self.summary(next).is_template() => 0.25,
            link if converse(&link.relation()).is_some() => 1.0,
            link if link.is_typed() => 0.85,
            _ => 0.6,
        }
    }
}
