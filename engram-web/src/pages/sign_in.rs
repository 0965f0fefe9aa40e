use std::{net::SocketAddr, sync::Arc};

use askama::Template;
use axum::{
    Extension, Form,
    extract::{ConnectInfo, Query, State},
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Redirect, Response},
};
use serde::Deserialize;

use super::{Shared, Who, frame};
use crate::{
    error::Refusal,
    guard, secret,
    server::{App, lock},
    sessions::LIFETIME,
};

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    is_shared: bool,
    problem: &'a str,
    next: &'a str,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Credentials {
    code: String,
    name: String,
    password: String,
    next: String,
}

pub(crate) fn form(app: &App, status: StatusCode, problem: &str, next: &str) -> Response {
    frame(
        status,
        "Sign in",
        &SignIn {
            is_shared: app.is_shared,
            problem,
            next,
        }
        .render()
        .unwrap_or_default(),
        "",
        None,
    )
}

fn enter(
    app: &App,
    headers: &HeaderMap,
    account: Option<(String, String)>,
    next: &str,
) -> Response {
    let is_secure =
        guard::text(headers, header::ORIGIN).is_some_and(|origin| origin.starts_with("https://"));
    let (name, value) = (guard::cookie_name(app), lock(&app.sessions).start(account));
    let cookie = format!(
        "{name}={value}; Path=/; HttpOnly; SameSite=Lax; Max-Age={}{}",
        LIFETIME.as_secs(),
        if is_secure { "; Secure" } else { "" }
    );
    let is_ours = next.starts_with('/')
        && !next.starts_with("//")
        && next
            .bytes()
            .all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    (
        [(header::SET_COOKIE, cookie)],
        Redirect::to(if is_ours { next } else { "/" }),
    )
        .into_response()
}

pub(crate) async fn with_code(
    State(app): Shared,
    headers: HeaderMap,
    Query(given): Query<Credentials>,
) -> Response {
    let used = lock(&app.sessions)
        .code
        .take_if(|code| secret::is_same(code, &given.code));
    match used {
        Some(_) => enter(&app, &headers, None, "/"),
        None => form(
            &app,
            StatusCode::UNAUTHORIZED,
            if given.code.is_empty() {
                ""
            } else {
                "That link has been used, or is wrong."
            },
            "/",
        ),
    }
}

pub(crate) async fn with_password(
    State(app): State<Arc<App>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    Form(given): Form<Credentials>,
) -> Result<Response, Refusal> {
    let Credentials {
        name,
        password,
        next,
        ..
    } = given;
    let (name, accounts) = (name.trim().to_lowercase(), app.accounts()?);
    // Only a proxy on this machine is believed, and only in what it added itself.
    let forwarded = headers
        .get_all("x-forwarded-for")
        .iter()
        .next_back()
        .filter(|_| peer.ip().is_loopback());
    let forwarded =
        forwarded.and_then(|line| line.to_str().ok()?.rsplit(',').next()?.trim().parse().ok());
    if !lock(&app.sessions).may_try(&name, forwarded.unwrap_or(peer.ip())) {
        return Ok(form(
            &app,
            StatusCode::TOO_MANY_REQUESTS,
            "Too many tries. Wait five minutes.",
            &next,
        ));
    }
    let check = move || {
        Ok(accounts
            .verify(&name, &password)
            .then(|| {
                accounts
                    .password(&name)
                    .map(|hash| (name.clone(), hash.to_owned()))
            })
            .flatten())
    };
    Ok(match app.work(check).await?.filter(|_| app.is_shared) {
        Some(account) => {
            lock(&app.sessions).forgive(&account.0);
            enter(&app, &headers, Some(account), &next)
        }
        None => form(
            &app,
            StatusCode::UNAUTHORIZED,
            "The name or the password is wrong.",
            &next,
        ),
    })
}

pub(super) async fn out(State(app): Shared, Extension(visitor): Who) -> Redirect {
    lock(&app.sessions).end(&visitor.proof);
    Redirect::to("/")
}
