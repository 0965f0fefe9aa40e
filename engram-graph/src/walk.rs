//! Walks outwards from an engram, breadth first, to rank what is near it.

use std::collections::BTreeMap;

use foldhash::HashSet;

use crate::{edges::Edge, graph::Graph, node::Node, relation::converse};

/// The weight of a link that records lineage, which is the closest tie.
const LINEAGE_WEIGHT: f32 = 1.0;
/// The weight of any other typed relation.
const RELATION_WEIGHT: f32 = 0.85;
/// The weight of a link with no type.
const MENTION_WEIGHT: f32 = 0.6;
/// The weight of any step to a listing or template, which link to much and mean little by it.
const LISTING_WEIGHT: f32 = 0.25;
/// Makes a link count a little less when it is followed against its direction.
const BACKWARD_FACTOR: f32 = 0.9;
/// Weakens the tie with each step after the first.
const DISTANCE_FACTOR: f32 = 0.5;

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
    /// Returns the engrams within `depth` links of `start`, in both directions, the most closely
    /// tied first.
    pub fn neighbours(&self, start: Node, depth: usize) -> Vec<Neighbour<'a>> {
        let mut neighbours = Vec::new();
        let mut reached = HashSet::from_iter([start]);
        let mut frontier = vec![(start, 1.0)];
        for distance in 1..=depth {
            let ring = self.next_ring(&frontier, &reached, distance);
            if ring.is_empty() {
                break;
            }
            frontier.clear();
            for neighbour in ring.into_values() {
                reached.insert(neighbour.node);
                frontier.push((neighbour.node, neighbour.weight * DISTANCE_FACTOR));
                neighbours.push(neighbour);
            }
        }
        // The sort is stable, so equal weights stay ordered by distance and then by node.
        neighbours.sort_by(|left, right| right.weight.total_cmp(&left.weight));
        neighbours
    }

    /// Returns the unreached engrams one link beyond `frontier`, each by its heaviest way. The
    /// frontier pairs each of its nodes with the weight of the way so far.
    fn next_ring(
        &self,
        frontier: &[(Node, f32)],
        reached: &HashSet<Node>,
        distance: usize,
    ) -> BTreeMap<Node, Neighbour<'a>> {
        let mut ring: BTreeMap<Node, Neighbour<'a>> = BTreeMap::new();
        let mut step = |node: Node, via: Edge<'a>, weight_so_far: f32| {
            if reached.contains(&node) {
                return;
            }
            let weight = weight_so_far * self.step_weight(&via, node);
            if ring.get(&node).is_none_or(|known| known.weight < weight) {
                let neighbour = Neighbour {
                    node,
                    distance,
                    weight,
                    via,
                };
                ring.insert(node, neighbour);
            }
        };
        for &(node, weight) in frontier {
            for edge in self.outbound(node) {
                step(edge.to, edge, weight);
            }
            for edge in self.inbound(node) {
                step(edge.from, edge, weight * BACKWARD_FACTOR);
            }
        }
        ring
    }

    fn step_weight(&self, edge: &Edge<'_>, next: Node) -> f32 {
        let summary = self.summary(next);
        if summary.is_listing() || summary.is_template() {
            LISTING_WEIGHT
        } else if converse(&edge.link.relation()).is_some() {
            LINEAGE_WEIGHT
        } else if edge.link.is_typed() {
            RELATION_WEIGHT
        } else {
            MENTION_WEIGHT
        }
    }
}
