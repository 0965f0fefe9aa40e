//! The rules on what feedback and reviews have shown.

pub(crate) mod contradicted;
pub(super) mod missed_review;
