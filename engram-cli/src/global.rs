//! The options that several commands share, and what follows from them.

use std::path::PathBuf;

use clap::{ArgAction, Args};
use engram_agent::Remote;
use engram_loop::{Date, Home, Memory, Options};
use serde::Serialize;
use serde_json::json;

use crate::{
    failure::{Failure, Outcome},
    output::{self, Text},
    progress,
};

/// Names the PostgreSQL database that holds the config, the records and the domains.
pub(crate) const DATABASE_VARIABLE: &str = "ENGRAM_DATABASE_URL";

/// The options that every command takes.
#[derive(Args)]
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
    /// Log to stderr: -v what happens, -vv details and timings, -vvv everything; see also
    /// ENGRAM_LOG
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub(crate) verbose: u8,
}

impl Global {
    /// Returns the options for opening a memory: those of the environment, overridden by these.
    pub(crate) fn options(&self) -> Result<Options, Failure> {
        let mut options = self.options_for_files()?;
        if let Some(url) = variable(DATABASE_VARIABLE) {
            options.home = options.home.in_database(&url)?;
        }
        Ok(options)
    }

    /// Like [`options`](Self::options), for this machine's own home even if a database is named.
    pub(crate) fn options_for_files(&self) -> Result<Options, Failure> {
        let mut options = Options::from_env()?;
        if let Some(folder) = &self.home {
            options.home = Home::from_env_at(Some(folder.clone()))?;
        }
        if let Some(actor) = &self.actor {
            options.actor = Some(actor.clone());
        }
        options.roots = self.roots.clone();
        options.project = std::env::current_dir().ok();
        options.today = self.today;
        options.progress = Some(progress::listener());
        Ok(options)
    }

    /// Opens the memory for a command that ends when it has answered.
    pub(crate) fn open(&self) -> Result<Memory, Failure> {
        Ok(in_session(&Memory::open(self.options()?)?))
    }

    /// Returns the domains that `--domain` names, or else leaves out those of other projects.
    pub(crate) fn domains_here(&self, memory: &Memory) -> Vec<String> {
        if self.domains.is_empty() && self.roots.is_empty() {
            return memory.domains_here();
        }
        self.domains.clone()
    }

    /// Returns the domain that `--domain` names, for a command that works on only one.
    pub(crate) fn one_domain(&self) -> Result<Option<&str>, Failure> {
        if self.domains.len() > 1 {
            return Err(Failure::usage(
                "this works on one domain; give --domain once",
            ));
        }
        Ok(self.domains.first().map(String::as_str))
    }

    /// Prints `value` as JSON if that was asked for, and else the text that `render` writes.
    pub(crate) fn show(&self, value: &impl Serialize, render: impl FnOnce(&mut Text)) -> Outcome {
        if self.json {
            output::json(value)
        } else {
            output::text(render)
        }
    }

    /// Prints `value` as JSON if that was asked for, and else one line of text.
    pub(crate) fn show_line(&self, value: &impl Serialize, line: &str) -> Outcome {
        self.show(value, |text| {
            text.line(output::Style::Plain, line);
        })
    }

    /// Prints a text as it is, or as the only field of a JSON object.
    pub(crate) fn show_block(&self, field: &str, block: &str) -> Outcome {
        self.show(&json!({ field: block }), |text| text.block(block))
    }
}

/// The shared instance that a command works against.
#[derive(Args)]
pub(crate) struct Server {
    /// Work against this server, as ENGRAM_REMOTE_URL does
    #[arg(long, value_name = "URL")]
    remote: Option<String>,
    /// The file that holds its token, as ENGRAM_REMOTE_TOKEN_FILE does; else ENGRAM_REMOTE_TOKEN
    /// holds it
    #[arg(long, value_name = "FILE")]
    token_file: Option<PathBuf>,
}

impl Server {
    pub(crate) fn url(&self) -> Option<String> {
        self.remote
            .clone()
            .or_else(|| variable("ENGRAM_REMOTE_URL"))
    }

    pub(crate) fn token_file(&self) -> Option<PathBuf> {
        let from_environment = || variable("ENGRAM_REMOTE_TOKEN_FILE").map(PathBuf::from);
        self.token_file.clone().or_else(from_environment)
    }

    /// Returns the server's URL and the file with its token, checked, for settings that are saved.
    pub(crate) fn url_and_token_file(&self) -> Result<Option<(String, PathBuf)>, Failure> {
        let Some(url) = self.url() else {
            return Ok(None);
        };
        let Some(token_file) = self.token_file() else {
            return Err(Failure::usage(
                "saved settings must not hold the token; put it in a file, and name that with --token-file",
            ));
        };
        Remote::with_token_file(&url, &token_file)?;
        Ok(Some((url, token_file)))
    }

    /// Returns a client for the server, or nothing if the command works on local files.
    pub(crate) fn remote(&self) -> Result<Option<Remote>, Failure> {
        let Some(url) = self.url() else {
            return Ok(None);
        };
        let remote = match self.token_file() {
            Some(file) => Remote::with_token_file(&url, &file)?,
            None => Remote::new(&url, &variable("ENGRAM_REMOTE_TOKEN").unwrap_or_default())?,
        };
        Ok(Some(remote))
    }
}

/// Returns the same memory under the session that `ENGRAM_SESSION` names.
pub(crate) fn in_session(memory: &Memory) -> Memory {
    let mut scope = memory.scope().clone();
    scope.session = std::env::var("ENGRAM_SESSION").ok();
    memory.narrowed(scope)
}

/// Returns an environment variable, unless it is unset or blank.
pub(crate) fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    if value.trim().is_empty() {
        return None;
    }
    Some(value)
}
