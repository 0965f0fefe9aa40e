//! A domain's `.engram/` folder: the lock, and the change under way.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use crate::{Change, Folder, StoreError, disk, error::io};

pub(super) struct Stage {
    dir: PathBuf,
}

impl Stage {
    pub(super) fn new(folder: &Folder) -> Self {
        Self {
            dir: folder.root().join(".engram"),
        }
    }

    pub(super) fn lock(&self) -> Result<File, StoreError> {
        let (lock, ignore) = (self.dir.join("lock"), self.dir.join(".gitignore"));
        if let Some(link) = [&self.dir, &lock, &ignore, &self.record()]
            .into_iter()
            .find(|path| path.is_symlink())
        {
            return Err(StoreError::BadPath {
                path: link.display().to_string(),
                reason: "is a symlink",
            });
        }
        fs::create_dir_all(&self.dir).map_err(io("create", &self.dir))?;
        let held = disk::lock(&lock)?;
        if fs::metadata(&ignore).map_or(true, |file| file.len() == 0) {
            fs::write(&ignore, "*\n").map_err(io("write", &ignore))?;
        }
        Ok(held)
    }

    pub(super) fn record(&self) -> PathBuf {
        self.dir.join("pending.json")
    }

    pub(super) fn old(&self, index: usize) -> PathBuf {
        self.dir.join(format!("{index}.old"))
    }

    pub(super) fn new_bytes(&self, index: usize) -> PathBuf {
        self.dir.join(format!("{index}.new"))
    }

    /// Writes the record. Files of other domains are named in it, but their text stays out.
    pub(super) fn begin(&self, change: &Change) -> Result<(), StoreError> {
        let mut change = change.clone();
        for file in change
            .files
            .iter_mut()
            .filter(|file| Some(&*file.root) != self.dir.parent())
        {
            (file.diff, file.restore) = (String::new(), None);
        }
        disk::save(
            &self.record(),
            &Pending {
                root: self.dir.parent().map(PathBuf::from).unwrap_or_default(),
                change,
            },
        )
    }

    /// The change under way. If the folder has moved since, its files are given the new root.
    pub(super) fn pending(&self) -> Result<Option<Change>, StoreError> {
        let Some(Pending { root, mut change }) = disk::load(&self.record())? else {
            return Ok(None);
        };
        for file in change.files.iter_mut().filter(|file| file.root == root) {
            file.root = self.dir.parent().map(PathBuf::from).unwrap_or_default();
        }
        Ok(Some(change))
    }

    /// Removes the record, and then whatever was staged.
    pub(super) fn clear(&self) -> Result<(), StoreError> {
        disk::remove_if_present(&self.record())?;
        let entries = fs::read_dir(&self.dir)
            .map_err(io("list", &self.dir))?
            .flatten();
        let mut staged = entries.filter(|entry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            name.ends_with(".old") || name.ends_with(".new") || name.starts_with(".tmp")
        });
        staged.try_for_each(|entry| disk::remove_if_present(&entry.path()))
    }
}

#[derive(serde::Serialize, serde::Deserialize)]
struct Pending {
    root: PathBuf,
    change: Change,
}

/// Puts `staged` at `target`, or removes `target`. A file is replaced only if `replace` says so.
pub(super) fn swap(staged: Option<&Path>, target: &Path, replace: bool) -> Result<(), StoreError> {
    let Some(staged) = staged else {
        return disk::remove_if_present(target);
    };
    let dir = target.parent().unwrap_or(target);
    fs::create_dir_all(dir).map_err(io("create", dir))?;
    if !replace {
        match fs::hard_link(staged, target) {
            Ok(()) => return disk::remove_if_present(staged),
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {
                return Err(io("create", target)(error));
            }
            // Not every file system has hard links.
            Err(_) => {}
        }
    }
    fs::rename(staged, target).map_err(io("write", target))
}
