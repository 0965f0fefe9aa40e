//! Decides when a change is committed and pushed. A failure of git never fails the change, which
//! has landed by then.

use std::path::PathBuf;

use engram_model::text::excerpt;
use engram_store::{
    Change,
    plumbing::{Repository, disk},
};

use crate::{Error, access::Permit, caller::Caller, domain::Domain};

const MAX_SUBJECT_LENGTH: usize = 200;
const MAX_ACTOR_LENGTH: usize = 100;

/// A domain that may be changed, and the git repository that it lies in.
pub(super) struct Checkout<'a> {
    pub(super) domain: &'a Domain,
    pub(super) repository: Repository,
}

/// The checkouts in which one change is to be committed.
pub(super) struct Checkouts<'a> {
    caller: &'a Caller,
    usable: Vec<Checkout<'a>>,
    /// A warning for each domain that asks for commits and lies in no repository.
    warnings: Vec<String>,
}

/// The checkouts whose new commits are to be pushed.
pub(super) struct ToPush<'a>(Vec<Checkout<'a>>);

impl<'a> Checkout<'a> {
    /// Opens the checkout of the domain that `permit` is for, or returns `None` if its changes are
    /// not committed. The error is git's reason why it has no repository there.
    pub(super) fn open(caller: &Caller, permit: Permit<'a>) -> Result<Option<Self>, String> {
        let domain = permit.domain();
        let open = || Repository::open(domain.folder.root());
        let commits_all = caller.shared.config.settings.autocommit;
        let repository = match domain.settings.autocommit {
            Some(false) => None,
            Some(true) => Some(open().map_err(|error| error.cause)?),
            None if commits_all => Some(open().map_err(|error| error.cause)?),
            // A folder that its repository does not track is not git-backed.
            None if caller.shared.options.commit_in_git => {
                open().ok().filter(Repository::tracks_folder)
            }
            None => None,
        };
        Ok(repository.map(|repository| Self { domain, repository }))
    }

    /// Returns the file that lists the paths whose commit failed, each ended by a NUL.
    pub(super) fn uncommitted_list(&self) -> PathBuf {
        let id = self.domain.id;
        self.repository
            .git_dir()
            .join(format!("engram-uncommitted-{id}"))
    }

    /// Returns the paths that `change` has in this domain, and that git can be told about.
    fn paths_of(&self, change: &Change) -> Vec<String> {
        let files = change.files.iter();
        files
            .filter(|file| file.domain == self.domain.name)
            // git refuses a path that it has never seen and that is gone.
            .filter(|file| file.after.is_some() || self.repository.tracks(&file.path))
            .map(|file| file.path.clone())
            .collect()
    }

    /// Lists `paths` for the server's next exchange to commit.
    fn remember_uncommitted(&self, paths: &[String]) {
        let list = self.uncommitted_list();
        let mut bytes = std::fs::read(&list).unwrap_or_default();
        for path in paths {
            bytes.extend(path.as_bytes());
            bytes.push(0);
        }
        if let Err(error) = disk::replace(&list, &bytes) {
            tracing::warn!(%error, "files that were not committed could not be listed");
        }
    }
}

impl<'a> Checkouts<'a> {
    /// Opens the checkouts of the domains that a change touches. A server refuses to write into a
    /// rebase, since the person at the checkout does not know of its writes.
    pub(super) fn open(caller: &'a Caller, permits: &[Permit<'a>]) -> Result<Self, Error> {
        let mut checkouts = Self {
            caller,
            usable: Vec::new(),
            warnings: Vec::new(),
        };
        for &permit in permits {
            match Checkout::open(caller, permit) {
                Ok(Some(checkout)) => checkouts.usable.push(checkout),
                Ok(None) => {}
                Err(cause) => checkouts
                    .warnings
                    .push(not_committed(permit.domain(), &cause)),
            }
        }
        for checkout in &checkouts.usable {
            if caller.shared.options.commit_in_git && checkout.repository.is_busy() {
                return Err(Error::RepositoryBusy {
                    domain: checkout.domain.name.clone(),
                });
            }
        }
        Ok(checkouts)
    }

    /// Commits the paths of `change` and no others, and adds a warning for each failure.
    pub(super) fn commit(self, change: &Change, warnings: &mut Vec<String>) -> ToPush<'a> {
        let shared = &self.caller.shared;
        let message = format!(
            "{}\n\nEngram-Change: {}\nEngram-Actor: {}",
            excerpt(&change.reason, MAX_SUBJECT_LENGTH),
            change.id,
            excerpt(&change.actor, MAX_ACTOR_LENGTH)
        );
        warnings.extend(self.warnings);
        let mut to_push = Vec::new();
        for checkout in self.usable {
            let paths = checkout.paths_of(change);
            if paths.is_empty() {
                continue;
            }
            let pushes = checkout.domain.settings.autopush;
            match checkout.repository.commit(&paths, &message) {
                Ok(()) if pushes.unwrap_or(shared.config.settings.autopush) => {
                    to_push.push(checkout)
                }
                Ok(()) => {}
                Err(error) => {
                    warnings.push(not_committed(checkout.domain, &error.cause));
                    if shared.options.commit_in_git {
                        checkout.remember_uncommitted(&paths);
                    }
                }
            }
        }
        ToPush(to_push)
    }
}

impl ToPush<'_> {
    /// Pushes, and adds a warning for each failure.
    pub(super) fn push(self, warnings: &mut Vec<String>) {
        for checkout in self.0 {
            if let Err(error) = checkout.repository.push() {
                warnings.push(format!(
                    "the change is committed, and not pushed: {}",
                    error.cause
                ));
            }
        }
    }
}

fn not_committed(domain: &Domain, cause: &str) -> String {
    format!(
        "{}: the change is saved, and not committed: {cause}",
        domain.name
    )
}
