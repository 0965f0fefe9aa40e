//! The commands and the options that all of them take.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use engram_agent::Remote;
use engram_loop::{Date, Home, Memory, Options};

use crate::{
    Failure,
    commands::{
        agent, change, evolve, handover, history, learn, manual, reflect, remember, serve, setup,
        users,
    },
    output,
};

/// Durable memory for AI agents, in plain markdown.
#[derive(Parser)]
#[command(name = "engram", version, max_term_width = 110)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) global: Global,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Everywhere")]
pub(crate) struct Global {
    /// Use this folder as a domain, in place of the registered ones (repeatable)
    #[arg(long = "root", global = true, value_name = "DIR")]
    pub(crate) roots: Vec<PathBuf>,
    /// Narrow to this domain (repeatable)
    #[arg(long = "domain", global = true, value_name = "NAME")]
    pub(crate) domains: Vec<String>,
    /// Print one JSON value
    #[arg(long, global = true)]
    pub(crate) json: bool,
    /// The date to reason from
    #[arg(long, global = true, value_name = "DATE")]
    pub(crate) today: Option<Date>,
    /// Show the diff and change nothing
    #[arg(long, global = true)]
    pub(crate) dry_run: bool,
    /// Who acts: human:ID, process:ID or TOOL/VERSION
    #[arg(long, global = true)]
    pub(crate) actor: Option<String>,
    /// Keep config, data and cache under this folder, as ENGRAM_HOME does
    #[arg(long, global = true, value_name = "DIR")]
    pub(crate) home: Option<PathBuf>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Write a starter manifest if there is none, and register the domain
    Init(setup::Init),
    /// Add, list or remove domains
    #[command(subcommand)]
    Domain(setup::Domain),
    /// Get, set or list settings
    #[command(subcommand)]
    Config(setup::Config),
    /// Bring index and vectors up to date; fetches the model once
    Sync(setup::Sync),
    /// Show domains, counts, pending vectors, and what is wrong with the set-up
    Status,
    /// Find the engrams that answer a question
    Search(remember::Search),
    /// Print an engram
    Read(remember::Read),
    /// Show what an engram is linked with
    Context(remember::Context),
    /// List what the knowledge needs, or fix what is mechanical
    Evolve(evolve::Evolve),
    /// Fail on malformed files and on rules set to error; needs no model or index
    Check(evolve::Check),
    /// Explain a rule, or list them all
    Explain(evolve::Explain),
    /// Write a new engram
    Write(change::Write),
    /// Correct or extend an engram in place
    Edit(change::Edit),
    /// Replace a fact that once held and no longer does
    Supersede(change::Supersede),
    /// Move bullets or sections into a new engram
    Split(change::Split),
    /// Retitle or relocate an engram, and repair the links to it
    Move(change::Move),
    /// Mark an engram as deprecated, superseded, archived or legacy
    Retire(change::Retire),
    /// Record that an engram still holds
    Verify(change::Verify),
    /// Silence a finding until its evidence changes
    Ack(change::Ack),
    /// Delete an engram
    Delete(change::Delete),
    /// List or merge tags
    #[command(subcommand)]
    Tags(change::Tags),
    /// Show who changed what and why
    Log(history::Log),
    /// Revert a change; your own last one if none is named
    Undo(history::Undo),
    /// Set a coding agent up with the MCP server, the hooks and a skill
    Install(agent::Install),
    /// Remove what `install` added
    Uninstall(agent::Install),
    /// Print what an agent is told at the start of a session
    Briefing,
    /// Serve the tools over MCP on stdin and stdout
    Mcp(agent::Mcp),
    /// Answer a coding agent's hook; always exits 0
    Hook(agent::Hook),
    /// Append an entry to today's journal, or digest the week
    Journal(handover::Journal),
    /// Move a line of STATE.md into a decision or a lesson
    Settle(handover::Settle),
    /// Print what an agent with no memory needs to carry on
    Wake(handover::Wake),
    /// List what the pages for people need, change them, or run their loop
    Reflect(reflect::Reflect),
    /// Work through what learning has left for you, report on an engram, or run its loop
    Learn(learn::Learn),
    /// Serve pages for people, and for a team MCP over HTTP
    Serve(serve::Serve),
    /// Manage the accounts of a shared instance
    #[command(subcommand)]
    Users(users::Users),
    /// Print a shell's completions
    Completions(manual::Completions),
    /// Print the man page, or write all of them
    Man(manual::Man),
}

