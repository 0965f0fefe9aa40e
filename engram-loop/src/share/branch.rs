//! Records on the checked-out branch what a share has taken in. No commit of the user's is ever
//! dropped or rewritten.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    path::PathBuf,
};

use engram_store::plumbing::{Commit, Entry, GitError, disk, json};
use serde::{Deserialize, Serialize};

use super::{
    branch_label, command_for, messages,
    site::{Site, is_markdown},
};
use crate::Error;

/// The team's changes to files that are no notes of this domain.
#[derive(Default)]
pub(super) struct OtherFiles {
    /// How many of them stay out, for `git pull` to bring. With none, the branch can become a full
    /// merge of the team's.
    pub(super) left_out: usize,
    /// Those that come in, by full path. They lie in the domain's folder.
    pub(super) entries: BTreeMap<String, Option<Entry>>,
}

/// A move of the branch to the commit whose notes are in the folder already.
#[derive(Serialize, Deserialize)]
pub(super) struct Move {
    pub(super) from: Option<String>,
    pub(super) to: String,
}

/// Works out whether the rest of the team's changes can come in too. They can if all lie in the
/// domain's folder, and none meets a change of the user's.
pub(super) fn other_files(
    site: &Site<'_>,
    head: Option<&str>,
    tip: &str,
) -> Result<OtherFiles, GitError> {
    let repository = &site.repository;
    let ancestor = head.and_then(|head| repository.common_ancestor(head, tip));
    let mut others = OtherFiles::default();
    if ancestor.as_deref() == Some(tip) {
        return Ok(others);
    }
    let ours = site.or_empty(head)?;
    let unlike_ours = repository.differences(&ours, tip)?;
    let mut theirs = repository.differences(&site.or_empty(ancestor.as_deref())?, tip)?;
    let edited: HashSet<String> = repository.uncommitted()?.into_iter().collect();
    let changed_by_them: HashSet<String> = theirs.keys().cloned().collect();
    theirs.retain(|path, change| !site.is_note(path, change) && unlike_ours.contains_key(path));

    let total = theirs.len();
    for (full_path, change) in theirs {
        let is_unchanged_here = unlike_ours[&full_path].old == change.old;
        let path = site.path_in_domain(&full_path);
        if is_unchanged_here && path.is_some_and(|path| !edited.contains(path)) {
            others.entries.insert(full_path, change.new);
        }
    }
    if others.entries.len() < total {
        others.entries.clear();
        others.left_out = total;
    } else if !repository.prefix().is_empty() {
        // Another domain may have taken in a change that the team has reverted since. A full merge
        // would hide that revert from it.
        let commits = repository.commits(tip, head.as_slice())?;
        let mut changes = repository.changes_in(&Vec::from_iter(&commits))?;
        changes.retain(|change| {
            let path = &change.full_path;
            is_markdown(path)
                && site.path_in_domain(path).is_none()
                && unlike_ours.contains_key(path)
                && !changed_by_them.contains(path)
        });
        if !changes.is_empty() {
            others.entries.clear();
            others.left_out = 1;
        }
    }
    Ok(others)
}

/// Returns the commit with the merged `tree` that the branch is to have.
///
/// | The branch | Becomes |
/// |---|---|
/// | has only engram's commits, and nothing that the team lacks | the team's commit |
/// | has the team's commit already, and `tree` | what it is |
/// | can take all that the team has changed | a merge of the two |
/// | can take only the notes, and there are new ones | itself and a commit of those |
///
/// Once the team has all of the notes, engram's latest commits fold into the new one, so that a
/// later `git pull --rebase` has none of them to replay.
pub(super) fn next_commit(
    site: &Site<'_>,
    head: Option<&str>,
    tip: &str,
    tree: &str,
    others: &OtherFiles,
    has_new_notes: bool,
) -> Result<String, GitError> {
    let repository = &site.repository;
    let is_full_merge = others.left_out == 0;
    let message = messages::for_taking_in(tip, repository.prefix(), site.actor());
    let Some(head) = head else {
        if is_full_merge {
            return Ok(tip.to_owned());
        }
        return repository.commit_tree(tree, &[], &message);
    };
    let has_tree =
        |commit: &str| repository.resolve(&format!("{commit}^{{tree}}")).as_deref() == Some(tree);
    let only_here = repository.commits(head, &[tip])?;
    if has_tree(tip) && only_here.iter().all(messages::is_own) {
        return Ok(tip.to_owned());
    }

    let last = only_here.first();
    let is_recorded =
        last.and_then(|last| messages::taken_in(last, repository.prefix())) == Some(tip);
    let mut parent = head;
    if !is_recorded && site.changed_notes(tip, tree)?.is_empty() {
        parent = before_own_commits(site, head, &only_here, is_full_merge)?;
    }
    let has_tip = repository.is_ancestor(tip, parent);
    if has_tip && has_tree(parent) {
        Ok(parent.to_owned())
    } else if is_full_merge && !has_tip {
        repository.commit_tree(tree, &[parent, tip], &message)
    } else if has_new_notes || !has_tree(parent) || parent != head {
        repository.commit_tree(tree, &[parent], &message)
    } else {
        Ok(head.to_owned())
    }
}

