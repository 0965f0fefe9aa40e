//! Prepares branches on the remote `origin` without touching the user's checkout.

use std::path::{Path, PathBuf};

use super::command::{Call, GitError, Repository};

/// A second checkout of a repository, in which engram commits under its own name.
#[derive(Debug)]
pub struct Worktree {
    folder: PathBuf,
}

impl Repository {
    /// Returns the URL of `origin`.
    pub fn origin_url(&self) -> Result<String, GitError> {
        self.git(&["remote", "get-url", "origin"]).line()
    }

    /// Returns the default branch of `origin`, or else the checked-out branch.
    pub fn default_branch(&self) -> Result<String, GitError> {
        let target_of = |name| self.git(&["symbolic-ref", "--short", name]).line();
        let branch = target_of("refs/remotes/origin/HEAD").or_else(|_| target_of("HEAD"))?;
        Ok(branch.trim_start_matches("origin/").to_owned())
    }

    /// Returns this folder's path within the repository, with a final `/` unless it is empty.
    pub fn prefix(&self) -> Result<String, GitError> {
        self.git(&["rev-parse", "--show-prefix"]).line()
    }

    /// Brings `origin/BRANCH` up to date.
    pub fn fetch_branch(&self, branch: &str) -> Result<(), GitError> {
        let refspec = format!("+refs/heads/{branch}:refs/remotes/origin/{branch}");
        self.git(&["fetch", "--quiet", "origin", &refspec]).run()
    }

    /// Returns the files in this folder with work, committed or not, that `origin/BRANCH` lacks.
    pub fn unshared_files(&self, branch: &str) -> Result<Vec<String>, GitError> {
        let last_shared = self
            .git(&["merge-base", "HEAD", &format!("origin/{branch}")])
            .line()?;
        self.changed_since(&last_shared)
    }

    /// Makes a worktree of `origin/BRANCH` at `folder`, in place of whatever is there.
    pub fn add_worktree(&self, folder: &Path, branch: &str) -> Result<Worktree, GitError> {
        if let Err(error) = std::fs::remove_dir_all(folder) {
            tracing::trace!(%error, "there was no old worktree to remove");
        }
        let path = folder.to_string_lossy();
        let start = format!("origin/{branch}");
        self.git(&["worktree", "add", "--force", "--detach", &path, &start])
            .run()?;
        Ok(Worktree {
            folder: folder.to_owned(),
        })
    }

    /// Commits the subfolder `path` to a `branch` that holds nothing else, and pushes that.
    /// `scratch_index` is a file that stands in for the checkout's index.
    pub fn back_up(
        &self,
        path: &str,
        branch: &str,
        message: &str,
        scratch_index: &Path,
    ) -> Result<(), GitError> {
        if let Err(error) = std::fs::remove_file(scratch_index) {
            tracing::trace!(%error, "there was no old index to remove");
        }
        self.git(&["add", "--force", path])
            .with_index(scratch_index)
            .run()?;
        let tree = self.git(&["write-tree"]).with_index(scratch_index).line()?;

        let branch = format!("refs/heads/{branch}");
        let refspec = format!("{branch}:{branch}");
        if !self
            .git(&["fetch", "--quiet", "origin", &refspec])
            .succeeds()
        {
            tracing::debug!("origin has no backup to go on from");
        }
        let resolve = |name: &str| self.git(&["rev-parse", "--verify", name]).line().ok();
        if resolve(&format!("{branch}^{{tree}}")).as_ref() != Some(&tree) {
            let parent = resolve(&branch);
            let mut arguments = vec!["commit-tree", &tree, "-m", message];
            if let Some(parent) = &parent {
                arguments.extend(["-p", parent]);
            }
            let commit = self.git(&arguments).signed_by_engram().line()?;
            self.git(&["update-ref", &branch, &commit])
                .signed_by_engram()
                .run()?;
        }
        self.git(&["push", "--quiet", "origin", &branch]).run()
    }
}

impl Worktree {
    /// Opens the worktree at `folder`, or returns `None` if there is no sound one.
    pub fn open(folder: &Path) -> Option<Self> {
        let worktree = Self {
            folder: folder.to_owned(),
        };
        let is_sound = folder.join(".git").exists()
            && worktree.git(&["rev-parse", "--verify", "HEAD"]).succeeds();
        is_sound.then_some(worktree)
    }

    /// Whether it holds nothing but its last commit.
    pub fn is_clean(&self) -> Result<bool, GitError> {
        Ok(self.git(&["status", "--porcelain"]).line()?.is_empty())
    }

    /// Checks out `branch`, set to `origin/START`.
    pub fn reset_branch(&self, branch: &str, start: &str) -> Result<(), GitError> {
        let start = format!("origin/{start}");
        let arguments = [
            "checkout",
            "--quiet",
            "--force",
            "--ignore-other-worktrees",
            "--no-track",
            "-B",
            branch,
            &start,
        ];
        self.git(&arguments).run()
    }

    /// Merges `origin/BRANCH`, unless that conflicts.
    pub fn try_merge(&self, branch: &str) -> Result<(), GitError> {
        let branch = format!("origin/{branch}");
        if self
            .git(&["merge", "--quiet", "--no-edit", &branch])
            .succeeds()
        {
            return Ok(());
        }
        self.git(&["reset", "--quiet", "--hard"]).run()
    }

    /// Stages every change under `prefix`, and returns whether anything is staged.
    pub fn stage(&self, prefix: &str) -> Result<bool, GitError> {
        Call::new(&self.folder.join(prefix), &["add", "--all", "."]).run()?;
        let staged = self.git(&["diff", "--cached", "--name-only"]).line()?;
        Ok(!staged.is_empty())
    }

    /// Commits what is staged, and runs no hook.
    pub fn commit(&self, title: &str, body: &str) -> Result<(), GitError> {
        self.git(&[
            "commit",
            "--quiet",
            "--no-verify",
            "--message",
            title,
            "--message",
            body,
        ])
        .run()
    }

    /// Adds the commits to `branch` on `origin`.
    pub fn push_onto(&self, branch: &str) -> Result<(), GitError> {
        self.push(&format!("HEAD:refs/heads/{branch}"))
    }

    /// Sets `branch` on `origin` to the commits, whatever it held.
    pub fn push_over(&self, branch: &str) -> Result<(), GitError> {
        self.push(&format!("+HEAD:refs/heads/{branch}"))
    }

    fn push(&self, refspec: &str) -> Result<(), GitError> {
        self.git(&["push", "--quiet", "origin", refspec]).run()
    }

    fn git<'a>(&self, arguments: &[&'a str]) -> Call<'a> {
        Call::new(&self.folder, arguments).signed_by_engram()
    }
}
