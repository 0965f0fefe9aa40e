//! A clone in the cache, through which a domain in a database reaches its git remote.
//!
//! The clone holds nothing that matters. Whichever server has the work sets its own clone to the
//! team's commit that was last taken in, and writes the domain's notes over that.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use engram_model::Checksum;
use engram_store::{
    Folder, StoreError,
    plumbing::{RemoteBranch, Repository, Tree, clone, disk, json},
};
use serde::{Deserialize, Serialize};

use super::{
    base,
    site::{is_kept_in, is_markdown},
};
use crate::{Error, caller::Caller, domain::Domain, setup::DomainSettings};

/// Where a domain in a database lies in its repository, and how far the two are in step.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Origin {
    /// The branch that the team shares. With none, it is the remote's default.
    branch: Option<String>,
    /// The domain's folder in the repository, with a final `/` unless it is empty.
    prefix: String,
    /// The team's commit that was last taken in.
    pub(super) base: Option<String>,
    /// The commit that was about to be pushed. If the team has it, it is the base.
    pub(super) pushed: Option<String>,
    /// The time of the latest change that the team has, in RFC 3339.
    pub(super) sent_until: String,
    /// The notes that git ignored in the checkout. They never leave, although the rule for them may
    /// have stayed on that machine.
    #[serde(default)]
    ignored: BTreeSet<String>,
}

/// A clone of one domain's remote.
pub(crate) struct OwnClone<'a> {
    domain: &'a Domain,
    /// The domain's folder in the clone.
    folder: PathBuf,
    pub(crate) repository: Repository,
    pub(super) upstream: RemoteBranch,
    pub(super) origin: Origin,
}

impl Origin {
    /// Returns the URL that a server shares `folder` with, and where the folder stands with that.
    pub(crate) fn of_checkout(
        folder: &Folder,
        settings: &DomainSettings,
    ) -> Result<Option<(String, Self)>, Error> {
        let is_shared = settings.autopush != Some(false) && settings.autocommit != Some(false);
        let Some(repository) = Repository::find(folder.root())?
            .filter(|repository| is_shared && is_kept_in(repository))
        else {
            return Ok(None);
        };
        let Some(upstream) = repository
            .branch()
            .and_then(|branch| repository.upstream(&branch))
        else {
            return Ok(None);
        };
        let mut url = repository.remote_url(&upstream.remote).unwrap_or_default();
        // A path counts from the top of the checkout, which the servers will not have.
        if let Ok(path) = dunce::canonicalize(repository.top().join(&url)) {
            url = path.to_string_lossy().into_owned();
        }
        let head = repository.resolve("HEAD");
        let base = repository
            .last_fetched(&upstream)
            .map(|tip| base::find(&repository, head.as_deref(), &tip));
        let origin = Self {
            branch: Some(upstream.branch),
            prefix: repository.prefix().to_owned(),
            base: base
                .transpose()?
                .filter(|base| is_commit(&repository, base)),
            pushed: None,
            sent_until: format!("{:.9}", jiff::Timestamp::now()),
            ignored: repository
                .ignored_files()?
                .into_iter()
                .filter(|path| is_markdown(path))
                .collect(),
        };
        Ok(Some((url, origin)))
    }
}

impl<'a> OwnClone<'a> {
    /// Opens the clone that is kept for `purpose`, and makes it if need be. The caller must hold
    /// the lock for that purpose.
    pub(crate) fn open(caller: &Caller, domain: &'a Domain, purpose: &str) -> Result<Self, Error> {
        let Some(url) = &domain.settings.remote else {
            return Err(Error::Delivery(format!(
                "`{name}` has no remote; name one with `engram config set domains.{name}.remote URL`",
                name = domain.name
            )));
        };
        let top = domain
            .cache
            .join("clones")
            .join(format!("{purpose}-{}", Checksum::of(url)));
        if !top.exists() {
            make_clone(url, &top)?;
        }
        let origin: Origin =
            json::load(&caller.shared.data.exchange(domain.id))?.unwrap_or_default();
        let folder = top.join(&origin.prefix);
        disk::create_private_dir(&folder)?;
        let repository = Repository::open(&folder)?;
        // Only a git that was killed can have left this, since nobody else uses the clone.
        disk::remove_if_present(&repository.git_dir().join("index.lock"))?;
        let upstream = match origin.branch.clone() {
            Some(branch) => RemoteBranch {
                remote: "origin".into(),
                branch,
            },
            None => repository.default_branch("origin")?,
        };
        Ok(Self {
            domain,
            folder,
            repository,
            upstream,
            origin,
        })
    }

    /// Returns the team's commit that was last taken in, if this clone has it.
    pub(super) fn base(&self) -> Option<&str> {
        self.origin
            .base
            .as_deref()
            .filter(|base| is_commit(&self.repository, base))
    }

    /// Sets the clone to the base, with the domain's present notes as edits that are not
    /// committed. Returns the commit that it stands on, which is an empty one if there is no base.
    pub(crate) fn lay_out_notes(&self) -> Result<String, Error> {
        let repository = &self.repository;
        let start = match self.base() {
            Some(base) => base.to_owned(),
            None => repository.commit_tree(&repository.empty_tree()?, &[], "Start from nothing")?,
        };
        repository.check_out_cleanly(&start)?;
        disk::create_private_dir(&self.folder)?;

        let clone = Folder::open(&self.folder)?;
        let ours = notes_under(self.domain.folder.root())?;
        for path in notes_under(&self.folder)?.difference(&ours) {
            disk::remove_if_present(&self.folder.join(path))?;
        }
        // The domain's own rules hold even with a remote that lacks them.
        let files = Tree::of_domain(self.domain.folder.root())?.files;
        let rules = files.iter().filter(|path| {
            Path::new(path).ends_with(".gitignore") && !self.folder.join(path).exists()
        });
        for path in ours.difference(&self.origin.ignored).chain(rules) {
            // Reading refuses a path that leads through a link of the team's, so none is followed.
            if let Ok(theirs) = clone.read(path)
                && let Some(bytes) = self.domain.folder.read(path)?
                && theirs.as_ref() != Some(&bytes)
            {
                disk::replace(&self.folder.join(path), &bytes)?;
            }
        }
        Ok(start)
    }

    /// Fetches the team's branch, and lays the notes out.
    pub(crate) fn refresh(&self) -> Result<(), Error> {
        self.repository.fetch(&self.upstream)?;
        self.lay_out_notes()?;
        Ok(())
    }
}

fn notes_under(folder: &Path) -> Result<BTreeSet<String>, StoreError> {
    let files = Tree::of_domain(folder)?.files.into_iter();
    Ok(files.filter(|path| is_markdown(path)).collect())
}

fn is_commit(repository: &Repository, id: &str) -> bool {
    repository.resolve(&format!("{id}^{{commit}}")).is_some()
}

/// Clones under another name first, so that a clone that was cut short is never taken for a whole one.
fn make_clone(url: &str, top: &Path) -> Result<(), Error> {
    let unfinished = top.with_extension("unfinished");
    if let Err(error) = fs::remove_dir_all(&unfinished) {
        tracing::trace!(%error, "there was no unfinished clone to remove");
    }
    clone(url, &unfinished).map_err(|error| {
        Error::Delivery(format!(
            "the domain's remote can't be cloned ({}); its changes are kept, so check that `git clone` \
             works with it on every server",
            error.cause
        ))
    })?;
    fs::rename(&unfinished, top).map_err(|source| StoreError::Io {
        action: "create",
        path: top.to_owned(),
        source,
    })?;
    Ok(())
}
