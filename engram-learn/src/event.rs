//! The lines of a domain's ledger of events.
//!
//! This is a durable format: fields may be added, but none may be renamed.

use std::collections::BTreeSet;

use engram_model::{Checksum, Date};
use serde::{Deserialize, Serialize};

use crate::{
    approval::Approval,
    house_rule::HouseRule,
    queued::Queued,
    schedule::{Grade, Schedule},
    staged::Staged,
    strength::{Tally, Verdict},
};

/// One line of the ledger.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    /// The day on which it was recorded.
    pub day: Date,
    /// The actor who caused it.
    pub by: String,
    /// What happened.
    #[serde(flatten)]
    pub what: Happening,
}

/// What an [`Event`] records. Every path is that of an engram's file within the domain.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub enum Happening {
    /// Someone reported on an engram.
    Feedback {
        /// The engram.
        path: String,
        /// The agent session that reported.
        session: String,
        /// A keyed hash of the query that found the engram.
        query: String,
        /// What the engram turned out to be.
        verdict: Verdict,
        /// The reporter's remark, which may be empty.
        note: String,
    },
    /// Someone verified an engram, which answers the doubts recorded before.
    Verified {
        /// The engram.
        path: String,
        /// The id of the verification in the history of changes.
        change: Option<String>,
    },
    /// A change in the history was undone.
    Undone {
        /// The id of that change.
        change: String,
    },
    /// An engram moved.
    Moved {
        /// Its former path.
        from: String,
        /// Its path after the move, or `None` if it left the domain.
        to: Option<String>,
    },
    /// A different engram took a path, and brought what its former domain had learned about it.
    Arrived {
        /// The path that it took.
        path: String,
        /// The reports on it.
        tally: Option<Tally>,
        /// Its review schedule.
        schedule: Option<Schedule>,
    },
    /// Someone answered a review.
    Answered {
        /// The engram under review.
        path: String,
        /// What they thought the engram holds.
        answer: String,
    },
    /// Someone graded the answer to a review.
    Graded {
        /// The engram under review.
        path: String,
        /// How well the answer matched.
        grade: Grade,
    },
    /// A line was staged for consolidation.
    Staged {
        /// The line.
        staged: Staged,
    },
    /// A pass dealt with some staged lines.
    Consumed {
        /// The ids of those lines.
        lines: Vec<String>,
    },
    /// A pass made a change that a person can keep or revert.
    Queued {
        /// The change.
        change: Queued,
    },
    /// A queued change was kept or reverted.
    Decided {
        /// The id of the queued change.
        id: String,
        /// Whether it was kept.
        kept: bool,
        /// Whether it was kept without asking a person.
        automatic: bool,
        /// The id, in the history of changes, of the edit that the decision made.
        change: Option<String>,
    },
    /// The canary stopped a pass.
    Tripped {
        /// What it held back, and why.
        canary: Canary,
    },
    /// A person ended the canary's pause.
    Cleared {
        /// Whether the held changes are allowed, rather than discarded.
        apply: bool,
    },
    /// A pass took place.
    Passed {
        /// The checksum of the policy that it ran under.
        inputs: Checksum,
    },
    /// A person dealt with a draft.
    Approved {
        /// What they did with it.
        approval: Approval,
    },
    /// The miner proposed a house rule.
    Proposed {
        /// The proposal.
        rule: HouseRule,
    },
    /// Someone put a proposal into words.
    Worded {
        /// The id of the proposal.
        id: String,
        /// The wording.
        text: String,
    },
    /// A person accepted or rejected a house rule.
    Ruled {
        /// The id of the rule.
        id: String,
        /// The accepted wording, or `None` if the rule was rejected.
        text: Option<String>,
    },
    /// A house rule became a file of the domain, which from then on says whether it is in force.
    Filed {
        /// The id of the rule.
        id: String,
        /// The id, in the history of changes, of the change that wrote the file.
        change: Option<String>,
    },
}

/// A tripped canary: a pass would have changed unusually much, so it applied nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Canary {
    /// The counts that tripped it, as a message for a person.
    pub why: String,
    /// The ids of the staged lines and the paths of the demotions that it held back.
    pub held: BTreeSet<String>,
}
