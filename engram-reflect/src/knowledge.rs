//! The engrams that pages rest on, and what has become of a section's sources.

use std::{collections::HashMap, sync::OnceLock};

use engram_graph::{Graph, Node};
use engram_model::{Checksum, Date, Engram, text::squeeze};

use crate::{error::ReflectError, page::Source};

/// A chain of successors is followed for this many engrams, which also ends a circular one.
const MAX_SUCCESSION: usize = 100;

/// The engrams of the pages' own domain, which are the only sources that they can have.
pub struct Knowledge<'a> {
    pub(crate) graph: Graph<'a>,
    pub(crate) today: Date,
    /// The engrams, by the indexes of their nodes.
    engrams: Vec<&'a Engram>,
    /// The engram with each checksum, or `None` if several share it. This finds a moved engram.
    /// It takes reading every engram, so it is made only once a source is missing.
    by_checksum: OnceLock<HashMap<Checksum, Option<Node>>>,
}

/// How a source differs from what it was when its section was written.
pub(crate) struct Drift {
    /// What happened, as a message for the agent.
    pub(crate) detail: String,
    /// The checksum of what the source says at present, unless it has vanished.
    pub(crate) checksum: Option<Checksum>,
}

impl<'a> Knowledge<'a> {
    /// Returns the knowledge in the engrams of `domain` on the day `today`.
    pub fn new(domain: &'a str, engrams: &'a [Engram], today: Date) -> Self {
        let graph = Graph::new([(domain, engrams.iter().map(Engram::summary).collect())]);
        // The graph numbers its nodes in the order of their paths.
        let mut sorted: Vec<_> = engrams.iter().collect();
        sorted.sort_by_key(|engram| &engram.summary().path);
        Self {
            graph,
            today,
            engrams: sorted,
            by_checksum: OnceLock::new(),
        }
    }

    /// Returns the checksum of what an engram says.
    pub(crate) fn checksum(&self, node: Node) -> Checksum {
        content_checksum(self.engrams[node.index()])
    }

    /// Finds a source by its path, or by what it says if it has moved.
    pub(crate) fn locate(&self, source: &Source) -> Option<Node> {
        if let Some(&node) = self.graph.find(&source.engram).first() {
            return Some(node);
        }
        let checksum = source.checksum?;
        let by_checksum = self.by_checksum.get_or_init(|| self.nodes_by_checksum());
        by_checksum.get(&checksum).copied().flatten()
    }

    fn nodes_by_checksum(&self) -> HashMap<Checksum, Option<Node>> {
        let mut by_checksum = HashMap::new();
        for node in self.graph.nodes() {
            by_checksum
                .entry(self.checksum(node))
                .and_modify(|only| *only = None)
                .or_insert(Some(node));
        }
        by_checksum
    }

    /// Returns the sources to record for a section.
    ///
    /// These are the `named` engrams. If none is named, they are the `previous` sources as they are
    /// at present, with successors in place of retired ones and without those that have vanished.
    pub(crate) fn sources(
        &self,
        named: &[String],
        previous: &[Source],
    ) -> Result<Vec<Source>, ReflectError> {
        let mut sources = Vec::new();
        for name in named {
            let [node] = self.graph.find(name)[..] else {
                let subject = format!("a single engram `{name}` in the page's own domain");
                return Err(ReflectError::not_found(&subject));
            };
            sources.push(self.source(node));
        }
        if named.is_empty() {
            for node in previous.iter().filter_map(|source| self.locate(source)) {
                sources.push(self.source(self.current_successor(node)));
            }
        }
        Ok(sources)
    }

    /// Returns how `sources` have changed, leaving out those that have not.
    pub(crate) fn drifts(&self, sources: &[Source]) -> Vec<Drift> {
        sources
            .iter()
            .filter_map(|source| self.drift(source))
            .collect()
    }

    /// Whether every one of `sources` has vanished, or has retired with no successor that holds.
    pub(crate) fn are_gone(&self, sources: &[Source]) -> bool {
        let mut present = sources.iter().filter_map(|source| self.locate(source));
        present.all(|node| {
            self.graph
                .summary(self.current_successor(node))
                .status
                .is_retired()
        })
    }

    fn drift(&self, source: &Source) -> Option<Drift> {
        let path = &source.engram;
        let Some(node) = self.locate(source) else {
            return Some(Drift {
                detail: format!("{path} has vanished"),
                checksum: None,
            });
        };
        let checksum = Some(self.checksum(node));
        if checksum == source.checksum {
            return None;
        }
        let status = &self.graph.summary(node).status;
        let detail = if !status.is_retired() {
            format!("{path} has changed")
        } else if let Some(&successor) = self.graph.successors(node).first() {
            let successor = self.graph.address(successor);
            format!("{path} is {status}; its successor is {successor}")
        } else {
            format!("{path} is {status}")
        };
        Some(Drift { detail, checksum })
    }

    fn source(&self, node: Node) -> Source {
        Source {
            engram: self.graph.summary(node).path.clone(),
            checksum: Some(self.checksum(node)),
        }
    }

    /// Returns the engram that holds in place of `node` today, or else `node` itself.
    fn current_successor(&self, node: Node) -> Node {
        let succession = std::iter::successors(Some(node), |&earlier| {
            self.graph.successors(earlier).first().copied()
        });
        succession
            .take(MAX_SUCCESSION)
            .find(|&later| self.graph.summary(later).is_current(self.today))
            .unwrap_or(node)
    }
}

impl std::fmt::Debug for Knowledge<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Knowledge").finish_non_exhaustive()
    }
}

impl Drift {
    /// Returns one message for all of `drifts`, or `None` if there are none.
    pub(crate) fn describe(drifts: &[Self]) -> Option<String> {
        if drifts.is_empty() {
            return None;
        }
        let details: Vec<_> = drifts.iter().map(|drift| drift.detail.as_str()).collect();
        Some(details.join("; "))
    }
}

/// Returns a checksum of what an engram says: its status, its window and its body.
///
/// Other fields, such as a `verified` stamp, are left out so that they make no section stale. Pages
/// store this checksum, so the text that it covers must keep its form.
fn content_checksum(engram: &Engram) -> Checksum {
    let summary = engram.summary();
    let day_number = |day: Option<Date>| day.map_or(i32::MIN, Date::day_number);
    let from = day_number(summary.window.valid_from);
    let to = day_number(summary.window.valid_to);
    let body = squeeze(engram.body());
    Checksum::of(format!("{} [{from}, {to}] {body}", summary.status))
}
