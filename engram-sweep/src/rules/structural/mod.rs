pub(super) mod ambiguous_link;
pub(super) mod link_to_retired;
pub(super) mod malformed;
pub(super) mod one_sided_relation;
pub(super) mod orphan;
pub(super) mod oversized;
mod respelling;
pub(super) mod supersession_cycle;
pub(super) mod unresolved_link;
