//! The list of commands, and the step from each to the code that runs it.

use std::time::Instant;

use clap::{CommandFactory, Parser, Subcommand, error::ErrorKind};

use crate::{
    commands::{
        affected, agent, change, check, config, database, doctor, domain, evolve, explain,
        handover, history, import, install, learn, list, manual, pin, read, reflect, schedule,
        search, serve, share, standing, status, tags, users,
    },
    failure::Outcome,
    global::Global,
    help,
    logging::{self, DefaultLog},
    progress,
    reorder::CommandLine,
};

/// Durable memory for AI agents, in plain markdown.
#[derive(Parser)]
#[command(name = "engram", version, max_term_width = 110)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
enum Command {
    /// Give this repository a folder of notes (a domain), or make one elsewhere
    Init(domain::Init),
    /// Make notes (engrams) of CLAUDE.md, AGENTS.md and the like, or of past sessions
    Import(import::Import),
    /// Add, list or remove domains
    #[command(subcommand)]
    Domain(domain::Domain),
    /// Get, set or list settings
    #[command(subcommand)]
    Config(config::ConfigCommand),
    /// Fetch the model if it is missing, and bring the index up to date
    Sync(status::Sync),
    /// Show domains, counts, what waits to be embedded or shared, and what is wrong
    Status,
    /// Find the engrams that answer a question
    Search(search::Search),
    /// List engrams by folder, tag, type, status or date
    List(list::List),
    /// Print an engram
    Read(read::Read),
    /// Show what an engram is linked with
    Context(read::Context),
    /// List the engrams that a diff bears on, or what is known about a file
    Affected(affected::Affected),
    /// List what is stale or broken, or fix what needs no judgment
    Evolve(evolve::Evolve),
    /// Check the notes in CI, with no model or index
    Check(check::Check),
    /// Explain a rule, or list them all
    Explain(explain::Explain),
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
    /// Put an engram into every briefing, or list the pins
    Pin(pin::Pin),
    /// Silence a finding until its evidence changes, by a line in the note's frontmatter
    Ack(change::Ack),
    /// Delete an engram
    Delete(change::Delete),
    /// List or merge tags
    #[command(subcommand)]
    Tags(tags::Tags),
    /// Show who changed what and why
    Log(history::Log),
    /// Revert a change; your own last one if none is named
    Undo(history::Undo),
    /// Bring in the team's changes through git, and send out yours
    Share(share::Share),
    /// Merge two versions of a note; git calls this as a merge driver
    MergeFile(share::MergeFile),
    /// Set a coding agent up with the MCP server, the hooks and a skill
    Install(install::Install),
    /// Remove what `install` added
    Uninstall(install::Install),
    /// Run each installed hook and server as its agent would, and say what is wrong
    Doctor,
    /// Print what an agent is told at the start of a session
    Briefing,
    /// Serve the tools over MCP on stdin and stdout
    Mcp(agent::Mcp),
    /// Answer a coding agent's hook; always exits 0
    Hook(agent::Hook),
    /// Leave an entry, a line of state, a hypothesis or a payment for the next session
    Journal(handover::Journal),
    /// Move a line of STATE.md into a decision or a lesson
    Settle(handover::Settle),
    /// Print what an agent with no memory needs to carry on
    Wake(handover::Wake),
    /// List what the pages for people need, change them, or run their loop
    Reflect(reflect::Reflect),
    /// Decide on what was learned from use, report on an engram, or run that loop
    Learn(learn::Learn),
    /// Print or install the timer that starts a loop, for systemd, launchd or cron
    Schedule(schedule::Schedule),
    /// Serve pages for people, and for a team MCP over HTTP
    Serve(serve::Serve),
    /// Manage the accounts of a shared instance
    #[command(subcommand)]
    Users(users::Users),
    /// Move a shared instance into the PostgreSQL at ENGRAM_DATABASE_URL, or out of it
    #[command(subcommand)]
    Database(database::Database),
    /// Print a shell's completions
    Completions(manual::Completions),
    /// Print the man page, or write all of them
    Man(manual::Man),
}