/// Returns the commit below those at the top of `head` that engram made for this domain alone. A
/// merge is among them only if another one is to take its place.
fn before_own_commits<'a>(
    site: &Site<'_>,
    head: &'a str,
    only_here: &'a [Commit],
    is_full_merge: bool,
) -> Result<&'a str, GitError> {
    let repository = &site.repository;
    let own: Vec<&Commit> = only_here
        .iter()
        .filter(|commit| messages::is_own(commit))
        .collect();
    let mut changes = repository.changes_in(&own)?;
    changes.retain(|change| !site.may_leave(&change.full_path));
    let mut foldable: HashMap<&str, &Commit> = own
        .iter()
        .map(|commit| (commit.id.as_str(), *commit))
        .collect();
    for change in &changes {
        foldable.remove(change.commit.as_str());
    }

    let mut current = head;
    while let Some(commit) = foldable.get(current)
        && let [parent, merged @ ..] = &commit.parents[..]
        && (merged.is_empty() || is_full_merge)
        && (!messages::is_taking_in(commit)
            || messages::taken_in(commit, repository.prefix()).is_some())
    {
        current = parent;
    }
    Ok(current)
}

impl Move {
    /// Moves the branch, with the index and the files that are no notes. If that is cut short,
    /// [`finish_interrupted`](Self::finish_interrupted) does the rest.
    pub(super) fn make(&self, site: &Site<'_>) -> Result<(), Error> {
        json::save(&record_file(site), self)?;
        self.update_checkout(site).map_err(|error| {
            Error::Delivery(format!(
                "the team's notes are in the folder, and not committed ({error}); run `{}` again",
                command_for(site.domain())
            ))
        })?;
        Ok(disk::remove_if_present(&record_file(site))?)
    }

    /// Makes a move that was cut short, so that the team's notes do not pass for edits made here.
    /// It is dropped if the user has since moved the branch or put one of the notes back.
    pub(super) fn finish_interrupted(site: &Site<'_>) -> Result<(), Error> {
        let repository = &site.repository;
        if let Ok(Some(cut_short)) = json::load::<Self>(&record_file(site))
            && cut_short.from == site.head()
            && let Ok(notes) =
                site.changed_notes(&site.or_empty(cut_short.from.as_deref())?, &cut_short.to)
        {
            let edited = repository.uncommitted()?;
            let edited: HashSet<String> = edited.iter().map(|path| site.full_path(path)).collect();
            if notes.keys().all(|full_path| edited.contains(full_path)) {
                return cut_short.make(site);
            }
        }
        Ok(disk::remove_if_present(&record_file(site))?)
    }

    fn update_checkout(&self, site: &Site<'_>) -> Result<(), GitError> {
        let repository = &site.repository;
        let changes = repository.differences(&site.or_empty(self.from.as_deref())?, &self.to)?;
        let mut in_place = Vec::new();
        let mut to_restore = Vec::new();
        for (full_path, change) in &changes {
            if site.is_note(full_path, change) {
                in_place.push(full_path.as_str());
            } else {
                to_restore.push(full_path.as_str());
            }
        }
        if !to_restore.is_empty() {
            let edited = repository.uncommitted()?;
            let edited: HashSet<String> = edited.iter().map(|path| site.full_path(path)).collect();
            in_place.extend(to_restore.extract_if(.., |full_path| edited.contains(*full_path)));
        }
        repository.restore(&self.to, &to_restore)?;
        repository.set_index(&self.to, &in_place)?;
        repository.move_branch(&site.branch, self.from.as_deref(), &self.to)
    }
}

fn record_file(site: &Site<'_>) -> PathBuf {
    let label = branch_label(&site.domain().name);
    site.repository
        .git_dir()
        .join(format!("engram-move-{label}"))
}
