//! What experience taught an agent, as pure functions that read no file and load no model.
//!
//! The crate has two halves. The *handover* is what one run of an agent leaves for the next: a
//! journal ([`JournalEntry`]), a file of what is true at present ([`SettleAs`]), its hypotheses and
//! its money. *Learning* is four processes over a ledger of events:
//!
//! - Feedback turns each [`Verdict`] on an engram into a [`Strength`] that affects its ranking.
//! - Review asks about important engrams, and each [`Grade`] sets the next [`Schedule`].
//! - Consolidation makes a [`Candidate`] of journal lines that recur, and a [`Pass`] promotes it.
//! - Corrections compare each [`Draft`] with what a person approved, and propose a [`HouseRule`].
//!
//! `engram_loop::Learner` runs these processes over a domain.
//!
//! ```
//! use engram_learn::{JournalEntry, RecordedEntry};
//! use engram_model::Engram;
//!
//! let mut day = Engram::parse("journal/2026-06-01.md", b"");
//! let entry = JournalEntry::new("Rerun the invoice export once the 02:00 backup has finished");
//! day.append(&entry.render("09:30", "tool/1")?)?;
//! assert_eq!(RecordedEntry::all_in(&day)[0].entry, entry);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod activity;
mod approval;
mod authored;
mod books;
mod candidate;
mod citation;
mod cluster;
mod cycles;
mod event;
mod gate;
mod house_rule;
mod hypotheses;
mod journal;
mod likeness;
mod miner;
mod money;
mod names;
mod pass;
mod policy;
mod purge;
mod queue;
mod queued;
mod record;
mod review;
mod schedule;
mod staged;
mod state;
mod strength;
#[cfg(test)]
mod testing;
mod wake;

pub use approval::{Approval, Draft, EditRate, Reception, WeeklyEditRate};
pub use candidate::{Candidate, Fate};
pub use citation::{Activity, ActivityKind};
pub use cycles::{CycleOutcome, StopReason};
pub use gate::{GateSignal, Judgment};
pub use house_rule::{Correction, HouseRule, RuleStatus};
pub use journal::{EntryError, JournalEntry, RecordedEntry};
pub use pass::{Demotion, Pass};
pub use queue::KeepRate;
pub use queued::{ChangeKind, Queued};
pub use schedule::{Grade, Schedule};
pub use staged::Suggestion;
pub use state::SettleAs;
pub use strength::{Strength, Verdict};

/// What `engram-loop` needs to run the handover and the four processes.
///
/// This module is private to the workspace, and anything in it may change in any release.
#[doc(hidden)]
pub mod plumbing {
    pub use crate::{
        activity::{Returned, activity},
        authored::Authored,
        books::{BOOKS_PATH, Books, Row, StatedBalance},
        candidate::{compare, contest, gather, ingest},
        cycles::Rut,
        event::{Canary, Event, Happening},
        house_rule::{RULES_FOLDER, read_rule, rule_path, write_rule},
        hypotheses::{HYPOTHESES_PATH, Hypotheses, Hypothesis},
        journal::{digest, journal_day, journal_path},
        likeness::{Space, overlap},
        miner::{mine, texts_to_mine},
        money::{Amount, Money},
        names::short_id,
        pass::{DomainPaths, decide},
        policy::{Policy, Process, starter_types},
        purge::Purge,
        record::{Record, WINDOW_DAYS},
        review::batch,
        staged::Staged,
        state::{STARTER_STATE, STATE_PATH, add_line, change_line, marked_line},
        strength::Tally,
        wake::Wake,
    };
}
