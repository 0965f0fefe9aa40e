//! The address by which others know this site.

use axum::http::{HeaderMap, header};
use engram_loop::Memory;
use engram_model::host::is_loopback;
use url::Url;

/// Returns the site's URL, with no final slash. It is the setting `public_url`, or else what the
/// request's `Host` says, which the site's guard has checked.
///
/// TLS ends at a proxy. Unless that says otherwise, any name but loopback is taken to have it.
pub(crate) fn url(memory: &Memory, headers: &HeaderMap) -> String {
    if let Some(url) = memory.config().public_url() {
        return url.to_owned();
    }
    let text_of = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    let host = text_of(header::HOST.as_str()).unwrap_or_default();
    let scheme = match text_of("x-forwarded-proto") {
        Some(scheme @ ("http" | "https")) => scheme,
        _ if Url::parse(&format!("http://{host}")).is_ok_and(|url| is_on_loopback(&url)) => "http",
        _ => "https",
    };
    // Parsing drops a port that is the scheme's own, and anything that is no part of a host.
    Url::parse(&format!("{scheme}://{host}"))
        .map(|url| url.origin().ascii_serialization())
        .unwrap_or_default()
}

pub(crate) fn is_on_loopback(url: &Url) -> bool {
    url.host_str().is_some_and(is_loopback)
}
