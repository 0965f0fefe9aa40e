//! The HTTP client for GitHub, webhooks and shared instances.

use std::{sync::Arc, time::Duration};

use engram_model::host::is_loopback;
use ureq::tls::{RootCerts, TlsConfig};

/// Returns a client for `url` that trusts the platform's roots, follows no redirect, and gives
/// every status as a response. It uses no proxy for this machine.
#[allow(
    deprecated,
    reason = "ring builds in seconds, where its successor takes minutes"
)]
pub fn client(url: &str, timeout: Duration) -> ureq::Agent {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .build();
    let is_local = url
        .parse::<ureq::http::Uri>()
        .is_ok_and(|url| url.host().is_some_and(is_loopback));
    ureq::Agent::config_builder()
        .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local))
        .tls_config(tls)
        .user_agent(concat!("engram/", env!("CARGO_PKG_VERSION")))
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(timeout))
        .build()
        .new_agent()
}
