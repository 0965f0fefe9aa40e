//! What a link points at, what is near an engram, and the changes that span engrams.
//!
//! A [`Graph`] borrows the summaries of some domains and resolves links among them on demand. A
//! [`Plan`] turns a move, a supersession or a split into a change set. Nothing here touches the disk.
//!
//! ```
//! use engram_graph::Graph;
//! use engram_model::Engram;
//!
//! let kiln = Engram::parse("kiln.md", b"# Kiln\n- needs [[Vents]]\n");
//! let vents = Engram::parse("air/vents.md", b"# Vents\n");
//! let graph = Graph::new([("studio", vec![kiln.summary(), vents.summary()])]);
//! let near = graph.neighbours(graph.find("Kiln")[0], 1);
//! assert_eq!(graph.address(near[0].node).to_string(), "engram://studio/air/vents");
//! ```

mod graph;
mod names;
mod plan;
mod resolve;
mod spelling;
mod walk;

pub use graph::{Edge, Graph, Node};
pub use plan::{Destination, NewEngram, Part, Plan, PlanError, Signature, Successor};
pub use resolve::Target;
pub use walk::Neighbour;

/// The pairs of relations that owe each other a converse. Together they record lineage.
const CONVERSES: [(&str, &str); 3] = [
    ("supersedes", "superseded_by"),
    ("summarizes", "summarized_by"),
    ("derived_from", "split_into"),
];

/// The relation that the target of `relation` owes in return, if any.
pub fn converse(relation: &str) -> Option<&'static str> {
    CONVERSES.iter().find_map(|&(a, b)| {
        (relation == a)
            .then_some(b)
            .or((relation == b).then_some(a))
    })
}

engram_model::opaque_debug!(Graph<'_>, Plan<'_>);
