//! Every way to change a domain. All of them go through [`Writer::commit`].

mod commit;
mod edit;
mod exchange;
mod git;
mod guard;
mod handover;
mod history;
mod maintenance;
mod pages;
mod similar;
mod switches;
mod verbs;
mod writer;

pub(crate) use commit::Subject;
pub use edit::{Edit, EditRequest, Successor};
pub(crate) use exchange::exchange;
pub use writer::{SimilarEngram, Writer, Written};
