//! Shows the two versions that a merge has left in an engram, side by side.

use askama::Template;
use engram_model::{Conflict, Value};

/// Renders as the two versions. Its buttons belong to the form around it.
#[derive(Template)]
#[template(path = "conflict.html")]
pub(crate) struct ConflictView {
    subject: String,
    /// The version that was shared first and the other one, where `None` is a removal. There are
    /// none if one side has deleted the engram.
    versions: Option<[Option<String>; 2]>,
    may_settle: bool,
}

impl ConflictView {
    pub(crate) fn new(conflict: &Conflict, may_settle: &bool) -> Self {
        let as_text =
            |value: &Option<Value>| value.as_ref().map(|value| value.as_written().into_owned());
        let (subject, versions) = match conflict {
            Conflict::Line { first, second } => {
                ("one line".to_owned(), Some([first.clone(), second.clone()]))
            }
            Conflict::Field { key, first, second } => (
                format!("the property {key}"),
                Some([as_text(first), as_text(second)]),
            ),
            _ => (String::new(), None),
        };
        Self {
            subject,
            versions,
            may_settle: *may_settle,
        }
    }
}
