//! The error that the crate's public functions return.

use engram_loop::Error;
use engram_store::{StoreError, plumbing::GitHubError};

/// Why the server can't start, or an account can't be changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WebError {
    /// The memory can't be opened.
    #[error(transparent)]
    Memory(#[from] Error),
    /// The socket or the runtime failed.
    #[error("can't serve on {address}: {source}; choose another address with --listen")]
    #[non_exhaustive]
    Listen {
        /// The address that was asked for.
        address: std::net::SocketAddr,
        /// What the system reported.
        source: std::io::Error,
    },
    /// An argument makes no sense.
    #[error("{0}")]
    Invalid(String),
}

impl From<StoreError> for WebError {
    fn from(error: StoreError) -> Self {
        Self::Memory(error.into())
    }
}

#[doc(hidden)]
impl From<GitHubError> for WebError {
    fn from(error: GitHubError) -> Self {
        Self::Memory(Error::Delivery(error.to_string()))
    }
}
