//! The events that this crate logs.
//!
//! An error is logged by its kind alone, because its message may quote a prompt, a query, an
//! argument or a note. For the same reason, these functions take only text that is part of the
//! program.

use std::{fmt, io, time::Instant};

use engram_loop::{Error, ErrorKind};

/// How a tool call or a hook ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Outcome {
    Ok,
    Failed(ErrorKind),
    /// A hook's time ran out before its work was done.
    TimedOut,
    /// A tool failed on a shared server, whose own log has the kind of the error.
    FailedOnServer,
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ok => formatter.write_str("ok"),
            Self::Failed(kind) => write!(formatter, "{kind:?}"),
            Self::TimedOut => formatter.write_str("TimedOut"),
            Self::FailedOnServer => formatter.write_str("FailedOnServer"),
        }
    }
}

/// Logs a call of `tool` that began at `started` and has just ended.
pub(crate) fn tool_call(tool: &'static str, outcome: Outcome, started: Instant) {
    let milliseconds = started.elapsed().as_millis();
    tracing::info!(tool, %outcome, milliseconds, "tool call");
}

/// Logs a run of `hook` that began at `started` and has just ended.
pub(crate) fn hook(hook: &'static str, outcome: Outcome, started: Instant) {
    let milliseconds = started.elapsed().as_millis();
    tracing::info!(hook, %outcome, milliseconds, "hook");
}

/// An error whose kind can be logged.
pub(crate) trait HasKind {
    fn loggable_kind(&self) -> impl fmt::Debug;
}

impl HasKind for Error {
    fn loggable_kind(&self) -> impl fmt::Debug {
        self.kind()
    }
}

impl HasKind for io::Error {
    fn loggable_kind(&self) -> impl fmt::Debug {
        self.kind()
    }
}

/// Returns the value of a step that the work can go on without. If the step has failed, it logs
/// the `consequence` with the kind of the error.
pub(crate) fn tolerate<T>(result: Result<T, impl HasKind>, consequence: &'static str) -> Option<T> {
    if let Err(error) = &result {
        tracing::info!(kind = ?error.loggable_kind(), "{consequence}");
    }
    result.ok()
}
