//! The things that a lesson can cite. They are stored in the ledger with each staged line.

use engram_model::Date;
use serde::{Deserialize, Serialize};

use crate::{
    names::{short_id, variant_name},
    strength::Verdict,
};

/// One thing that happened in a domain.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Activity {
    /// The id that a candidate cites it by.
    pub id: String,
    /// What kind of thing happened.
    pub kind: ActivityKind,
    /// The day on which it happened.
    pub day: Date,
    /// The agent session in which it happened.
    pub session: String,
    /// The journal file, or the engram that it is about.
    pub path: String,
    /// The Learned line, or the verdict and its note.
    pub text: String,
}

/// The kinds of [`Activity`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ActivityKind {
    /// A journal entry's Learned line.
    Journal,
    /// A report on an engram.
    Feedback,
    /// A search or recall returned an engram.
    Retrieval,
}

impl Activity {
    /// Returns the activity for a report on the engram at `path`.
    pub(crate) fn feedback(
        day: Date,
        path: String,
        session: String,
        query: &str,
        verdict: Verdict,
        note: &str,
    ) -> Self {
        let mut text = variant_name(verdict);
        if !note.is_empty() {
            text = format!("{text}: {note}");
        }
        Self {
            id: short_id(&["feedback", &session, query, &path]),
            kind: ActivityKind::Feedback,
            day,
            session,
            path,
            text,
        }
    }
}
