//! The text index: one tantivy index a domain, in which each note is followed by its passages.

pub(crate) mod analyzer;
mod document;
mod index;
pub(crate) mod passage;
pub(crate) mod segment;
mod snapshot;
mod update;

pub use analyzer::Language;
pub(crate) use document::{FACET, NOTE, PASSAGE};
pub use index::{File, Index};
pub(crate) use snapshot::Part;
pub use snapshot::Snapshot;

pub(crate) fn hash(bytes: impl AsRef<[u8]>) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes.as_ref())
}
