//! The HTTP client that downloads and the remote embedder share.

use std::{sync::Arc, time::Duration};

use engram_model::host::is_loopback;
use ureq::{
    config::ConfigBuilder,
    tls::{RootCerts, TlsConfig},
    typestate::AgentScope,
};

/// A host that can't be resolved or reached within this time is taken to be down.
const MAX_CONNECT_TIME: Duration = Duration::from_secs(5);

/// Returns the settings of a client for `url` that gives up on a read after `timeout`.
///
/// The client trusts the certificates that the operating system trusts, as a company proxy needs.
/// It uses no proxy for this machine.
#[allow(
    deprecated,
    reason = "ring builds in seconds, where its successor takes minutes"
)]
pub(super) fn client(url: &str, timeout: Duration) -> ConfigBuilder<AgentScope> {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let connect_timeout = Some(timeout.min(MAX_CONNECT_TIME));
    let is_local = url
        .parse::<ureq::http::Uri>()
        .is_ok_and(|url| url.host().is_some_and(is_loopback));
    ureq::Agent::config_builder()
        .proxy(ureq::Proxy::try_from_env().filter(|_| !is_local))
        .tls_config(tls.build())
        .user_agent(concat!("engram/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .timeout_resolve(connect_timeout)
        .timeout_connect(connect_timeout)
        .timeout_per_read(Some(timeout))
}
