//! The `engram` command: arguments in, text or JSON out.

mod annotations;
mod cli;
mod commands;
mod failure;
mod global;
mod help;
mod logging;
mod output;
mod progress;
mod reorder;
mod signals;
mod values;

use std::{io::ErrorKind, process::ExitCode};

use crate::{
    cli::Cli,
    failure::{EXIT_ERROR, Failure},
};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    match Cli::from_env().run() {
        Ok(code) => code,
        // A reader such as `head` closes the pipe when it has seen enough, which is no failure.
        Err(Failure::Io(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(failure) => {
            output::error(failure);
            ExitCode::from(EXIT_ERROR)
        }
    }
}
