//! Lands the team's notes in the domain's folder, and records that on the checked-out branch.
//!
//! The files come first and the branch last. In the other order, a kill between the two would leave
//! files that look as if the user had reverted the team's work.

use std::collections::{BTreeMap, HashSet};

use engram_model::{ChangeSet, FileChange};
use engram_store::{
    Lock,
    plumbing::{Entry, GitError},
};

use super::{
    base, command_for,
    merging::{Merge, merge_notes},
    messages,
    report::Exchanged,
    site::{Occasion, Site, refuse_if_busy},
};
use crate::{Error, write::land};

/// The actor of what comes in unasked. A plain `undo` then still finds the writer's own change.
const AUTOMATIC_ACTOR: &str = "engram/share";

/// The team's changes to files that are no notes of this domain.
struct OtherFiles {
    /// Whether the branch can take all of them, and so become a full merge of the team's.
    can_follow: bool,
    /// Those that it takes, by full path. They lie in the domain's folder.
    entries: BTreeMap<String, Option<Entry>>,
}

/// Merges the notes of the team's `tip` into the domain. Returns the branch's new last commit.
pub(super) fn take_in(site: &Site<'_>, tip: &str, report: &mut Exchanged) -> Result<String, Error> {
    let repository = &site.repository;
    let domain = site.domain();
    let lock = Lock::acquire(
        &[(&domain.name, &domain.folder)],
        &site.caller.shared.history,
    )?;
    report
        .warnings
        .extend(lock.recovered().iter().map(ToString::to_string));
    let _turn = repository.take_turn()?;
    let head = site.head();
    if head.as_deref() == Some(tip) {
        return Ok(tip.to_owned());
    }
    refuse_if_in_use(site)?;

    let ours = site.or_empty(head.as_deref())?;
    let base = base::find(repository, head.as_deref(), tip)?;
    let mut merge = merge_notes(site, &base, &ours, tip)?;
    let others = other_files(site, head.as_deref(), tip)?;
    let mut entries = merge.entries.clone();
    entries.extend(others.entries.clone());
    let tree = repository.tree_with(&ours, &entries)?;
    let new_head = next_commit(site, head.as_deref(), tip, &tree, &merge, &others)?;

    let changes = changes_to_folder(site, &mut merge, &tree, Some(&ours))?;
    if !changes.is_empty() {
        let change = land(
            site.caller,
            &lock,
            &[site.permit],
            &changes,
            None,
            &mut report.warnings,
        )?;
        report.change = Some(change.id);
    }
    report.add_incoming(&changes, std::mem::take(&mut merge.conflicts));
    if head.as_ref() == Some(&new_head) {
        return Ok(new_head);
    }
    let record = || -> Result<(), GitError> {
        repository.restore(&new_head, &paths_of(&others.entries))?;
        repository.set_index(&new_head, &paths_of(&merge.entries))?;
        repository.move_branch(&site.branch, head.as_deref(), &new_head)?;
        if others.can_follow {
            repository.note_merged(&site.upstream, tip)?;
        }
        Ok(())
    };
    record().map_err(|error| {
        Error::Delivery(format!(
            "the team's notes are in the folder, and not committed ({error}); run `{}` again",
            command_for(domain)
        ))
    })?;
    Ok(new_head)
}

/// Returns the change that brings the folder to the merged `tree`. Edits that are not in the commit
/// `committed` are merged in as well, and stay uncommitted.
pub(super) fn changes_to_folder(
    site: &Site<'_>,
    merge: &mut Merge,
    tree: &str,
    committed: Option<&str>,
) -> Result<ChangeSet, Error> {
    let domain = site.domain();
    let mut changes = ChangeSet::new(format!("take in {}", site.upstream), actor(site));
    let full_paths: Vec<String> = merge.entries.keys().cloned().collect();
    let full_paths: Vec<&str> = full_paths.iter().map(String::as_str).collect();
    let path_of = |full_path| site.path_in_domain(full_path).unwrap_or(full_path);
    // The files are read before git is asked, so that an edit in between can't pass unseen.
    let mut on_disk = Vec::new();
    for full_path in &full_paths {
        on_disk.push(domain.folder.read(path_of(full_path))?);
    }
    let mut new_files = site.repository.read_files(tree, &full_paths)?;
    let mut old_files = BTreeMap::new();
    let mut edited = HashSet::new();
    if let Some(committed) = committed.filter(|_| !full_paths.is_empty()) {
        old_files = site.repository.read_files(committed, &full_paths)?;
        edited.extend(site.repository.uncommitted()?);
    }

    for (full_path, before) in full_paths.into_iter().zip(on_disk) {
        let path = path_of(full_path);
        let old = old_files.remove(full_path);
        let is_edited = committed.is_some() && (edited.contains(path) || old.is_none());
        let after = match (&before, new_files.remove(full_path)) {
            (Some(ours), Some(theirs)) if is_edited => {
                let base = old.unwrap_or_default();
                Some(merge.reconcile(site, full_path, &base, Some(ours.clone()), Some(theirs)))
            }
            (Some(_), None) if is_edited => before.clone(),
            (_, new) => new,
        };
        if before != after {
            changes.push(FileChange::new(&domain.name, path, before, after));
        }
    }
    for (full_path, bytes) in &merge.copies {
        let path = site.path_in_domain(full_path).unwrap_or(full_path);
        if domain.folder.read(path)?.is_none() {
            changes.push(FileChange::new(
                &domain.name,
                path,
                None,
                Some(bytes.clone()),
            ));
        }
    }
    Ok(changes)
}

