//! What a request must pass before a handler sees it.

use std::{sync::Arc, time::Duration};

use axum::{
    Form,
    body::{Body, Bytes},
    extract::{FromRequest, Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use engram_loop::Scope;
use serde::Deserialize;

use crate::{
    Right,
    error::Refusal,
    pages, secret,
    server::{App, lock},
    visitor::Visitor,
};

pub(crate) const BODY_LIMIT: usize = 4 << 20;
pub(crate) const POLICY: &str = "default-src 'none'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

pub(crate) fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers
        .get(name)
        .map(|value| value.to_str().unwrap_or_default())
}

/// A host without its scheme and port.
fn bare(host: &str) -> String {
    let host = host
        .rsplit("://")
        .next()
        .unwrap_or_default()
        .trim_end_matches('/');
    let is_port = |port: &str| port.bytes().all(|byte| byte.is_ascii_digit());
    host.rsplit_once(':')
        .filter(|(_, port)| is_port(port))
        .map_or(host, |(name, _)| name)
        .to_lowercase()
}

fn check(app: &App, request: &Request) -> Result<(), Refusal> {
    let (headers, own) = (request.headers(), bare(&app.options.listen.to_string()));
    let is_listed = |host: &str| {
        app.options
            .hosts
            .iter()
            .any(|known| bare(known) == bare(host))
    };
    let host = text(headers, header::HOST).unwrap_or_default();
    let is_ours =
        is_listed(host) || ["localhost", "127.0.0.1", "[::1]", &own].contains(&&*bare(host));
    let is_same_site = |origin: &str| {
        origin
            .split_once("://")
            .is_some_and(|(_, origin)| origin == host || (is_listed(origin) && !is_listed(host)))
    };
    if !is_ours && request.uri().path() != "/health" {
        Err(Refusal::forbidden(
            "the server is not known by that name; its operator can add one with --host",
        ))
    } else if !text(headers, header::ORIGIN).is_none_or(is_same_site) {
        Err(Refusal::forbidden("the request comes from another site"))
    } else if text(headers, header::CONTENT_LENGTH).is_some_and(|length| {
        length
            .parse()
            .is_ok_and(|length: u64| length > BODY_LIMIT as u64)
    }) {
        Err(too_large())
    } else {
        Ok(())
    }
}

fn too_large() -> Refusal {
    Refusal(
        StatusCode::PAYLOAD_TOO_LARGE,
        "a request can have 4 MiB; send less".into(),
    )
}

pub(crate) async fn every_request(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = match check(&app, &request) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    response
}

/// Reads the whole body before any work starts, so that a slow sender holds up nobody.
async fn buffered(request: Request) -> Result<(Request, Bytes), Refusal> {
    let (parts, body) = request.into_parts();
    let read = tokio::time::timeout(
        Duration::from_secs(60),
        axum::body::to_bytes(body, BODY_LIMIT),
    )
    .await;
    let bytes = read.map_err(|_| {
        Refusal(
            StatusCode::REQUEST_TIMEOUT,
            "the request took over a minute to arrive".into(),
        )
    })?;
    let bytes = bytes.map_err(|_| too_large())?;
    Ok((Request::from_parts(parts, bytes.clone().into()), bytes))
}

/// Cookies are shared between the ports of a host, so each server names its own.
pub(crate) fn cookie_name(app: &App) -> String {
    format!("engram_{}", app.options.listen.port())
}

fn signed_in(app: &App, headers: &HeaderMap) -> Result<Option<Visitor>, Refusal> {
    let cookies = headers
        .get_all(header::COOKIE)
        .iter()
        .flat_map(|line| line.to_str().unwrap_or_default().split(';'));
    let mut own = cookies
        .filter_map(|cookie| cookie.trim().split_once('='))
        .filter(|(name, _)| *name == cookie_name(app));
    let Some(session) = own.find_map(|(_, value)| lock(&app.sessions).get(value)) else {
        return Ok(None);
    };
    let memory = app.host.memory()?;
    let Some((name, password)) = session.account else {
        let (rights, scope) = (
            memory
                .roots()
                .map(|(name, _)| (name.to_owned(), Right::Admin))
                .collect(),
            memory.scope().clone(),
        );
        return Ok(Some(Visitor::new(
            memory,
            scope,
            None,
            rights,
            session.csrf,
        )));
    };
    let (accounts, scope) = (app.accounts()?, Scope::person(format!("human:{name}")));
    let rights = accounts.rights(&name, &memory);
    Ok((accounts.password(&name) == Some(&password))
        .then(|| Visitor::new(memory, scope, Some(name), rights, session.csrf)))
}

/// Pages take a session, and their forms its token.
pub(crate) async fn person(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    #[derive(Deserialize)]
    struct Proof {
        csrf: String,
    }
    let Some(visitor) = signed_in(&app, request.headers())? else {
        let wanted = request
            .uri()
            .path_and_query()
            .filter(|_| request.method() == Method::GET)
            .map_or("/", |path| path.as_str());
        return Ok(pages::sign_in::form(
            &app,
            StatusCode::UNAUTHORIZED,
            "",
            wanted,
        ));
    };
    let (mut request, body) = buffered(request).await?;
    if !request.method().is_safe() {
        let mut copy = Request::new(Body::from(body));
        (*copy.method_mut(), *copy.headers_mut()) = (Method::POST, request.headers().clone());
        copy.extensions_mut().clone_from(request.extensions());
        if !Form::<Proof>::from_request(copy, &())
            .await
            .is_ok_and(|proof| secret::is_same(&proof.csrf, &visitor.proof))
        {
            return Err(Refusal::forbidden(
                "the form is from another sign-in; go back, copy your text, and load the page again",
            ));
        }
    }
    request.extensions_mut().insert(visitor);
    Ok(next.run(request).await)
}

fn with_token(app: &App, request: &Request) -> Result<Option<Visitor>, Refusal> {
    let given =
        text(request.headers(), header::AUTHORIZATION).and_then(|line| line.split_once(' '));
    let Some((_, token)) =
        given.filter(|(scheme, _)| app.is_shared && scheme.eq_ignore_ascii_case("bearer"))
    else {
        return Ok(None);
    };
    let (accounts, digest) = (app.accounts()?, secret::digest(token.trim()));
    // A run's token opens only the tools, and only while the token that started the run is good.
    let run = app
        .runs
        .with_token(&digest)
        .filter(|_| request.uri().path() == "/mcp");
    let digest = run.as_ref().map_or(digest, |run| run.owner.clone());
    let Some(name) = accounts.with_token(&digest) else {
        return Ok(None);
    };
    let memory = app.host.memory()?;
    let rights = accounts.rights(name, &memory);
    let mut visitor = Visitor::new(
        memory,
        Scope::agent(format!("process:{name}")),
        Some(name.to_owned()),
        rights,
        digest,
    );
    if let Some(run) = run {
        visitor.memory = crate::runs::memory_for(&visitor, &accounts, &run.domain, run.kind)?
            .for_run(&run.id)?;
    }
    Ok(Some(visitor))
}

/// MCP, hooks and runs take a token and no cookie, so no other site can ride on them.
pub(crate) async fn bearer(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let Some(visitor) = with_token(&app, &request)? else {
        let why = "the token is missing, revoked or expired; `engram users token NAME` on the server gives a new one";
        return Ok((
            StatusCode::UNAUTHORIZED,
            [(header::WWW_AUTHENTICATE, "Bearer")],
            why,
        )
            .into_response());
    };
    let mut request = buffered(request).await?.0;
    request.extensions_mut().insert(visitor);
    Ok(next.run(request).await)
}
