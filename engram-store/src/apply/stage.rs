//! A domain's `.engram/` folder, which holds the lock and the change under way.

use std::{
    fs::{self, File},
    path::PathBuf,
};

use serde::{Deserialize, Serialize};

use crate::{Change, Folder, StoreError, disk, error::io_error, json};

/// The place where a change to one domain is put together before it is swapped in.
pub(super) struct Stage<'a> {
    domain: &'a Folder,
    folder: PathBuf,
}

/// The record of a change that is under way.
#[derive(Serialize, Deserialize)]
struct Pending {
    /// The domain's folder when the record was written.
    root: PathBuf,
    change: Change,
}

impl<'a> Stage<'a> {
    pub(super) fn new(domain: &'a Folder) -> Self {
        Self {
            domain,
            folder: domain.root().join(".engram"),
        }
    }

    /// Waits for the domain's lock, and creates the stage if this is the first change.
    pub(super) fn lock(&self) -> Result<File, StoreError> {
        let lock_path = self.lock_path();
        let ignore_path = self.folder.join(".gitignore");
        // A domain may come from someone else, whose symlink would make us write outside it.
        for path in [&self.folder, &lock_path, &ignore_path, &self.record_path()] {
            if path.is_symlink() {
                return Err(StoreError::BadPath {
                    path: path.display().to_string(),
                    reason: "is a symlink",
                });
            }
        }
        fs::create_dir_all(&self.folder).map_err(io_error("create", &self.folder))?;
        let lock = disk::lock(&lock_path)?;
        let is_ignored = fs::metadata(&ignore_path).is_ok_and(|file| file.len() > 0);
        if !is_ignored {
            fs::write(&ignore_path, "*\n").map_err(io_error("write", &ignore_path))?;
        }
        Ok(lock)
    }

    pub(super) fn lock_path(&self) -> PathBuf {
        self.folder.join("lock")
    }

    pub(super) fn record_path(&self) -> PathBuf {
        self.folder.join("pending.json")
    }

    /// Returns where the old bytes of the change's file number `index` are kept.
    pub(super) fn old_path(&self, index: usize) -> PathBuf {
        self.folder.join(format!("{index}.old"))
    }

    /// Returns where the new bytes of the change's file number `index` wait.
    pub(super) fn new_path(&self, index: usize) -> PathBuf {
        self.folder.join(format!("{index}.new"))
    }

    /// Returns the second name of the file that the change's file number `index` takes over from.
    pub(super) fn kept_path(&self, index: usize) -> PathBuf {
        self.folder.join(format!("{index}.kept.old"))
    }

    /// Writes the record. Files of other domains are named in it, but their text stays out.
    pub(super) fn begin(&self, change: &Change) -> Result<(), StoreError> {
        let mut pending = Pending {
            root: self.domain.root().to_owned(),
            change: change.clone(),
        };
        for file in &mut pending.change.files {
            if file.root != pending.root {
                file.forget_text();
            }
        }
        json::save(&self.record_path(), &pending)
    }

    /// Returns the change under way. If the domain has moved since, its files get the new root.
    pub(super) fn pending(&self) -> Result<Option<Change>, StoreError> {
        let Some(Pending { root, mut change }) = json::load(&self.record_path())? else {
            return Ok(None);
        };
        for file in &mut change.files {
            if file.root == root {
                file.root = self.domain.root().to_owned();
            }
        }
        Ok(Some(change))
    }

    /// Returns this domain's record of the change `id`, if that is the one under way here.
    pub(super) fn part_of(&self, id: &str) -> Result<Option<Change>, StoreError> {
        Ok(self.pending()?.filter(|part| part.id == id))
    }

    /// Removes the record, and then whatever was staged.
    pub(super) fn clear(&self) -> Result<(), StoreError> {
        disk::remove_if_present(&self.record_path())?;
        let entries = fs::read_dir(&self.folder).map_err(io_error("list", &self.folder))?;
        for entry in entries.flatten() {
            let name = entry.file_name();
            let name = name.to_string_lossy();
            if name.ends_with(".old") || name.ends_with(".new") || name.starts_with(".tmp") {
                disk::remove_if_present(&entry.path())?;
            }
        }
        Ok(())
    }
}
