pub(crate) mod candidates;
pub(super) mod possible_contradiction;
pub(super) mod semantic_twin;
