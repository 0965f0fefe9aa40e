//! The options of a change, and what it did.

use std::fmt;

use engram_model::{Address, Checksum};
use engram_sweep::Finding;
use serde::Serialize;

use crate::caller::Caller;

/// Makes changes. Each is checked against the scope, lands whole or not at all, and can be undone.
#[derive(Clone)]
#[non_exhaustive]
pub struct Writer<'a> {
    pub(crate) caller: &'a Caller,
    /// Gives the diff and changes nothing.
    pub dry_run: bool,
    /// Writes text even if it looks like a credential.
    pub force: bool,
    /// Why the change is made, for the history; else a description of the change is used.
    pub reason: Option<String>,
    /// Refuses unless the engram named by the `id` has this checksum.
    pub expect: Option<Checksum>,
    /// Narrows the look-up of an `id` to these domains.
    pub domains: Vec<String>,
}

/// What a change did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Written {
    /// The change's id, for an undo; absent in a dry run and when nothing changed.
    pub change: Option<String>,
    /// The engram that the change is about.
    pub address: Option<Address>,
    /// That engram's file.
    pub path: Option<String>,
    /// That file's checksum afterwards.
    pub checksum: Option<Checksum>,
    /// A unified diff of every file.
    pub diff: String,
    /// Whether it was a dry run.
    pub dry_run: bool,
    /// Engrams like a newly written one, which the writer might extend instead.
    pub similar: Vec<SimilarEngram>,
    /// The findings that the change fixed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixed: Vec<Finding>,
    /// What the writer should know.
    pub warnings: Vec<String>,
}

/// An existing engram that is like a new one.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SimilarEngram {
    /// The engram's address.
    pub address: Address,
    /// The engram's file, relative to its domain.
    pub path: String,
    /// The engram's title.
    pub title: String,
    /// Whether a session has reported it as wrong since it was last verified.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_contradicted: bool,
    /// The start of its closest passage.
    pub snippet: String,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(caller: &'a Caller) -> Self {
        Self {
            caller,
            dry_run: false,
            force: false,
            reason: None,
            expect: None,
            domains: Vec::new(),
        }
    }
}

impl fmt::Debug for Writer<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Writer").finish_non_exhaustive()
    }
}
