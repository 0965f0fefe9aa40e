//! Writes and reads the session cookie.

use axum::http::{HeaderMap, HeaderName, header};

use crate::{options::ServeOptions, sessions::SESSION_LIFETIME};

/// Returns the header that gives a browser its session.
pub(crate) fn set(
    options: &ServeOptions,
    request_headers: &HeaderMap,
    value: &str,
) -> [(HeaderName, String); 1] {
    let name = name(options);
    let max_age = SESSION_LIFETIME.as_secs();
    let mut line = format!("{name}={value}; Path=/; HttpOnly; SameSite=Lax; Max-Age={max_age}");
    // TLS ends at a proxy, so only the browser's origin tells that it is in use.
    let origin = request_headers.get(header::ORIGIN);
    if origin.is_some_and(|origin| origin.as_bytes().starts_with(b"https://")) {
        line.push_str("; Secure");
    }
    [(header::SET_COOKIE, line)]
}

/// Returns the value of each cookie in a request that has this server's cookie name.
pub(crate) fn values<'a>(options: &ServeOptions, headers: &'a HeaderMap) -> Vec<&'a str> {
    let wanted = name(options);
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

/// Returns the cookie's name. Browsers share cookies between the ports of a host, so the name
/// holds the port.
fn name(options: &ServeOptions) -> String {
    format!("engram_{}", options.listen.port())
}
