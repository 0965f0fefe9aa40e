//! Talks to a repository's remotes.
//!
//! A fetch lands under `refs/engram/`. If it moved the user's own record of the remote, their next
//! `git push --force-with-lease` would overwrite commits that they have never seen.

use std::{fmt, path::Path, time::Duration};

use super::{
    call::{Call, GitError},
    repository::Repository,
};

const CLONE_TIMEOUT: Duration = Duration::from_secs(15 * 60);
const DEFAULT_REMOTE: &str = "origin";

/// A branch of a remote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RemoteBranch {
    /// The remote's name, such as `origin`.
    pub remote: String,
    /// The branch's name there.
    pub branch: String,
}

/// Clones the repository at `url` into the folder `target`.
pub fn clone(url: &str, target: &Path) -> Result<(), GitError> {
    let folder = target.to_string_lossy();
    let clone = Call::new(Path::new("."), &["clone", "--quiet", "--", url, &folder]);
    clone.with_timeout(CLONE_TIMEOUT).run()?;
    if Call::new(target, &["rev-parse", "--verify", "HEAD"])
        .run()
        .is_ok()
    {
        return Ok(());
    }
    // A bare repository may name `master` as its default while the team has pushed `main`. Left on
    // that empty branch, the clone would start a second history.
    let list = [
        "for-each-ref",
        "--format=%(refname:lstrip=3)",
        "refs/remotes/origin",
    ];
    let listed = Call::new(target, &list).output()?;
    let branches: Vec<&str> = listed
        .lines()
        .filter(|branch| !branch.starts_with("engram/"))
        .collect();
    match branches[..] {
        [] => Ok(()),
        [branch] => Call::new(target, &["switch", "--quiet", "--", branch]).run(),
        _ => {
            std::fs::remove_dir_all(target).ok();
            Err(GitError::new(
                "clone",
                format!(
                    "its default branch does not exist; make one of {} the default",
                    branches.join(", ")
                ),
            ))
        }
    }
}

impl RemoteBranch {
    /// Returns the branch of the same remote that is called `branch`.
    pub fn beside(&self, branch: &str) -> Self {
        Self {
            remote: self.remote.clone(),
            branch: branch.to_owned(),
        }
    }

    /// Returns the reference at which engram's fetches land.
    pub fn fetched_reference(&self) -> String {
        format!("refs/engram/fetched/{self}")
    }

    fn refspec(&self) -> String {
        format!("+refs/heads/{}:{}", self.branch, self.fetched_reference())
    }

    /// Returns the reference at which the user's own fetches land.
    pub fn tracking_reference(&self) -> String {
        format!("refs/remotes/{self}")
    }
}

impl fmt::Display for RemoteBranch {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.remote, self.branch)
    }
}

impl Repository {
    /// Returns the upstream of `branch`, or else its namesake on `origin` if there is that remote.
    pub fn upstream(&self, branch: &str) -> Option<RemoteBranch> {
        let setting = |key: &str| self.git(&["config", key]).line().ok();
        let remote = setting(&format!("branch.{branch}.remote"));
        let reference = setting(&format!("branch.{branch}.merge"));
        if let (Some(remote), Some(reference)) = (remote, reference)
            && self.remote_url(&remote).is_some()
        {
            let branch = reference.trim_start_matches("refs/heads/").to_owned();
            return Some(RemoteBranch { remote, branch });
        }
        self.remote_url(DEFAULT_REMOTE)?;
        Some(RemoteBranch {
            remote: DEFAULT_REMOTE.to_owned(),
            branch: branch.to_owned(),
        })
    }

    /// Whether the repository has any remote.
    pub fn has_remote(&self) -> bool {
        self.git(&["remote"])
            .line()
            .is_ok_and(|names| !names.is_empty())
    }

    /// Returns the URL of `remote` as the user wrote it, if there is such a remote.
    pub fn remote_url(&self, remote: &str) -> Option<String> {
        self.git(&["config", &format!("remote.{remote}.url")])
            .line()
            .ok()
    }

