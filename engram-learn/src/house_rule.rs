//! House rules, and the corrections behind them. They are stored in the ledger.

use std::{collections::BTreeSet, fmt};

use engram_model::text::excerpt;
use serde::{Deserialize, Serialize};

/// How many characters of each text the description of a correction quotes.
const QUOTED_CHARS: usize = 120;

/// A rule for drafts of one kind. It binds only once a person has accepted it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HouseRule {
    /// The id by which a person accepts or rejects it.
    pub id: String,
    /// The kind of draft.
    pub kind: String,
    /// The rule. Until someone words it, this quotes the most typical correction.
    pub text: String,
    /// The actor who worded it.
    pub worded_by: Option<String>,
    /// Whether it is proposed, accepted or rejected.
    pub status: RuleStatus,
    /// Up to twelve of the corrections behind it.
    pub evidence: Vec<Correction>,
    /// The ids of all the approvals behind it.
    pub(crate) approvals: BTreeSet<String>,
}

/// How a [`HouseRule`] stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RuleStatus {
    /// It waits for a person.
    Proposed,
    /// A person accepted or rewrote it.
    Accepted,
    /// A person rejected it, and it is not proposed again.
    Rejected,
}

/// One edit of a draft, or what a person said of it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Correction {
    /// The words that were taken out.
    pub removed: String,
    /// The words that were put in.
    pub added: String,
    /// The request or reason. It is set only if no words were removed or added.
    pub note: String,
}

impl Correction {
    /// Returns the removed words, the added words and the note. Any of them may be empty.
    pub(crate) fn texts(&self) -> [&str; 3] {
        [&self.removed, &self.added, &self.note]
    }
}

impl fmt::Display for Correction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let removed = excerpt(&self.removed, QUOTED_CHARS);
        let added = excerpt(&self.added, QUOTED_CHARS);
        if removed.is_empty() && added.is_empty() {
            f.write_str(&excerpt(&self.note, QUOTED_CHARS))
        } else if removed.is_empty() {
            write!(f, "add \"{added}\"")
        } else if added.is_empty() {
            write!(f, "leave out \"{removed}\"")
        } else {
            write!(f, "write \"{added}\" in place of \"{removed}\"")
        }
    }
}
