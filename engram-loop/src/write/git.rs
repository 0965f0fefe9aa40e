//! Decides when a change is committed and pushed. A failure of git never fails the change, which
//! has landed by then.

use std::{collections::HashSet, path::PathBuf};

use engram_model::{
    ChangeSet,
    text::{count, decode, excerpt},
};
use engram_store::{
    Change, Lock,
    plumbing::{GitError, Repository, disk, operation_under_way},
};

use crate::{
    Error,
    access::Permit,
    caller::Caller,
    domain::Domain,
    share::{self, ACTOR_TRAILER},
};

const MAX_SUBJECT_LENGTH: usize = 200;
const MAX_ACTOR_LENGTH: usize = 100;

/// Returns the repository in which the changes to `domain` are committed, if they are.
pub(crate) fn committing_repository(
    caller: &Caller,
    domain: &Domain,
) -> Result<Option<Repository>, GitError> {
    let root = domain.folder.root();
    let commits_all = caller.shared.config.settings.autocommit;
    match domain.settings.autocommit {
        Some(false) => Ok(None),
        Some(true) => Repository::open(root).map(Some),
        None if commits_all => Repository::open(root).map(Some),
        // A folder that its repository does not track is not git-backed.
        None if caller.shared.options.commit_in_git => {
            Ok(Repository::find(root)?.filter(Repository::tracks_folder))
        }
        None => Ok(None),
    }
}

/// Refuses a change to a checkout in which git is in the middle of something, whose end could take
/// the change with it. The error gives the new text back.
pub(super) fn refuse_if_busy(
    caller: &Caller,
    domain: &Domain,
    changes: &ChangeSet,
) -> Result<(), Error> {
    let root = domain.folder.root();
    let Some(operation) = operation_under_way(root) else {
        return Ok(());
    };
    let is_untracked = matches!(committing_repository(caller, domain), Ok(None))
        && Repository::open(root).is_ok_and(|repository| !repository.tracks_folder());
    if is_untracked {
        return Ok(());
    }
    Err(Error::RepositoryBusy {
        domain: domain.name.clone(),
        operation,
        text: new_lines(changes),
    })
}

/// Commits the paths of `change` and no others, and adds a warning for each failure. Returns the
/// permits of the domains that are to be pushed.
pub(super) fn commit<'a>(
    caller: &Caller,
    permits: &[Permit<'a>],
    change: &Change,
    warnings: &mut Vec<String>,
) -> Vec<Permit<'a>> {
    let mut to_push = Vec::new();
    for &permit in permits {
        let domain = permit.domain();
        let pushes = domain.settings.autopush;
        match commit_in(caller, domain, change) {
            Ok(true) if pushes.unwrap_or(caller.shared.config.settings.autopush) => {
                to_push.push(permit);
            }
            Ok(_) => {}
            Err(error) => warnings.push(format!(
                "{}: the change is saved, and not committed: {}",
                domain.name, error.cause
            )),
        }
    }
    to_push
}

/// Shares the domains of `permits`, and adds what the writer should know to `warnings`.
pub(super) fn push(caller: &Caller, permits: &[Permit<'_>], warnings: &mut Vec<String>) {
    for &permit in permits {
        warnings.extend(share::after_write(caller, permit));
    }
}

/// Commits what an earlier commit of a server failed on. The pages count too, since a run that
/// works in a worktree leaves them uncommitted in the checkout.
pub(crate) fn commit_leftovers(
    caller: &Caller,
    domain: &Domain,
    repository: &Repository,
) -> Result<(), Error> {
    let list_file = uncommitted_list(domain, repository);
    let has_pages = domain.has_pages();
    if !has_pages && !list_file.exists() {
        return Ok(());
    }
    let _lock = Lock::acquire(&[(&domain.name, &domain.folder)], &caller.shared.history)?;
    let list = disk::read_if_present(&list_file)?.unwrap_or_default();
    let listed: HashSet<&[u8]> = list.split(|&byte| byte == 0).collect();
    let mut paths = repository.uncommitted()?;
    paths.retain(|path| {
        listed.contains(path.as_bytes()) || (has_pages && path.starts_with(engram_reflect::FOLDER))
    });
    let actor = excerpt(&caller.scope().actor, MAX_ACTOR_LENGTH);
    let message = format!("Commit changes that were left uncommitted\n\n{ACTOR_TRAILER}: {actor}");
    repository.commit(&paths, &message).map_err(|error| {
        Error::Delivery(format!(
            "changes are saved, and not committed: {}",
            error.cause
        ))
    })?;
    Ok(disk::remove_if_present(&list_file)?)
}

/// Commits the part of `change` that lies in `domain`. Returns whether its changes are committed.
fn commit_in(caller: &Caller, domain: &Domain, change: &Change) -> Result<bool, GitError> {
    let Some(repository) = committing_repository(caller, domain)? else {
        return Ok(false);
    };
    let files = change
        .files
        .iter()
        .filter(|file| file.domain == domain.name);
    let paths: Vec<String> = files.map(|file| file.path.clone()).collect();
    // The reason of a change to several domains may name a note that is private to another one.
    let subject = match &paths[..] {
        _ if paths.len() == change.files.len() => change.reason.clone(),
        [path] => format!("Update {path}"),
        _ => format!("Update {}", count(paths.len(), "note")),
    };
    let message = format!(
        "{}\n\nEngram-Change: {}\n{ACTOR_TRAILER}: {}",
        excerpt(&subject, MAX_SUBJECT_LENGTH),
        change.id,
        excerpt(&change.actor, MAX_ACTOR_LENGTH)
    );
    let committed = repository.commit(&paths, &message);
    if committed.is_err() && caller.shared.options.commit_in_git {
        remember_uncommitted(domain, &repository, &paths);
    }
    committed.map(|()| true)
}

/// Lists `paths` for the server's next exchange to commit.
fn remember_uncommitted(domain: &Domain, repository: &Repository, paths: &[String]) {
    let list = uncommitted_list(domain, repository);
    let mut bytes = std::fs::read(&list).unwrap_or_default();
    for path in paths {
        bytes.extend(path.as_bytes());
        bytes.push(0);
    }
    if let Err(error) = disk::replace(&list, &bytes) {
        tracing::warn!(%error, "files that were not committed could not be listed");
    }
}

/// Returns the file that lists the paths whose commit failed, each ended by a NUL.
fn uncommitted_list(domain: &Domain, repository: &Repository) -> PathBuf {
    repository
        .git_dir()
        .join(format!("engram-uncommitted-{}", domain.id))
}

/// Returns the lines that `changes` would add, leaving out those that it only moves.
fn new_lines(changes: &ChangeSet) -> String {
    let files = changes.files().iter();
    let old_texts: Vec<String> = files
        .clone()
        .flat_map(|file| &file.before)
        .map(|bytes| decode(bytes))
        .collect();
    let old_lines: HashSet<&str> = old_texts.iter().flat_map(|text| text.lines()).collect();
    let mut lines = String::new();
    for bytes in files.flat_map(|file| &file.after) {
        for line in decode(bytes)
            .lines()
            .filter(|line| !old_lines.contains(line))
        {
            lines.extend([line, "\n"]);
        }
    }
    lines.trim().to_owned()
}
