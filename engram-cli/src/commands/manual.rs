//! Shell completions and man pages, from the same definitions as `--help`.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::{Arg, Args, Command};
use engram_agent::Harness;
use engram_loop::{Config, Status};

use crate::{
    failure::{Failure, Outcome},
    global::Global,
    values,
};

#[derive(Args)]
pub(crate) struct Completions {
    /// The shell to complete for
    shell: clap_complete::Shell,
}

impl Completions {
    /// Prints the completions for `program`, which is the definition of the whole command line.
    pub(crate) fn run(self, global: &Global, program: Command) -> Outcome {
        // Completions are still of use when the config can't be read.
        let setting_keys = setting_keys(global).unwrap_or_default();
        let mut program = with_offered_values(program, &setting_keys);
        // The generator panics if it can't write, as into a closed pipe, so it writes to memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program, "engram", &mut script);
        io::stdout().write_all(&script)?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Returns the names of the settings, except those that belong to one user's domains.
fn setting_keys(global: &Global) -> Result<Vec<&'static str>, Failure> {
    let mut keys = Vec::new();
    for setting in Config::load(&global.options()?.home)?.list() {
        if !setting.key.starts_with("domains.") {
            keys.push(leak(setting.key));
        }
    }
    Ok(keys)
}

/// Tells the arguments of `command` and of its subcommands which values to offer. The commands
/// themselves take more spellings than these, so their own definitions can't list them.
fn with_offered_values(command: Command, setting_keys: &[&'static str]) -> Command {
    let command_name = command.get_name().to_owned();
    let offer_values = |argument: Arg| {
        let values = match (command_name.as_str(), argument.get_id().as_str()) {
            ("install" | "uninstall" | "hook", "agent") => Harness::names(),
            ("get" | "set", "key") => setting_keys.to_vec(),
            ("search", "mode") => vec!["hybrid", "text", "semantic"],
            ("retire", "status") => Status::RETIRED.to_vec(),
            (_, "rule") => values::rule_names(),
            (_, "family") => values::family_names().into_iter().map(leak).collect(),
            (_, "grade") => vec!["pass", "partial", "miss"],
            (_, "right") => vec!["comment", "read", "write", "curate", "admin"],
            _ => return argument,
        };
        argument.value_parser(values)
    };
    command
        .mut_args(offer_values)
        .mut_subcommands(|subcommand| with_offered_values(subcommand, setting_keys))
}

/// Makes a text static, as clap needs it. The process ends as soon as the completions are printed.
fn leak(text: String) -> &'static str {
    text.leak()
}

#[derive(Args)]
pub(crate) struct Man {
    /// Write a page for every command into this folder, such as ~/.local/share/man/man1
    dir: Option<PathBuf>,
}

impl Man {
    /// Prints or writes the pages for `program`, which is the definition of the whole command line.
    pub(crate) fn run(self, global: &Global, program: Command) -> Outcome {
        match self.dir {
            Some(folder) if !global.dry_run => write_pages(program, &folder).map_err(|error| {
                let folder = folder.display();
                Failure::usage(format!(
                    "can't write to {folder}: {error}; name another folder"
                ))
            })?,
            _ => clap_mangen::Man::new(program).render(&mut io::stdout())?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn write_pages(program: Command, folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    clap_mangen::generate_to(program, folder)
}
