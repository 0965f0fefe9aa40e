//! Lets a person in by their session cookie, and a form by its CSRF token.

use std::sync::Arc;

use axum::{
    Form,
    body::{Body, Bytes},
    extract::{FromRequest, Request, State},
    http::{HeaderMap, Method, StatusCode, request::Parts},
    middleware::Next,
    response::Response,
};

use serde::Deserialize;

use super::body;
use crate::{
    app::App, cookie, html::SignInPage, refusal::Refusal, request_log, secret, sessions::Session,
    sync::lock, turns::run_at_once, visitor::Visitor,
};

/// Guards the pages. It hands the handler a [`Visitor`], or answers with the sign-in form.
pub(crate) async fn require_session(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let (mut head, body) = request.into_parts();
    let Some(session) = find_session(&app, &head.headers) else {
        return ask_to_sign_in(&app, &head);
    };
    let worker_app = app.clone();
    let Some(visitor) = run_at_once(move || identify(&worker_app, session)).await? else {
        return ask_to_sign_in(&app, &head);
    };
    if let Some(account) = &visitor.account {
        request_log::name_account(&head, account);
    }
    let body = body::read(body, app.options.body_timeout).await?;
    if !head.method.is_safe() {
        check_csrf_token(&head, body.clone(), &visitor).await?;
    }
    head.extensions.insert(visitor);
    Ok(next.run(Request::from_parts(head, body.into())).await)
}

fn find_session(app: &App, headers: &HeaderMap) -> Option<Session> {
    cookie::values(&app.options, headers)
        .into_iter()
        .find_map(|value| lock(&app.sessions).get(value))
}

/// Returns the visitor behind a session, or `None` if its account is gone or has a new password.
fn identify(app: &App, session: Session) -> Result<Option<Visitor>, Refusal> {
    let memory = app.host.memory()?;
    let Some(login) = session.login else {
        return Ok(Some(Visitor::owner(memory, session.csrf_token)));
    };
    let accounts = app.accounts()?;
    if accounts.password_hash(&login.account) != Some(&login.password_hash) {
        return Ok(None);
    }
    let visitor = Visitor::person(&memory, &accounts, &login.account, session.csrf_token);
    Ok(Some(visitor))
}

/// Answers with the sign-in form, which then leads to the page that was asked for.
fn ask_to_sign_in(app: &App, head: &Parts) -> Result<Response, Refusal> {
    let next = match head.uri.path_and_query() {
        Some(target) if head.method == Method::GET => target.as_str(),
        _ => "/",
    };
    let page = SignInPage {
        is_shared: app.is_shared,
        problem: None,
        next,
    };
    page.respond(StatusCode::UNAUTHORIZED)
}

/// Refuses a form that does not carry the token of the visitor's session.
async fn check_csrf_token(head: &Parts, body: Bytes, visitor: &Visitor) -> Result<(), Refusal> {
    #[derive(Deserialize)]
    struct TokenField {
        csrf: String,
    }

    // Reading a form consumes its request, and the handler has yet to read the real one.
    let mut copy = Request::from_parts(head.clone(), Body::from(body));
    *copy.method_mut() = Method::POST;
    match Form::<TokenField>::from_request(copy, &()).await {
        Ok(form) if secret::is_same(&form.csrf, &visitor.secret) => Ok(()),
        _ => Err(Refusal::forbidden(
            "the form is from another sign-in; go back, copy your text, and load the page again",
        )),
    }
}
