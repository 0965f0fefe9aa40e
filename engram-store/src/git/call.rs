//! One run of the `git` program.

use std::{path::Path, process::Command, time::Duration};

use engram_model::text::{excerpt, without_controls};

use crate::process;

const TIMEOUT: Duration = Duration::from_secs(60);
/// How much of git's own message an error repeats.
const SHOWN_OUTPUT_LENGTH: usize = 400;
const ENGRAM_NAME: &str = "engram";
const ENGRAM_EMAIL: &str = "engram@localhost";
/// Has git read its paths from the input, each ended by a NUL, so that any number of them fits.
const PATHS_FROM_INPUT: [&str; 2] = ["--pathspec-from-file=-", "--pathspec-file-nul"];
/// Inside a git hook or alias, these name another repository or change how paths are read.
const INHERITED_VARIABLES: [&str; 6] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_LITERAL_PATHSPECS",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
];

/// Why a git command failed.
#[derive(Debug, thiserror::Error)]
#[error("git {command}: {cause}")]
pub struct GitError {
    /// The subcommand, such as `push`.
    pub command: String,
    /// What git printed, or why it could not be run.
    pub cause: String,
}

/// One run of git that is being put together.
pub(super) struct Call<'a> {
    command: Command,
    arguments: Vec<&'a str>,
    input: Vec<u8>,
    timeout: Duration,
}

impl GitError {
    pub(super) fn new(command: &str, cause: impl ToString) -> Self {
        Self {
            command: command.to_owned(),
            cause: cause.to_string(),
        }
    }
}

impl<'a> Call<'a> {
    /// Prepares git in `folder`. It asks nothing on the terminal.
    pub(super) fn new(folder: &Path, arguments: &[&'a str]) -> Self {
        let mut command = Command::new("git");
        command.current_dir(folder).env("GIT_TERMINAL_PROMPT", "0");
        for variable in INHERITED_VARIABLES {
            command.env_remove(variable);
        }
        Self {
            command,
            arguments: arguments.to_vec(),
            input: Vec::new(),
            timeout: TIMEOUT,
        }
    }

    pub(super) fn authored_by_engram(self) -> Self {
        self.with_variable("GIT_AUTHOR_NAME", ENGRAM_NAME)
            .with_variable("GIT_AUTHOR_EMAIL", ENGRAM_EMAIL)
    }

    pub(super) fn committed_by_engram(self) -> Self {
        self.with_variable("GIT_COMMITTER_NAME", ENGRAM_NAME)
            .with_variable("GIT_COMMITTER_EMAIL", ENGRAM_EMAIL)
    }

    /// Has git give its messages in English, for a caller that tells failures apart by them.
    pub(super) fn in_english(self) -> Self {
        self.with_variable("LC_ALL", "C")
    }

    /// Keeps a command that only reads from locking the index, which would hold up the user's git.
    pub(super) fn without_locks(self) -> Self {
        self.with_variable("GIT_OPTIONAL_LOCKS", "0")
    }

    /// Keeps a partial clone from fetching the objects that it lacks.
    pub(super) fn offline(self) -> Self {
        self.with_variable("GIT_NO_LAZY_FETCH", "1")
    }

    /// Uses the file `index` in place of the checkout's own index.
    pub(super) fn with_index(mut self, index: &Path) -> Self {
        self.command.env("GIT_INDEX_FILE", index);
        self
    }

    pub(super) fn with_input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    pub(super) fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Limits the command to `paths`. Each is marked as literal by itself, because git's switch
    /// for that is passed on to the user's hooks.
    pub(super) fn on_paths(mut self, paths: &[impl AsRef<str>]) -> Self {
        self.arguments.extend(PATHS_FROM_INPUT);
        let pathspecs = paths
            .iter()
            .map(|path| format!(":(literal){}\0", path.as_ref()));
        self.with_input(pathspecs.collect::<String>())
    }

    /// Runs git and returns its standard output.
    pub(super) fn output(self) -> Result<String, GitError> {
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    /// Like [`output`](Self::output), for output that need not be text.
    pub(super) fn bytes(mut self) -> Result<Vec<u8>, GitError> {
        let subcommand = self.arguments[0];
        let _span = tracing::debug_span!("git", subcommand).entered();
        self.command.args(&self.arguments);
        let streams = process::capture(self.command, &self.input, self.timeout)
            .map_err(|error| GitError::new(subcommand, error))?;
        if streams.succeeded {
            return Ok(streams.output);
        }
        let output = String::from_utf8_lossy(&streams.output);
        let lines = streams.errors.lines().chain(output.lines());
        // git's hints advise commands of its own, which would mislead beside engram's advice.
        let message: Vec<&str> = lines.filter(|line| !line.starts_with("hint:")).collect();
        let message = without_controls(&message.join("\n"));
        Err(GitError::new(
            subcommand,
            excerpt(&message, SHOWN_OUTPUT_LENGTH),
        ))
    }

    /// Runs git and returns its output without the final line break.
    pub(super) fn line(self) -> Result<String, GitError> {
        Ok(self.output()?.trim_end_matches(['\r', '\n']).to_owned())
    }

    /// Runs git and returns the items of its output, each of which a NUL ends.
    pub(super) fn items(self) -> Result<Vec<String>, GitError> {
        let output = self.output()?;
        Ok(output.split_terminator('\0').map(str::to_owned).collect())
    }

    pub(super) fn run(self) -> Result<(), GitError> {
        self.output()?;
        Ok(())
    }

    /// Starts git and leaves it to itself. Nobody is there to give a password or to end a transfer
    /// that has stalled.
    pub(super) fn start_detached(self) -> Result<(), GitError> {
        let mut call = self
            .with_variable("SSH_ASKPASS", "false")
            .with_variable("SSH_ASKPASS_REQUIRE", "force")
            .with_variable("GCM_INTERACTIVE", "never")
            .with_variable("GIT_HTTP_LOW_SPEED_LIMIT", "1")
            .with_variable("GIT_HTTP_LOW_SPEED_TIME", &TIMEOUT.as_secs().to_string());
        call.command.args(&call.arguments);
        process::start_detached(call.command)
            .map_err(|error| GitError::new(call.arguments[0], error))
    }

    pub(super) fn succeeds(self) -> bool {
        self.run().is_ok()
    }

    fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }
}
