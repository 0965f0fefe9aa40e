//! Writes and reads the server's cookies.

use std::time::Duration;

use axum::http::{HeaderMap, HeaderName, header};

use crate::{app::App, sessions::SESSION_LIFETIME};

/// A header that sets a cookie.
pub(crate) type SetCookie = [(HeaderName, String); 1];

/// Returns the header that gives a browser its session.
pub(crate) fn set_session(app: &App, value: &str, is_secure: bool) -> SetCookie {
    set(&session_name(app), value, "/", SESSION_LIFETIME, is_secure)
}

/// Returns the value of each session cookie in a request.
pub(crate) fn sessions<'a>(app: &App, headers: &'a HeaderMap) -> Vec<&'a str> {
    values(&session_name(app), headers)
}

/// Whether a form has come over TLS. That ends at a proxy, so only the browser's origin tells.
pub(crate) fn has_secure_origin(headers: &HeaderMap) -> bool {
    let origin = headers.get(header::ORIGIN);
    origin.is_some_and(|origin| origin.as_bytes().starts_with(b"https://"))
}

pub(crate) fn set(
    name: &str,
    value: &str,
    path: &str,
    lifetime: Duration,
    is_secure: bool,
) -> SetCookie {
    let max_age = lifetime.as_secs();
    let secure = if is_secure { "; Secure" } else { "" };
    [(
        header::SET_COOKIE,
        format!("{name}={value}; Path={path}; HttpOnly; SameSite=Lax; Max-Age={max_age}{secure}"),
    )]
}

/// Returns the value of each cookie in a request that has the `wanted` name.
pub(crate) fn values<'a>(wanted: &str, headers: &'a HeaderMap) -> Vec<&'a str> {
    let mut values = Vec::new();
    for line in headers.get_all(header::COOKIE) {
        for cookie in line.to_str().unwrap_or_default().split(';') {
            if let Some((name, value)) = cookie.trim().split_once('=')
                && name == wanted
            {
                values.push(value);
            }
        }
    }
    values
}

/// Browsers share cookies between the ports of a host, so the name holds the port. The servers of
/// one database share their sign-ins, and so the name too.
fn session_name(app: &App) -> String {
    match app.data.replica() {
        Some(replica) => format!("engram_{}", replica.instance()),
        None => format!("engram_{}", app.options.listen.port()),
    }
}
