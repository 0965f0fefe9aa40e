//! The reasons why a change cannot be planned.

use engram_model::{Date, EditError};

/// Why a change can't be planned.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PlanError {
    /// An edit of one engram failed.
    #[error(transparent)]
    Edit(#[from] EditError),
    /// A file could not be read.
    #[error("{0}")]
    Unreadable(String),
    /// The title is blank, too long or more than one line.
    #[error("the title {0}; give one line of at most 500 characters")]
    BadTitle(&'static str),
    /// An engram with that title or path is there already.
    #[error("`{title}` already exists as {path}; edit that engram, or choose another title")]
    #[non_exhaustive]
    Exists {
        /// The title that is taken.
        title: String,
        /// The file that has it.
        path: String,
    },
    /// A folder or path would not lie inside the domain.
    #[error(
        "`{0}` is not a plain path inside the domain; give one such as `runbooks/db`, \
         with no `..`, no leading `/`, and no name that Windows refuses"
    )]
    BadPath(String),
    /// A window would end before it begins.
    #[error(
        "{path} would hold from {from} to {to}, which is an inverted window; \
         choose another day, or correct it in place if it never held"
    )]
    #[non_exhaustive]
    Inverted {
        /// The engram.
        path: String,
        /// The first day.
        from: Date,
        /// The last day.
        to: Date,
    },
    /// The engram has a successor already.
    #[error("{path} is already superseded by {successor}; supersede that one instead")]
    #[non_exhaustive]
    AlreadySuperseded {
        /// The engram.
        path: String,
        /// The address of its successor.
        successor: String,
    },
    /// The successor is the engram itself or one that it supersedes.
    #[error("{0} is this engram or one that it supersedes; name a newer engram")]
    Cycle(String),
    /// A line or text does not name exactly one bullet.
    #[error(
        "`{given}` names {found} bullets of the engram; \
         give a bullet's line number, or text that only it holds"
    )]
    #[non_exhaustive]
    NoSuchBullet {
        /// What was given.
        given: String,
        /// How many bullets it fits.
        found: usize,
    },
    /// The request would change nothing.
    #[error("{0}")]
    Nothing(&'static str),
}
