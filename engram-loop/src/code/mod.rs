//! Holds a domain's notes against the code that it describes.
//!
//! `project` finds that code. `baselines` says at which commit each claim was written, from the
//! `record` of writes and the notes' own `history`. `revisions` reads the code at those commits for
//! engram-code to compare, and `culprit` finds the commit that did the harm. `drift` runs these
//! steps for the notes on which `verdicts` has nothing cached, and `bearing` for a diff or a file.

mod baselines;
mod bearing;
mod culprit;
mod drift;
mod history;
mod project;
mod record;
mod revisions;
mod verdicts;

pub(crate) use bearing::{Bearing, of_change, of_path};
pub(crate) use drift::{MARK_TIMEOUT, UNASKED_MARK_TIMEOUT, add_to_corpus, marks};
pub(crate) use project::{Project, projects_of};
pub(crate) use record::NewClaims;
pub(crate) use verdicts::KeptVerdicts;
