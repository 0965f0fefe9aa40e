//! The rules on links, size and form.

pub(super) mod ambiguous_link;
mod anchors;
pub(super) mod broken_anchor;
mod broken_links;
pub(super) mod ledger_balance;
pub(super) mod ledger_row;
pub(super) mod link_to_retired;
pub(super) mod malformed;
mod misreading;
pub(super) mod one_sided_relation;
pub(super) mod orphan;
pub(super) mod oversized;
mod respelling;
pub(super) mod state;
pub(super) mod state_over_budget;
pub(super) mod state_undated;
pub(super) mod state_unmarked;
pub(super) mod supersession_cycle;
pub(super) mod unconfirmed_pin;
pub(super) mod unportable_link;
pub(super) mod unresolved_link;
