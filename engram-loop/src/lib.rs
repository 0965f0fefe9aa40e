//! [`Memory`]: one handle to search, sweep and change a set of domains.
//!
//! It ties the other engram crates together and enforces a [`Scope`]. Every call answers from the
//! files as they are, so there is no daemon and nothing to keep in step. A program that makes many
//! calls sets [`Options::watch`], and is then told what has changed in place of looking at every
//! file. Results are plain types that serialise to the JSON of the `engram` command, and
//! [`Error::kind`] sorts the failures.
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

mod access;
mod caller;
mod code;
mod credentials;
mod domain;
mod error;
mod heartbeat;
mod learn;
mod lease;
mod ledgers;
mod memory;
mod models;
mod ops;
mod options;
mod runs;
mod schedule;
mod scope;
mod serving;
mod setup;
mod share;
mod shared;
mod sweeps;
mod view;
mod write;

pub use access::Action;
pub use engram_code::{Drift, DriftKind};
pub use engram_graph::{Destination, NewEngram, Part, PlanError};
pub use engram_index::{Embedder, IndexError, Role, Signals, Thresholds};
pub use engram_learn::{
    Activity, ActivityKind, Approval, Candidate, ChangeKind, Correction, CycleOutcome, Demotion,
    Draft, EditRate, EntryError, Fate, GateSignal, Grade, HouseRule, JournalEntry, Judgment,
    KeepRate, Pass, Queued, Reception, RecordedEntry, RuleStatus, Schedule, SettleAs, StopReason,
    Strength, Suggestion, Verdict, WeeklyEditRate,
};
pub use engram_model::{
    Address, Basis, Checksum, Date, DateError, Dialect, EditError, Keep, Level, Observation,
    Period, Pin, Problem, ProblemKind, Provenance, Standing, Status, Value,
};
pub use engram_reflect::{
    Cited, Comment, Item, ItemKind, Message, PageInfo, PageSection, Rearrangement, ReflectError,
    SectionDraft, Settlement, Thread,
};
pub use engram_store::StoreError;
use engram_store::plumbing::sync;
pub use engram_sweep::{Class, Family, Finding, Omitted, Report, Rule};
pub use error::{Error, ErrorKind};
pub use heartbeat::{Beat, Heartbeat, LoopStatus, RunOptions};
pub use learn::{Decision, Feedback, Learner, Learning, Review, Waiting};
pub use lease::Loop;
pub use memory::Memory;
pub use ops::{
    affected::{Affected, AffectedEngram, Anchor},
    attachment::Attachment,
    context::{Context, Near},
    evolve::{Checked, Evolve, Evolved},
    handover::HandoverStatus,
    hits::{Found, Hit},
    lineage::{Lineage, Relative},
    list::{Facets, List, Listed, Listing, Order},
    log::{LogEntry, LogFile},
    pages::{PageLink, ReflectQueue, ReflectionPage},
    pins::PinnedEngram,
    query::{Search, SearchMode},
    read::{Excerpt, LinkView, Reading},
    routes::{JournalMode, Route},
    status::{DomainStatus, MemoryStatus},
    tags::TagCount,
};
pub use options::{Options, Progress};
pub use runs::{Outcome, Remark, RunCost, RunRecord};
pub use scope::{Scope, Verb};
pub use setup::{Config, Home, Registration, Setting};
#[cfg(feature = "postgres")]
pub use setup::{Moved, MovedDomain};
pub use share::{Exchanged, FileAction, SharedConflict, SharedFile, Unshared};
pub use write::{Edit, EditRequest, Handover, SimilarEngram, Successor, Writer, Written};

/// What the other engram crates need of this one. It is private to the workspace, and may change.
#[doc(hidden)]
pub mod plumbing {
    pub use engram_learn::plumbing::Rut;
    pub use engram_reflect::is_pact;
    #[cfg(feature = "http")]
    pub use engram_store::plumbing::http::client as http_client;

    pub use crate::{
        heartbeat::{Drafted, Ending, SessionBatch, Spending, Transcript, Utterance, run_agent},
        ops::recall::{Conversation, Cue, INPUTS, Recalled, failure_in, is_small_talk, request_in},
        ops::{attachment::is_attachment, evidence::Evidence},
        schedule::{Interval, Scheduler, Timer, TimerFile, TimerRequest},
        serving::{Host, RemoteRun, RemoteRunner, RemoteStep},
        setup::{GitHubSettings, path_variable},
        write::{ImportOutcome, Imported, ImportedEngram, Passage},
    };
}
