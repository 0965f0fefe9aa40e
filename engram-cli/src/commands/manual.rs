//! Shell completions and man pages, from the same definitions as `--help`.

use std::{io::Write, path::PathBuf, process::ExitCode};

use clap::{Args, CommandFactory};

use crate::{Failure, Outcome, args::Cli};

#[derive(Args)]
pub(crate) struct Completions {
    /// The shell to complete for
    shell: clap_complete::Shell,
}

#[derive(Args)]
pub(crate) struct Man {
    /// Write a page for every command into this folder, such as ~/.local/share/man/man1
    dir: Option<PathBuf>,
}

impl Completions {
    pub(super) fn run(self) -> Outcome {
        // The generator panics if it can't write, as into a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "engram", &mut script);
        std::io::stdout().write_all(&script)?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Man {
    pub(super) fn run(self, dry_run: bool) -> Outcome {
        match self.dir.filter(|_| !dry_run) {
            Some(dir) => std::fs::create_dir_all(&dir)
                .and_then(|()| clap_mangen::generate_to(Cli::command(), &dir))
                .map_err(|why| {
                    Failure::Usage(format!("can't write to {}: {why}; name another folder", dir.display()))
                })?,
            None => clap_mangen::Man::new(Cli::command()).render(&mut std::io::stdout())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
