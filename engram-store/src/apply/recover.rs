//! Finishes or rolls back a change that was cut short.
//!
//! A record may come from anyone who could put a file in the domain, so it is trusted only for the
//! files of the folder that it lies in.

use std::{collections::BTreeSet, fmt};

use engram_model::Checksum;

use super::{
    remove_new_folders,
    stage::{Stage, swap},
};
use crate::{Change, ChangedFile, Folder, History, StoreError};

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
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcome = if self.finished {
            "finished"
        } else {
            "rolled back"
        };
        write!(f, "an interrupted change ({}) was {outcome}", self.reason)?;
        if !self.left_alone.is_empty() {
            write!(
                f,
                "; edited since, and left alone: {}",
                self.left_alone.join(", ")
            )?;
        }
        Ok(())
    }
}

/// The folders that hold a part of a change that was cut short in one of `folders`.
pub(super) fn partners(folders: &BTreeSet<Folder>) -> Result<BTreeSet<Folder>, StoreError> {
    let mut partners = BTreeSet::new();
    for folder in folders {
        let Some(change) = Stage::new(folder).pending()? else {
            continue;
        };
        let roots: BTreeSet<_> = change.files.iter().map(|file| &file.root).collect();
        let named = roots.into_iter().filter_map(|root| Folder::open(root).ok());
        partners.extend(named.filter(
            |other| matches!(Stage::new(other).pending(), Ok(Some(part)) if part.id == change.id),
        ));
    }
    Ok(partners)
}

pub(super) fn recover(
    folders: &BTreeSet<Folder>,
    history: &History,
) -> Result<Vec<Recovery>, StoreError> {
    let mut recoveries = Vec::new();
    for folder in folders {
        let Some(mut change) = Stage::new(folder).pending()? else {
            Stage::new(folder).clear()?;
            continue;
        };
        let (mut parts, mut untouched, mut left_alone) = (BTreeSet::new(), false, Vec::new());
        for other in folders {
            let Some(part) = Stage::new(other)
                .pending()?
                .filter(|part| part.id == change.id)
            else {
                continue;
            };
            parts.insert(other.clone());
            for (index, file) in own_files(&part, other) {
                let now = version(other, file);
                // New bytes that are still staged were never swapped in, whatever is there now.
                untouched |= now == Some(file.before)
                    || (now != Some(file.after) && Stage::new(other).new_bytes(index).exists());
                left_alone.extend(
                    (now != Some(file.before) && now != Some(file.after))
                        .then(|| file.path.clone()),
                );
                if let Some(slot) = change.files.get_mut(index) {
                    slot.clone_from(file);
                }
            }
        }
        if untouched {
            roll_back(&change, &parts)?;
        } else {
            if history.get(&change.id)?.is_none() {
                history.record(&change)?;
            }
            parts.iter().try_for_each(|part| Stage::new(part).clear())?;
        }
        recoveries.push(Recovery {
            reason: change.reason,
            finished: !untouched,
            left_alone,
        });
    }
    Ok(recoveries)
}

/// Restores each file that has its new version, last one first, and clears the stages.
pub(super) fn roll_back(change: &Change, folders: &BTreeSet<Folder>) -> Result<(), StoreError> {
    for folder in folders {
        let stage = Stage::new(folder);
        let Some(part) = stage.pending()?.filter(|part| part.id == change.id) else {
            continue;
        };
        for (index, file) in own_files(&part, folder).rev() {
            let old = file.before.map(|_| stage.old(index));
            if version(folder, file) == Some(file.after)
                && !old.as_ref().is_some_and(|old| old.is_symlink())
            {
                swap(old.as_deref(), &folder.locate(&file.path)?, true)?;
            }
            remove_new_folders(folder, file);
        }
    }
    folders
        .iter()
        .try_for_each(|folder| Stage::new(folder).clear())
}

fn own_files<'a>(
    change: &'a Change,
    folder: &'a Folder,
) -> impl DoubleEndedIterator<Item = (usize, &'a ChangedFile)> {
    change
        .files
        .iter()
        .enumerate()
        .filter(|(_, file)| file.root == folder.root())
}

/// The file's version on disk, or `None` if it can't be read.
fn version(folder: &Folder, file: &ChangedFile) -> Option<Option<Checksum>> {
    folder
        .read(&file.path)
        .ok()
        .map(|bytes| bytes.map(Checksum::of))
}
