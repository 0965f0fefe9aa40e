//! The commands that a coding agent calls: `mcp`, `hook` and `briefing`.

use std::{
    io,
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::{Args, ValueEnum};
use engram_agent::{Harness, McpOptions};
use engram_loop::Memory;

use super::install::installer_for;
use crate::{
    failure::{Failure, Outcome},
    global::{Global, Server, in_session},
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
    /// Marks the entry as a plugin's
    #[arg(long, hide = true)]
    plugin: bool,
    #[command(flatten)]
    server: Server,
}

impl Mcp {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let mut options = McpOptions::new(global.options()?);
        if self.plugin && self.is_installed_otherwise(&options.project)? {
            engram_agent::plumbing::serve_no_tools()?;
            return Ok(ExitCode::SUCCESS);
        }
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

    /// Claude Code would list each tool twice. The other agents start only one server of a name.
    fn is_installed_otherwise(&self, project: &Path) -> Result<bool, Failure> {
        let for_user = installer_for(Harness::ClaudeCode)?;
        let mut for_project = for_user.clone();
        for_project.project = Some(project.to_owned());
        let is_claude_code = self.agent == Some(Harness::ClaudeCode.to_string());
        Ok(is_claude_code && (for_user.has_server() || for_project.has_server()))
    }
}

#[derive(Args)]
pub(crate) struct Hook {
    /// The moment in the session; the agent's JSON comes on stdin
    moment: Moment,
    /// The agent whose form of answer to use; else it is told from the payload
    #[arg(long)]
    agent: Option<Harness>,
    /// Tells a plugin's command line from the installer's
    #[arg(long = "plugin", hide = true)]
    _plugin: bool,
    #[command(flatten)]
    server: Server,
}

#[derive(Clone, Copy, ValueEnum)]
enum Moment {
    Start,
    Prompt,
    Tool,
    Compact,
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
            Moment::Tool => engram_agent::Hook::Tool,
            Moment::Compact => engram_agent::Hook::Compact,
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
    let mut options = global.options()?;
    options.domains = global.domains.clone();
    let memory = in_session(&Memory::open(options)?).for_project(&project);
    let text = engram_agent::sharing_lines(&memory, &project) + &engram_agent::briefing(&memory);
    global.show_block("briefing", &text)
}
