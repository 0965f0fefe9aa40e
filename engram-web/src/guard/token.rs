//! Lets an agent or a runner in by its bearer token.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};

use super::body;
use crate::{
    app::App, refusal::Refusal, request_log, secret, turns::run_at_once, visitor::Visitor,
};

/// Guards MCP, hooks and runs, and hands the handler a [`Visitor`].
///
/// These routes accept no cookie, so another site can't make a browser call them.
pub(crate) async fn require_token(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let (mut head, body) = request.into_parts();
    let digest = match bearer_token(&head.headers) {
        Some(token) if app.is_shared => secret::digest(token),
        _ => return Ok(ask_for_token()),
    };
    let worker_app = app.clone();
    let uri = head.uri.clone();
    let Some(visitor) = run_at_once(move || identify(&worker_app, digest, uri.path())).await?
    else {
        return Ok(ask_for_token());
    };
    if let Some(account) = &visitor.account {
        request_log::name_account(&head, account);
    }
    let body = body::read(body, app.options.body_timeout).await?;
    head.extensions.insert(visitor);
    Ok(next.run(Request::from_parts(head, body.into())).await)
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let line = headers.get(header::AUTHORIZATION)?.to_str().ok()?;
    let (scheme, token) = line.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

/// Returns the visitor whose token has this digest, if that token opens `path`.
fn identify(app: &App, digest: String, path: &str) -> Result<Option<Visitor>, Refusal> {
    // A run's token opens only the tools. It stands in for the token that started the run, so it
    // works only while that one does.
    let run = if path == "/mcp" {
        app.runs.with_agent_token(&digest)
    } else {
        None
    };
    let digest = match &run {
        Some(run) => run.runner_token_digest.clone(),
        None => digest,
    };
    // A failure here is held back until the token is known to be good, since it names files.
    let memory = app.host.memory();
    let accounts = app.accounts()?;
    let Some(account) = accounts.owner_of_token(&digest) else {
        return Ok(None);
    };
    let mut visitor = Visitor::agent(&memory?, &accounts, account, digest);
    if let Some(run) = run {
        visitor.memory = run.memory(&visitor, &accounts)?;
    }
    Ok(Some(visitor))
}

fn ask_for_token() -> Response {
    let message = "the token is missing, revoked or expired; \
                   make a new one on your account's page, or with `engram users token NAME` on the server";
    let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
    (StatusCode::UNAUTHORIZED, challenge, message).into_response()
}
