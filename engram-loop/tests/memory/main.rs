//! Tests `Memory` on real folders, with real indexes, real git and the real model.

mod access;
mod authorship;
mod consolidation;
mod corrections;
mod dialects;
mod embedding;
mod error_kinds;
mod feedback;
mod house_rules;
mod identity;
mod listing;
mod purging;
mod queue;
#[cfg(feature = "models")]
mod real_model;
mod same_title;
mod searching;
#[cfg(feature = "models")]
mod switching;
mod watching;
mod world;
mod writing;
