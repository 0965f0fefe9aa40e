//! The rules on what only a model can see.

pub(crate) mod candidates;
mod claim;
pub(crate) mod possible_contradiction;
pub(super) mod semantic_twin;
