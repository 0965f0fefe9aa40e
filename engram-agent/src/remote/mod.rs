//! Everything that talks to a shared server, which is started with `engram serve`.

mod client;
mod messages;
mod runner;

pub use client::Remote;
pub use messages::{Assignment, RunRequest, Step};
