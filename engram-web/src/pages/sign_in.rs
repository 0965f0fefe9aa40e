//! Signs people in and out.

use std::{
    net::{IpAddr, SocketAddr},
    sync::Arc,
};

use axum::{
    Form,
    extract::{ConnectInfo, Query, State},
    http::{HeaderMap, StatusCode, header, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use serde::Deserialize;

use super::visit::{Answer, Visit};
use crate::{
    app::App,
    cookie,
    fields::Fields,
    html::{ResendPage, SignInPage, Tab, WaysIn, is_local_path},
    refusal::Refusal,
    request_log, secret,
    sessions::{Login, Sessions},
    sync::lock,
    turns::{Lane, run_at_once},
};

/// What marks each browser and system in a `User-Agent`. Each also claims to be those after it.
const BROWSERS: [(&str, &str); 4] = [
    ("Edg", "Edge"),
    ("Firefox", "Firefox"),
    ("Chrome", "Chrome"),
    ("Safari", "Safari"),
];
const SYSTEMS: [(&str, &str); 5] = [
    ("Android", "Android"),
    ("like Mac", "iOS"),
    ("Mac", "macOS"),
    ("Windows", "Windows"),
    ("Linux", "Linux"),
];

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct CodeQuery {
    code: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct PasswordForm {
    name: String,
    password: String,
    /// The page to go to afterwards.
    next: String,
    /// The fields of a form that was sent to that page after its sign-in had ended.
    unsent: String,
}

/// What came of an attempt with a password.
pub(super) enum Verdict {
    Right(Login),
    Wrong,
    TooManyTries,
}

/// Signs in the one person of a server with no accounts. Without a code, it shows the form.
pub(crate) async fn with_code(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
    Query(query): Query<CodeQuery>,
) -> Result<Response, Refusal> {
    let redeemed = lock(&app.sign_in_code).take_if(|code| secret::is_same(code, &query.code));
    if redeemed.is_some() {
        return run_at_once(move || let_in(&app, &headers, None, "/", None)).await;
    }
    let has_tried = !query.code.is_empty();
    let page = SignInPage {
        ways_in: WaysIn::of(&app).await?,
        problem: has_tried.then_some("That link has been used, or is wrong."),
        next: "/",
        unsent: None,
    };
    page.respond(StatusCode::UNAUTHORIZED)
}

/// Signs in an account of a shared instance.
pub(crate) async fn with_password(
    State(app): State<Arc<App>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    head: Parts,
    Form(form): Form<PasswordForm>,
) -> Result<Response, Refusal> {
    let unsent = Some(Fields::parse(form.unsent.as_bytes())).filter(Fields::can_be_resent);
    let ways_in = WaysIn::of(&app).await?;
    let refuse = |status, problem| {
        let page = SignInPage {
            ways_in,
            problem: Some(problem),
            next: &form.next,
            unsent: unsent.as_ref(),
        };
        page.respond(status)
    };
    let account = form.name.trim().to_lowercase();
    let client = client_address(peer.ip(), &head.headers);
    let worker_app = app.clone();
    let check = move || check_password(&worker_app, &account, &form.password, client);
    match app.turns.run(Lane::Read, check).await? {
        Verdict::TooManyTries => refuse(
            StatusCode::TOO_MANY_REQUESTS,
            "Too many tries. Wait five minutes.",
        ),
        Verdict::Right(login) if app.is_shared => {
            request_log::name_account(&head, &login.account);
            run_at_once(move || let_in(&app, &head.headers, Some(login), &form.next, unsent)).await
        }
        _ => refuse(
            StatusCode::UNAUTHORIZED,
            "The name or the password is wrong.",
        ),
    }
}

pub(crate) async fn sign_out(visit: Visit) -> Result<Response, Refusal> {
    let handler = |visit: &Visit| {
        let visitor = &visit.visitor;
        visit
            .app
            .sessions
            .end(visitor.account.as_deref(), |id| id == visitor.session_id)?;
        Ok(Answer::Redirect("/".into()))
    };
    visit.respond(Tab::Account, handler).await
}

/// Checks whether the account exists and has this password, unless it has been guessed at too often.
pub(super) fn check_password(
    app: &App,
    account: &str,
    password: &str,
    client: IpAddr,
) -> Result<Verdict, Refusal> {
    if !app.throttle.admit(account, client)? {
        return Ok(Verdict::TooManyTries);
    }
    let Some(login) = app.present_accounts()?.verify_password(account, password) else {
        return Ok(Verdict::Wrong);
    };
    app.throttle.forgive(account)?;
    Ok(Verdict::Right(login))
}

/// Signs a browser in, and leads it to `next` or to the form that it could not send there.
fn let_in(
    app: &App,
    headers: &HeaderMap,
    login: Option<Login>,
    next: &str,
    unsent: Option<Fields>,
) -> Result<Response, Refusal> {
    let value = start_session(app, headers, login)?;
    let response = match unsent {
        Some(form) => {
            ResendPage::page(next, &form, &Sessions::csrf_token_of(&value))?.respond(None, None)?
        }
        None => Redirect::to(if is_local_path(next) { next } else { "/" }).into_response(),
    };
    Ok((
        cookie::set_session(app, &value, cookie::has_secure_origin(headers)),
        response,
    )
        .into_response())
}

/// Starts a session for the browser that has sent `headers`, and returns the value of its cookie.
pub(super) fn start_session(
    app: &App,
    headers: &HeaderMap,
    login: Option<Login>,
) -> Result<String, Refusal> {
    let user_agent = headers
        .get(header::USER_AGENT)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default();
    let name_among = |marks: &[(&str, &'static str)]| {
        marks
            .iter()
            .find(|(mark, _)| user_agent.contains(mark))
            .map(|&(_, name)| name)
    };
    let browser = name_among(&BROWSERS).unwrap_or("A browser");
    let system = name_among(&SYSTEMS).unwrap_or("an unknown system");
    Ok(app
        .sessions
        .start(login, format!("{browser} on {system}"))?)
}

/// Returns the address that an attempt to sign in counts against.
///
/// Anyone can write `X-Forwarded-For`. So only a proxy on this machine is believed, and only in
/// the last entry, which it added itself.
pub(super) fn client_address(peer: IpAddr, headers: &HeaderMap) -> IpAddr {
    if !peer.is_loopback() {
        return peer;
    }
    last_forwarded_address(headers).unwrap_or(peer)
}

fn last_forwarded_address(headers: &HeaderMap) -> Option<IpAddr> {
    let last_line = headers.get_all("x-forwarded-for").iter().next_back()?;
    let last_entry = last_line.to_str().ok()?.rsplit(',').next()?;
    last_entry.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_path_on_this_site_is_followed_after_signing_in() {
        assert!(is_local_path("/pages?list=kb"));
        for path in [
            "",
            "//evil.example",
            "/\\evil.example",
            "/\t/evil.example",
            "https://a",
        ] {
            assert!(!is_local_path(path), "{path:?}");
        }
    }

    #[test]
    fn only_a_proxy_on_this_machine_can_pass_an_address_on() {
        let address = |text: &str| text.parse::<IpAddr>().unwrap();
        let mut headers = HeaderMap::new();
        headers.insert("x-forwarded-for", "192.0.2.1, 192.0.2.2".parse().unwrap());
        assert_eq!(
            client_address(address("127.0.0.1"), &headers),
            address("192.0.2.2")
        );
        assert_eq!(
            client_address(address("192.0.2.9"), &headers),
            address("192.0.2.9")
        );
    }
}
