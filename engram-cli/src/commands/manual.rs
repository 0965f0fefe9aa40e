//! Shell completions and man pages, from the same definitions as `--help`.

use std::{io::Write, path::PathBuf, process::ExitCode};

use clap::{Arg, Args, Command, CommandFactory};
use engram_agent::Harness;
use engram_loop::{Config, Family, Rule, Status};

use crate::{
    Failure, Outcome,
    args::{Cli, Global},
};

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
    pub(super) fn run(self, global: &Global) -> Outcome {
        let settings = global
            .options()
            .ok()
            .and_then(|options| Config::load(&options.home).ok())
            .map(|config| config.list());
        let keys: Vec<&str> = settings
            .into_iter()
            .flatten()
            .map(|setting| &*setting.key.leak())
            .filter(|key| !key.starts_with("domains."))
            .collect();
        // The generator panics if it can't write, as into a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(
            self.shell,
            &mut with_values(Cli::command(), &keys),
            "engram",
            &mut script,
        );
        std::io::stdout().write_all(&script)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Names the values to offer. The commands themselves take more spellings than these.
fn with_values(command: Command, keys: &[&'static str]) -> Command {
    let name = command.get_name().to_owned();
    let offer = |arg: Arg| {
        let values = match (&*name, arg.get_id().as_str()) {
            ("install" | "uninstall" | "hook", "agent") => Harness::names(),
            (_, "rule") => Rule::ALL.iter().map(|rule| rule.name).collect(),
            (_, "family") => Family::ALL
                .iter()
                .map(|family| &*family.to_string().leak())
                .collect(),
            ("get" | "set", "key") => keys.to_vec(),
            ("search", "mode") => vec!["hybrid", "text", "semantic"],
            ("retire", "status") => Status::RETIRED.to_vec(),
            (_, "grade") => vec!["pass", "partial", "miss"],
            (_, "right") => vec!["comment", "read", "write", "curate", "admin"],
            _ => return arg,
        };
        arg.value_parser(values)
    };
    command
        .mut_args(offer)
        .mut_subcommands(|own| with_values(own, keys))
}

impl Man {
    pub(super) fn run(self, dry_run: bool) -> Outcome {
        match self.dir.filter(|_| !dry_run) {
            Some(dir) => std::fs::create_dir_all(&dir)
                .and_then(|()| clap_mangen::generate_to(Cli::command(), &dir))
                .map_err(|why| {
                    Failure::Usage(format!(
                        "can't write to {}: {why}; name another folder",
                        dir.display()
                    ))
                })?,
            None => clap_mangen::Man::new(Cli::command()).render(&mut std::io::stdout())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}
