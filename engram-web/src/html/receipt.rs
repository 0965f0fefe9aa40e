//! What the page after a form says about what the form did.

use serde::{Deserialize, Serialize};

/// The outcome of a form. It is shown once, on the next page of the same sign-in.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Receipt {
    pub(crate) message: String,
    pub(crate) warnings: Vec<String>,
    pub(crate) undo: Option<Undo>,
    /// A new token or link, which can't be shown again.
    pub(crate) secrets: Vec<Secret>,
}

/// What the button that takes a change back sends.
#[derive(Serialize, Deserialize)]
pub(crate) struct Undo {
    pub(crate) change: String,
    pub(crate) domain: String,
    /// The address of the engram that the change was about, if any.
    pub(crate) engram: String,
    /// The place in a queue from which the change was made, if any.
    pub(crate) back: String,
}

/// A line to copy.
#[derive(Serialize, Deserialize)]
pub(crate) struct Secret {
    pub(crate) label: String,
    pub(crate) line: String,
}

impl Receipt {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            ..Self::default()
        }
    }
}
