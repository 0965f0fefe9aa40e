//! The hidden fields that every form of a page carries.

use askama::Template;

use crate::secret;

/// Renders as the fields that tie a form to its sign-in, and to this showing of its page.
#[derive(Template)]
#[template(path = "form_tokens.html")]
pub(crate) struct FormTokens {
    csrf: String,
    once: String,
}

impl FormTokens {
    pub(crate) fn new(csrf_token: &str) -> Self {
        Self {
            csrf: csrf_token.to_owned(),
            once: secret::random(),
        }
    }
}
