use std::{path::PathBuf, process::ExitCode};

use clap::{Args, ValueEnum};
use engram_agent::{Harness, Installer, McpOptions};

use crate::{
    Failure, Outcome,
    args::{Global, Server},
    output::{self, Style::Plain},
};

#[derive(Args)]
pub(crate) struct Mcp {
    /// Hide the tools that write
    #[arg(long)]
    read_only: bool,
    /// The folder that the agent works in [default: the working folder]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Serve the agent of this unattended run, under its scope
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Marks the entry as the installer's
    #[arg(long, hide = true)]
    agent: Option<String>,
    #[command(flatten)]
    server: Server,
}

#[derive(Args)]
pub(crate) struct Hook {
    /// The moment in the session; the agent's JSON comes on stdin
    moment: Moment,
    /// The agent whose form of answer to use; else it is told from the payload
    #[arg(long)]
    agent: Option<Harness>,
    #[command(flatten)]
    server: Server,
}

#[derive(Clone, Copy, ValueEnum)]
enum Moment {
    Start,
    Prompt,
    Stop,
}

#[derive(Args)]
pub(crate) struct Install {
    /// claude-code, codex, copilot, gemini or cursor
    agent: Harness,
    /// For this project folder, or the working one, and not for the user
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".")]
    project: Option<PathBuf>,
    #[command(flatten)]
    server: Server,
}

pub(super) fn briefing(global: &Global) -> Outcome {
    output::show_text(
        global,
        "briefing",
        &engram_agent::briefing(&global.open()?.for_project(&std::env::current_dir()?)),
    )
}

impl Mcp {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let mut options = McpOptions::new(global.options()?);
        (options.read_only, options.project) = (
            self.read_only || global.dry_run,
            self.project.unwrap_or(options.project),
        );
        options.memory.domains.clone_from(&global.domains);
        // A run that was started here stays here.
        options.remote = if self.run.is_none() {
            self.server.remote()?
        } else {
            None
        };
        options.run = self.run;
        engram_agent::serve_mcp(options)?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Hook {
    pub(super) fn run(self, global: &Global) -> Outcome {
        std::panic::set_hook(Box::new(|_| ()));
        let hook = [
            engram_agent::Hook::Start,
            engram_agent::Hook::Prompt,
            engram_agent::Hook::Stop,
        ][self.moment as usize];
        let answer = global.options().ok().and_then(|mut options| {
            options.domains.clone_from(&global.domains);
            match self.server.remote().ok()? {
                Some(remote) => {
                    engram_agent::run_remote_hook(hook, self.agent, remote, std::io::stdin())
                }
                None => engram_agent::run_hook(hook, self.agent, options, std::io::stdin()),
            }
        });
        _ = answer.map(|answer| output::raw(&answer));
        Ok(ExitCode::SUCCESS)
    }
}

impl Install {
    pub(super) fn run(self, global: &Global, adding: bool) -> Outcome {
        let user_home = std::env::home_dir()
            .ok_or(Failure::Usage("there is no home folder; set HOME".into()))?;
        let mut installer = Installer::new(
            self.agent,
            user_home,
            std::env::current_exe()?.to_string_lossy(),
        );
        installer.home = global
            .home
            .clone()
            .or(std::env::var_os("ENGRAM_HOME").map(PathBuf::from));
        (installer.roots, installer.domains) = (global.roots.clone(), global.domains.clone());
        if let Some(url) = self.server.url().filter(|_| adding) {
            let needs = || {
                Failure::Usage("the agent's settings must not hold the token; put it in a file, and name that with --token-file".into())
            };
            let file = self.server.token_file().ok_or_else(needs)?;
            self.server.remote()?;
            installer.remote = Some((url, file));
        }
        (installer.project, installer.dry_run) = (self.project, global.dry_run);
        let installed = if adding {
            installer.install()
        } else {
            installer.uninstall()
        }
        .map_err(|error| Failure::Usage(error.to_string()))?;
        output::notices(&installed.notices);
        output::show(global, &installed, |installed, text| {
            match installed.files.is_empty() {
                true => _ = text.line(Plain, "nothing to change"),
                false if global.dry_run => text.diff(&installed.diff),
                false => installed
                    .files
                    .iter()
                    .for_each(|file| _ = text.line(Plain, format!("changed {}", file.display()))),
            }
        })
    }
}
