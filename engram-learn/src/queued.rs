//! A change that waits for a person to keep or revert it. It is stored in the ledger.

use std::fmt;

use engram_model::{Checksum, Date, Engram};
use serde::{Deserialize, Serialize};

use crate::names::variant_name;

/// A change in the keep-or-revert queue.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Queued {
    /// The id by which a person keeps or reverts it.
    pub id: String,
    /// What consolidation did.
    pub kind: ChangeKind,
    /// The day on which it was made.
    pub day: Date,
    /// The engram's file.
    pub path: String,
    /// The lesson, for a promotion.
    pub text: String,
    /// The markdown that a promotion wrote.
    pub body: String,
    /// The signals behind it.
    pub why: String,
    /// Whether it was kept, once that is decided.
    pub kept: Option<bool>,
    /// Whether it was kept without asking.
    pub automatic: bool,
    /// Whether its engram has left the domain, or another has taken its path.
    pub gone: bool,
    /// The draft's version as it was written.
    pub checksum: Option<Checksum>,
    /// The change in the history that keeping or reverting made.
    pub change: Option<String>,
}

/// What consolidation did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ChangeKind {
    /// It wrote a draft engram.
    Promotion,
    /// It wrote a draft engram that may contradict something. This is never kept automatically.
    Contested,
    /// It weakened an engram in ranking.
    Demotion,
    /// An agent wrote a draft engram from a past session.
    Import,
}

impl Queued {
    /// Returns a change that nobody has decided on, with no text or body.
    pub(crate) fn undecided(
        id: String,
        kind: ChangeKind,
        day: Date,
        path: String,
        why: String,
    ) -> Self {
        Self {
            id,
            kind,
            day,
            path,
            text: String::new(),
            body: String::new(),
            why,
            kept: None,
            automatic: false,
            gone: false,
            checksum: None,
            change: None,
        }
    }

    /// Returns the undecided change for `draft`, which an agent wrote from the session `source`.
    #[doc(hidden)]
    pub fn import(id: String, day: Date, draft: &Engram, source: &str) -> Self {
        let summary = draft.summary();
        let why = format!("drafted from {source}");
        Self {
            text: summary.title.clone(),
            body: draft.body().trim_start().to_owned(),
            checksum: Some(summary.checksum),
            ..Self::undecided(id, ChangeKind::Import, day, summary.path.clone(), why)
        }
    }

    /// Returns a sentence that tells a person what keeping the change does.
    pub fn on_keep(&self) -> &'static str {
        match self.kind {
            ChangeKind::Demotion => {
                "It goes on ranking 15% lower, until it has helped in three sessions."
            }
            ChangeKind::Promotion | ChangeKind::Contested | ChangeKind::Import => {
                "The draft becomes stable."
            }
        }
    }

    /// Returns a sentence or two that tell a person what reverting the change does.
    pub fn on_revert(&self) -> &'static str {
        match self.kind {
            ChangeKind::Demotion => "It ranks as before. Its file was never changed.",
            ChangeKind::Import => "The draft is removed, or archived if someone has edited it.",
            ChangeKind::Promotion | ChangeKind::Contested => {
                "The draft is removed, or archived if someone has edited it. \
                 The lesson is not promoted again."
            }
        }
    }

    pub(crate) fn is_reverted(&self) -> bool {
        self.kept == Some(false)
    }
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&variant_name(self))
    }
}
