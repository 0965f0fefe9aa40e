//! What can go wrong, and the kinds by which a caller tells failures apart.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use engram_graph::PlanError;
use engram_index::IndexError;
use engram_model::{Checksum, EditError};
use engram_reflect::ReflectError;
use engram_store::{
    StoreError,
    plumbing::{GitError, GitHubError},
};

/// How many names an error offers in place of one that was not found.
const MAX_OFFERED_NAMES: usize = 30;

/// What went wrong. Each message names the cause and the next step, and [`kind`](Self::kind) sorts
/// the errors into a few groups.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Reading or writing failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// Indexing or embedding failed.
    #[error(transparent)]
    Index(#[from] IndexError),
    /// The change can't be made.
    #[error(transparent)]
    Plan(#[from] PlanError),
    /// A journal entry would not help the next run.
    #[error(transparent)]
    JournalEntry(#[from] engram_learn::EntryError),
    /// A page for people can't be read or changed.
    #[error(transparent)]
    Reflect(#[from] ReflectError),
    /// git or GitHub failed.
    #[error("{0}")]
    Delivery(String),
    /// GitHub asks for a wait before the next request.
    #[error("{cause}")]
    #[non_exhaustive]
    RateLimited {
        /// What GitHub refused, and for how long.
        cause: String,
        /// How long to wait.
        wait: Duration,
    },
    /// No domain is open.
    #[error(
        "no domain is registered, or none that you may read; run `engram init DIR`, name a folder \
         with --root DIR, or ask for a right on a shared server"
    )]
    NoDomains,
    /// No open domain has that name.
    #[error(
        "there is no domain `{name}`; {}",
        offer("the domains are", known, "run `engram init DIR`")
    )]
    #[non_exhaustive]
    UnknownDomain {
        /// The name that was asked for.
        name: String,
        /// The names that there are.
        known: Vec<String>,
    },
    /// Two domains have one name, or one lies inside the other.
    #[error("the domains at {} and {} {clash}", first.display(), second.display())]
    #[non_exhaustive]
    DomainClash {
        /// The folder of one domain.
        first: PathBuf,
        /// The folder of the other.
        second: PathBuf,
        /// How they clash, and what to do.
        clash: String,
    },
    /// No engram has that name.
    #[error(
        "engram `{id}` not found; {}",
        offer("the nearest are", nearest, "search for it to get its address")
    )]
    #[non_exhaustive]
    NotFound {
        /// The name that was asked for.
        id: String,
        /// The addresses of engrams with like titles.
        nearest: Vec<String>,
    },
    /// Several engrams have that name.
    #[error("`{id}` names several engrams; use one of their addresses: {}", rivals.join(", "))]
    #[non_exhaustive]
    Ambiguous {
        /// The name that was asked for.
        id: String,
        /// The addresses and paths of those engrams.
        rivals: Vec<String>,
    },
    /// The engram is not the version that the caller read.
    #[error(
        "conflict: {path} now has the checksum {found}, not {expected}; read it again and repeat \
         the change"
    )]
    #[non_exhaustive]
    Conflict {
        /// The engram's file.
        path: String,
        /// The checksum that the caller expected.
        expected: Checksum,
        /// The checksum that the file has.
        found: Checksum,
    },
    /// The scope does not allow it.
    #[error("{0}")]
    Forbidden(String),
    /// The new text holds what looks like a credential.
    #[error(
        "line {line} of {path} looks like {kind}; note where the secret is kept instead, or pass \
         --force if it is none"
    )]
    #[non_exhaustive]
    Credential {
        /// The file that was to hold it.
        path: String,
        /// The line, counted from 1.
        line: usize,
        /// What it looks like.
        kind: &'static str,
    },
    /// The config file can't be used.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Config {
        /// The config file.
        path: PathBuf,
        /// What is wrong, and what to do.
        cause: String,
    },
    /// An argument makes no sense.
    #[error("{0}")]
    Invalid(String),
    /// A registered domain's folder can't be opened.
    #[error("the domain `{name}` is unavailable: {reason}")]
    #[non_exhaustive]
    DomainUnavailable {
        /// The domain's name.
        name: String,
        /// Why, and what to do.
        reason: String,
    },
    /// A model that is needed is switched off, missing or still loading.
    #[error("{reason}")]
    #[non_exhaustive]
    ModelUnavailable {
        /// Why, and what to do.
        reason: String,
    },
    /// Nothing is written into a checkout while git is in the middle of something there.
    #[error(
        "nothing was written, since a git {operation} is under way in `{domain}` and could take \
         the change with it; try again once it has ended{}",
        give_back(text)
    )]
    #[non_exhaustive]
    RepositoryBusy {
        /// The domain that lies in the checkout.
        domain: String,
        /// What git is doing, such as `rebase`.
        operation: &'static str,
        /// The lines that were to be added.
        text: String,
    },
    /// The history has no such change.
    #[error("there is no change `{id}` in these domains; `engram log` lists them")]
    #[non_exhaustive]
    UnknownChange {
        /// The id that was asked for.
        id: String,
    },
    /// The change has been reverted before.
    #[error("change {id} is undone already; undo that undo to bring it back")]
    #[non_exhaustive]
    AlreadyUndone {
        /// The change's id.
        id: String,
    },
    /// All of the actor's own changes are reverted, or it has made none.
    #[error("{actor} has no change left to undo; name one that `engram log` lists")]
    #[non_exhaustive]
    NothingToUndo {
        /// Who asked.
        actor: String,
    },
    /// No change or rule of that id waits for a person.
    #[error("no {what} `{id}` waits for a decision; `engram learn` lists those that do")]
    #[non_exhaustive]
    NothingToDecide {
        /// `change` or `rule`.
        what: &'static str,
        /// The id that was asked for.
        id: String,
    },
    /// No unattended run has that id, or it has ended.
    #[error("no run `{id}` is under way")]
    #[non_exhaustive]
    UnknownRun {
        /// The id that was asked for.
        id: String,
    },
    /// Learning is paused, because a pass would have changed too much at once.
    #[error("{reason}")]
    #[non_exhaustive]
    CanaryTripped {
        /// What the pass would have done, and how to end the pause.
        reason: String,
    },
    /// The machine failed at something that it should always be able to do.
    #[error("{cause}")]
    #[non_exhaustive]
    System {
        /// What failed, and what to do.
        cause: String,
    },
}

