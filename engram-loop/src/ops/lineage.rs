//! What an engram replaced and was replaced by, and what points at it.

use std::collections::{HashSet, VecDeque};

use engram_graph::{Graph, Node};
use engram_model::{Address, Date, Status};
use serde::Serialize;

use super::find::find;
use crate::{Error, caller::Caller, ledgers::usage::Doubts};

/// The timeline is not followed further once it has this many engrams in one direction.
const MAX_RELATIVES: usize = 100;

/// What an engram replaced and was replaced by, and what points at it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Lineage {
    /// The engram's predecessors, itself and its successors, in that order.
    pub timeline: Vec<Relative>,
    /// The engrams that link to it, by title.
    pub backlinks: Vec<Relative>,
}

/// An engram in a [`Lineage`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Relative {
    /// The engram's address.
    pub address: Address,
    /// The engram's title.
    pub title: String,
    /// The engram's status.
    pub status: Status,
    /// Whether a session has reported it as wrong since it was last verified.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_contradicted: bool,
    /// The first day on which it held.
    pub valid_from: Option<Date>,
    /// The last day on which it held.
    pub valid_to: Option<Date>,
}

pub(crate) fn lineage(caller: &Caller, id: &str, domains: &[String]) -> Result<Lineage, Error> {
    caller.with_graph(|graph| {
        let node = find(caller, graph, id, domains)?;
        let mut seen = HashSet::from([node]);
        let mut timeline = follow(node, &mut seen, |node| predecessors(graph, node));
        timeline.reverse();
        timeline.push(node);
        timeline.extend(follow(node, &mut seen, |node| graph.successors(node)));

        let mut backlinks: Vec<_> = graph.inbound(node).iter().map(|edge| edge.from).collect();
        backlinks.sort_by_key(|&from| (&graph.summary(from).title, from));
        backlinks.dedup();

        let doubts = Doubts::new(caller);
        let describe_all = |nodes: Vec<Node>| -> Vec<Relative> {
            nodes
                .into_iter()
                .map(|node| describe(graph, &doubts, node))
                .collect()
        };
        Ok(Lineage {
            timeline: describe_all(timeline),
            backlinks: describe_all(backlinks),
        })
    })
}

/// Returns the engrams not yet `seen` that `step` leads to from `start`, the nearest first.
fn follow(start: Node, seen: &mut HashSet<Node>, step: impl Fn(Node) -> Vec<Node>) -> Vec<Node> {
    let mut reached = Vec::new();
    let mut unvisited = VecDeque::from([start]);
    while reached.len() < MAX_RELATIVES
        && let Some(node) = unvisited.pop_front()
    {
        for next in step(node) {
            if seen.insert(next) {
                reached.push(next);
                unvisited.push_back(next);
            }
        }
    }
    reached
}

/// Returns the engrams that `node` supersedes, in the order of the links that tie them to it.
fn predecessors(graph: &Graph<'_>, node: Node) -> Vec<Node> {
    let superseded: HashSet<Node> = graph.related(node, "supersedes").into_iter().collect();
    let linking = graph.inbound(node).into_iter().map(|edge| edge.from);
    let linked = graph.outbound(node).into_iter().map(|edge| edge.to);
    linking
        .chain(linked)
        .filter(|other| superseded.contains(other))
        .collect()
}

fn describe(graph: &Graph<'_>, doubts: &Doubts<'_>, node: Node) -> Relative {
    let summary = graph.summary(node);
    Relative {
        address: graph.address(node),
        title: graph.title(node).to_owned(),
        status: summary.status.clone(),
        is_contradicted: doubts.is_contradicted(graph.domain(node), &summary.path),
        valid_from: summary.window.valid_from,
        valid_to: graph.window(node).valid_to,
    }
}
