//! The reasons for which a hook says nothing.

use engram_loop::{Error, ErrorKind};
use engram_store::StoreError;

use crate::log::HasKind;

/// Why a hook could not do its work. The harness never sees it.
#[derive(Debug, thiserror::Error)]
pub(super) enum HookError {
    #[error("the payload is not a JSON object")]
    BadPayload,
    #[error("another hook holds the lock on the sessions")]
    SessionsLocked,
    #[error("the session can't be saved")]
    SessionNotSaved(#[source] std::io::Error),
    #[error(transparent)]
    Memory(#[from] Error),
}

impl HookError {
    pub(super) fn kind(&self) -> ErrorKind {
        match self {
            Self::BadPayload => ErrorKind::InvalidInput,
            Self::SessionsLocked => ErrorKind::Unavailable,
            Self::SessionNotSaved(_) => ErrorKind::Internal,
            Self::Memory(error) => error.kind(),
        }
    }
}

impl HasKind for HookError {
    fn loggable_kind(&self) -> impl std::fmt::Debug {
        self.kind()
    }
}

impl From<StoreError> for HookError {
    fn from(error: StoreError) -> Self {
        Self::Memory(error.into())
    }
}
