//! The sign-in form, which stands in for every page until the visitor has a session, and the
//! page on which they send a form again that their ended sign-in has held up.

use askama::Template;
use axum::{http::StatusCode, response::Response};

use super::{Page, is_local_path};
use crate::{
    fields::{CSRF, Fields},
    refusal::Refusal,
};

#[derive(Template)]
#[template(path = "sign_in.html")]
pub(crate) struct SignInPage<'a> {
    /// A server with no accounts takes no password, and points to its link instead.
    pub(crate) is_shared: bool,
    /// Why the last attempt failed.
    pub(crate) problem: Option<&'a str>,
    /// The page to go to after signing in.
    pub(crate) next: &'a str,
    /// The form that was sent to `next` after its sign-in had ended.
    pub(crate) unsent: Option<&'a Fields>,
}

/// Shows a form from an earlier sign-in. It is never sent without a click, since it may come from
/// someone else who used the browser.
#[derive(Template)]
#[template(path = "resend.html")]
pub(crate) struct ResendPage<'a> {
    target: &'a str,
    form: Fields,
}

impl ResendPage<'_> {
    pub(crate) fn page(target: &str, form: &Fields, csrf_token: &str) -> Result<Page, Refusal> {
        let body = ResendPage {
            target: if is_local_path(target) { target } else { "/" },
            form: form.with(CSRF, csrf_token),
        };
        Page::new("Send it again", &body)
    }
}

impl SignInPage<'_> {
    pub(crate) fn respond(&self, status: StatusCode) -> Result<Response, Refusal> {
        let mut page = Page::new("Sign in", self)?;
        page.status = status;
        page.respond(None, None)
    }
}
