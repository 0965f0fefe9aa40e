//! What experience taught, as pure functions: the journal and state that an agent which starts each
//! run with no memory hands to the next one.
//!
//! ```
//! use engram_learn::{Entry, Recorded};
//! use engram_model::Engram;
//!
//! let mut day = Engram::parse("journal/2026-06-01.md", b"");
//! let entry = Entry::new("Rerun the invoice export once the 02:00 backup has finished");
//! day.append(&entry.render("09:30", "tool/1")?)?;
//! assert_eq!(Recorded::all_in(&day)[0].entry, entry);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod journal;
mod state;
mod wake;

pub use journal::{Entry, EntryError, Recorded, digest, journal_day, journal_path};
pub use state::{STATE_PATH, Settled};
pub use wake::Wake;
