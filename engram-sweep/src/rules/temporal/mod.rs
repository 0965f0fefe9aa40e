//! The rules on what time has done.

pub(crate) mod code_drift;
pub(super) mod expired_window;
pub(super) mod hypothesis_overdue;
pub(super) mod long_unverified;
pub(super) mod lost_observations;
pub(super) mod missing_successor;
pub(super) mod review_overdue;
pub(super) mod unfinished_retirement;
