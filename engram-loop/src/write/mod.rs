//! Every way to change a domain. All of them go through [`Writer::commit`].

mod append_only;
mod commit;
mod drafts;
mod edit;
mod git;
mod guard;
mod handover;
mod history;
mod import;
mod maintenance;
mod pages;
mod pins;
mod sharing;
mod similar;
mod switches;
mod verbs;
mod writer;

pub(crate) use commit::{Subject, land};
pub use edit::{Edit, EditRequest, Successor};
pub(crate) use git::{commit_leftovers, commit_message, committing_repository};
pub use handover::Handover;
pub(crate) use import::imported_from;
pub use import::{ImportOutcome, Imported, ImportedEngram, Passage};
pub use writer::{SimilarEngram, Writer, Written};
