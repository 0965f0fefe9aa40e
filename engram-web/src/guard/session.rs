//! Lets a person in by their session cookie, and a form by its CSRF token.

use std::sync::Arc;

use axum::{
    body::Body,
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header, request::Parts},
    middleware::Next,
    response::Response,
};

use super::body;
use crate::{
    app::App,
    cookie,
    fields::{CSRF, Fields},
    html::{Page, ResendPage, SignInPage, WaysIn},
    refusal::Refusal,
    request_log, secret,
    sessions::Sessions,
    turns::run_at_once,
    visitor::Visitor,
};

const FORM_CONTENT_TYPE: &[u8] = b"application/x-www-form-urlencoded";

/// Guards the pages. It hands the handler a [`Visitor`] and the [`Fields`] of the form or the query,
/// or answers with the sign-in form.
pub(crate) async fn require_session(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let (mut head, body) = request.into_parts();
    let Some(visitor) = signed_in_visitor(&app, &head.headers).await? else {
        return ask_to_sign_in(&app, &head, body).await;
    };
    if let Some(account) = &visitor.account {
        request_log::name_account(&head, account);
    }
    let body = body::read(body, app.options.body_timeout).await?;
    let fields = if head.method.is_safe() {
        Fields::parse(head.uri.query().unwrap_or_default().as_bytes())
    } else {
        Fields::parse(&body)
    };
    if !head.method.is_safe() && !secret::is_same(fields.get(CSRF), &visitor.secret) {
        return refuse_foreign_form(&head, &fields, &visitor);
    }
    head.extensions.insert(visitor);
    head.extensions.insert(fields);
    Ok(next.run(Request::from_parts(head, Body::empty())).await)
}

/// Returns the person whose cookie is among `headers`, if their sign-in still holds.
pub(crate) async fn signed_in_visitor(
    app: &Arc<App>,
    headers: &HeaderMap,
) -> Result<Option<Visitor>, Refusal> {
    let cookies = Vec::from_iter(
        cookie::sessions(app, headers)
            .into_iter()
            .map(str::to_owned),
    );
    if cookies.is_empty() {
        return Ok(None);
    }
    let app = app.clone();
    run_at_once(move || identify(&app, &cookies)).await
}

fn identify(app: &App, cookies: &[String]) -> Result<Option<Visitor>, Refusal> {
    // A failure here is held back until the cookie is known to be good, since it names files.
    let memory = app.host.memory();
    app.require_trusted_rights()?;
    let mut sessions = app.sessions.all()?;
    let mut known = cookies
        .iter()
        .filter_map(|cookie| Some((cookie, sessions.remove(&Sessions::id_of(cookie))?)));
    let Some((cookie, session)) = known.next() else {
        return Ok(None);
    };
    let memory = memory?;
    let Some(login) = session.login else {
        // The owner's sign-in from before there were accounts must not open a shared instance.
        return Ok((!app.is_shared).then(|| Visitor::owner(memory, cookie)));
    };
    let accounts = app.accounts()?;
    if accounts.login(&login.account).as_ref() != Some(&login) {
        return Ok(None);
    }
    Ok(Some(Visitor::person(
        &memory,
        &accounts,
        &login.account,
        cookie,
    )))
}

/// Answers with the sign-in form, which then leads to the page or the form that was asked for.
async fn ask_to_sign_in(app: &Arc<App>, head: &Parts, body: Body) -> Result<Response, Refusal> {
    let content_type = head.headers.get(header::CONTENT_TYPE);
    let is_form = content_type.is_some_and(|value| value.as_bytes().starts_with(FORM_CONTENT_TYPE));
    let mut unsent = None;
    if is_form && !head.method.is_safe() {
        let body = body::read_from_stranger(app, body)
            .await
            .unwrap_or_default();
        unsent = Some(Fields::parse(&body)).filter(Fields::can_be_resent);
    }
    let page = SignInPage {
        ways_in: WaysIn::of(app).await?,
        problem: None,
        next: if head.method.is_safe() || unsent.is_some() {
            target_of(head)
        } else {
            "/"
        },
        unsent: unsent.as_ref(),
    };
    page.respond(StatusCode::UNAUTHORIZED)
}

/// Refuses a form that does not carry the token of the visitor's session. One from an earlier
/// sign-in is shown to them, and they may send it again.
fn refuse_foreign_form(
    head: &Parts,
    fields: &Fields,
    visitor: &Visitor,
) -> Result<Response, Refusal> {
    let refusal = Refusal::forbidden("the form is from another sign-in; load its page again");
    let mut page = if fields.can_be_resent() {
        ResendPage::page(target_of(head), fields, &visitor.secret)?
    } else {
        Page::explaining(&refusal, &Fields::default())?
    };
    page.status = refusal.status;
    page.respond(None, Some(visitor))
}

fn target_of(head: &Parts) -> &str {
    head.uri
        .path_and_query()
        .map_or("/", |target| target.as_str())
}
