//! What a link points at, what is near an engram, and the changes that span engrams.
//!
//! A [`Graph`] borrows the summaries of some domains and resolves links among them on demand. A
//! [`Plan`] turns a move, a supersession or a split into a change set. Nothing here touches the
//! disk.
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

mod edges;
mod find;
mod graph;
mod link_table;
mod names;
mod node;
mod paths;
mod plan;
mod portable;
mod relation;
mod resolve;
mod routes;
mod spelling;
mod supersession;
mod walk;

pub use edges::Edge;
pub use graph::Graph;
pub use node::{Node, Target};
#[doc(hidden)]
pub use paths::{join as join_path, relative as relative_path};
pub use plan::{Destination, NewEngram, Part, Plan, PlanError, Signature, Successor};
pub use relation::converse;
pub use walk::Neighbour;
