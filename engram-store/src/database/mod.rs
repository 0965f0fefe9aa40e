//! Keeps domains and records in PostgreSQL, so that several servers can share them.
//!
//! The database holds a tree of files: the config, the data folder and the domains. Each machine
//! has a copy of that tree, which everything reads as it reads any folder. A write commits in the
//! database first, and reaches the copy as every other machine's writes do, by catching up.

#![cfg_attr(
    not(feature = "postgres"),
    allow(dead_code, reason = "without the feature, no replica can be opened")
)]

mod copy;
mod leases;
#[cfg(feature = "postgres")]
mod postgres;
mod replica;
mod tables;

pub use leases::Held;
pub use replica::{Replica, Write};
pub use tables::{CallTotals, Fence};
