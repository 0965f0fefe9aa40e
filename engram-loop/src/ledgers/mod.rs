//! What a domain has learned from use, kept in two ledgers in the user's data folder.

pub(crate) mod authorship;
mod files;
pub(crate) mod following;
pub(crate) mod usage;

pub(crate) use files::{Ledgers, prune_retrievals};
