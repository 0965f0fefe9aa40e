pub(super) mod contradicted;
pub(super) mod missed_review;
