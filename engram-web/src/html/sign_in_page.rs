//! The sign-in form, which stands in for every page until the visitor has a session.

use askama::Template;
use axum::{http::StatusCode, response::Response};

use super::frame::Page;
use crate::refusal::Refusal;

#[derive(Template)]
#[template(path = "sign_in.html")]
pub(crate) struct SignInPage<'a> {
    /// A server with no accounts takes no password, and points to its link instead.
    pub(crate) is_shared: bool,
    /// Why the last attempt failed.
    pub(crate) problem: Option<&'a str>,
    /// The page to go to after signing in.
    pub(crate) next: &'a str,
}

impl SignInPage<'_> {
    pub(crate) fn respond(&self, status: StatusCode) -> Result<Response, Refusal> {
        let mut page = Page::new("Sign in", self)?;
        page.status = status;
        page.respond(None, None)
    }
}
