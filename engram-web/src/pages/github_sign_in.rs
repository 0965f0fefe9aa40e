//! Signs a person in through GitHub, or links their account to their user there.
//!
//! What the way back needs travels in a cookie, so it may lead to any server of the instance.

use std::{sync::Arc, time::Duration};

use axum::{
    extract::{RawQuery, State},
    http::{HeaderMap, StatusCode},
    response::{AppendHeaders, IntoResponse, Redirect, Response},
};
use engram_store::plumbing::GitHubUser;

use super::sign_in::start_session;
use crate::{
    accounts::Accounts,
    app::App,
    cookie,
    error::WebError,
    fields::Fields,
    github,
    guard::signed_in_visitor,
    html::{Page, Receipt, Tab, is_local_path},
    refusal::Refusal,
    secret, site,
    turns::run_at_once,
    visitor::Visitor,
};

const PATH: &str = "/sign-in/github";
const COOKIE: &str = "engram_github";
/// GitHub's codes last this long.
const LIFETIME: Duration = Duration::from_mins(10);
const START_AGAIN: &str =
    "that sign-in was not started in this browser, or took too long; start it again";

/// Returns the link with which `visitor`, and no other site on their behalf, links their account.
pub(super) fn link_href(visitor: &Visitor) -> String {
    format!("{PATH}?link={}", link_token(visitor))
}

fn link_token(visitor: &Visitor) -> String {
    secret::digest(&format!("link {}", visitor.secret))
}

/// Sends the browser to GitHub.
pub(crate) async fn start(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
    RawQuery(query): RawQuery,
) -> Result<Response, Refusal> {
    let query = Fields::parse(query.unwrap_or_default().as_bytes());
    explained(move || {
        let memory = app.memory()?;
        let github = github::app_with_secret(memory.config())?;
        let site_url = site::url(&memory, &headers);
        let state = secret::random();
        let verifier = secret::random();
        let request = Fields::default()
            .with("client_id", &github.client_id)
            .with("redirect_uri", &callback_url(&site_url))
            .with("state", &state)
            .with("code_challenge", &secret::challenge_for(&verifier))
            .with("code_challenge_method", "S256")
            .with("allow_signup", "false");
        let attempt = Fields::default()
            .with("state", &state)
            .with("verifier", &verifier)
            .with("next", query.get("next"))
            .with("link", query.get("link"));
        let cookie = cookie::set(
            COOKIE,
            &attempt.encoded(),
            PATH,
            LIFETIME,
            is_secure(&site_url),
        );
        let target = format!("{}/login/oauth/authorize?{}", github.url, request.encoded());
        Ok((cookie, Redirect::to(&target)).into_response())
    })
    .await
}

/// Takes the browser back from GitHub.
pub(crate) async fn finish(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
    RawQuery(query): RawQuery,
) -> Result<Response, Refusal> {
    let query = Fields::parse(query.unwrap_or_default().as_bytes());
    let visitor = signed_in_visitor(&app, &headers).await?;
    explained(move || {
        let attempts = cookie::values(COOKIE, &headers)
            .into_iter()
            .map(|value| Fields::parse(value.as_bytes()));
        let attempt = attempts
            .filter(|attempt| attempt.filled("state").is_some())
            .find(|attempt| secret::is_same(attempt.get("state"), query.get("state")))
            .ok_or_else(|| Refusal::invalid(START_AGAIN))?;
        let Some(code) = query.sent("code") else {
            return Err(Refusal::forbidden(
                "GitHub did not confirm who you are; start again, and allow the app there",
            ));
        };
        let memory = app.memory()?;
        let site_url = site::url(&memory, &headers);
        let github = github::app_with_secret(memory.config())?;
        let user = github
            .user_of_code(code, attempt.get("verifier"), &callback_url(&site_url))
            .map_err(WebError::from)?;

        let mut cookies = Vec::from(cookie::set(
            COOKIE,
            "",
            PATH,
            Duration::ZERO,
            is_secure(&site_url),
        ));
        let next = match attempt.filled("link") {
            Some(token) => {
                let visitor =
                    visitor.filter(|visitor| secret::is_same(&link_token(visitor), &token));
                link(
                    &app,
                    &visitor.ok_or_else(|| Refusal::invalid(START_AGAIN))?,
                    user,
                )?;
                Tab::Account.path()
            }
            None => {
                let session = sign_in(&app, &headers, user)?;
                cookies.extend(cookie::set_session(&app, &session, is_secure(&site_url)));
                Some(attempt.get("next"))
                    .filter(|next| is_local_path(next))
                    .unwrap_or("/")
            }
        };
        Ok((AppendHeaders(cookies), Redirect::to(next)).into_response())
    })
    .await
}

/// Starts a session for `user`, and returns the value of its cookie.
fn sign_in(app: &App, headers: &HeaderMap, user: GitHubUser) -> Result<String, Refusal> {
    let actor = format!("github:{}", user.login);
    let admitted = Accounts::update_as(&app.options.memory.home, &actor, |accounts| {
        let name = accounts.admit_github_user(user)?;
        accounts.login(&name).ok_or_else(|| {
            WebError::Invalid(format!(
                "the account `{name}` is disabled, or is an agent's; ask an administrator"
            ))
        })
    });
    match admitted {
        Err(WebError::Invalid(reason)) => Err(Refusal::new(StatusCode::FORBIDDEN, reason)),
        login => start_session(app, headers, Some(login?)),
    }
}

fn link(app: &App, visitor: &Visitor, user: GitHubUser) -> Result<(), Refusal> {
    let account = visitor.account.as_deref().unwrap_or_default();
    let receipt = Receipt::new(format!(
        "Your account is linked to {} on GitHub.",
        user.login
    ));
    Accounts::update_as(
        &app.options.memory.home,
        &visitor.memory.scope().actor,
        |accounts| accounts.link_github(account, user),
    )?;
    app.receipts.leave(visitor, &receipt);
    Ok(())
}

/// Runs `work`, and shows its refusal as a page.
async fn explained(
    work: impl FnOnce() -> Result<Response, Refusal> + Send + 'static,
) -> Result<Response, Refusal> {
    match run_at_once(work).await {
        Err(refusal) => Page::explaining(&refusal, &Fields::default())?.respond(None, None),
        response => response,
    }
}

fn callback_url(site_url: &str) -> String {
    format!("{site_url}{PATH}/callback")
}

fn is_secure(site_url: &str) -> bool {
    site_url.starts_with("https://")
}
