//! The commands that a coding agent calls: `mcp`, `hook` and `briefing`.

use std::{io, path::PathBuf, process::ExitCode};

use clap::{Args, ValueEnum};
use engram_agent::{Harness, McpOptions};

use crate::{
    failure::{Failure, Outcome},
    global::{Global, Server},
    output,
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

impl Mcp {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let mut options = McpOptions::new(global.options()?);
        options.memory.domains = global.domains.clone();
        options.read_only = self.read_only || global.dry_run;
        if let Some(project) = self.project {
            options.project = project;
        }
        // A run that was started on this machine works on its files, even if the environment names
        // a server.
        if self.run.is_none() {
            options.remote = self.server.remote()?;
        }
        options.run = self.run;
        engram_agent::serve_mcp(options)?;
        Ok(ExitCode::SUCCESS)
    }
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

impl Hook {
    /// Answers the hook if it can. A hook must never disturb the agent's session, so no failure,
    /// and not even a panic in a worker thread, is reported.
    pub(crate) fn run(self, global: &Global) -> Outcome {
        std::panic::set_hook(Box::new(|_| ()));
        if let Ok(Some(answer)) = self.answer(global) {
            output::json_line(&answer).ok();
        }
        Ok(ExitCode::SUCCESS)
    }

    fn answer(&self, global: &Global) -> Result<Option<String>, Failure> {
        let hook = match self.moment {
            Moment::Start => engram_agent::Hook::Start,
            Moment::Prompt => engram_agent::Hook::Prompt,
            Moment::Stop => engram_agent::Hook::Stop,
        };
        let mut options = global.options()?;
        options.domains = global.domains.clone();
        Ok(match self.server.remote()? {
            Some(remote) => engram_agent::run_remote_hook(hook, self.agent, remote, io::stdin()),
            None => engram_agent::run_hook(hook, self.agent, options, io::stdin()),
        })
    }
}

pub(crate) fn briefing(global: &Global) -> Outcome {
    let project = std::env::current_dir()?;
    let memory = global.open()?.for_project(&project);
    let text = engram_agent::sharing_lines(&memory, &project) + &engram_agent::briefing(&memory);
    global.show_block("briefing", &text)
}
