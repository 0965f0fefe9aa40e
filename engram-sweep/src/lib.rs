//! What a set of engrams needs: rules, ranked findings, and the fixes for the mechanical ones.
//!
//! A [`Sweep`] is a pure function of some [`Corpus`] values and a date. It needs no index or
//! model, and writes nothing: [`Sweep::fix`] gives a change set for the store to apply.
//!
//! ```
//! use engram_model::{Engram, Manifest};
//! use engram_sweep::{Corpus, Sweep};
//!
//! let text = b"---\nvalid_to: 2026-01-31\n---\nFire at cone six.";
//! let engrams = vec![Engram::parse("kiln.md", text)];
//! let corpora = [Corpus::new("studio", Manifest::default(), engrams)];
//! let report = Sweep::new("2026-06-01".parse()?).run(&corpora);
//! assert_eq!(report.findings[0].rule, "expired-window");
//! # Ok::<(), engram_model::DateError>(())
//! ```

mod cause;
mod context;
mod corpus;
mod edit;
mod finding;
mod fix;
mod flag;
mod knowledge;
mod ranking;
mod rule;
mod rules;
mod script;
mod sweep;

pub use corpus::{Corpus, LinePair, NotePair};
pub use finding::{Class, Finding, Omitted, Report};
pub use fix::Fixed;
pub use rule::{Family, Rule};
pub use rules::{
    meaning::candidates::contradiction_candidates, usage::contradicted::MIN_CONTRADICTING_SESSIONS,
};
#[doc(hidden)]
pub use rules::{
    meaning::{candidates::may_contradict, possible_contradiction::MIN_CONTRADICTION_SCORE},
    temporal::code_drift::acknowledges_drifts,
};
pub use sweep::Sweep;
