//! The models that run on this machine, their download, and an embedder behind HTTP.

mod bert;
mod catalog;
mod download;
mod local;
mod nli;
mod remote;

use std::{path::Path, sync::Arc, time::Duration};

pub use catalog::Model;
pub use download::Download;
pub use local::{LocalEmbedder, Reranker};
pub use nli::Nli;
pub use remote::RemoteEmbedder;
use tokenizers::{Tokenizer, TruncationParams};
use ureq::tls::{RootCerts, TlsConfig};

/// An HTTP client that trusts what the operating system trusts, as a company proxy needs.
#[allow(
    deprecated,
    reason = "ring builds in seconds, where its successor takes minutes"
)]
fn client(patience: Duration) -> ureq::config::ConfigBuilder<ureq::typestate::AgentScope> {
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let connect = Some(patience.min(Duration::from_secs(5)));
    ureq::Agent::config_builder()
        .tls_config(tls.build())
        .user_agent(concat!("engram/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .timeout_resolve(connect)
        .timeout_connect(connect)
        .timeout_per_read(Some(patience))
}

/// The tokenizer in `dir`, cutting at `max_tokens` and never padding, whatever its file says.
fn tokenizer(dir: &Path, max_tokens: usize) -> Result<Tokenizer, String> {
    let mut tokenizer = Tokenizer::from_file(dir.join("tokenizer.json"))
        .map_err(|error| format!("tokenizer.json: {error}"))?;
    let truncation = TruncationParams {
        max_length: max_tokens,
        ..TruncationParams::default()
    };
    tokenizer
        .with_padding(None)
        .with_truncation(Some(truncation))
        .map_err(|error| error.to_string())?;
    Ok(tokenizer)
}

fn config<T: serde::de::DeserializeOwned>(dir: &Path) -> Result<T, String> {
    let bytes =
        std::fs::read(dir.join("config.json")).map_err(|error| format!("config.json: {error}"))?;
    serde_json::from_slice(&bytes).map_err(|error| format!("config.json: {error}"))
}
