use std::path::PathBuf;

use engram_graph::PlanError;
use engram_index::IndexError;
use engram_model::{Checksum, EditError};
use engram_store::StoreError;

/// What went wrong. Each message names the cause and the next step.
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
    Reflect(#[from] engram_reflect::ReflectError),
    /// git or GitHub did not take a run's changes.
    #[error("{0}")]
    Delivery(String),
    /// No domain is open.
    #[error("no domain is registered; run `engram init DIR`, or name a folder with --root DIR")]
    NoDomains,
    /// No open domain has that name.
    #[error(
        "there is no domain `{name}`; {}",
        offer("the domains are", known, "run `engram init DIR`")
    )]
    #[non_exhaustive]
    UnknownDomain {
        /// The name asked for.
        name: String,
        /// The names that there are.
        known: Vec<String>,
    },
    /// Two domains have one name, or one lies inside the other.
    #[error("the domains at {} and {} {clash}", first.display(), second.display())]
    #[non_exhaustive]
    DomainClash {
        /// One folder.
        first: PathBuf,
        /// The other.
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
        /// The name asked for.
        id: String,
        /// The addresses of engrams with like titles.
        nearest: Vec<String>,
    },
    /// Several engrams have that name.
    #[error("`{id}` names several engrams; use one of their addresses: {}", rivals.join(", "))]
    #[non_exhaustive]
    Ambiguous {
        /// The name asked for.
        id: String,
        /// Their addresses and paths.
        rivals: Vec<String>,
    },
    /// The engram is not the version that the caller read.
    #[error(
        "conflict: {path} now has the checksum {found}, not {expected}; read it again and repeat the change"
    )]
    #[non_exhaustive]
    Conflict {
        /// The file.
        path: String,
        /// What the caller expected.
        expected: Checksum,
        /// What is there.
        found: Checksum,
    },
    /// The scope does not allow it.
    #[error("{0}")]
    Forbidden(String),
    /// The new text holds what looks like a credential.
    #[error(
        "line {line} of {path} looks like {kind}; note where the secret is kept instead, or pass --force if it is none"
    )]
    #[non_exhaustive]
    Credential {
        /// The file.
        path: String,
        /// The line.
        line: usize,
        /// What it looks like.
        kind: &'static str,
    },
    /// The config file can't be used.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Config {
        /// The file.
        path: PathBuf,
        /// What is wrong, and what to do.
        cause: String,
    },
    /// An argument makes no sense.
    #[error("{0}")]
    Invalid(String),
}

impl From<EditError> for Error {
    fn from(error: EditError) -> Self {
        Self::Plan(error.into())
    }
}

fn offer(lead: &str, names: &[String], otherwise: &str) -> String {
    if names.is_empty() {
        otherwise.to_owned()
    } else {
        format!("{lead}: {}", names[..names.len().min(30)].join(", "))
    }
}
