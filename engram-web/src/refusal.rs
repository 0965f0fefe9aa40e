//! The answer to a request that is not served, and the HTTP status of each error.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use engram_loop::{Error, ErrorKind};
use engram_store::StoreError;

use crate::error::WebError;

/// Why a request is not served.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub(crate) status: StatusCode,
    /// Tells the visitor what went wrong and what to do next.
    pub(crate) message: String,
    /// Whether the visitor can overrule it, because it only suspects a credential in their text.
    pub(crate) can_be_forced: bool,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, message: impl ToString) -> Self {
        Self {
            status,
            message: message.to_string(),
            can_be_forced: false,
        }
    }

    pub(crate) fn forbidden(message: impl ToString) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub(crate) fn invalid(message: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// Refuses a form that was made from something that has changed since.
    pub(crate) fn outdated() -> Self {
        let message = "it has changed since your page was loaded, so nothing was done; look at it as it is now, and try again";
        Self::new(StatusCode::CONFLICT, message)
    }

    pub(crate) fn unknown_action() -> Self {
        Self::invalid("there is no such action; load the page again")
    }

    pub(crate) fn is_conflict(&self) -> bool {
        self.status == StatusCode::CONFLICT
    }

    pub(crate) fn internal(message: impl ToString) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, message)
    }
}

/// Returns the HTTP status for each kind of error.
fn status_of(kind: ErrorKind) -> StatusCode {
    match kind {
        ErrorKind::InvalidInput => StatusCode::BAD_REQUEST,
        ErrorKind::Forbidden => StatusCode::FORBIDDEN,
        ErrorKind::NotFound => StatusCode::NOT_FOUND,
        ErrorKind::Conflict => StatusCode::CONFLICT,
        ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let kind = error.kind();
        let status = status_of(kind);
        if status.is_server_error() {
            // The message can quote a note or a query, so only the visitor gets it.
            tracing::warn!(?kind, "a request failed through no fault of its own");
        }
        Self {
            can_be_forced: matches!(error, Error::Credential { .. }),
            ..Self::new(status, error.for_remote_caller())
        }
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

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        Error::from(error).into()
    }
}

impl From<askama::Error> for Refusal {
    fn from(error: askama::Error) -> Self {
        Self::internal(error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.status, self.message).into_response()
    }
}

#[cfg(test)]
mod tests {
    use engram_loop::IndexError;

    use super::*;

    fn status_for(error: Error) -> u16 {
        Refusal::from(error).status.as_u16()
    }

    #[test]
    fn an_index_failure_is_the_servers_fault() {
        assert_eq!(status_for(IndexError::Damaged("torn".into()).into()), 500);
    }

    #[test]
    fn a_query_that_is_too_long_is_the_clients_fault() {
        assert_eq!(status_for(IndexError::QueryTooLong.into()), 400);
    }
}
