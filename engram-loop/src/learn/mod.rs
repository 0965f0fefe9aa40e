//! Learn: the four processes of `engram-learn`, run over a domain and its ledgers.

mod consolidate;
mod corrections;
mod decide;
mod feedback;
mod learner;
mod overview;
mod promote;
mod review;
mod rules;

pub use decide::Decision;
pub use feedback::Feedback;
pub use learner::Learner;
pub(crate) use learner::policy_of;
pub use overview::{Learning, Review, Waiting};
pub(crate) use rules::holds_rule;