/// The group that an [`Error`] belongs to, which says what a caller can do about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The request makes no sense. Correct it.
    InvalidInput,
    /// What the request names does not exist, or lies outside the scope.
    NotFound,
    /// The scope does not allow the request.
    Forbidden,
    /// The request does not fit how things stand. Look again, and then repeat it.
    Conflict,
    /// Something that the request needs is missing or busy. It may work later.
    Unavailable,
    /// A file of engram's own, the set-up or the machine is at fault.
    Internal,
}

impl Error {
    /// Returns the group that this error belongs to.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Store(error) => store_error_kind(error),
            Self::Index(error) => index_error_kind(error),
            Self::Plan(error) => plan_error_kind(error),
            Self::Reflect(error) => reflect_error_kind(error),
            Self::JournalEntry(_)
            | Self::DomainClash { .. }
            | Self::Ambiguous { .. }
            | Self::Credential { .. }
            | Self::Invalid(_) => ErrorKind::InvalidInput,
            Self::NoDomains
            | Self::UnknownDomain { .. }
            | Self::NotFound { .. }
            | Self::UnknownChange { .. }
            | Self::NothingToUndo { .. }
            | Self::NothingToDecide { .. }
            | Self::UnknownRun { .. } => ErrorKind::NotFound,
            Self::Forbidden(_) => ErrorKind::Forbidden,
            Self::Conflict { .. } | Self::AlreadyUndone { .. } | Self::CanaryTripped { .. } => {
                ErrorKind::Conflict
            }
            Self::Delivery(_)
            | Self::RateLimited { .. }
            | Self::DomainUnavailable { .. }
            | Self::ModelUnavailable { .. }
            | Self::RepositoryBusy { .. } => ErrorKind::Unavailable,
            Self::Config { .. } | Self::System { .. } => ErrorKind::Internal,
        }
    }

    /// Returns the message for a caller on another machine, who is not to learn this one's paths.
    #[doc(hidden)]
    pub fn for_remote_caller(&self) -> String {
        match self {
            Self::Store(_)
            | Self::Index(_)
            | Self::Delivery(_)
            | Self::DomainClash { .. }
            | Self::Config { .. }
            | Self::DomainUnavailable { .. }
            | Self::ModelUnavailable { .. }
            | Self::System { .. } => without_paths(&self.to_string()),
            _ => self.to_string(),
        }
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid(message.into())
    }

    pub(crate) fn model_unavailable(reason: impl Into<String>) -> Self {
        Self::ModelUnavailable {
            reason: reason.into(),
        }
    }

    // This is no `From` impl, which would put the store's plumbing in the public API.

    pub(crate) fn from_github(error: GitHubError) -> Self {
        let cause = error.to_string();
        match error.wait {
            Some(wait) => Self::RateLimited { cause, wait },
            None => Self::Delivery(cause),
        }
    }
}

