//! Edits on an [`Engram`](crate::Engram).
//!
//! Each edit changes only the bytes it must, and leaves the engram parsed afresh. One that fails
//! changes nothing.

mod body;
mod error;
mod fields;
mod links;
mod other_syntax;
mod splice;
mod tags;

pub use error::EditError;
