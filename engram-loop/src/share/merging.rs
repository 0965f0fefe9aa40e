//! Merges the notes of two trees. Nothing here touches the checkout.

use std::collections::BTreeMap;

use engram_model::{
    Checksum, MergeError, Merged, merge, merge_with_deletion, share_of_lines_kept,
    text::{split_path, strip_md},
};
use engram_store::plumbing::{Entry, GitError};

use super::{
    report::SharedConflict,
    request,
    site::{Notes, Site},
};

/// The share of a deleted note's lines that a new note has, above which the note was moved there.
const MIN_SHARE_OF_A_MOVED_NOTE: f32 = 0.5;

type Files = BTreeMap<String, Vec<u8>>;

/// What our notes become when the team's are merged in. Paths are full paths.
#[derive(Default)]
pub(super) struct Merge {
    /// The new version of each note that changes, or `None` where it goes.
    pub(super) entries: BTreeMap<String, Option<Entry>>,
    /// Our versions of the notes that could not be merged, each under a new name.
    pub(super) copies: Files,
    pub(super) conflicts: Vec<SharedConflict>,
    /// Whether the team has changed any note, even if we have made the same change.
    pub(super) has_news: bool,
}

/// What one side has changed since the base, with the files that a merge needs.
struct Side {
    changes: Notes,
    files: Files,
}

/// Merges the notes of the team's `tip` into the tree `ours`.
pub(super) fn merge_notes(
    site: &Site<'_>,
    base: &str,
    ours: &str,
    tip: &str,
) -> Result<Merge, GitError> {
    let their_changes = site.changed_notes(base, tip)?;
    if their_changes.is_empty() {
        return Ok(Merge::default());
    }
    let our_changes = site.changed_notes(base, ours)?;
    let proposed = request::last_proposed(site)?;
    let mut outcome = Merge {
        has_news: true,
        ..Merge::default()
    };
    let mut disputed = Vec::new();
    for (path, theirs) in &their_changes {
        // What our own pull request brought is an earlier version of what we have.
        let came_from_us = proposed
            .get(path)
            .is_some_and(|proposed| proposed.new == theirs.new);
        match our_changes.get(path) {
            _ if came_from_us => {}
            None => {
                outcome.entries.insert(path.clone(), theirs.new.clone());
            }
            Some(ours) if ours.new == theirs.new => {}
            Some(_) => disputed.push(path.clone()),
        }
    }

    let disputed: Vec<&str> = disputed.iter().map(String::as_str).collect();
    let base_files = site.repository.read_files(base, &disputed)?;
    let mut ours = Side::read(site, ours, our_changes, &disputed)?;
    let mut theirs = Side::read(site, tip, their_changes, &disputed)?;
    for path in disputed {
        let base = base_files.get(path).map_or(&[][..], Vec::as_slice);
        let (our_path, their_path) = match (ours.files.get(path), theirs.files.get(path)) {
            (None, _) => (ours.new_home(path, base, &theirs), Some(path.to_owned())),
            (_, None) => (Some(path.to_owned()), theirs.new_home(path, base, &ours)),
            _ => (Some(path.to_owned()), Some(path.to_owned())),
        };
        let mut paths = our_path.iter().chain(&their_path);
        let target = paths
            .find(|other| *other != path)
            .map_or(path, String::as_str);
        let our_file = our_path.as_ref().and_then(|path| ours.files.remove(path));
        let their_file = their_path
            .as_ref()
            .and_then(|path| theirs.files.remove(path));
        let bytes = outcome.reconcile(site, target, base, our_file, their_file);
        outcome.entries.insert(path.to_owned(), None);
        let entry = site.repository.store(target, &bytes)?;
        outcome.entries.insert(target.to_owned(), Some(entry));
    }
    Ok(outcome)
}

impl Merge {
    /// Returns the one file that two versions of the note at `full_path` become, and records what
    /// a person has to settle. A version that is `None` was deleted.
    pub(super) fn reconcile(
        &mut self,
        site: &Site<'_>,
        full_path: &str,
        base: &[u8],
        ours: Option<Vec<u8>>,
        theirs: Option<Vec<u8>>,
    ) -> Vec<u8> {
        let path = site.path_in_domain(full_path).unwrap_or(full_path);
        let merged = match (&ours, &theirs) {
            (Some(ours), Some(theirs)) => merge(base, ours, theirs),
            (Some(changed), None) | (None, Some(changed)) => merge_with_deletion(changed),
            (None, None) => Err(MergeError::NotText),
        };
        match (merged, ours, theirs) {
            (
                Ok(Merged {
                    bytes, conflicts, ..
                }),
                _,
                _,
            ) => {
                let reported = conflicts
                    .iter()
                    .map(|conflict| SharedConflict::new(path, conflict));
                self.conflicts.extend(reported);
                bytes
            }
            (Err(error), Some(ours), Some(theirs)) => {
                let stem = strip_md(full_path).unwrap_or(full_path);
                let copy = format!("{stem} (conflicted copy {}).md", Checksum::of(&ours));
                let (_, name) = split_path(&copy);
                let description = format!("{error}, so yours is kept beside it as `{name}`");
                self.conflicts.push(SharedConflict::new(path, description));
                self.copies.insert(copy, ours);
                theirs
            }
            (Err(_), ours, theirs) => {
                let deletion = engram_model::Conflict::Deletion;
                self.conflicts.push(SharedConflict::new(path, deletion));
                ours.or(theirs).unwrap_or_default()
            }
        }
    }
}

impl Side {
    /// Reads the `disputed` notes from `tree`. If it has deleted one of them, its new notes are
    /// read too, since that one may be among them.
    fn read(
        site: &Site<'_>,
        tree: &str,
        changes: Notes,
        disputed: &[&str],
    ) -> Result<Self, GitError> {
        let mut paths = disputed.to_vec();
        if disputed.iter().any(|path| changes[*path].new.is_none()) {
            let added = changes.iter().filter(|(_, change)| change.old.is_none());
            paths.extend(added.map(|(path, _)| path.as_str()));
            paths.sort_unstable();
            paths.dedup();
        }
        let files = site.repository.read_files(tree, &paths)?;
        Ok(Self { changes, files })
    }

    /// Returns the path to which this side moved the note that was `base` at `old_path`.
    fn new_home(&self, old_path: &str, base: &[u8], other: &Self) -> Option<String> {
        let mut best = None;
        let mut best_likeness = MIN_SHARE_OF_A_MOVED_NOTE;
        for (path, bytes) in &self.files {
            if self.changes[path].old.is_some() || other.changes.contains_key(path) {
                continue;
            }
            let has_same_name = split_path(path).1 == split_path(old_path).1;
            let bonus = if has_same_name {
                MIN_SHARE_OF_A_MOVED_NOTE
            } else {
                0.0
            };
            let likeness = share_of_lines_kept(base, bytes) + bonus;
            if likeness > best_likeness {
                best = Some(path.clone());
                best_likeness = likeness;
            }
        }
        best
    }
}
