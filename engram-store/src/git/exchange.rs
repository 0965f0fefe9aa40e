//! Keeps a checkout's branch in step with its upstream.

use super::command::{GitError, Repository};

/// What came of a rebase onto the upstream. One that did not succeed has been taken back.
#[derive(Debug)]
pub enum Rebase {
    /// The local commits follow the upstream's.
    Done,
    /// git would not start, as it does not with uncommitted files in the way.
    Refused,
    /// Both sides changed these files of the folder. With none, they changed a file outside it.
    Conflict(Vec<String>),
}

impl Repository {
    /// Whether the checked-out branch has an upstream.
    pub fn has_upstream(&self) -> bool {
        self.git(&["rev-parse", "--verify", "--quiet", "@{upstream}"])
            .succeeds()
    }

    /// Fetches from the upstream's remote.
    pub fn fetch(&self) -> Result<(), GitError> {
        self.git(&["fetch", "--quiet"]).run()
    }

    /// Pushes the checked-out branch.
    pub fn push(&self) -> Result<(), GitError> {
        self.git(&["push", "--quiet"]).run()
    }

    /// Whether the upstream has commits that the checked-out branch lacks.
    pub fn is_behind(&self) -> Result<bool, GitError> {
        self.has_commits("HEAD..@{upstream}")
    }

    /// Whether the checked-out branch has commits that the upstream lacks.
    pub fn is_ahead(&self) -> Result<bool, GitError> {
        self.has_commits("@{upstream}..HEAD")
    }

    /// Rebases onto the upstream, and aborts at a conflict.
    pub fn rebase(&self) -> Result<Rebase, GitError> {
        let rebase = self.git_as_user(&["rebase", "--quiet", "--no-autostash", "@{upstream}"]);
        if rebase.succeeds() {
            return Ok(Rebase::Done);
        }
        if !self.is_busy() {
            return Ok(Rebase::Refused);
        }
        let conflicted = self
            .git(&["diff", "--name-only", "--relative", "--diff-filter=U"])
            .output()
            .unwrap_or_default();
        self.git(&["rebase", "--abort"]).run()?;
        Ok(Rebase::Conflict(
            conflicted.lines().map(str::to_owned).collect(),
        ))
    }

    fn has_commits(&self, range: &str) -> Result<bool, GitError> {
        let first = self.git(&["rev-list", "--max-count=1", range]).line()?;
        Ok(!first.is_empty())
    }
}
