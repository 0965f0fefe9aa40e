//! The small entries that only a record holds. A checkpoint stores each as an array of its fields.

use engram_model::{Checksum, Date};
use serde::{Deserialize, Serialize, Serializer};

use crate::strength::Tally;

/// A move of an engram within the domain.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Move {
    pub(crate) day: Date,
    pub(crate) from: String,
    pub(crate) to: String,
}

/// A verification, with what it cleared.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Verification {
    /// The id of the verification in the history of changes.
    pub(super) change: Option<String>,
    pub(super) path: String,
    pub(super) tally_before: Tally,
    pub(super) was_flagged: bool,
}

/// What the last pass saw.
#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct LastPass {
    pub(super) policy: Checksum,
    pub(super) revision: u64,
}

// A derived `Deserialize` reads an array in the order of the fields, so only writing is by hand.

impl Serialize for Move {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.day, &self.from, &self.to).serialize(serializer)
    }
}

impl Serialize for Verification {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (
            &self.change,
            &self.path,
            &self.tally_before,
            self.was_flagged,
        )
            .serialize(serializer)
    }
}

impl Serialize for LastPass {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.policy, self.revision).serialize(serializer)
    }
}
