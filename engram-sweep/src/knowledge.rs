//! What the rules of all domains share in one sweep.

use std::sync::OnceLock;

use engram_graph::{Graph, Node, converse};
use engram_model::{Engram, Standing, Summary};
use foldhash::HashSet;

use crate::corpus::Corpus;

/// The graph over all corpora, with the engram behind each node and facts that many rules need.
///
/// Rules run on rayon's workers and wait for each other at the lazy fields. The code that fills
/// those fields must therefore not use rayon, or a worker could end up waiting for itself.
pub(crate) struct Knowledge<'a> {
    pub(crate) graph: Graph<'a>,
    /// Indexed by node.
    engrams: Vec<&'a Engram>,
    /// Indexed by node.
    standings: Vec<Option<Standing>>,
    /// The two ends of each link that records lineage.
    lineage: OnceLock<HashSet<(Node, Node)>>,
    supersession_cycles: OnceLock<Vec<Vec<Node>>>,
}

impl<'a> Knowledge<'a> {
    pub(crate) fn new(corpora: &'a [Corpus]) -> Self {
        let mut domains = Vec::new();
        let mut engrams = Vec::new();
        let mut standings = Vec::new();
        for corpus in corpora {
            // The graph numbers the nodes of a domain in path order.
            let mut sorted: Vec<&Engram> = corpus.engrams.iter().collect();
            sorted.sort_by_key(|&engram| &engram.summary().path);
            let summaries: Vec<_> = sorted.iter().map(|&engram| engram.summary()).collect();
            let keeps_journal = corpus.manifest.is_on("journal");
            standings.extend(
                summaries
                    .iter()
                    .map(|summary| standing(summary, keeps_journal)),
            );
            engrams.append(&mut sorted);
            domains.push((corpus.name.as_str(), summaries));
        }
        Self {
            graph: Graph::new(domains),
            engrams,
            standings,
            lineage: OnceLock::new(),
            supersession_cycles: OnceLock::new(),
        }
    }

    pub(crate) fn engram(&self, node: Node) -> &'a Engram {
        self.engrams[node.index()]
    }

    /// Returns the standing of a note, or `None` for a file that claims nothing of its own.
    pub(crate) fn standing(&self, node: Node) -> Option<Standing> {
        self.standings[node.index()]
    }

    /// Returns whether the two are tied by a supersession, a summary or a split, and so are meant
    /// to be alike.
    pub(crate) fn share_lineage(&self, left: Node, right: Node) -> bool {
        let lineage = self.lineage.get_or_init(|| {
            let edges = self
                .graph
                .nodes()
                .flat_map(|node| self.graph.outbound(node));
            edges
                .filter(|edge| edge.link.is_typed() && converse(&edge.link.relation()).is_some())
                .map(|edge| (edge.from, edge.to))
                .collect()
        });
        lineage.contains(&(left, right)) || lineage.contains(&(right, left))
    }

    /// Returns the groups of engrams that supersede each other. Each group is sorted.
    pub(crate) fn supersession_cycles(&self) -> &[Vec<Node>] {
        self.supersession_cycles
            .get_or_init(|| self.graph.supersession_cycles())
    }
}

/// Returns `None` for a template, a listing, a house rule, or a file of the handover.
fn standing(summary: &Summary, keeps_journal: bool) -> Option<Standing> {
    let is_handover = keeps_journal && summary.is_handover();
    if summary.is_template() || summary.is_listing() || is_handover || summary.is_house_rule() {
        return None;
    }
    Some(summary.status.standing())
}
