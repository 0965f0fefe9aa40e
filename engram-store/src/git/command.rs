//! Runs git in one folder of a repository, and makes commits there.

use std::{
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use engram_model::text::excerpt;

use crate::{StoreError, disk, process};

const TIMEOUT: Duration = Duration::from_secs(60);
/// How much of git's own message an error repeats.
const SHOWN_OUTPUT_LENGTH: usize = 300;
const ENGRAM_IDENTITY: [&str; 4] = [
    "-c",
    "user.name=engram",
    "-c",
    "user.email=engram@localhost",
];
/// Has git read its paths from the input, each ended by a NUL, so that any number of them fits.
const PATHS_FROM_INPUT: [&str; 2] = ["--pathspec-from-file=-", "--pathspec-file-nul"];
/// What git keeps in its folder while a rebase or merge is under way.
const BUSY_MARKERS: [&str; 3] = ["rebase-merge", "rebase-apply", "MERGE_HEAD"];

/// A folder within a git repository. Paths are relative to that folder.
#[derive(Clone, Debug)]
pub struct Repository {
    folder: PathBuf,
    git_dir: PathBuf,
}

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
    input: String,
}

impl Repository {
    /// Opens the repository that `folder` lies in.
    pub fn open(folder: &Path) -> Result<Self, GitError> {
        let git_dir = Call::new(folder, &["rev-parse", "--absolute-git-dir"]).line()?;
        Ok(Self {
            folder: folder.to_owned(),
            git_dir: git_dir.into(),
        })
    }

    /// Returns git's own folder, which is the same for all domains of one checkout.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// Whether a rebase or merge is under way, whose abort would take a change with it.
    pub fn is_busy(&self) -> bool {
        BUSY_MARKERS
            .iter()
            .any(|marker| self.git_dir.join(marker).exists())
    }

    /// Whether the last commit has any file in this folder.
    pub fn tracks_folder(&self) -> bool {
        let files = self.git(&["ls-tree", "--name-only", "HEAD"]).output();
        files.is_ok_and(|files| !files.is_empty())
    }

    /// Whether the last commit has the file at `path`.
    pub fn tracks(&self, path: &str) -> bool {
        self.git(&["cat-file", "-e", &format!("HEAD:./{path}")])
            .succeeds()
    }

    /// Returns the files in this folder that differ from the commit `base`, or that git does not
    /// know and does not ignore.
    pub fn changed_since(&self, base: &str) -> Result<Vec<String>, GitError> {
        let changed = self
            .git(&[
                "diff",
                "--name-only",
                "--no-renames",
                "--relative",
                "-z",
                base,
            ])
            .output()?;
        let untracked = self
            .git(&["ls-files", "--others", "--exclude-standard", "-z"])
            .output()?;
        let paths = changed
            .split_terminator('\0')
            .chain(untracked.split_terminator('\0'));
        Ok(paths.map(str::to_owned).collect())
    }

    /// Commits exactly `paths`, whatever else is staged. The domains of one checkout take turns.
    pub fn commit(&self, paths: &[String], message: &str) -> Result<(), GitError> {
        let lock_failed = |error: StoreError| GitError {
            command: "commit".into(),
            cause: error.to_string(),
        };
        let _turn = disk::lock(&self.git_dir.join("engram.lock")).map_err(lock_failed)?;
        self.git(&["add", "--all"]).on_paths(paths).run()?;
        let message = format!("--message={message}");
        self.git_as_user(&["commit", "--quiet", "--only", &message])
            .on_paths(paths)
            .run()
    }

    pub(super) fn git<'a>(&self, arguments: &[&'a str]) -> Call<'a> {
        Call::new(&self.folder, arguments)
    }

    /// Like [`git`](Self::git), under the name engram if git has no identity of the user's.
    pub(super) fn git_as_user<'a>(&self, arguments: &[&'a str]) -> Call<'a> {
        if self.git(&["var", "GIT_COMMITTER_IDENT"]).succeeds() {
            self.git(arguments)
        } else {
            self.git(arguments).signed_by_engram()
        }
    }
}

impl<'a> Call<'a> {
    /// Prepares git in `folder`. It takes paths as they are, and asks nothing on the terminal.
    pub(super) fn new(folder: &Path, arguments: &[&'a str]) -> Self {
        let mut command = Command::new("git");
        command
            .current_dir(folder)
            .arg("--literal-pathspecs")
            .env("GIT_TERMINAL_PROMPT", "0");
        // Inside a git hook these variables name another repository.
        for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(variable);
        }
        Self {
            command,
            arguments: arguments.to_vec(),
            input: String::new(),
        }
    }

    pub(super) fn signed_by_engram(mut self) -> Self {
        self.command.args(ENGRAM_IDENTITY);
        self
    }

    /// Uses the file `index` in place of the checkout's own index.
    pub(super) fn with_index(mut self, index: &Path) -> Self {
        self.command.env("GIT_INDEX_FILE", index);
        self
    }

    fn on_paths(mut self, paths: &[String]) -> Self {
        self.arguments.extend(PATHS_FROM_INPUT);
        self.input = paths.iter().map(|path| format!("{path}\0")).collect();
        self
    }

    /// Runs git and returns what it printed.
    pub(super) fn output(mut self) -> Result<String, GitError> {
        let subcommand = self.arguments[0];
        let _span = tracing::debug_span!("git", subcommand).entered();
        self.command.args(&self.arguments);
        let cause = match process::run(self.command, &self.input, TIMEOUT) {
            Ok(output) if output.succeeded => return Ok(output.text),
            Ok(output) => excerpt(&output.text, SHOWN_OUTPUT_LENGTH),
            Err(error) => error.to_string(),
        };
        Err(GitError {
            command: subcommand.to_owned(),
            cause,
        })
    }

    /// Runs git and returns what it printed, without the final line break.
    pub(super) fn line(self) -> Result<String, GitError> {
        Ok(self.output()?.trim_end_matches(['\r', '\n']).to_owned())
    }

    pub(super) fn run(self) -> Result<(), GitError> {
        self.output()?;
        Ok(())
    }

    pub(super) fn succeeds(self) -> bool {
        self.run().is_ok()
    }
}
