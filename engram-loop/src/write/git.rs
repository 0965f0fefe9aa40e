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
    share::{self, ACTOR_TRAILER, HAND_EDITS_TRAILER},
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
        // The changes to a domain in a database are committed when it is shared.
        _ if caller.shared.data.replica().is_some() => Ok(None),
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

/// Returns the domains that are pushed unasked, and in which `changes` are to a file with edits that
/// are not committed. Those edits will be in the same commit, and must not leave with it.
pub(super) fn domains_with_hand_edits<'a>(
    caller: &Caller,
    permits: &[Permit<'a>],
    changes: &ChangeSet,
) -> Vec<&'a str> {
    let mut names = Vec::new();
    for domain in permits.iter().map(|permit| permit.domain()) {
        if (is_pushed(caller, domain) || caller.shared.options.commit_in_git)
            && let Ok(Some(repository)) = committing_repository(caller, domain)
            && let Ok(mut edited) = repository.uncommitted()
        {
            let own = disk::read_if_present(&uncommitted_list(domain, &repository));
            let own = own.ok().flatten().unwrap_or_default();
            edited.retain(|path| !is_leftover(domain, &own, path));
            let edited: HashSet<String> = edited.into_iter().collect();
            let mut files = changes.files().iter();
            if files.any(|file| file.domain == domain.name && edited.contains(&file.path)) {
                names.push(domain.name.as_str());
            }
        }
    }
    names
}

/// Commits the paths of `change` and no others, and adds a warning for each failure. Returns the
/// permits of the domains that are to be pushed.
pub(super) fn commit<'a>(
    caller: &Caller,
    permits: &[Permit<'a>],
    change: &Change,
    with_hand_edits: &[&str],
    warnings: &mut Vec<String>,
) -> Vec<Permit<'a>> {
    let mut to_push = Vec::new();
    for &permit in permits {
        let domain = permit.domain();
        let has_hand_edits = with_hand_edits.contains(&domain.name.as_str());
        match commit_in(caller, domain, change, has_hand_edits) {
            Ok(true) if is_pushed(caller, domain) => to_push.push(permit),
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

/// Commits what an earlier commit of a server failed on.
pub(crate) fn commit_leftovers(
    caller: &Caller,
    domain: &Domain,
    repository: &Repository,
) -> Result<(), Error> {
    let list_file = uncommitted_list(domain, repository);
    if !domain.has_pages() && !list_file.exists() {
        return Ok(());
    }
    let _lock = Lock::acquire(&[(&domain.name, &domain.folder)], &caller.shared.history)?;
    let list = disk::read_if_present(&list_file)?.unwrap_or_default();
    let mut paths = repository.uncommitted()?;
    paths.retain(|path| is_leftover(domain, &list, path));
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

/// Whether engram itself has left `path` uncommitted: it is on the `list` of failed commits, or is a
/// page, which a run that works in a worktree does not commit in the checkout.
fn is_leftover(domain: &Domain, list: &[u8], path: &str) -> bool {
    list.split(|&byte| byte == 0)
        .any(|listed| listed == path.as_bytes())
        || (path.starts_with(engram_reflect::FOLDER) && domain.has_pages())
}

fn is_pushed(caller: &Caller, domain: &Domain) -> bool {
    domain
        .settings
        .autopush
        .unwrap_or(caller.shared.config.settings.autopush)
}

/// Commits the part of `change` that lies in `domain`. Returns whether its changes are committed.
fn commit_in(
    caller: &Caller,
    domain: &Domain,
    change: &Change,
    has_hand_edits: bool,
) -> Result<bool, GitError> {
    let Some(repository) = committing_repository(caller, domain)? else {
        return Ok(false);
    };
    let paths = paths_in(domain, change);
    let mut message = commit_message(domain, change);
    if has_hand_edits {
        message += &format!("\n{HAND_EDITS_TRAILER}: yes");
    }
    let committed = repository.commit(&paths, &message);
    if committed.is_err() && caller.shared.options.commit_in_git {
        remember_uncommitted(domain, &repository, &paths);
    }
    committed.map(|()| true)
}

/// Returns the message for a commit of the part of `change` that lies in `domain`.
pub(crate) fn commit_message(domain: &Domain, change: &Change) -> String {
    let paths = paths_in(domain, change);
    // The reason of a change to several domains may name a note that is private to another one.
    let subject = match &paths[..] {
        _ if paths.len() == change.files.len() => change.reason.clone(),
        [path] => format!("Update {path}"),
        _ => format!("Update {}", count(paths.len(), "note")),
    };
    format!(
        "{}\n\nEngram-Change: {}\n{ACTOR_TRAILER}: {}",
        excerpt(&subject, MAX_SUBJECT_LENGTH),
        change.id,
        excerpt(&change.actor, MAX_ACTOR_LENGTH)
    )
}

fn paths_in(domain: &Domain, change: &Change) -> Vec<String> {
    let files = change
        .files
        .iter()
        .filter(|file| file.domain == domain.name);
    files.map(|file| file.path.clone()).collect()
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
