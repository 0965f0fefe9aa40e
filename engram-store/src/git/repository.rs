//! A folder within a checkout: what has changed in it, and commits of its files.

use std::{
    collections::HashSet,
    fs::File,
    path::{Path, PathBuf},
};

use engram_model::text::without_controls;

use super::{
    call::{Call, GitError},
    checkout::Checkout,
};
use crate::disk;

/// The name under which git knows engram's merge.
const DRIVER: &str = "engram";

/// A folder within a git repository. Paths are relative to that folder, unless a method says that
/// they are full paths, which start at the top of the checkout.
#[derive(Clone, Debug)]
pub struct Repository {
    folder: PathBuf,
    top: PathBuf,
    git_dir: PathBuf,
    prefix: String,
}

/// A file that differs from the last commit.
struct Uncommitted {
    path: String,
    is_untracked: bool,
}

/// Returns the name that git knows the user by in `folder`.
pub fn user_name(folder: &Path) -> Option<String> {
    let name = Call::new(folder, &["config", "user.name"]).line().ok()?;
    (!name.trim().is_empty()).then_some(name)
}

impl Repository {
    /// Opens the repository that `folder` lies in, or returns `None` if it lies in none. One that
    /// git refuses to use, as it does with another user's, is an error.
    pub fn find(folder: &Path) -> Result<Option<Self>, GitError> {
        let folder = &std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        if !folder.ancestors().any(|above| above.join(".git").exists()) {
            return Ok(None);
        }
        match Self::open(folder) {
            Err(error) if error.cause.contains("not a git repository") => Ok(None),
            opened => opened.map(Some),
        }
    }

    /// Opens the repository that `folder` lies in.
    pub fn open(folder: &Path) -> Result<Self, GitError> {
        let question = [
            "rev-parse",
            "--absolute-git-dir",
            "--show-toplevel",
            "--show-prefix",
        ];
        let answer = Call::new(folder, &question).in_english().output()?;
        let [git_dir, top, prefix] = answer.lines().collect::<Vec<_>>()[..] else {
            return Err(GitError::new(
                "rev-parse",
                "the folder's path has a line break",
            ));
        };
        Ok(Self {
            folder: folder.to_owned(),
            top: top.into(),
            git_dir: git_dir.into(),
            prefix: prefix.to_owned(),
        })
    }

    /// Returns the top folder of `checkout` as a repository, without asking git.
    pub fn of(checkout: &Checkout) -> Self {
        Self {
            folder: checkout.top().to_owned(),
            top: checkout.top().to_owned(),
            git_dir: checkout.git_dir.clone(),
            prefix: String::new(),
        }
    }

    /// Returns git's own folder, which is the same for all domains of one checkout.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// Returns this folder's full path, with a final `/` unless it is empty.
    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    /// Returns the top folder of the checkout.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// Returns the checked-out branch, or `None` if the head is detached.
    pub fn branch(&self) -> Option<String> {
        let reference = self.git(&["symbolic-ref", "--quiet", "HEAD"]).line().ok()?;
        Some(reference.strip_prefix("refs/heads/")?.to_owned())
    }

    /// Returns the top folder of each of the repository's checkouts.
    pub fn worktrees(&self) -> Result<Vec<PathBuf>, GitError> {
        let list = self.git(&["worktree", "list", "--porcelain"]).output()?;
        let tops = list
            .lines()
            .filter_map(|line| line.strip_prefix("worktree "));
        Ok(tops.map(PathBuf::from).collect())
    }

    /// Whether some git is changing the index, or was killed while it did.
    pub fn is_index_locked(&self) -> bool {
        self.git_dir.join("index.lock").exists()
    }

    /// Whether the last commit has any file in this folder.
    pub fn tracks_folder(&self) -> bool {
        let files = self.git(&["ls-tree", "--name-only", "HEAD"]).output();
        files.is_ok_and(|files| !files.is_empty())
    }

    /// Returns the full path of each file of the checkout that is named `name` and not ignored.
    pub fn files_named(&self, name: &str) -> Result<Vec<String>, GitError> {
        let pattern = format!(":(glob)**/{name}");
        let list = [
            "ls-files",
            "-z",
            "--cached",
            "--others",
            "--exclude-standard",
            "--",
            &pattern,
        ];
        self.git_at_top(&list).items()
    }

    /// Returns the files in this folder that differ from the commit `base`, or that git does not
    /// know and does not ignore.
    pub fn changed_since(&self, base: &str) -> Result<Vec<String>, GitError> {
        let compare = [
            "diff",
            "--name-only",
            "--no-renames",
            "--relative",
            "-z",
            base,
            "--",
        ];
        let mut paths = self.git(&compare).without_locks().items()?;
        let list_untracked = ["ls-files", "--others", "--exclude-standard", "-z"];
        paths.extend(self.git(&list_untracked).items()?);
        Ok(paths)
    }

    /// Returns the files in this folder that git ignores.
    pub fn ignored_files(&self) -> Result<Vec<String>, GitError> {
        self.git(&[
            "ls-files",
            "--others",
            "--ignored",
            "--exclude-standard",
            "-z",
        ])
        .items()
    }

    /// Returns the files in this folder whose changes are not committed. Ignored files have none.
    pub fn uncommitted(&self) -> Result<Vec<String>, GitError> {
        Ok(self.status()?.into_iter().map(|file| file.path).collect())
    }

