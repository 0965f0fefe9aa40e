//! Keeps a git-backed domain in step with its upstream.

use std::collections::HashSet;

use engram_store::{
    Lock,
    plumbing::{GitError, Rebase, Repository, disk},
};

use super::git::Checkout;
use crate::{Action, Error, caller::Caller};

/// How many of the files of a conflict an error names.
const MAX_CONFLICTS_SHOWN: usize = 10;

pub(crate) fn exchange(caller: &Caller, domain: &str) -> Result<(), Error> {
    let permit = caller
        .access
        .permit(Action::Exchange, caller.domain(domain)?)?;
    let Ok(Some(checkout)) = Checkout::open(caller, permit) else {
        return Ok(());
    };
    let repository = &checkout.repository;
    if repository.is_busy() {
        let reason = "a rebase or merge is under way in the checkout; writes are refused until it \
                      has ended";
        return Err(Error::Delivery(reason.into()));
    }
    commit_leftovers(caller, &checkout)?;
    if checkout.domain.settings.autopush == Some(false) || !repository.has_upstream() {
        return Ok(());
    }
    repository.fetch().map_err(Error::from_git)?;
    if repository.is_behind().map_err(Error::from_git)? {
        rebase(caller, repository)?;
    }
    if repository.is_ahead().map_err(Error::from_git)? {
        repository.push().map_err(Error::from_git)?;
    }
    Ok(())
}

/// Commits what an earlier commit failed on.
fn commit_leftovers(caller: &Caller, checkout: &Checkout<'_>) -> Result<(), Error> {
    if leftovers(checkout)?.is_empty() && !checkout.uncommitted_list().exists() {
        return Ok(());
    }
    let domain = checkout.domain;
    let _lock = Lock::acquire(&[(&domain.name, &domain.folder)], &caller.shared.history)?;
    let paths = leftovers(checkout)?;
    if !paths.is_empty() {
        let message = "Commit changes that were left uncommitted";
        checkout
            .repository
            .commit(&paths, message)
            .map_err(not_committed)?;
    }
    Ok(disk::remove_if_present(&checkout.uncommitted_list())?)
}

/// Returns the uncommitted files that are ours. The pages count too, since a run that works in a
/// worktree leaves them uncommitted in the checkout.
fn leftovers(checkout: &Checkout<'_>) -> Result<Vec<String>, Error> {
    let list = disk::read_if_present(&checkout.uncommitted_list())?.unwrap_or_default();
    let listed: HashSet<&[u8]> = list.split(|&byte| byte == 0).collect();
    let has_pages = checkout.domain.has_pages();
    let mut paths = checkout
        .repository
        .changed_since("HEAD")
        .map_err(not_committed)?;
    paths.retain(|path| {
        listed.contains(path.as_bytes()) || (has_pages && path.starts_with(engram_reflect::FOLDER))
    });
    Ok(paths)
}

/// Rebases onto the upstream. A rebase and its abort reset the whole repository, so every domain
/// in it is locked.
fn rebase(caller: &Caller, repository: &Repository) -> Result<(), Error> {
    let mut folders = Vec::new();
    for domain in caller.readable() {
        let other = Repository::open(domain.folder.root());
        if other.is_ok_and(|other| other.git_dir() == repository.git_dir()) {
            folders.push((domain.name.as_str(), &domain.folder));
        }
    }
    let _lock = Lock::acquire(&folders, &caller.shared.history)?;
    if repository.is_busy() {
        return Ok(());
    }
    // git's own words may name files of another domain, which the reader has no right to know.
    let obstacle = match repository.rebase().map_err(Error::from_git)? {
        Rebase::Done => return Ok(()),
        Rebase::Refused => "the checkout has uncommitted files in the way".into(),
        Rebase::Conflict(files) if files.is_empty() => {
            "both sides changed a file outside this domain".into()
        }
        Rebase::Conflict(mut files) => {
            files.truncate(MAX_CONFLICTS_SHOWN);
            format!("both sides changed {}", files.join(", "))
        }
    };
    Err(Error::Delivery(format!(
        "the commits here are kept and not pushed, as {obstacle}; run `git pull --rebase` in the \
         checkout"
    )))
}

fn not_committed(error: GitError) -> Error {
    Error::Delivery(format!(
        "changes are saved, and not committed: {}",
        error.cause
    ))
}
