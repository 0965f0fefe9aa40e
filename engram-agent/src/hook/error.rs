//! The reasons for which a hook says nothing.

use engram_loop::Error;
use engram_store::StoreError;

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

impl From<StoreError> for HookError {
    fn from(error: StoreError) -> Self {
        Self::Memory(error.into())
    }
}
