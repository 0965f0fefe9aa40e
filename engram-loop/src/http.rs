use std::{sync::Arc, time::Duration};

use ureq::tls::{RootCerts, TlsConfig};

/// A client that trusts the platform's roots, follows no redirect, and gives every status as a response.
#[doc(hidden)]
#[allow(
    deprecated,
    reason = "ring builds in seconds, where its successor takes minutes"
)]
pub fn http_client(timeout: Duration) -> ureq::Agent {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let config = ureq::Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("engram/", env!("CARGO_PKG_VERSION")))
        .max_redirects(0);
    config
        .http_status_as_error(false)
        .timeout_global(Some(timeout))
        .build()
        .new_agent()
}
