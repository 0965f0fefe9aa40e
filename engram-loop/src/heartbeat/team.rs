//! A team domain gets a run's changes only as a pull request, made in a worktree of the run's own.

use std::{cell::OnceCell, path::PathBuf};

use engram_store::plumbing::{GitHub, RemoteBranch, Repository, Worktree, disk};

use super::{control::Heartbeat, run::Workplace};
use crate::{
    Error,
    access::Permit,
    share::{OwnClone, branch_label, github_for},
};

const REMOTE: &str = "origin";

/// The repository of a team domain, and the branch on which one of its loops proposes changes.
pub(super) struct Team<'a> {
    github: GitHub,
    checkout: Repository,
    /// For a domain in a database, the clone that stands in for the user's checkout.
    own_clone: Option<OwnClone<'a>>,
    worktree_folder: PathBuf,
    /// The branch that the team shares. The remote is asked for it only once there is work.
    base: OnceCell<RemoteBranch>,
    /// The branch of this loop's pull request.
    branch: RemoteBranch,
    /// The branch that holds a copy of the pages for people.
    pages_branch: RemoteBranch,
}

impl<'a> Team<'a> {
    pub(super) fn new(heartbeat: &Heartbeat<'_>, permit: Permit<'a>) -> Result<Self, Error> {
        let domain = permit.domain();
        let name = &domain.name;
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
        let no_origin = || not_set_up("it must lie in a git checkout with a remote named origin");
        let mut own_clone = None;
        let mut worktree_folder = heartbeat.folder.join("worktree");
        let checkout = if heartbeat.data().replica().is_some() {
            let purpose = heartbeat.kind.to_string();
            let clone = own_clone.insert(OwnClone::open(heartbeat.caller, domain, &purpose)?);
            worktree_folder = clone.repository.top().with_extension("worktree");
            clone.repository.clone()
        } else {
            Repository::find(domain.folder.root())?.ok_or_else(no_origin)?
        };
        let url = checkout.remote_url(REMOTE).ok_or_else(no_origin)?;
        let github = github_for(heartbeat.caller, domain, &url);
        let branch_for = |purpose: &str| RemoteBranch {
            remote: REMOTE.to_owned(),
            branch: format!("engram/{purpose}-{}", branch_label(name)),
        };
        Ok(Self {
            github: github.map_err(|reason| not_set_up(&format!("but {reason}")))?,
            base: OnceCell::new(),
            worktree_folder,
            own_clone,
            branch: branch_for(&heartbeat.kind.to_string()),
            pages_branch: branch_for("reflections"),
            checkout,
        })
    }

    pub(super) fn has_open_request(&self) -> Result<bool, Error> {
        let url = self.github.open_request_url(&self.branch.branch);
        Ok(url.map_err(Error::from_github)?.is_some())
    }

    /// Resets the worktree to the open pull request, or else to the shared branch.
    pub(super) fn prepare(&self, request_is_open: bool) -> Result<Workplace, Error> {
        let worktree = Worktree::open(&self.worktree_folder);
        if worktree.is_none() {
            disk::remove_if_present(&self.unsent_marker())?;
        }
        self.refresh_own_clone()?;
        let shared = self.fetch(self.base()?)?;
        self.reset_worktree(worktree, &shared, request_is_open)?;
        Ok(Workplace {
            worktree: Some(self.worktree_folder.join(self.checkout.prefix())),
            protected: self.checkout.unshared_files(&shared)?,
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
        if worktree.stage(self.checkout.prefix())? {
            disk::replace(&self.unsent_marker(), b"")?;
            worktree.commit(title, summary)?;
        } else if !self.unsent_marker().exists() {
            return Ok(None);
        }
        // An open request is only added to. The branch of one that has ended starts afresh.
        let head = worktree.head()?;
        if self.has_open_request()? {
            self.checkout.push(&head, &self.branch)?;
        } else {
            let old = self.checkout.fetch(&self.branch)?;
            self.checkout
                .push_over(&head, &self.branch, old.as_deref())?;
        }
        let base = &self.base()?.branch;
        let proposed = self
            .github
            .propose(&self.branch.branch, base, title, summary);
        let url = proposed.map_err(Error::from_github)?;
        disk::remove_if_present(&self.unsent_marker())?;
        Ok(Some(url))
    }

    /// Commits `reflections/` to a branch of its own, and leaves the checkout's index and files.
    pub(super) fn back_up_pages(&self) -> Result<(), Error> {
        self.refresh_own_clone()?;
        let message = "Back up the reflections";
        Ok(self
            .checkout
            .back_up("reflections", &self.pages_branch, message)?)
    }

    fn refresh_own_clone(&self) -> Result<(), Error> {
        self.own_clone.as_ref().map_or(Ok(()), OwnClone::refresh)
    }

    fn base(&self) -> Result<&RemoteBranch, Error> {
        if let Some(base) = self.base.get() {
            return Ok(base);
        }
        let base = self.checkout.default_branch(REMOTE)?;
        Ok(self.base.get_or_init(|| base))
    }

    fn fetch(&self, branch: &RemoteBranch) -> Result<String, Error> {
        let tip = self.checkout.fetch(branch)?;
        tip.ok_or_else(|| Error::Delivery(format!("there is no branch {branch}; push it first")))
    }

    /// Sets the worktree to the open pull request, or else to the commit `shared`.
    fn reset_worktree(
        &self,
        worktree: Option<Worktree>,
        shared: &str,
        request_is_open: bool,
    ) -> Result<(), Error> {
        let start = if request_is_open {
            self.fetch(&self.branch)?
        } else {
            shared.to_owned()
        };
        let worktree = match worktree {
            Some(worktree) => worktree,
            None => self.checkout.add_worktree(&self.worktree_folder, &start)?,
        };
        // What an earlier run changed and could not deliver stays, and goes out with this one.
        if self.unsent_marker().exists() || !worktree.is_clean()? {
            return Ok(());
        }
        worktree.reset_to(&start)?;
        if request_is_open {
            worktree.try_merge(shared)?;
        }
        Ok(())
    }

    /// Returns the file that is there while the worktree has a commit that no pull request holds.
    fn unsent_marker(&self) -> PathBuf {
        self.worktree_folder.with_extension("unsent")
    }
}
