use engram_graph::{Graph, Node};
use engram_model::{Address, Date, Status};
use serde::Serialize;

use crate::{Error, Memory};

/// What an engram replaced and was replaced by, and what points at it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Lineage {
    /// Its predecessors, itself and its successors, in that order.
    pub timeline: Vec<Relative>,
    /// The engrams that link to it.
    pub backlinks: Vec<Relative>,
}

/// An engram in a [`Lineage`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Relative {
    /// Its address.
    pub address: Address,
    /// Its title.
    pub title: String,
    /// Its status.
    pub status: Status,
    /// The first day on which it held.
    pub valid_from: Option<Date>,
    /// The last day on which it held.
    pub valid_to: Option<Date>,
}

/// `known`, and then up to a hundred nodes that `step` leads to from its first, the nearest first.
fn reach(mut known: Vec<Node>, step: impl Fn(Node) -> Vec<Node>) -> Vec<Node> {
    let (start, mut open) = (known.len(), std::collections::VecDeque::from([known[0]]));
    while let Some(node) = open.pop_front().filter(|_| known.len() < start + 100) {
        for next in step(node) {
            if !known.contains(&next) {
                known.push(next);
                open.push_back(next);
            }
        }
    }
    known
}

fn predecessors(graph: &Graph<'_>, node: Node) -> Vec<Node> {
    let ends = graph
        .inbound(node)
        .into_iter()
        .map(|edge| edge.from)
        .chain(graph.outbound(node).into_iter().map(|edge| edge.to));
    ends.filter(|&other| graph.successors(other).contains(&node))
        .collect()
}

impl Memory {
    /// The supersessions around an engram, and its backlinks.
    pub fn lineage(&self, id: &str, domains: &[String]) -> Result<Lineage, Error> {
        self.with_graph(|graph| {
            let node = self.find(graph, id, domains)?;
            let earlier = reach(vec![node], |node| predecessors(graph, node));
            let mut timeline = reach(earlier.clone(), |node| graph.successors(node));
            timeline[..earlier.len()].reverse();
            let mut backlinks: Vec<_> = graph.inbound(node).iter().map(|edge| edge.from).collect();
            backlinks.sort_by_key(|&from| (&graph.summary(from).title, from.index()));
            backlinks.dedup();
            let relative = |node: Node| {
                let own = graph.summary(node);
                let (title, status) = (own.title.clone(), own.status.clone());
                Relative {
                    address: graph.address(node),
                    title,
                    status,
                    valid_from: own.window.valid_from,
                    valid_to: own.window.valid_to,
                }
            };
            let [timeline, backlinks] =
                [timeline, backlinks].map(|nodes| nodes.into_iter().map(relative).collect());
            Ok(Lineage {
                timeline,
                backlinks,
            })
        })
    }
}
