//! Finishes or rolls back a change that was cut short.
//!
//! A record may come from anyone who could put a file in the domain, so it is trusted only for the
//! files of the folder that it lies in.

use std::{collections::BTreeSet, fmt};

use engram_model::Checksum;

use super::{
    files::{remove_new_folders, swap_in},
    stage::Stage,
};
use crate::{Change, ChangedFile, Folder, History, StoreError, disk};

/// What became of a change that was cut short.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recovery {
    /// The change's reason.
    pub reason: String,
    /// Whether it was finished. Otherwise it was rolled back.
    pub finished: bool,
    /// The files that matched neither its old nor its new version, and were left as they are.
    pub left_alone: Vec<String>,
}

impl fmt::Display for Recovery {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = if self.finished {
            "finished"
        } else {
            "rolled back"
        };
        let reason = &self.reason;
        write!(formatter, "an interrupted change ({reason}) was {outcome}")?;
        if !self.left_alone.is_empty() {
            let paths = self.left_alone.join(", ");
            write!(formatter, "; edited since, and left alone: {paths}")?;
        }
        Ok(())
    }
}

/// Returns the folders that hold a part of a change that was cut short in one of `folders`.
pub(super) fn partners(folders: &BTreeSet<Folder>) -> Result<BTreeSet<Folder>, StoreError> {
    let mut partners = BTreeSet::new();
    for folder in folders {
        let Some(change) = Stage::new(folder).pending()? else {
            continue;
        };
        let roots: BTreeSet<_> = change.files.iter().map(|file| &file.root).collect();
        for other in roots.into_iter().flat_map(Folder::open) {
            if matches!(Stage::new(&other).part_of(&change.id), Ok(Some(_))) {
                partners.insert(other);
            }
        }
    }
    Ok(partners)
}

/// Settles every change that was cut short in `folders`, which the caller has locked.
pub(super) fn recover(
    folders: &BTreeSet<Folder>,
    history: &History,
) -> Result<Vec<Recovery>, StoreError> {
    let mut recoveries = Vec::new();
    for folder in folders {
        let stage = Stage::new(folder);
        match stage.pending()? {
            Some(change) => recoveries.push(recover_change(change, folders, history)?),
            None => stage.clear()?,
        }
    }
    Ok(recoveries)
}

/// Finishes `change` if all of its swaps were made, and else rolls it back.
fn recover_change(
    mut change: Change,
    folders: &BTreeSet<Folder>,
    history: &History,
) -> Result<Recovery, StoreError> {
    let mut involved = BTreeSet::new();
    let mut is_complete = true;
    let mut left_alone = Vec::new();
    for folder in folders {
        let stage = Stage::new(folder);
        let Some(part) = stage.part_of(&change.id)? else {
            continue;
        };
        involved.insert(folder.clone());
        for (index, file) in files_in(&part, folder) {
            let is_old = has_version(folder, file, file.before);
            let is_new = has_version(folder, file, file.after);
            // New bytes that are still staged were never swapped in, whatever is there now.
            if is_old || (!is_new && stage.new_path(index).exists()) {
                is_complete = false;
            }
            if !is_old && !is_new {
                left_alone.push(file.path.clone());
            }
            // Each domain's record has the text of its own files only.
            if let Some(entry) = change.files.get_mut(index) {
                entry.clone_from(file);
            }
        }
    }

    if is_complete {
        if !matches!(history.get(&change.id), Ok(Some(_))) {
            history.record(&change)?;
        }
        clear_stages(&involved)?;
    } else {
        roll_back(&change, &involved)?;
    }
    tracing::warn!(finished = is_complete, "recovered an interrupted change");
    Ok(Recovery {
        reason: change.reason,
        finished: is_complete,
        left_alone,
    })
}

/// Restores each file that has its new version, last one first, and clears the stages.
pub(super) fn roll_back(change: &Change, folders: &BTreeSet<Folder>) -> Result<(), StoreError> {
    for folder in folders {
        let stage = Stage::new(folder);
        let Some(part) = stage.part_of(&change.id)? else {
            continue;
        };
        for (index, file) in files_in(&part, folder).rev() {
            if has_version(folder, file, file.after) {
                let target = folder.locate(&file.path)?;
                let old_bytes = stage.old_path(index);
                if file.before.is_none() {
                    disk::remove_if_present(&target)?;
                } else if !old_bytes.is_symlink() {
                    swap_in(&old_bytes, &target)?;
                }
            }
            remove_new_folders(folder, file);
        }
    }
    clear_stages(folders)
}

fn clear_stages(folders: &BTreeSet<Folder>) -> Result<(), StoreError> {
    for folder in folders {
        Stage::new(folder).clear()?;
    }
    Ok(())
}

/// Returns the files of `change` that lie in `folder`, each with its number in the change.
fn files_in<'a>(
    change: &'a Change,
    folder: &'a Folder,
) -> impl DoubleEndedIterator<Item = (usize, &'a ChangedFile)> {
    let numbered = change.files.iter().enumerate();
    numbered.filter(|(_, file)| file.root == folder.root())
}

/// Whether `file` is on disk in this version, where `None` stands for no file. One that can't be
/// read has no version at all.
fn has_version(folder: &Folder, file: &ChangedFile, version: Option<Checksum>) -> bool {
    folder
        .read(&file.path)
        .is_ok_and(|bytes| bytes.map(Checksum::of) == version)
}
