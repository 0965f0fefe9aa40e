//! The rules on the same thing written twice.

pub(super) mod conflict_copy;
mod copies;
pub(super) mod duplicate_title;
mod form;
pub(super) mod merge_conflict;
mod near_copies;
pub(super) mod near_duplicate;
pub(super) mod shingles;
mod spelling;
pub(super) mod tag_drift;
