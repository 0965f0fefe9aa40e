//! Every way to change a domain. All of them go through [`Writer::commit`].

mod commit;
mod credentials;
mod exchange;
mod git;
mod guard;
mod history;
mod similar;
mod tags;
mod verbs;

pub(crate) use commit::Planned;
pub use commit::{Writer, Written};
pub use history::{LogEntry, LogFile};
pub use similar::SimilarEngram;
pub use tags::TagCount;
pub use verbs::{Edit, Successor};

/// What the first thing in `text` that looks like a credential looks like.
pub(crate) fn credential_in(text: &str) -> Option<&'static str> {
    credentials::find(text).next().map(|found| found.kind)
}
