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

use super::visit::Visit;
use crate::{
    app::App, cookie, html::SignInPage, refusal::Refusal, request_log, sessions::Login, sync::lock,
    turns::Lane,
};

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
}

/// Signs in the one person of a server with no accounts. Without a code, it shows the form.
pub(crate) async fn with_code(
    State(app): State<Arc<App>>,
    headers: HeaderMap,
    Query(query): Query<CodeQuery>,
) -> Result<Response, Refusal> {
    let is_valid = lock(&app.sessions).redeem_code(&query.code);
    if is_valid {
        return Ok(start_session(&app, &headers, None, "/"));
    }
    let has_tried = !query.code.is_empty();
    let page = SignInPage {
        is_shared: app.is_shared,
        problem: has_tried.then_some("That link has been used, or is wrong."),
        next: "/",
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
    let refuse = |status, problem| {
        let page = SignInPage {
            is_shared: app.is_shared,
            problem: Some(problem),
            next: &form.next,
        };
        page.respond(status)
    };
    let account = form.name.trim().to_lowercase();
    let client = client_address(peer.ip(), &head.headers);
    if !lock(&app.throttle).admit(&account, client) {
        return refuse(
            StatusCode::TOO_MANY_REQUESTS,
            "Too many tries. Wait five minutes.",
        );
    }
    match check_password(&app, account, form.password).await? {
        Some(login) if app.is_shared => {
            lock(&app.throttle).forgive(&login.account);
            request_log::name_account(&head, &login.account);
            Ok(start_session(&app, &head.headers, Some(login), &form.next))
        }
        _ => refuse(
            StatusCode::UNAUTHORIZED,
            "The name or the password is wrong.",
        ),
    }
}

pub(crate) async fn sign_out(visit: Visit) -> Redirect {
    lock(&visit.app.sessions).end(&visit.visitor.secret);
    Redirect::to("/")
}

/// Returns the login if the account exists and has this password.
async fn check_password(
    app: &Arc<App>,
    account: String,
    password: String,
) -> Result<Option<Login>, Refusal> {
    let worker_app = app.clone();
    let check = move || {
        let accounts = worker_app.accounts()?;
        let password_hash = accounts.verify_password(&account, &password);
        Ok(password_hash.map(|password_hash| Login {
            account,
            password_hash: password_hash.to_owned(),
        }))
    };
    app.turns.run(Lane::Read, check).await
}

fn start_session(app: &App, headers: &HeaderMap, login: Option<Login>, next: &str) -> Response {
    let value = lock(&app.sessions).start(login);
    let line = cookie::set_cookie_line(&app.options, headers, &value);
    let target = if is_local_path(next) { next } else { "/" };
    ([(header::SET_COOKIE, line)], Redirect::to(target)).into_response()
}

/// Returns whether a browser stays on this site when it is sent to `path`. Browsers read `//` and
/// `/\` as the start of another host, and skip tabs and line breaks.
fn is_local_path(path: &str) -> bool {
    path.starts_with('/')
        && !path.starts_with("//")
        && path
            .bytes()
            .all(|byte| byte.is_ascii_graphic() && byte != b'\\')
}

/// Returns the address that an attempt to sign in counts against.
///
/// Anyone can write `X-Forwarded-For`. So only a proxy on this machine is believed, and only in
/// the last entry, which it added itself.
fn client_address(peer: IpAddr, headers: &HeaderMap) -> IpAddr {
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
