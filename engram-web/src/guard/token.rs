//! Lets an agent or a runner in by its bearer token.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    http::{HeaderMap, StatusCode, header, request::Parts},
    middleware::Next,
    response::{IntoResponse, Response},
};

use engram_loop::Memory;

use super::body;
use crate::{
    accounts::Accounts,
    app::App,
    oauth::Issuer,
    refusal::Refusal,
    relay::{self, Relayed, Route},
    request_log, secret, site,
    turns::run_at_once,
    visitor::Visitor,
};

const MCP_PATH: &str = "/mcp";

/// What the guard makes of a request.
enum Admission {
    Granted(Box<Visitor>),
    /// It belongs to a run that another server holds.
    Elsewhere(Route),
}

/// Guards MCP, hooks and runs, and hands the handler a [`Visitor`].
///
/// These routes accept no cookie, so another site can't make a browser call them.
pub(crate) async fn require_token(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    let worker_app = app.clone();
    let (mut head, admission) = run_at_once(move || {
        let admission = admit(&worker_app, &head)?;
        Ok((head, admission))
    })
    .await?;
    let visitor = match admission {
        Some(Admission::Granted(visitor)) => *visitor,
        Some(Admission::Elsewhere(route)) => {
            let body = body::read(body, app.options.body_timeout).await?;
            return run_at_once(move || route.pass_on(&app, &head, &body)).await;
        }
        None => return run_at_once(move || Ok(ask_for_token(&app, &head))).await,
    };
    if let Some(account) = &visitor.account {
        request_log::name_account(&head, account);
    }
    let body = body::read(body, app.options.body_timeout).await?;
    head.extensions.insert(visitor);
    Ok(next.run(Request::from_parts(head, body.into())).await)
}

pub(crate) fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let line = headers.get(header::AUTHORIZATION)?.to_str().ok()?;
    let (scheme, token) = line.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

fn admit(app: &App, head: &Parts) -> Result<Option<Admission>, Refusal> {
    let relayed = head.extensions.get::<Relayed>();
    let digest = match (relayed, bearer_token(&head.headers)) {
        (Some(relayed), _) => relayed.token_digest.clone(),
        (None, Some(token)) if app.is_shared => secret::digest(token),
        _ => return Ok(None),
    };
    let visitor = identify(app, digest.clone(), head)?;
    // A runner names its run in the path, and a run's agent by its token.
    let run_name = match (&visitor, relay::run_id_in(head.uri.path())) {
        (Some(_), Some(id)) => Some(id),
        (None, _) if head.uri.path() == MCP_PATH => Some(digest.as_str()),
        _ => None,
    };
    if let (Some(relay), Some(run_name), None) = (&app.relay, run_name, relayed)
        && let Some(route) = relay.route_to(run_name, &digest)?
    {
        return Ok(Some(Admission::Elsewhere(route)));
    }
    Ok(visitor.map(|visitor| Admission::Granted(Box::new(visitor))))
}

/// Returns the visitor whose token has this digest, if that token opens the request's path.
fn identify(app: &App, digest: String, head: &Parts) -> Result<Option<Visitor>, Refusal> {
    // A run's token opens only the tools. It stands in for the token that started the run, so it
    // works only while that one does.
    let is_for_tools = head.uri.path() == MCP_PATH;
    let run = app.runs.with_agent_token(&digest).filter(|_| is_for_tools);
    let account_digest = run
        .as_ref()
        .map_or(digest, |run| run.runner_token_digest.clone());
    // A failure here is held back until the token is known to be good, since it names files.
    let memory = app.host.memory();
    app.require_trusted_rights()?;
    let accounts = app.accounts()?;
    if let Some(account) = accounts.owner_of_token(&account_digest) {
        let mut visitor = Visitor::agent(&memory?, &accounts, account, account_digest);
        if let Some(run) = run {
            visitor.memory = run.memory(&visitor, &accounts)?;
        }
        return Ok(Some(visitor));
    }
    match memory {
        Ok(memory) if is_for_tools => Ok(hosted_agent(
            &memory,
            &accounts,
            account_digest,
            &head.headers,
        )),
        _ => Ok(None),
    }
}

/// Returns the visitor whose token from OAuth has this digest. Such a token works only at the address
/// that it was made for.
fn hosted_agent(
    memory: &Memory,
    accounts: &Accounts,
    digest: String,
    headers: &HeaderMap,
) -> Option<Visitor> {
    let issuer = Issuer {
        url: site::url(memory, headers),
    };
    let (account, may_write) = accounts.owner_of_access_token(&digest, &issuer.resource())?;
    let visitor = Visitor::agent(memory, accounts, account, digest);
    Some(if may_write {
        visitor
    } else {
        visitor.only_reading(issuer)
    })
}

pub(crate) fn ask_for_token(app: &App, head: &Parts) -> Response {
    let message = "the token is missing, revoked or expired; \
                   connect the agent again, or make a new token on your account's page, or with `engram users token NAME` on the server";
    let error = bearer_token(&head.headers).map(|_| "invalid_token");
    let issuer = (head.uri.path() == MCP_PATH)
        .then(|| Issuer::of(app, &head.headers).ok())
        .flatten();
    let challenge = issuer.map_or_else(|| "Bearer".to_owned(), |issuer| issuer.challenge(error));
    (
        StatusCode::UNAUTHORIZED,
        [(header::WWW_AUTHENTICATE, challenge)],
        message,
    )
        .into_response()
}
