//! Merges the notes of two trees. Nothing here touches the checkout.

use std::collections::{BTreeMap, HashMap};

use engram_model::{
    Checksum, MergeError, Merged, merge, merge_with_deletion, telling_lines,
    text::{split_path, strip_md},
};
use engram_store::plumbing::{Entry, GitError};

use super::{
    report::SharedConflict,
    site::{Notes, Site},
};

/// The share of a deleted note's lines that a new note has, from which the note was moved there.
const MIN_SHARE_OF_A_MOVED_NOTE: f32 = 0.5;

/// What the same file name adds to that share.
const WEIGHT_OF_A_NAME: f32 = 0.25;
/// A line or a file name that more new notes have than this tells none of them apart.
const MAX_NOTES_WITH_A_SIGN: usize = 20;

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
    pub(super) has_new_notes: bool,
}

/// What one side has changed since the base, with the files that a merge needs.
struct Side {
    changes: Notes,
    files: Files,
    /// For each telling line and each file name, the new notes among `files` that have it.
    new_notes_with: HashMap<String, Vec<String>>,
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
    let mut outcome = Merge {
        has_new_notes: true,
        ..Merge::default()
    };
    let mut disputed = Vec::new();
    for (path, theirs) in &their_changes {
        match our_changes.get(path) {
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
            // A canvas is JSON, which a merge by lines could break.
            _ if strip_md(full_path).is_none() => Err(MergeError::NotText),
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
                self.set_aside(site, full_path, ours, &error.to_string());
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

impl Merge {
    /// Keeps our version of the note at `full_path` as a copy beside it, which is never shared.
    pub(super) fn set_aside(
        &mut self,
        site: &Site<'_>,
        full_path: &str,
        ours: Vec<u8>,
        reason: &str,
    ) {
        let (stem, extension) = full_path.rsplit_once('.').unwrap_or((full_path, "md"));
        let checksum = Checksum::of(&ours);
        let copy = format!("{stem} (conflicted copy {checksum}).{extension}");
        let (_, name) = split_path(&copy);
        let path = site.path_in_domain(full_path).unwrap_or(full_path);
        let description = format!("{reason}, so yours is kept beside it as `{name}`");
        self.conflicts.push(SharedConflict::new(path, description));
        self.copies.insert(copy, ours);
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
        let mut new_notes_with: HashMap<String, Vec<String>> = HashMap::new();
        for (path, bytes) in files
            .iter()
            .filter(|(path, _)| changes[*path].old.is_none())
        {
            for sign in telling_lines(bytes).into_iter().chain([name_sign(path)]) {
                new_notes_with.entry(sign).or_default().push(path.clone());
            }
        }
        new_notes_with.retain(|_, paths| paths.len() <= MAX_NOTES_WITH_A_SIGN);
        Ok(Self {
            changes,
            files,
            new_notes_with,
        })
    }

    /// Returns the path to which this side moved the note that was `base` at `old_path`.
    fn new_home(&self, old_path: &str, base: &[u8], other: &Self) -> Option<String> {
        let lines = telling_lines(base);
        let weight_of_a_line = 1.0 / lines.len().max(1) as f32;
        let signs = lines.into_iter().map(|line| (line, weight_of_a_line));
        let mut likenesses: BTreeMap<&String, f32> = BTreeMap::new();
        for (sign, weight) in signs.chain([(name_sign(old_path), WEIGHT_OF_A_NAME)]) {
            for path in self.new_notes_with.get(&sign).into_iter().flatten() {
                *likenesses.entry(path).or_default() += weight;
            }
        }
        likenesses.retain(|path, likeness| {
            let is_free = self.files.contains_key(*path) && !other.changes.contains_key(*path);
            is_free && *likeness >= MIN_SHARE_OF_A_MOVED_NOTE
        });
        let (path, _) = likenesses
            .into_iter()
            .max_by(|(_, first), (_, second)| first.total_cmp(second))?;
        Some(path.clone())
    }
}

/// Returns the file name of `path` in a form that no line has.
fn name_sign(path: &str) -> String {
    let (_, name) = split_path(path);
    format!("\n{name}")
}
