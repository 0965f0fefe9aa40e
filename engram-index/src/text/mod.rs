//! The text index: a tantivy index of one domain, in which each note is followed by its passages.

pub(crate) mod analyzer;
mod builder;
mod compare;
mod document;
mod facet;
mod file;
mod index;
mod language;
pub(crate) mod part;
pub(crate) mod passage;
pub(crate) mod schema;
mod seal;
pub(crate) mod segment;
mod snapshot;
mod update;
mod words;
mod write;

pub use facet::Facet;
pub use file::File;
pub use index::Index;
pub use language::Language;
pub use snapshot::Snapshot;