    /// Asks `remote` for its default branch. If it names none that exists, its only branch or else
    /// the upstream of the checked-out branch stands in.
    pub fn default_branch(&self, remote: &str) -> Result<RemoteBranch, GitError> {
        let question = [
            "ls-remote",
            "--symref",
            "--",
            remote,
            "HEAD",
            "refs/heads/*",
        ];
        let answer = self.git(&question).output()?;
        let named = answer.lines().find_map(|line| {
            line.strip_prefix("ref: refs/heads/")?
                .strip_suffix("\tHEAD")
        });
        let branches: Vec<&str> = answer
            .lines()
            .filter_map(|line| Some(line.split_once("\trefs/heads/")?.1))
            .filter(|branch| !branch.starts_with("engram/"))
            .collect();
        let branch = match (named, &branches[..]) {
            (Some(branch), _) | (None, &[branch]) => Some(branch.to_owned()),
            _ => self
                .branch()
                .and_then(|branch| self.upstream(&branch))
                .map(|upstream| upstream.branch),
        };
        let no_branch = || GitError::new("ls-remote", format!("{remote} has no default branch"));
        Ok(RemoteBranch {
            remote: remote.to_owned(),
            branch: branch.ok_or_else(no_branch)?,
        })
    }

    /// Fetches `source` and returns its last commit, or `None` if the remote has no such branch.
    pub fn fetch(&self, source: &RemoteBranch) -> Result<Option<String>, GitError> {
        let refspec = source.refspec();
        match self.fetch_call(source, &refspec).in_english().run() {
            Ok(()) => Ok(self.resolve(&source.fetched_reference())),
            Err(error) if error.cause.contains("couldn't find remote ref") => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Starts to fetch `source`, in a process that outlives this one and can ask nothing.
    pub fn start_fetch(&self, source: &RemoteBranch) -> Result<(), GitError> {
        self.fetch_call(source, &source.refspec()).start_detached()
    }

    /// Returns the last commit of `source` that engram or the user has fetched.
    pub fn last_fetched(&self, source: &RemoteBranch) -> Option<String> {
        let by_engram = self.resolve(&source.fetched_reference());
        let by_user = self.resolve(&source.tracking_reference());
        match (by_engram, by_user) {
            (Some(by_engram), Some(by_user)) if self.is_ancestor(&by_engram, &by_user) => {
                Some(by_user)
            }
            (by_engram, by_user) => by_engram.or(by_user),
        }
    }

    /// Records for the user's git that `source` is at `commit`, which their branch now holds.
    pub fn update_tracking_reference(
        &self,
        source: &RemoteBranch,
        commit: &str,
    ) -> Result<(), GitError> {
        self.set_reference(&source.tracking_reference(), commit)
    }

    /// Adds `commit` to the branch `target`. Nothing else is pushed, whatever the settings say.
    pub fn push(&self, commit: &str, target: &RemoteBranch) -> Result<(), GitError> {
        self.push_with("--no-force", commit, target)
    }

    /// Sets the branch `target` to `commit`, unless someone has moved it from `old`.
    pub fn push_over(
        &self,
        commit: &str,
        target: &RemoteBranch,
        old: Option<&str>,
    ) -> Result<(), GitError> {
        let old = old.unwrap_or_default();
        let lease = format!("--force-with-lease=refs/heads/{}:{old}", target.branch);
        self.push_with(&lease, commit, target)
    }

    /// Deletes the branch `target`, unless someone has moved it from `old`.
    pub fn delete_branch(&self, target: &RemoteBranch, old: &str) -> Result<(), GitError> {
        self.push_over("", target, Some(old))
    }

    fn fetch_call<'a>(&self, source: &'a RemoteBranch, refspec: &'a str) -> Call<'a> {
        self.git(&[
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-prune",
            "--no-recurse-submodules",
            "--no-write-fetch-head",
            "--refmap=",
            "--",
            &source.remote,
            refspec,
        ])
    }

    fn push_with(&self, force: &str, commit: &str, target: &RemoteBranch) -> Result<(), GitError> {
        let refspec = format!("{commit}:refs/heads/{}", target.branch);
        let arguments = [
            "push",
            "--quiet",
            "--no-follow-tags",
            "--recurse-submodules=no",
            force,
            "--",
            &target.remote,
            &refspec,
        ];
        self.git(&arguments).run()?;
        match commit {
            "" => self.remove_reference(&target.fetched_reference()),
            commit => self.set_reference(&target.fetched_reference(), commit),
        }
    }
}
