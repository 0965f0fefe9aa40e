//! Why the store could not read or write.

use std::{
    io,
    path::{Path, PathBuf},
};

/// Why the store could not read or write.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The operating system refused.
    #[error("can't {action} {}: {source}", path.display())]
    Io {
        /// What was tried.
        action: &'static str,
        /// The file that it was tried on.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// A domain's root is missing or is a file.
    #[error("{} is not a folder; give the folder that holds the notes", .0.display())]
    NotAFolder(PathBuf),
    /// A path is not one that a domain can hold.
    #[error("`{path}` {reason}; use a plain path inside the domain")]
    #[non_exhaustive]
    BadPath {
        /// The path as given.
        path: String,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// A file is past the size limit.
    #[error("{0} is larger than the limit of 32 MiB; split it, or name it in .engramignore")]
    TooLarge(String),
    /// A file is not the version that the change was planned against.
    #[error("conflict: {0} has changed since it was read; read it again and repeat the change")]
    Conflict(String),
    /// A new file's path is taken.
    #[error("{0} already exists; edit it, or choose another name")]
    Exists(String),
    /// A change names a domain that is not locked or not open.
    #[error("the change touches the domain `{0}`, which is not open; add it and try again")]
    DomainNotOpen(String),
    /// Another process has held a lock for too long.
    #[error("another process has held {} for over a minute; wait for it or stop it", .0.display())]
    Busy(PathBuf),
    /// A stored file was written by a newer version.
    #[error(
        "{} has format version {found}, and this engram reads up to {known}; upgrade engram",
        path.display()
    )]
    #[non_exhaustive]
    NewerFormat {
        /// The file.
        path: PathBuf,
        /// The version that the file has.
        found: u64,
        /// The newest version that this build reads.
        known: u64,
    },
    /// A stored file can't be understood.
    #[error("{} is damaged ({cause}); restore it from a backup or move it away", path.display())]
    #[non_exhaustive]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What the reader stumbled on.
        cause: String,
    },
    /// A file was edited after the change that is to be undone.
    #[error(
        "{path} has been edited since change {change}; undo the later changes first, or edit it \
         by hand"
    )]
    #[non_exhaustive]
    EditedSince {
        /// The change's id.
        change: String,
        /// The file.
        path: String,
    },
    /// The text of the change was purged.
    #[error("change {0} can't be undone: its text was purged")]
    Purged(String),
    /// The database that several servers share is away, or can't be used.
    #[error("the database can't be used: {cause}")]
    #[non_exhaustive]
    Database {
        /// What is wrong, and what to do about it.
        cause: String,
    },
    /// A lock passed to another server while this one was paused or cut off.
    #[error(
        "this server was held up for so long that another took over, so nothing was changed; try again"
    )]
    LeaseLost,
}

/// Returns a function that adds the action and the path to an I/O error.
pub(crate) fn io_error(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> StoreError {
    move |source| StoreError::Io {
        action,
        path: path.to_owned(),
        source,
    }
}
