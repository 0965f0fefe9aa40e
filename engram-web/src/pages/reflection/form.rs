//! What the forms on a reflection send.

use engram_loop::Checksum;

use crate::{fields::Fields, refusal::Refusal};

/// An edit, a comment or the resolving of a thread. In a query string it opens an editor.
pub(super) struct ChangeForm {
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
    pub(super) fn read(fields: &Fields) -> Self {
        Self {
            action: fields.get("action").to_owned(),
            section: fields.get("section").to_owned(),
            version: fields.get("version").to_owned(),
            thread: fields.get("thread").to_owned(),
            quote: fields.get("quote").to_owned(),
            text: fields.sent("text").map(str::to_owned),
        }
    }

    pub(super) fn is_edit(&self) -> bool {
        self.action == "edit"
    }
}

impl Draft {
    /// Returns what an editor starts with: the person's unsaved text, or else `saved`.
    pub(super) fn text_or<'a>(&'a self, saved: &'a str) -> &'a str {
        self.form.text.as_deref().unwrap_or(saved)
    }

    /// Returns the version that an editor is based on.
    ///
    /// That is the one in its link, so that it stays the same when the Back button loads the editor
    /// anew and puts the typed text back. A refusal shows the `present` text, and is based on that.
    pub(super) fn version_or(&self, present: &Checksum) -> String {
        let given = Checksum::parse(&self.form.version).filter(|_| self.refusal.is_none());
        given.unwrap_or(*present).to_string()
    }

    /// Returns why the text was not saved.
    pub(super) fn problem(&self) -> Option<&str> {
        let refusal = self.refusal.as_ref()?;
        Some(&refusal.message)
    }
}
