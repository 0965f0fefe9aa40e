//! Holds a domain's notes against the code that it describes.
//!
//! `project` finds that code. `baselines` says at which commit each claim was written, from the
//! `record` that `new_claims` keeps and from the notes' own `history`. `revisions` reads the code at
//! those commits for engram-code to compare, and `culprit` finds the commit that did the harm.
//! `judge` runs these steps and keeps the `verdicts`, which `sweeping` and `marks` pass on.
//! `bearing` runs them for a diff or a file, and `change` shows a person what the culprit did.

mod baselines;
mod bearing;
mod change;
mod culprit;
mod history;
mod judge;
mod marks;
mod new_claims;
mod project;
mod record;
mod revisions;
mod sweeping;
mod uncommitted;
mod verdicts;

pub(crate) use bearing::{Bearing, of_change, of_path};
pub(crate) use change::change_behind;
pub(crate) use marks::{HOOK_MARK_TIMEOUT, MARK_TIMEOUT, marks};
pub(crate) use new_claims::OldClaims;
pub(crate) use project::{Project, projects_of};
pub(crate) use sweeping::add_to_corpus;
pub(crate) use verdicts::KeptVerdicts;