#[doc(hidden)]
impl From<GitError> for Error {
    fn from(error: GitError) -> Self {
        Self::Delivery(error.to_string())
    }
}

impl From<EditError> for Error {
    fn from(error: EditError) -> Self {
        Self::Plan(error.into())
    }
}

fn store_error_kind(error: &StoreError) -> ErrorKind {
    match error {
        StoreError::BadPath { .. } | StoreError::TooLarge(_) => ErrorKind::InvalidInput,
        StoreError::NotAFolder(_) | StoreError::DomainNotOpen(_) => ErrorKind::NotFound,
        StoreError::Conflict(_)
        | StoreError::Exists(_)
        | StoreError::EditedSince { .. }
        | StoreError::Purged(_) => ErrorKind::Conflict,
        StoreError::Busy(_) | StoreError::Database { .. } | StoreError::LeaseLost => {
            ErrorKind::Unavailable
        }
        _ => ErrorKind::Internal,
    }
}

fn index_error_kind(error: &IndexError) -> ErrorKind {
    match error {
        IndexError::QueryTooLong => ErrorKind::InvalidInput,
        IndexError::Download { .. } | IndexError::Model { .. } => ErrorKind::Unavailable,
        _ => ErrorKind::Internal,
    }
}

fn plan_error_kind(error: &PlanError) -> ErrorKind {
    match error {
        PlanError::Exists { .. } | PlanError::AlreadySuperseded { .. } => ErrorKind::Conflict,
        _ => ErrorKind::InvalidInput,
    }
}

fn reflect_error_kind(error: &ReflectError) -> ErrorKind {
    match error {
        ReflectError::NotFound(_) | ReflectError::NoPage { .. } => ErrorKind::NotFound,
        ReflectError::Conflict | ReflectError::PersonWrote => ErrorKind::Conflict,
        _ => ErrorKind::InvalidInput,
    }
}

/// Returns `message` with only the last name of each absolute path in it.
pub(crate) fn without_paths(message: &str) -> String {
    const SEPARATORS: [char; 2] = ['/', '\\'];
    let mut words: Vec<String> = Vec::new();
    let mut is_in_path = false;
    for word in message.split(' ') {
        let bare = word.trim_start_matches(['\'', '"', '`', '(']);
        // A path with a space in it goes on in the next word.
        let goes_on = is_in_path && word.contains(SEPARATORS);
        is_in_path = goes_on || Path::new(bare).is_absolute();
        if goes_on {
            words.pop();
        }
        words.push(match word.rsplit_once(SEPARATORS) {
            Some((_, name)) if is_in_path => {
                format!("{}…/{name}", &word[..word.len() - bare.len()])
            }
            _ => word.to_owned(),
        });
    }
    words.join(" ")
}

fn give_back(text: &str) -> String {
    if text.is_empty() {
        return String::new();
    }
    format!(". The text was:\n{text}")
}

/// Lists `names` after `lead`, or returns `otherwise` if there are none.
fn offer(lead: &str, names: &[String], otherwise: &str) -> String {
    if names.is_empty() {
        return otherwise.to_owned();
    }
    let shown = &names[..names.len().min(MAX_OFFERED_NAMES)];
    format!("{lead}: {}", shown.join(", "))
}
