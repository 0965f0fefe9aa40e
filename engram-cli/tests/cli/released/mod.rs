//! Checks that the binary still offers everything that a release offered.
//!
//! Each test observes one part of the binary from outside, as a list of facts, and compares it
//! with that part's file in every folder of `fixtures/released`. Additions pass. A recording is
//! never edited, and a scenario may only grow, because the recordings rest on what it does.
//!
//! To record a release, run this on its commit, with the next free number:
//!
//! ```sh
//! ENGRAM_RECORD_RELEASE=2 cargo test --package engram-cli --test cli released::
//! ```

mod api;
mod arguments;
mod hooks;
mod json;
mod pages;
mod process;
mod recording;
pub(crate) mod server;
mod studio;
mod surface;
mod tools;
