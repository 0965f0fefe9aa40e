//! Tests `Memory` on real folders, with real indexes, real git and the real model.

mod access;
mod consolidation;
mod corrections;
mod embedding;
mod error_kinds;
mod feedback;
mod identity;
#[cfg(feature = "models")]
mod real_model;
mod searching;
mod watching;
mod world;
mod writing;
