//! Which files are in a domain, and how a change lands safely.
//!
//! A [`Folder`] lists and reads the notes of one domain and never writes there. A [`Lock`] is the
//! only way to write: it applies a change set to all of its files or to none, also across a kill,
//! and records it in the [`History`], from which it can be undone. A [`Ledger`] is an append-only
//! file of events.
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
mod attachments;
mod board;
mod data;
mod database;
mod disk;
mod error;
mod folder;
mod git;
mod github;
mod history;
#[cfg(feature = "http")]
mod http;
mod json;
mod ledger;
mod process;
mod scan;
mod surroundings;
mod sync;
mod watch;

pub use apply::{Lock, Recovery};
use board::Board;
pub use error::StoreError;
pub use folder::Folder;
pub use history::{Change, ChangedFile, History};
pub use ledger::Ledger;
pub use scan::{FileStamp, Scan, Unread};

/// What the other engram crates need of this one. It is private to the workspace, and may change.
#[doc(hidden)]
pub mod plumbing {
    pub use crate::{
        board::Board,
        data::{DataDir, DomainId, Identified, Tree},
        database::{CallTotals, Fence, Held, Replica, Write},
        git::{
            Checkout, Commit, CommittedFile, Contents, Entry, EntryChange, FileEdit, GitError,
            RemoteBranch, Repository, Step, Worktree, clone, operation_under_way, user_name,
        },
        github::{GitHub, GitHubError},
        history::history_in,
        watch::{Difference, Listing, Watcher},
    };

    #[cfg(feature = "http")]
    pub use crate::github::{Collaborators, DeviceCode, GitHubApp, GitHubUser, Permission};

    pub mod disk {
        pub use crate::disk::{
            create_private_dir, entries, lock, read_if_present, remove_if_present, replace,
            try_lock,
        };
    }

    #[cfg(feature = "http")]
    pub mod http {
        pub use crate::http::{client, client_for_addresses};
    }

    pub mod json {
        pub use crate::json::{load, save};
    }

    pub mod sync {
        pub use crate::sync::lock;
    }

    pub mod process {
        pub use crate::process::{Exit, Output, Program, run_in_shell};
    }
}
