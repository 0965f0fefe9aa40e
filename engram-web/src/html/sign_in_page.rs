//! The sign-in form, which stands in for every page until the visitor has a session, and the
//! page on which they send a form again that their ended sign-in has held up.

use std::sync::Arc;

use askama::Template;
use axum::{http::StatusCode, response::Response};
use engram_loop::Config;

use super::{Page, is_local_path, url_encoded};
use crate::{
    app::App,
    fields::{CSRF, Fields},
    refusal::Refusal,
    turns::run_at_once,
};

#[derive(Template)]
#[template(path = "sign_in.html")]
pub(crate) struct SignInPage<'a> {
    pub(crate) ways_in: WaysIn,
    /// Why the last attempt failed.
    pub(crate) problem: Option<&'a str>,
    /// The page to go to after signing in.
    pub(crate) next: &'a str,
    /// The form that was sent to `next` after its sign-in had ended.
    pub(crate) unsent: Option<&'a Fields>,
}

/// How one can sign in to this server.
#[derive(Clone, Copy)]
pub(crate) struct WaysIn {
    /// A server with no accounts takes no password, and points to its link instead.
    has_passwords: bool,
    has_github: bool,
}

/// Shows a form from an earlier sign-in. It is never sent without a click, since it may come from
/// someone else who used the browser.
#[derive(Template)]
#[template(path = "resend.html")]
pub(crate) struct ResendPage<'a> {
    target: &'a str,
    form: Fields,
}

impl WaysIn {
    pub(crate) async fn of(app: &Arc<App>) -> Result<Self, Refusal> {
        let app = app.clone();
        run_at_once(move || {
            let config = Config::load(&app.options.memory.home);
            Ok(Self {
                has_passwords: app.is_shared,
                has_github: app.is_shared
                    && config.is_ok_and(|config| config.github().client_id.is_some()),
            })
        })
        .await
    }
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
