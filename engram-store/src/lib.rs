//! Which files are in a domain, and how a change lands safely.
//!
//! A [`Folder`] lists and reads the notes of one domain and never writes there. A [`Lock`] is the
//! only way to write: it applies a change set to all of its files or to none, also across a kill, and
//! records it in the [`History`], from which it can be undone. A [`Ledger`] is an append-only file of
//! events.
//!
//! ```
//! # let dir = tempfile::tempdir()?;
//! # std::fs::write(dir.path().join("kiln.md"), "# Kiln")?;
//! let folder = engram_store::Folder::open(dir.path())?;
//! let engrams = folder.read_all(&mut folder.scan()?);
//! assert_eq!(engrams[0].summary().title, "Kiln");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod apply;
#[doc(hidden)]
pub mod disk;
mod error;
mod folder;
mod history;
#[doc(hidden)]
pub mod json;
mod ledger;
mod scan;

pub use apply::{Lock, Recovery};
pub use error::StoreError;
pub use folder::Folder;
pub use history::{Change, ChangedFile, History};
pub use ledger::Ledger;
pub use scan::{FileStamp, Scan, Unread};