    /// Commits the changes to `paths` through the user's hooks, whatever else is staged. Paths that
    /// are ignored or unchanged are left out. A failure leaves the index as it was.
    pub fn commit(&self, paths: &[String], message: &str) -> Result<(), GitError> {
        let _turn = self.take_turn()?;
        let wanted: HashSet<&String> = paths.iter().collect();
        let mut files = self.status()?;
        files.retain(|file| wanted.contains(&file.path));
        if files.is_empty() {
            return Ok(());
        }
        if self.branch().is_none() {
            let cause = "no branch is checked out, so the commit would be lost";
            return Err(GitError::new("commit", cause));
        }

        let untracked = files.iter().filter(|file| file.is_untracked);
        let new: Vec<&String> = untracked.map(|file| &file.path).collect();
        if !new.is_empty() {
            self.git(&["add", "--intent-to-add"]).on_paths(&new).run()?;
        }
        let paths: Vec<&String> = files.iter().map(|file| &file.path).collect();
        let message = format!("--message={}", without_controls(message));
        let commit = [
            "commit",
            "--quiet",
            "--only",
            "--cleanup=whitespace",
            &message,
        ];
        let committed = self.git_as_user(&commit).on_paths(&paths).run();
        if committed.is_err()
            && let Ok(differing) = self.changed_since("HEAD")
            && !differing.iter().any(|path| wanted.contains(path))
        {
            // Only the index differed from the last commit, as after a git that was killed.
            return self.git(&["reset", "--quiet"]).on_paths(&paths).run();
        }
        if committed.is_err() && !new.is_empty() {
            let unstage = ["rm", "--quiet", "--cached", "--force"];
            if let Err(error) = self.git(&unstage).on_paths(&new).run() {
                tracing::warn!(%error, "new files stay in git's index");
            }
        }
        committed
    }

    /// Waits until no other domain of this checkout is committing, and holds the others off until
    /// the returned file is dropped.
    pub fn take_turn(&self) -> Result<File, GitError> {
        disk::lock(&self.git_dir.join("engram.lock"))
            .map_err(|error| GitError::new("commit", error))
    }

    /// Has git merge the markdown files in this folder with `command`. This changes the settings of
    /// this clone, and no file that is committed.
    pub fn use_merge_driver(&self, command: &str) -> Result<(), GitError> {
        let key = format!("merge.{DRIVER}.driver");
        self.git(&["config", "--local", &key, command]).run()?;

        let find_file = ["rev-parse", "--git-path", "info/attributes"];
        let file = self.folder.join(self.git(&find_file).line()?);
        let failed = |error| GitError::new("config", error);
        let mut attributes = disk::read_if_present(&file)
            .map_err(failed)?
            .unwrap_or_default();
        // A `?` matches each character that would have a meaning in the pattern.
        let is_special =
            |character: char| character.is_whitespace() || "*[\\\"".contains(character);
        let line = format!(
            "/{}**/*.md merge={DRIVER}\n",
            self.prefix.replace(is_special, "?")
        );
        if String::from_utf8_lossy(&attributes).contains(&line) {
            return Ok(());
        }
        if attributes.last().is_some_and(|&last| last != b'\n') {
            attributes.push(b'\n');
        }
        attributes.extend(line.bytes());
        disk::replace(&file, &attributes).map_err(failed)
    }

    fn status(&self) -> Result<Vec<Uncommitted>, GitError> {
        let arguments = [
            "status",
            "--porcelain",
            "-z",
            "--no-renames",
            "--untracked-files=all",
            "--",
            ".",
        ];
        let mut files = Vec::new();
        let mut has_staged_and_edited = false;
        for item in self.git(&arguments).without_locks().items()? {
            // A file that was staged as new and then deleted does not differ from the last commit.
            if let Some((state, full_path)) = item.split_at_checked("XY ".len())
                && let Some(path) = full_path.strip_prefix(&self.prefix)
                && state != "AD "
            {
                has_staged_and_edited |= state == "MM ";
                files.push(Uncommitted {
                    path: path.to_owned(),
                    is_untracked: state == "?? ",
                });
            }
        }
        // An edit may have put back what the last commit has, in place of what is staged.
        if has_staged_and_edited {
            let differing: HashSet<String> = self.changed_since("HEAD")?.into_iter().collect();
            files.retain(|file| differing.contains(&file.path));
        }
        Ok(files)
    }

    pub(super) fn git<'a>(&self, arguments: &[&'a str]) -> Call<'a> {
        Call::new(&self.folder, arguments)
    }

    /// Like [`git`](Self::git), for a command that takes or gives full paths.
    pub(super) fn git_at_top<'a>(&self, arguments: &[&'a str]) -> Call<'a> {
        Call::new(&self.top, arguments)
    }

    /// Like [`git`](Self::git), under the name engram if git has no identity of the user's.
    pub(super) fn git_as_user<'a>(&self, arguments: &[&'a str]) -> Call<'a> {
        if self.git(&["var", "GIT_COMMITTER_IDENT"]).succeeds() {
            self.git(arguments)
        } else {
            self.git(arguments)
                .authored_by_engram()
                .committed_by_engram()
        }
    }
}
