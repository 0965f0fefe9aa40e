//! Writes the libraries' `tracing` events to stderr, as `--verbose` or `ENGRAM_LOG` asks.

use std::io::{self, Write};

use tracing::{Level, Metadata, level_filters::LevelFilter};
use tracing_subscriber::{
    filter::{Targets, filter_fn},
    fmt::{self, format::FmtSpan},
    prelude::*,
};

use crate::{global::variable, output};

/// The variable that holds a level, or `target=level` pairs separated by commas.
const LOG_VARIABLE: &str = "ENGRAM_LOG";

/// What a command logs when neither `--verbose` nor `ENGRAM_LOG` is given.
#[derive(Clone, Copy)]
pub(crate) enum DefaultLog {
    Nothing,
    /// A line for each request to the server, and the warnings of every crate.
    RequestsAndWarnings,
}

/// Starts the log. `verbosity` is how often `--verbose` was given, and overrides `ENGRAM_LOG`.
pub(crate) fn start(verbosity: u8, default: DefaultLog) {
    let targets = match (verbosity, targets_from_environment()) {
        (0, Some(targets)) => targets,
        (0, None) => default.targets(),
        (1, _) => Targets::new().with_default(Level::INFO),
        (2, _) => Targets::new().with_default(Level::DEBUG),
        _ => Targets::new().with_default(Level::TRACE),
    };
    let finest_level = finest_level(&targets);
    if finest_level == LevelFilter::OFF {
        return;
    }
    // The line that is written when a span closes says how long it took.
    let span_events = if finest_level >= LevelFilter::DEBUG {
        FmtSpan::CLOSE
    } else {
        FmtSpan::NONE
    };
    let lines = fmt::layer()
        .with_writer(|| EscapingStderr)
        .with_span_events(span_events)
        // Reporting a failed write would panic if stderr is a closed pipe.
        .log_internal_errors(false);
    tracing_subscriber::registry()
        .with(lines)
        .with(targets)
        .with(filter_fn(is_from_engram))
        .init();
}

impl DefaultLog {
    fn targets(self) -> Targets {
        match self {
            Self::Nothing => Targets::new(),
            Self::RequestsAndWarnings => Targets::new()
                .with_default(Level::WARN)
                .with_target("engram_web", Level::INFO),
        }
    }
}

/// Returns what `ENGRAM_LOG` asks for. A value that can't be read gets a warning and is ignored,
/// because a mistake in it should not stop a hook or a server.
fn targets_from_environment() -> Option<Targets> {
    match variable(LOG_VARIABLE)?.trim().parse() {
        Ok(targets) => Some(targets),
        Err(error) => {
            output::warning(format!("{LOG_VARIABLE} is ignored: {error}"));
            None
        }
    }
}

/// Returns the most detailed level that any target is logged at.
fn finest_level(targets: &Targets) -> LevelFilter {
    let mut finest = targets.default_level().unwrap_or(LevelFilter::OFF);
    for (_target, level) in targets {
        finest = finest.max(level);
    }
    finest
}

/// Returns whether a span or an event comes from one of engram's own crates.
///
/// Those keep queries, prompts, tokens and note text out of their events. Dependencies do not: the
/// MCP library logs whole messages. So no setting turns a dependency's log on.
fn is_from_engram(metadata: &Metadata<'_>) -> bool {
    let crate_name = metadata.target().split("::").next().unwrap_or_default();
    crate_name == "engram" || crate_name.starts_with("engram_")
}

/// Writes to stderr with control characters spelled out, since an event may hold a file's name.
struct EscapingStderr;

impl Write for EscapingStderr {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let line = String::from_utf8_lossy(bytes);
        io::stderr().write_all(output::escape_controls(&line).as_bytes())?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}
