//! The lines of a domain's ledger. This is a durable format: fields may be added, and none renamed.

use engram_model::{Checksum, Date};
use serde::{Deserialize, Serialize};

use crate::{
    Approval, Grade, HouseRule, Queued, Schedule, Verdict, candidate::Staged, record::Canary,
    strength::Tally,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[doc(hidden)]
pub struct Event {
    pub day: Date,
    pub by: String,
    #[serde(flatten)]
    pub what: Happening,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
#[doc(hidden)]
pub enum Happening {
    /// `query` is a keyed hash.
    Feedback {
        path: String,
        session: String,
        query: String,
        verdict: Verdict,
        note: String,
    },
    Verified {
        path: String,
        change: Option<String>,
    },
    /// This change in the history was reverted.
    Undone {
        change: String,
    },
    /// With no `to`, it left the domain.
    Moved {
        from: String,
        to: Option<String>,
    },
    /// Another engram is at `path` now, with what its former domain had learned about it.
    Arrived {
        path: String,
        tally: Option<Tally>,
        schedule: Option<Schedule>,
    },
    Answered {
        path: String,
        answer: String,
    },
    Graded {
        path: String,
        grade: Grade,
    },
    Staged {
        staged: Staged,
    },
    /// These staged lines have been dealt with.
    Consumed {
        lines: Vec<String>,
    },
    Queued {
        change: Queued,
    },
    Decided {
        id: String,
        kept: bool,
        automatic: bool,
        change: Option<String>,
    },
    Tripped {
        canary: Canary,
    },
    Cleared {
        apply: bool,
    },
    /// A pass took place, under the settings that have this checksum.
    Passed {
        inputs: Checksum,
    },
    Approved {
        approval: Approval,
    },
    Proposed {
        rule: HouseRule,
    },
    Worded {
        id: String,
        text: String,
    },
    /// With no text, the rule is rejected.
    Ruled {
        id: String,
        text: Option<String>,
    },
}
