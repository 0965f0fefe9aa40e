//! The `engram` command: arguments in, text or JSON out.

mod annotations;
mod args;
mod commands;
mod output;

use std::{io::ErrorKind, process::ExitCode};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Why a command failed.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Memory(#[from] engram_loop::Error),
    #[error(transparent)]
    Web(#[from] engram_web::WebError),
    #[error("can't read the input or write the output: {0}")]
    Io(#[from] std::io::Error),
    #[error("{0}")]
    Usage(String),
}

type Outcome = Result<ExitCode, Failure>;

fn main() -> ExitCode {
    let cli = args::Cli::from_env().unwrap_or_else(|error| error.exit());
    match commands::run(cli) {
        Ok(code) => code,
        Err(Failure::Io(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(failure) => {
            output::say("error", &failure.to_string());
            ExitCode::from(2)
        }
    }
}