/// Refuses if the user has started something in the checkout since it was opened.
fn refuse_if_in_use(site: &Site<'_>) -> Result<(), Error> {
    refuse_if_busy(site.domain())?;
    let repository = &site.repository;
    let obstacle = if repository.branch().as_ref() != Some(&site.branch) {
        "another branch was checked out meanwhile"
    } else if repository.is_index_locked() {
        "another git holds `index.lock`, or has left it behind"
    } else {
        return Ok(());
    };
    let command = command_for(site.domain());
    Err(Error::Delivery(format!(
        "{obstacle}; run `{command}` again once that is over"
    )))
}

/// Works out whether the rest of the team's changes can come in too. They can if all lie in the
/// domain's folder, and none meets a change of the user's.
fn other_files(site: &Site<'_>, head: Option<&str>, tip: &str) -> Result<OtherFiles, GitError> {
    let repository = &site.repository;
    let ancestor = head.and_then(|head| repository.common_ancestor(head, tip));
    let ancestor = site.or_empty(ancestor.as_deref())?;
    let mut theirs = repository.differences(&ancestor, tip)?;
    theirs.retain(|full_path, difference| !site.is_note(full_path, difference));
    let mut others = OtherFiles {
        can_follow: true,
        entries: BTreeMap::new(),
    };
    if theirs.is_empty() {
        return Ok(others);
    }

    let ours = repository.differences(&ancestor, &site.or_empty(head)?)?;
    let edited: HashSet<String> = repository.uncommitted()?.into_iter().collect();
    let unlike_theirs: HashSet<String> = repository.changed_since(tip)?.into_iter().collect();
    let is_in_the_way = |path: &str| edited.contains(path) && unlike_theirs.contains(path);
    for (full_path, difference) in theirs {
        match (ours.get(&full_path), site.path_in_domain(&full_path)) {
            (Some(ours), _) if ours.new == difference.new => {}
            (None, Some(path)) if !is_in_the_way(path) => {
                others.entries.insert(full_path, difference.new);
            }
            _ => {
                return Ok(OtherFiles {
                    can_follow: false,
                    entries: BTreeMap::new(),
                });
            }
        }
    }
    Ok(others)
}

/// Returns the commit that the branch is to have, with the merged `tree`. No commit of the user's
/// is ever dropped or rewritten.
fn next_commit(
    site: &Site<'_>,
    head: Option<&str>,
    tip: &str,
    tree: &str,
    merge: &Merge,
    others: &OtherFiles,
) -> Result<String, GitError> {
    let repository = &site.repository;
    let message = messages::for_taking_in(tip, repository.prefix(), actor(site));
    let Some(head) = head else {
        return if others.can_follow {
            Ok(tip.to_owned())
        } else {
            repository.commit_tree(tree, &[], &message)
        };
    };
    let has_nothing_more = repository.resolve(&format!("{tip}^{{tree}}")).as_deref() == Some(tree);
    if has_nothing_more
        && repository
            .commits(head, &[tip])?
            .iter()
            .all(messages::is_own)
    {
        Ok(tip.to_owned())
    } else if repository.is_ancestor(tip, head) {
        Ok(head.to_owned())
    } else if others.can_follow {
        repository.commit_tree(tree, &[head, tip], &message)
    } else if merge.has_news {
        repository.commit_tree(tree, &[head], &message)
    } else {
        Ok(head.to_owned())
    }
}

fn actor<'a>(site: &'a Site<'_>) -> &'a str {
    match site.occasion {
        Occasion::Asked => &site.caller.scope().actor,
        Occasion::Automatic => AUTOMATIC_ACTOR,
    }
}

fn paths_of(entries: &BTreeMap<String, Option<Entry>>) -> Vec<&str> {
    entries.keys().map(String::as_str).collect()
}
