//! The memory of a long-lived process.

pub use engram_loop::plumbing::Host;
