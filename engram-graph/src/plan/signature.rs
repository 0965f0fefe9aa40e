//! The author and time of a change.

use engram_model::{Date, Value};

/// Who makes a change, and when.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Signature {
    /// `human:<id>`, `process:<id>` or `<tool>/<version>`.
    pub actor: String,
    /// The day to reason from.
    pub today: Date,
    /// The moment, in RFC 3339.
    pub now: String,
}

impl Signature {
    /// Makes a signature of `actor` at the moment `now`, which lies on the day `today`.
    pub fn new(actor: impl Into<String>, today: Date, now: impl Into<String>) -> Self {
        Self {
            actor: actor.into(),
            today,
            now: now.into(),
        }
    }

    /// Returns the map `{ by, at }`, as the fields `generated` and `verified` hold it.
    pub fn stamp(&self) -> Value {
        Value::map([
            ("by", self.actor.as_str().into()),
            ("at", Value::Literal(self.now.clone())),
        ])
    }
}
