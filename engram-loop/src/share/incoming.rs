//! Lands the team's notes in the domain's folder.
//!
//! The files come first and the branch last. In the other order, a kill between the two would leave
//! files that look as if the user had reverted the team's work.

use std::collections::HashSet;

use engram_model::{ChangeSet, FileChange, text::fold};
use engram_store::plumbing::GitError;

use super::{
    base,
    branch::{Move, next_commit, other_files},
    command_for,
    marks::Mark,
    merging::{Merge, merge_notes},
    relics,
    report::Exchanged,
    request,
    site::{Site, refuse_if_busy},
};
use crate::{Error, write::land};

/// How the reason of a change that came in starts.
pub(crate) const INCOMING_REASON: &str = "take in the team's changes from";

/// Merges the notes of the team's `tip` into the domain. Returns the branch's new last commit.
pub(super) fn take_in(site: &Site<'_>, tip: &str, report: &mut Exchanged) -> Result<String, Error> {
    let repository = &site.repository;
    let domain_lock = site.lock_domain(report)?;
    let _commit_lock = repository.take_turn()?;
    let head = site.head();
    report.left_for_git = 0;
    if head.as_deref() == Some(tip) {
        Mark::Taken.set(site, tip)?;
        return Ok(tip.to_owned());
    }
    refuse_if_in_use(site)?;

    let ours = site.or_empty(head.as_deref())?;
    let (mut merge, mut tree) = plan(site, head.as_deref(), &ours, tip, report)?;
    let others = other_files(site, head.as_deref(), tip)?;
    tree = repository.tree_with(&tree, &others.entries)?;
    let new_head = next_commit(
        site,
        head.as_deref(),
        tip,
        &tree,
        &others,
        merge.has_new_notes,
    )?;

    let changes = changes_to_folder(site, &mut merge, &ours, &tree)?;
    if !changes.is_empty() {
        let warnings = &mut report.warnings;
        let change = land(
            site.caller,
            &domain_lock,
            &[site.permit],
            &changes,
            None,
            None,
            warnings,
        )?;
        report.change = Some(change.id);
    }
    report.add_incoming(&changes, merge.conflicts);
    report.left_for_git = others.left_out;
    if head.as_ref() != Some(&new_head) {
        let to = new_head.clone();
        Move { from: head, to }.make(site)?;
    }
    if others.left_out == 0 {
        repository.update_tracking_reference(&site.upstream, tip)?;
    }
    Mark::Taken.set(site, tip)?;
    Ok(new_head)
}

/// Merges the notes of `tip` into the tree `ours`, which is that of `head` or comes from it.
/// Returns the merged tree too.
pub(super) fn plan(
    site: &Site<'_>,
    head: Option<&str>,
    ours: &str,
    tip: &str,
    report: &mut Exchanged,
) -> Result<(Merge, String), GitError> {
    let repository = &site.repository;
    let mut base = base::find(repository, head, tip)?;
    if let Some(dropped) = base::dropped_by_a_forced_push(site, head, tip)? {
        report.warn(format!(
            "the history of {} was rewritten, so what it no longer has is removed here too; if that \
             was a mistake, undo what came in and share again",
            site.upstream
        ));
        base = dropped;
    }
    let base = repository.tree_with(&base, &request::accepted_notes(site, &base, tip)?)?;
    let mut merge = merge_notes(site, &base, ours, tip)?;
    let mut tree = repository.tree_with(ours, &merge.entries)?;
    if let Some(head) = head {
        let mut corrections = relics::corrections(site, head, &tree, tip)?;
        if !corrections.is_empty() {
            let edited = repository.differences(head, ours)?;
            corrections.retain(|full_path, _| !edited.contains_key(full_path));
        }
        tree = repository.tree_with(&tree, &corrections)?;
        merge.entries.extend(corrections);
    }
    Ok((merge, tree))
}

/// Returns the change that brings the folder from the tree `ours` to the `merged` one. Edits that
/// `ours` lacks are merged in as well, and stay uncommitted.
pub(super) fn changes_to_folder(
    site: &Site<'_>,
    merge: &mut Merge,
    ours: &str,
    merged: &str,
) -> Result<ChangeSet, Error> {
    let domain = site.domain();
    let repository = &site.repository;
    let mut changes = ChangeSet::new(format!("{INCOMING_REASON} {}", site.upstream), site.actor());
    let full_paths: Vec<String> = merge.entries.keys().cloned().collect();
    let full_paths: Vec<&str> = full_paths.iter().map(String::as_str).collect();
    if full_paths.is_empty() {
        return Ok(changes);
    }
    let path_of = |full_path| site.path_in_domain(full_path).unwrap_or(full_path);
    // The files are read before git is asked, so that an edit in between can't pass unseen.
    let mut on_disk = Vec::new();
    for full_path in &full_paths {
        on_disk.push(domain.folder.read(path_of(full_path))?);
    }
    let uncommitted: HashSet<String> = repository.uncommitted()?.into_iter().collect();
    let mut old_files = repository.read_files(ours, &full_paths)?;
    for (full_path, bytes) in full_paths.iter().zip(&on_disk) {
        if bytes.is_some() && !old_files.contains_key(*full_path) {
            refuse_other_spelling(site, ours, full_path)?;
        }
    }
    let mut new_files = repository.read_files(merged, &full_paths)?;

    for (full_path, before) in full_paths.into_iter().zip(on_disk) {
        let path = path_of(full_path);
        let old = old_files.remove(full_path);
        let new = new_files.remove(full_path);
        let after = match &before {
            _ if before == old || before == new => new,
            Some(edited) if uncommitted.contains(path) => {
                let base = old.unwrap_or_default();
                Some(merge.reconcile(site, full_path, &base, Some(edited.clone()), new))
            }
            // Merged into the team's note, a file that git ignores would be sent with it.
            Some(ignored) if old.is_none() => {
                merge.set_aside(
                    site,
                    full_path,
                    ignored.clone(),
                    "git ignores the file that you had here",
                );
                new
            }
            _ => new,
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
pub(super) fn refuse_if_in_use(site: &Site<'_>) -> Result<(), Error> {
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

/// Refuses an incoming note whose path already leads to one of ours, as a name in another letter case
/// does on macOS and Windows. Taking in a rename of that kind would delete the only file.
fn refuse_other_spelling(site: &Site<'_>, ours: &str, full_path: &str) -> Result<(), Error> {
    let repository = &site.repository;
    let held = repository.differences(&repository.empty_tree()?, ours)?;
    match held.keys().find(|path| fold(path) == fold(full_path)) {
        Some(path) => Err(Error::Delivery(format!(
            "the team's {full_path} is the same file as {path} on this disk; nothing was changed, so take it in with `git pull --rebase`, and share again"
        ))),
        None => Ok(()),
    }
}
