//! The HTTP client for GitHub, webhooks and shared instances.

use std::{net::IpAddr, sync::Arc, time::Duration};

use engram_model::host::is_loopback;
use ureq::{
    Agent, Proxy,
    config::Config,
    http::Uri,
    tls::{RootCerts, TlsConfig},
    unversioned::{
        resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver},
        transport::{DefaultConnector, NextTimeout},
    },
};

/// Returns a client for `url` that trusts the platform's roots, follows no redirect, and gives
/// every status as a response. It uses no proxy for this machine.
pub fn client(url: &str, timeout: Duration) -> Agent {
    let is_local = url
        .parse::<Uri>()
        .is_ok_and(|url| url.host().is_some_and(is_loopback));
    config(Proxy::try_from_env().filter(|_| !is_local), timeout).new_agent()
}

/// Like [`client`], and connects only to a host whose addresses are all allowed. It uses no proxy,
/// which would look the host up itself.
pub fn client_for_addresses(is_allowed: fn(IpAddr) -> bool, timeout: Duration) -> Agent {
    Agent::with_parts(
        config(None, timeout),
        DefaultConnector::default(),
        CheckingResolver(is_allowed),
    )
}

#[allow(
    deprecated,
    reason = "ring builds in seconds, where its successor takes minutes"
)]
fn config(proxy: Option<Proxy>, timeout: Duration) -> Config {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .build();
    Agent::config_builder()
        .proxy(proxy)
        .tls_config(tls)
        .user_agent(concat!("engram/", env!("CARGO_PKG_VERSION")))
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(timeout))
        .build()
}

/// Checks the very addresses that are then connected to, so that a name can't change in between.
#[derive(Debug)]
struct CheckingResolver(fn(IpAddr) -> bool);

impl Resolver for CheckingResolver {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let addresses = DefaultResolver::default().resolve(uri, config, timeout)?;
        if !addresses.iter().all(|address| self.0(address.ip())) {
            return Err(ureq::Error::HostNotFound);
        }
        Ok(addresses)
    }
}
