//! The rules on links, size and form.

pub(super) mod ambiguous_link;
pub(super) mod link_to_retired;
pub(super) mod malformed;
pub(super) mod one_sided_relation;
pub(super) mod orphan;
pub(super) mod oversized;
mod respelling;
mod state;
pub(super) mod state_over_budget;
pub(super) mod state_undated;
pub(super) mod state_unmarked;
pub(super) mod supersession_cycle;
pub(super) mod unresolved_link;