impl Cli {
    /// clap keeps only the last level's values of a global option, so `--root a search --root b` would
    /// lose `a`. Options before the command are therefore moved behind it.
    pub(crate) fn from_env() -> Result<Self, clap::Error> {
        let mut args: Vec<_> = std::env::args_os().collect();
        let mut moved = Vec::new();
        let mut at = 1;
        while let Some(option) = args
            .get(at)
            .and_then(|arg| arg.to_str())
            .filter(|arg| arg.starts_with("--"))
        {
            let takes_value =
                ["--root", "--domain", "--today", "--actor", "--home"].contains(&option);
            let end = args.len().min(at + 1 + usize::from(takes_value));
            if option.starts_with("--root") || option.starts_with("--domain") {
                moved.extend(args.drain(at..end));
            } else {
                at = end;
            }
        }
        let is_group = args.get(at).is_some_and(|name| {
            [
                "domain", "config", "tags", "evolve", "reflect", "learn", "users",
            ]
            .iter()
            .any(|group| name == group)
        });
        let has_verb = is_group
            && args
                .get(at + 1)
                .is_some_and(|verb| !verb.as_encoded_bytes().starts_with(b"-"));
        let behind = args.len().min(at + 1 + usize::from(has_verb));
        args.splice(behind..behind, moved);
        // Agents read exit code 2 as "block", so a hook with an outdated flag must still succeed.
        let is_hook = args.get(at).is_some_and(|name| name == "hook");
        Self::try_parse_from(args).inspect_err(|error| {
            if is_hook && error.use_stderr() {
                _ = error.print();
                std::process::exit(0);
            }
        })
    }
}

/// The shared instance that a command works against.
#[derive(Args)]
pub(crate) struct Server {
    /// Work against this server, as ENGRAM_REMOTE_URL does
    #[arg(long, value_name = "URL")]
    remote: Option<String>,
    /// The file that holds its token, as ENGRAM_REMOTE_TOKEN_FILE does; else ENGRAM_REMOTE_TOKEN holds it
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name)
        .ok()
        .filter(|value| !value.trim().is_empty())
}

impl Server {
    pub(crate) fn url(&self) -> Option<String> {
        self.remote.clone().or(variable("ENGRAM_REMOTE_URL"))
    }

    pub(crate) fn token_file(&self) -> Option<PathBuf> {
        self.token_file
            .clone()
            .or(variable("ENGRAM_REMOTE_TOKEN_FILE").map(PathBuf::from))
    }

    pub(crate) fn remote(&self) -> Result<Option<Remote>, Failure> {
        let connect = |url: String| match self.token_file() {
            Some(file) => Remote::with_token_file(&url, &file),
            None => Remote::new(&url, &variable("ENGRAM_REMOTE_TOKEN").unwrap_or_default()),
        };
        Ok(self.url().map(connect).transpose()?)
    }
}

impl Global {
    pub(crate) fn options(&self) -> Result<Options, Failure> {
        let mut options = Options::from_env()?;
        if let Some(dir) = &self.home {
            options.home = Home::from_env_at(Some(dir.clone()))?;
        }
        (options.roots, options.today) = (self.roots.clone(), self.today);
        options.actor = self.actor.clone().or(options.actor);
        options.progress = Some(output::progress());
        Ok(options)
    }

    pub(crate) fn open(&self) -> Result<Memory, Failure> {
        let memory = Memory::open(self.options()?)?;
        let mut scope = memory.scope().clone();
        scope.session = std::env::var("ENGRAM_SESSION").ok();
        Ok(memory.scoped(scope))
    }

    pub(crate) fn one_domain(&self) -> Result<Option<&str>, Failure> {
        match &self.domains[..] {
            [_, _, ..] => Err(Failure::Usage(
                "this works on one domain; give --domain once".into(),
            )),
            names => Ok(names.first().map(String::as_str)),
        }
    }
}

/// Reads `KEY=VALUE`.
pub(crate) fn key_value(text: &str) -> Result<(String, String), String> {
    let (key, value) = text
        .split_once('=')
        .filter(|(key, _)| !key.trim().is_empty())
        .ok_or("write it as KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.to_owned()))
}
