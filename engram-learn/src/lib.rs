//! What experience taught, as pure functions: the journal and state that an agent hands to its next run,
//! and four processes over a ledger of events (feedback, review, consolidation, and rules from corrections).
//! `engram_loop::Learner` runs those over a domain.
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
mod candidate;
mod event;
mod gate;
mod journal;
mod likeness;
mod miner;
mod pass;
mod policy;
mod queue;
mod record;
mod review;
mod state;
mod strength;
#[cfg(test)]
mod testing;
mod wake;

pub use activity::{Activity, ActivityKind};
pub use approval::{Approval, Draft, EditRate, Reception};
pub use candidate::{Candidate, Fate, Suggestion};
pub use gate::{GateSignal, Judgment};
pub use journal::{EntryError, JournalEntry, RecordedEntry, digest, journal_day, journal_path};
pub use miner::{Correction, HouseRule, RuleStatus};
pub use pass::{Demotion, Pass};
pub use queue::{ChangeKind, KeepRate, Queued};
pub use review::{Grade, Schedule};
pub use state::{STATE_PATH, SettleAs};
pub use strength::{Strength, Verdict};
pub use wake::Wake;

/// What `engram-loop` needs to run the processes.
#[doc(hidden)]
pub mod plumbing {
    pub use crate::{
        activity::{Returned, WINDOW_DAYS, activity},
        candidate::{Staged, gather, ingest},
        event::{Event, Happening},
        likeness::{Space, overlap},
        miner::{mine, texts_to_mine},
        pass::{Sizes, decide},
        policy::{Policy, Process},
        record::{Canary, Record},
        review::batch,
        strength::Tally,
    };

    /// A short name for whatever `parts` identify.
    pub fn short_id(parts: &[&str]) -> String {
        engram_model::Checksum::of(parts.join("\0")).to_string()[..10].to_owned()
    }
}

/// The one of `all` whose name is `text`, in any letter case.
fn named<T: Copy + std::fmt::Debug>(all: &[T], text: &str) -> Option<T> {
    all.iter()
        .copied()
        .find(|known| format!("{known:?}").eq_ignore_ascii_case(text.trim()))
}
