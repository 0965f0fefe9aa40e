//! [`Memory`]: one handle to search, sweep and change a set of domains.
//!
//! It ties the other engram crates together and enforces a [`Scope`]. Every call first checks the
//! folders against the index, so there is no daemon and nothing to keep in step. Results are plain
//! types that serialise to the JSON of the `engram` command.
//!
//! ```
//! use engram_loop::{Home, Memory, NewEngram, Options, Search};
//!
//! # let dir = tempfile::tempdir()?;
//! # let (home, notes) = (dir.path().join("home"), dir.path().join("studio"));
//! # std::fs::create_dir(&notes)?;
//! let mut options = Options::new(Home::at(home));
//! options.roots = vec![notes];
//! options.offline = true;
//! let memory = Memory::open(options)?;
//! memory.writer().write("studio", &NewEngram::new("Kiln vents", "- [gotcha] Open them first"))?;
//! assert_eq!(memory.search(&Search::new("vent"))?.hits[0].title, "Kiln vents");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod domain;
mod error;
mod evolve;
mod handover;
mod heartbeat;
#[cfg(feature = "http")]
mod http;
mod learn;
mod memory;
mod models;
mod options;
mod process;
mod reflect;
mod remember;
mod routes;
mod scope;
mod setup;
mod write;

pub use engram_graph::{Destination, NewEngram, Part, PlanError};
pub use engram_index::{Embedder, IndexError, Role, Signals, Thresholds};
pub use engram_learn::{
    Activity, ActivityKind, Approval, Candidate, ChangeKind, Correction, Demotion, Draft, EditRate,
    EntryError, Fate, GateSignal, Grade, HouseRule, JournalEntry, Judgment, KeepRate, Pass, Queued,
    Reception, RecordedEntry, RuleStatus, Schedule, SettleAs, Strength, Suggestion, Verdict,
};
pub use engram_model::{
    Address, Basis, Checksum, Date, DateError, EditError, Level, Observation, Period, Problem,
    ProblemKind, Provenance, Standing, Status, Value,
};
pub use engram_reflect::{
    Cited, Comment, Item, ItemKind, Message, PageInfo, PageSection, ReflectError, SectionDraft,
    Settlement, Thread,
};
pub use engram_store::StoreError;
pub use engram_sweep::{Class, Family, Finding, Omitted, Report, Rule};
pub use error::Error;
pub use evolve::{Checked, Evolve, Evolved};
pub use heartbeat::{Beat, Heartbeat, Loop, LoopStatus, Outcome, Remark, RunOptions, RunRecord};
pub use learn::{Decision, Feedback, Learner, Learning, Review, Waiting};
pub use memory::Memory;
pub use options::{Options, Progress};
pub use reflect::{ReflectQueue, ReflectionPage};
pub use remember::{
    Context, DomainStatus, Excerpt, Found, Hit, Lineage, LinkView, MemoryStatus, Near, Reading,
    Relative, Search, SearchMode,
};
pub use routes::{JournalMode, Route};
pub use scope::{Scope, Verb};
pub use setup::{Config, Home, Registration, Setting};
pub use write::{Edit, LogEntry, LogFile, SimilarEngram, Successor, TagCount, Writer, Written};

/// What the other engram crates need of this one.
#[doc(hidden)]
pub mod plumbing {
    pub use engram_reflect::is_pact;

    pub use crate::heartbeat::Ending;
    #[cfg(feature = "http")]
    pub use crate::http::http_client;
}

engram_model::opaque_debug!(
    Heartbeat<'_>,
    Learner<'_>,
    Memory,
    Options,
    RunOptions,
    Writer<'_>
);
