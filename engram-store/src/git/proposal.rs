//! Prepares a run's changes for a remote without touching the user's checkout.

use std::path::Path;

use engram_model::text::without_controls;

use super::{
    call::{Call, GitError},
    remote::RemoteBranch,
    repository::Repository,
};

/// A second checkout of a repository, whose commits have engram as their author.
#[derive(Debug)]
pub struct Worktree(Repository);

impl Repository {
    /// Returns the files in this folder with work, committed or not, that the commit `shared`
    /// lacks.
    pub fn unshared_files(&self, shared: &str) -> Result<Vec<String>, GitError> {
        let last_shared = self.git(&["merge-base", "HEAD", shared]).line()?;
        let differing = self.changed_since(shared)?;
        let mut files = self.changed_since(&last_shared)?;
        files.retain(|file| differing.contains(file));
        Ok(files)
    }

    /// Makes a worktree of `commit` at `folder`, in place of whatever is there.
    pub fn add_worktree(&self, folder: &Path, commit: &str) -> Result<Worktree, GitError> {
        if let Err(error) = std::fs::remove_dir_all(folder) {
            tracing::trace!(%error, "there was no old worktree to remove");
        }
        let path = folder.to_string_lossy();
        self.git(&["worktree", "add", "--force", "--detach", &path, commit])
            .run()?;
        Ok(Worktree(Self::open(folder)?))
    }

    /// Sets this checkout to `commit`, and drops every other file and edit. It is only for a clone
    /// that is engram's own.
    pub fn check_out_cleanly(&self, commit: &str) -> Result<(), GitError> {
        self.git_at_top(&["checkout", "--quiet", "--force", "--detach", commit])
            .run()?;
        self.git_at_top(&["clean", "--quiet", "--force", "-d", "-x"])
            .run()
    }

    /// Commits the subfolder `path` to the branch `target`, which holds nothing else.
    pub fn back_up(
        &self,
        path: &str,
        target: &RemoteBranch,
        message: &str,
    ) -> Result<(), GitError> {
        let scratch = tempfile::tempdir().map_err(|error| GitError::new("add", error))?;
        let index = scratch.path().join("index");
        self.git(&["add", "--force"])
            .on_paths(&[path])
            .with_index(&index)
            .run()?;
        let tree = self.git(&["write-tree"]).with_index(&index).line()?;

        let parent = self.fetch(target)?;
        if let Some(parent) = &parent
            && self.resolve(&format!("{parent}^{{tree}}")).as_ref() == Some(&tree)
        {
            return Ok(());
        }
        let commit = self.commit_tree(&tree, &Vec::from_iter(parent.as_deref()), message)?;
        self.push(&commit, target)
    }
}

impl Worktree {
    /// Opens the worktree at `folder`, or returns `None` if there is no sound one.
    pub fn open(folder: &Path) -> Option<Self> {
        if !folder.join(".git").exists() {
            return None;
        }
        let worktree = Self(Repository::open(folder).ok()?);
        worktree.head().is_ok().then_some(worktree)
    }

    /// Returns its last commit. The user's checkout pushes that, since a remote's URL may be
    /// relative to it.
    pub fn head(&self) -> Result<String, GitError> {
        self.0.git(&["rev-parse", "--verify", "HEAD"]).line()
    }

    /// Whether it holds nothing but its last commit.
    pub fn is_clean(&self) -> Result<bool, GitError> {
        Ok(self.0.uncommitted()?.is_empty())
    }

    /// Checks out `commit`, whatever the worktree held.
    pub fn reset_to(&self, commit: &str) -> Result<(), GitError> {
        self.git(&["checkout", "--quiet", "--force", "--detach", commit])
            .run()
    }

    /// Merges `commit`, unless that conflicts.
    pub fn try_merge(&self, commit: &str) -> Result<(), GitError> {
        let message = "--message=Take in the shared branch";
        if self
            .git(&["merge", "--quiet", "--ff", message, commit])
            .succeeds()
        {
            return Ok(());
        }
        self.git(&["reset", "--quiet", "--hard"]).run()
    }

    /// Stages every change under `prefix`, and returns whether anything is staged.
    pub fn stage(&self, prefix: &str) -> Result<bool, GitError> {
        Call::new(&self.0.top().join(prefix), &["add", "--all", "."]).run()?;
        let staged = self.0.git(&["diff", "--cached", "--name-only"]).line()?;
        Ok(!staged.is_empty())
    }

    /// Commits what is staged, and runs no hook.
    pub fn commit(&self, title: &str, body: &str) -> Result<(), GitError> {
        let message = without_controls(&format!("{title}\n\n{body}"));
        let commit = self.git(&["commit", "--quiet", "--no-verify", "--file=-"]);
        commit.with_input(message).run()
    }

    /// The user stays the committer, so that their key can sign.
    fn git<'a>(&self, arguments: &[&'a str]) -> Call<'a> {
        self.0.git_as_user(arguments).authored_by_engram()
    }
}
