//! What the forms on a reflection send.

use serde::Deserialize;

use crate::refusal::Refusal;

/// An edit, a comment or the resolving of a thread. In a query string it opens an editor.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ChangeForm {
    /// `edit`, `comment` or `resolve`.
    pub(super) action: String,
    pub(super) section: String,
    /// The version of the section or pact that the edit is based on.
    pub(super) version: String,
    /// The thread that a comment answers, or nothing to start one.
    pub(super) thread: String,
    /// The passage that a comment is about.
    pub(super) quote: String,
    pub(super) text: Option<String>,
}

/// What a person is writing on the page, and why it could not be saved.
pub(super) struct Draft {
    pub(super) form: ChangeForm,
    pub(super) refusal: Option<Refusal>,
}

impl ChangeForm {
    pub(super) fn is_edit(&self) -> bool {
        self.action == "edit"
    }
}

impl Draft {
    /// Returns what an editor starts with: the person's unsaved text, or else `saved`.
    pub(super) fn text_or<'a>(&'a self, saved: &'a str) -> &'a str {
        self.form.text.as_deref().unwrap_or(saved)
    }

    /// Returns why the text was not saved.
    pub(super) fn problem(&self) -> Option<&str> {
        let refusal = self.refusal.as_ref()?;
        Some(&refusal.message)
    }
}
