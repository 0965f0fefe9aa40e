//! How a command ends: with an exit code, or with a failure that `main` prints.

use std::process::ExitCode;

/// The exit code of a command that could not do its work. The code 1 is left for answers such as
/// "the check failed" and "nothing is due".
pub(crate) const EXIT_ERROR: u8 = 2;

/// The result of a command.
pub(crate) type Outcome = Result<ExitCode, Failure>;

/// Why a command failed.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error(transparent)]
    Memory(#[from] engram_loop::Error),
    #[error(transparent)]
    Web(#[from] engram_web::WebError),
    #[error("can't read the input or write the output: {0}")]
    Io(#[from] std::io::Error),
    /// The command was used in a way that can't work. The message says what to do.
    #[error("{0}")]
    Usage(String),
}

impl Failure {
    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::Usage(message.into())
    }
}
