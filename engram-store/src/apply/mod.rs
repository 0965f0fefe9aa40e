//! The one place that writes inside a domain.
//!
//! A change is staged whole under `.engram/` (old and new bytes, and a record), and then swapped in
//! by renames, which need no free space. Whoever takes the lock next and finds a record finishes or
//! rolls back that change.

mod files;
mod identity;
mod lock;
mod recover;
mod stage;
#[cfg(test)]
mod tests;

pub use lock::Lock;
pub use recover::Recovery;
