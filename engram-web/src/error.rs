use axum::http::StatusCode;
use engram_loop::{Error, ReflectError};
use engram_store::StoreError;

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
        /// The address.
        address: std::net::SocketAddr,
        /// The cause.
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

/// Why a request is not served.
pub(crate) struct Refusal(pub(crate) StatusCode, pub(crate) String);

impl Refusal {
    pub(crate) fn forbidden(why: impl Into<String>) -> Self {
        Self(StatusCode::FORBIDDEN, why.into())
    }

    pub(crate) fn invalid(why: impl ToString) -> Self {
        Self(StatusCode::BAD_REQUEST, why.to_string())
    }

    pub(crate) fn failed(why: impl ToString) -> Self {
        Self(StatusCode::INTERNAL_SERVER_ERROR, why.to_string())
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::NotFound { .. }
            | Error::UnknownDomain { .. }
            | Error::Reflect(ReflectError::NotFound(_) | ReflectError::NoPage { .. }) => {
                StatusCode::NOT_FOUND
            }
            Error::Forbidden(_) => StatusCode::FORBIDDEN,
            Error::Conflict { .. } | Error::Reflect(ReflectError::Conflict) => StatusCode::CONFLICT,
            Error::Store(StoreError::Io { .. } | StoreError::Busy(_)) | Error::Config { .. } => {
                StatusCode::INTERNAL_SERVER_ERROR
            }
            _ => StatusCode::BAD_REQUEST,
        };
        Self(status, error.to_string())
    }
}

impl From<WebError> for Refusal {
    fn from(error: WebError) -> Self {
        match error {
            WebError::Memory(error) => error.into(),
            other => Self::invalid(other),
        }
    }
}

impl From<askama::Error> for Refusal {
    fn from(error: askama::Error) -> Self {
        Self::failed(error)
    }
}

impl axum::response::IntoResponse for Refusal {
    fn into_response(self) -> axum::response::Response {
        (self.0, self.1).into_response()
    }
}