impl Cli {
    /// Parses the arguments of this process. If they are wrong or ask for help, prints that and
    /// exits.
    pub(crate) fn from_env() -> Self {
        let line = CommandLine::reorder(std::env::args_os());
        let is_hook = line.command.is_some_and(|name| name == "hook");
        let mut error = match Self::try_parse_from(&line.arguments) {
            Ok(cli) => return cli,
            Err(error) => error,
        };
        // The full help takes time to put together, so it is made only once it is wanted.
        if matches!(
            error.kind(),
            ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand
        ) {
            let with_full_help =
                help::complete(Self::command()).try_get_matches_from(&line.arguments);
            error = with_full_help.err().unwrap_or(error);
        }
        // Agents read the exit code 2 as "block this prompt", so a hook that was installed with an
        // outdated flag must still succeed.
        if is_hook {
            error.print().ok();
            std::process::exit(0)
        }
        error.exit()
    }

    /// Starts the log, and runs the command.
    pub(crate) fn run(self) -> Outcome {
        let default_log = match self.command {
            Some(Command::Serve(_)) => DefaultLog::RequestsAndWarnings,
            _ => DefaultLog::Nothing,
        };
        logging::start(self.global.verbose, default_log);
        if self.global.verbose == 0 && self.command.as_ref().is_none_or(Command::may_show_spinner) {
            progress::spin_if_slow();
        }
        let started = Instant::now();
        let outcome = match self.command {
            Some(command) => command.run(&self.global),
            None => standing::run(&self.global),
        };
        progress::stop_spinner();
        tracing::info!(failed = outcome.is_err(), elapsed = ?started.elapsed(), "command ended");
        outcome
    }
}

impl Command {
    /// A spinner would draw over a prompt for a password, whether it is ours or git's, and over
    /// what is typed for a command that reads the terminal.
    fn may_show_spinner(&self) -> bool {
        match self {
            Self::Search(command) => !command.batch,
            Self::Share(_)
            | Self::Domain(_)
            | Self::Users(_)
            | Self::Mcp(_)
            | Self::Hook(_)
            | Self::Serve(_) => false,
            _ => true,
        }
    }

    fn run(self, global: &Global) -> Outcome {
        match self {
            Self::Init(command) => command.run(global),
            Self::Import(command) => command.run(global),
            Self::Domain(command) => command.run(global),
            Self::Config(command) => command.run(global),
            Self::Sync(command) => command.run(global),
            Self::Status => status::run(global),
            Self::Search(command) => command.run(global),
            Self::List(command) => command.run(global),
            Self::Read(command) => command.run(global),
            Self::Context(command) => command.run(global),
            Self::Affected(command) => command.run(global),
            Self::Evolve(command) => command.run(global),
            Self::Check(command) => command.run(global),
            Self::Explain(command) => command.run(global),
            Self::Write(command) => command.run(global),
            Self::Edit(command) => command.run(global),
            Self::Supersede(command) => command.run(global),
            Self::Split(command) => command.run(global),
            Self::Move(command) => command.run(global),
            Self::Retire(command) => command.run(global),
            Self::Verify(command) => command.run(global),
            Self::Pin(command) => command.run(global),
            Self::Ack(command) => command.run(global),
            Self::Delete(command) => command.run(global),
            Self::Tags(command) => command.run(global),
            Self::Log(command) => command.run(global),
            Self::Undo(command) => command.run(global),
            Self::Share(command) => command.run(global),
            Self::MergeFile(command) => command.run(global),
            Self::Install(command) => command.install(global),
            Self::Uninstall(command) => command.uninstall(global),
            Self::Briefing => agent::briefing(global),
            Self::Mcp(command) => command.run(global),
            Self::Doctor => doctor::doctor(global),
            Self::Hook(command) => command.run(global),
            Self::Journal(command) => command.run(global),
            Self::Settle(command) => command.run(global),
            Self::Wake(command) => command.run(global),
            Self::Reflect(command) => command.run(global),
            Self::Learn(command) => command.run(global),
            Self::Schedule(command) => command.run(global),
            Self::Serve(command) => command.run(global),
            Self::Users(command) => command.run(global),
            Self::Database(command) => command.run(global),
            Self::Completions(command) => command.run(global, Cli::command()),
            Self::Man(command) => command.run(global, help::complete(Cli::command())),
        }
    }
}
