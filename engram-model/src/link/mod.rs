//! Links: what one is, how it is written, and where a note holds them.

mod field;
mod markup;
mod relation;
mod syntax;
mod types;

pub(crate) use field::find_in_field;
pub(crate) use markup::find_imports;
pub(crate) use relation::read_as_relation;
pub(crate) use syntax::{Found, find_definitions, find_inline, scan};
pub use types::{Link, LinkForm};
