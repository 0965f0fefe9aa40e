//! Walks out from an engram along its links.

use engram_graph::{Graph, Neighbour};
use engram_model::{Address, Status};
use serde::Serialize;

use super::find::find;
use crate::{Error, caller::Caller, ledgers::usage::Doubts};

/// An engram's surroundings.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Context {
    /// The address of the engram in the middle.
    pub address: Address,
    /// The title of the engram in the middle.
    pub title: String,
    /// Whether a session has reported it as wrong since it was last verified.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_contradicted: bool,
    /// The engrams near it, the most closely tied first.
    pub related: Vec<Near>,
    /// How many more lie within the depth.
    pub omitted: usize,
    /// What the reader should know, such as that a change to a domain was interrupted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
}

/// An engram near another.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Near {
    /// The engram's address.
    pub address: Address,
    /// The engram's file, relative to its domain.
    pub path: String,
    /// The engram's title.
    pub title: String,
    /// The engram's status.
    pub status: Status,
    /// Whether it holds two versions of something, from a merge that nobody has settled.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_conflict: bool,
    /// Whether a session has reported it as wrong since it was last verified.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_contradicted: bool,
    /// How many links away it is.
    pub distance: usize,
    /// How closely it is tied, from 0 to 1.
    pub weight: f32,
    /// The type of the last link on the way.
    pub relation: String,
    /// Whether this engram holds that link.
    pub inbound: bool,
    /// The engram at that link's other end.
    pub via: Address,
}

pub(crate) fn context(
    caller: &Caller,
    id: &str,
    domains: &[String],
    depth: usize,
    limit: usize,
) -> Result<Context, Error> {
    let selected = caller.select(domains)?;
    caller.with_graph(|graph| {
        // The domains narrow what is listed. The engram in the middle may lie outside them.
        let start = find(caller, graph, id, domains)
            .or_else(|error| find(caller, graph, id, &[]).map_err(|_| error))?;
        let mut neighbours = graph.neighbours(start, depth);
        neighbours.retain(|neighbour| {
            let domain = graph.domain(neighbour.node);
            selected.iter().any(|selected| selected.name == domain)
        });
        let shown = neighbours.iter().take(limit);
        let doubts = Doubts::new(caller);
        Ok(Context {
            is_contradicted: doubts
                .is_contradicted(graph.domain(start), &graph.summary(start).path),
            address: graph.address(start),
            title: graph.title(start).to_owned(),
            related: shown
                .map(|neighbour| describe(graph, &doubts, neighbour))
                .collect(),
            omitted: neighbours.len().saturating_sub(limit),
            notices: selected
                .iter()
                .filter_map(|domain| domain.interruption_notice())
                .collect(),
        })
    })
}

fn describe(graph: &Graph<'_>, doubts: &Doubts<'_>, neighbour: &Neighbour<'_>) -> Near {
    let summary = graph.summary(neighbour.node);
    let edge = neighbour.via;
    let inbound = edge.from == neighbour.node;
    let other_end = if inbound { edge.to } else { edge.from };
    Near {
        address: graph.address(neighbour.node),
        path: summary.path.clone(),
        title: graph.title(neighbour.node).to_owned(),
        status: summary.status.clone(),
        has_conflict: summary.has_conflict,
        is_contradicted: doubts.is_contradicted(graph.domain(neighbour.node), &summary.path),
        distance: neighbour.distance,
        weight: neighbour.weight,
        relation: edge.link.kind.clone(),
        inbound,
        via: graph.address(other_end),
    }
}
