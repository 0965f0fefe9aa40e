//! Keeps other sites away: it checks `Host` and `Origin`, and adds the security headers.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, header},
    middleware::Next,
    response::{IntoResponse, Response},
};

use super::body;
use crate::{app::App, html::CONTENT_SECURITY_POLICY, options::ServeOptions, refusal::Refusal};

const LOOPBACK_NAMES: [&str; 3] = ["localhost", "127.0.0.1", "[::1]"];

/// A probe often uses a name that the operator has not listed, and these tell a stranger nothing.
const PROBED_PATHS: [&str; 3] = ["/health", "/ready", "/metrics"];

/// The headers of every answer, unless its handler has set them itself.
const SECURITY_HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

/// Guards every route.
pub(crate) async fn protect_site(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Response {
    let mut response = match check(&app.options, &request) {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    for (name, value) in SECURITY_HEADERS {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    response
}

fn check(options: &ServeOptions, request: &Request) -> Result<(), Refusal> {
    let headers = request.headers();
    let host = header_text(headers, header::HOST).unwrap_or_default();
    // An unknown name may be another site's, pointed at this address (DNS rebinding).
    if !is_known_host(options, host) && !PROBED_PATHS.contains(&request.uri().path()) {
        return Err(Refusal::forbidden(
            "the server is not known by that name; its operator can add one with --host",
        ));
    }
    if let Some(origin) = header_text(headers, header::ORIGIN)
        && !is_same_site(options, origin, host)
    {
        return Err(Refusal::forbidden("the request comes from another site"));
    }
    body::check_length(headers)
}

/// Returns a header's value. One that is not ASCII reads as empty, and so fails every check.
fn header_text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    let value = headers.get(name)?;
    Some(value.to_str().unwrap_or_default())
}

fn is_known_host(options: &ServeOptions, host: &str) -> bool {
    let name = host_name(host);
    LOOPBACK_NAMES.contains(&name.as_str())
        || name == host_name(&options.listen.to_string())
        || is_listed(options, host)
}

fn is_same_site(options: &ServeOptions, origin: &str, host: &str) -> bool {
    let Some((_scheme, origin_host)) = origin.split_once("://") else {
        return false;
    };
    // A proxy may replace `Host` with the server's own address, and leave `Origin` as it was.
    let is_proxied = is_listed(options, origin_host) && !is_listed(options, host);
    origin_host == host || is_proxied
}

/// Returns whether the operator has named `host` in [`ServeOptions::hosts`].
fn is_listed(options: &ServeOptions, host: &str) -> bool {
    let name = host_name(host);
    options.hosts.iter().any(|listed| host_name(listed) == name)
}

/// Returns a host in lowercase, without its scheme and port.
fn host_name(host: &str) -> String {
    let authority = host.split_once("://").map_or(host, |(_, rest)| rest);
    let authority = authority.split('/').next().unwrap_or_default();
    match authority.rsplit_once(':') {
        Some((name, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => name.to_lowercase(),
        _ => authority.to_lowercase(),
    }
}

#[cfg(test)]
mod tests {
    use super::host_name;

    #[test]
    fn a_host_name_has_no_scheme_port_or_capitals() {
        assert_eq!(host_name("https://Engram.Example:8443/"), "engram.example");
        assert_eq!(host_name("[::1]:7437"), "[::1]");
        assert_eq!(host_name("[::1]"), "[::1]");
    }
}
