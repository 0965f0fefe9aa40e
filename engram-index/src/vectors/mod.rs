//! Embeddings, keyed by model and passage text, in append-only files that outlast an index rebuild.

mod dot;
mod fill;
mod format;
mod mapped;
mod quantise;
mod signature;
mod similar;
mod store;

pub(crate) use mapped::SegmentVectors;
pub use mapped::{Backlog, Vectors};
pub(crate) use quantise::Probe;
pub use similar::SimilarPair;
pub use store::VectorStore;
