//! A team domain gets a run's changes only as a pull request, made in a worktree of the run's own.

use std::path::PathBuf;

use engram_model::{Checksum, text::slug};
use engram_store::plumbing::{GitError, GitHub, Repository, Worktree, disk};

use super::{control::Heartbeat, run::Workplace};
use crate::{Error, access::Permit};

/// The repository of a team domain, and the branch on which one of its loops proposes changes.
pub(super) struct Team {
    github: GitHub,
    checkout: Repository,
    worktree_folder: PathBuf,
    /// The domain's folder within the repository, with a final `/` unless it is empty.
    prefix: String,
    /// The branch that the team shares.
    base: String,
    /// The branch of this loop's pull request.
    branch: String,
    /// The branch that holds a copy of the pages for people.
    pages_branch: String,
}

impl Team {
    pub(super) fn new(heartbeat: &Heartbeat<'_>, permit: Permit<'_>) -> Result<Self, Error> {
        let domain = permit.domain();
        let name = &domain.name;
        let settings = &heartbeat.caller.shared.config.settings.github;
        let not_set_up = |remedy: &str| {
            Error::Invalid(format!(
                "`{name}` is a team domain, whose runs open pull requests; {remedy}"
            ))
        };
        if !domain.settings.pull_requests {
            return Err(not_set_up(&format!(
                "allow that with `engram config set domains.{name}.pull_requests true`"
            )));
        }
        let no_origin = |_| not_set_up("it must lie in a git checkout with a remote named origin");
        let checkout = Repository::open(domain.folder.root()).map_err(no_origin)?;
        let origin = checkout.origin_url().map_err(no_origin)?;
        let variable = &settings.token_env;
        let token = std::env::var(variable)
            .map_err(|_| not_set_up(&format!("set {variable} to a token that may")))?;
        let repository = domain.settings.repository.clone();
        let label = branch_label(name);
        Ok(Self {
            github: GitHub {
                api: settings.api.clone(),
                repository: repository.unwrap_or_else(|| repository_in(&origin)),
                token,
            },
            base: checkout.default_branch().map_err(Error::from_git)?,
            prefix: checkout.prefix().map_err(Error::from_git)?,
            worktree_folder: heartbeat.folder.join("worktree"),
            branch: format!("engram/{}-{label}", heartbeat.kind),
            pages_branch: format!("engram/reflections-{label}"),
            checkout,
        })
    }

    pub(super) fn has_open_request(&self) -> Result<bool, Error> {
        let is_open = self.github.has_open_request(&self.branch);
        is_open.map_err(Error::from_github)
    }

    /// Resets the worktree to the open pull request, or else to the shared branch.
    pub(super) fn prepare(&self, request_is_open: bool) -> Result<Workplace, Error> {
        let worktree = Worktree::open(&self.worktree_folder);
        if worktree.is_none() {
            disk::remove_if_present(&self.unsent_marker())?;
        }
        self.reset_worktree(worktree, request_is_open)
            .map_err(Error::from_git)?;
        let protected = self.checkout.unshared_files(&self.base);
        Ok(Workplace {
            worktree: Some(self.worktree_folder.join(&self.prefix)),
            protected: protected.map_err(Error::from_git)?,
        })
    }

    /// Commits and proposes what changed in the worktree. Returns the pull request's URL, if
    /// anything did.
    pub(super) fn deliver(&self, title: &str, summary: &str) -> Result<Option<String>, Error> {
        let Some(worktree) = Worktree::open(&self.worktree_folder) else {
            return Err(Error::Delivery(
                "the run's worktree is gone; run it again".into(),
            ));
        };
        if worktree.stage(&self.prefix).map_err(Error::from_git)? {
            disk::replace(&self.unsent_marker(), b"")?;
            worktree.commit(title, summary).map_err(Error::from_git)?;
        } else if !self.unsent_marker().exists() {
            return Ok(None);
        }
        // An open request is only added to. The branch of one that has ended starts afresh.
        let pushed = if self.has_open_request()? {
            worktree.push_onto(&self.branch)
        } else {
            worktree.push_over(&self.branch)
        };
        pushed.map_err(Error::from_git)?;
        let proposed = self
            .github
            .propose(&self.branch, &self.base, title, summary);
        let url = proposed.map_err(Error::from_github)?;
        disk::remove_if_present(&self.unsent_marker())?;
        Ok(Some(url))
    }

    /// Commits `reflections/` to a branch of its own, and leaves the checkout's index and files.
    pub(super) fn back_up_pages(&self) -> Result<(), Error> {
        let scratch_index = self.worktree_folder.with_extension("index");
        let message = "Back up the reflections";
        self.checkout
            .back_up("reflections", &self.pages_branch, message, &scratch_index)
            .map_err(Error::from_git)
    }

    fn reset_worktree(
        &self,
        worktree: Option<Worktree>,
        request_is_open: bool,
    ) -> Result<(), GitError> {
        self.checkout.fetch_branch(&self.base)?;
        let mut start = &self.base;
        if request_is_open {
            self.checkout.fetch_branch(&self.branch)?;
            start = &self.branch;
        }
        let worktree = match worktree {
            Some(worktree) => worktree,
            None => self.checkout.add_worktree(&self.worktree_folder, start)?,
        };
        // What an earlier run changed and could not deliver stays, and goes out with this one.
        if self.unsent_marker().exists() || !worktree.is_clean()? {
            return Ok(());
        }
        worktree.reset_branch(&self.branch, start)?;
        if request_is_open {
            worktree.try_merge(&self.base)?;
        }
        Ok(())
    }

    /// Returns the file that is there while the worktree has a commit that no pull request holds.
    fn unsent_marker(&self) -> PathBuf {
        self.worktree_folder.with_extension("unsent")
    }
}

/// Returns what stands for the domain `name` in the name of a branch.
fn branch_label(name: &str) -> String {
    let label = slug(name);
    if label.is_ascii() && !label.is_empty() {
        label
    } else {
        Checksum::of(name).to_string()
    }
}

/// Returns the `owner/name` at the end of a remote's URL.
fn repository_in(url: &str) -> String {
    let path = url.trim_end_matches('/').trim_end_matches(".git");
    let mut parts = path.rsplit(['/', ':']);
    let name = parts.next().unwrap_or_default();
    match parts.next() {
        Some(owner) => format!("{owner}/{name}"),
        None => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_repository_is_read_from_ssh_and_https_remotes() {
        for url in [
            "git@github.com:acme/notes.git",
            "https://github.com/acme/notes/",
        ] {
            assert_eq!(repository_in(url), "acme/notes", "{url}");
        }
    }
}
