//! The text index: one tantivy index a domain, in which each note is followed by its passages.

pub(crate) mod analyzer;
mod document;
mod index;
mod language;
pub(crate) mod passage;
pub(crate) mod segment;
mod snapshot;
mod update;
mod words;

pub(crate) use document::{FACET, NOTE, PASSAGE};
pub use index::{File, Index};
pub use language::Language;
pub(crate) use snapshot::Part;
pub use snapshot::Snapshot;

pub(crate) use crate::hash::hash;
