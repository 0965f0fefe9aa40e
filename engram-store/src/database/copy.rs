//! This machine's copy of the database's tree of files.
//!
//! It is a cache, so on Linux nothing here waits for the disk. The copy is therefore trusted only
//! until the machine next starts, and is compared with the database after that.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, Seek, SeekFrom, Write},
    path::{Component, Path, PathBuf},
    sync::LazyLock,
};

use engram_model::Checksum;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use walkdir::WalkDir;

use super::tables::{Mark, Row};
use crate::{StoreError, disk, error::io_error};

/// Changes whenever the machine starts. Where the system does not tell, each file is synced instead.
static BOOT: LazyLock<Option<String>> =
    LazyLock::new(|| fs::read_to_string("/proc/sys/kernel/random/boot_id").ok());

/// The folder that holds the copy, which the processes of one machine share.
pub(super) struct LocalCopy {
    folder: PathBuf,
    /// The top of the tree.
    pub(super) root: PathBuf,
}

/// How far the copy has come.
#[derive(Serialize, Deserialize)]
struct Progress {
    mark: Mark,
    boot: Option<String>,
}

impl LocalCopy {
    pub(super) fn open(folder: &Path) -> Result<Self, StoreError> {
        disk::create_private_dir(folder)?;
        let folder = dunce::canonicalize(folder).map_err(io_error("open", folder))?;
        Ok(Self {
            root: folder.join("copy"),
            folder,
        })
    }

    /// Returns the commit up to which the copy has everything, unless it can't be trusted.
    pub(super) fn mark(&self) -> Option<Mark> {
        let bytes = fs::read(self.progress_file()).ok()?;
        let progress: Progress = serde_json::from_slice(&bytes).ok()?;
        (progress.boot == *BOOT && self.root.exists()).then_some(progress.mark)
    }

    pub(super) fn set_mark(&self, mark: Mark) -> Result<(), StoreError> {
        disk::create_private_dir(&self.root)?;
        let progress = Progress {
            mark,
            boot: BOOT.clone(),
        };
        let path = self.progress_file();
        let bytes = serde_json::to_vec(&progress).expect("text and numbers can be written as JSON");
        self.replace(&path, &bytes)
            .map_err(io_error("write", &path))?;
        Ok(())
    }

    /// Keeps other processes from changing the copy, until the result is dropped.
    pub(super) fn lock(&self) -> Result<File, StoreError> {
        disk::lock(&self.folder.join("copy.lock"))
    }

    /// Returns the file on which this machine's processes queue for the lease `name`.
    pub(super) fn queue_for(&self, name: &str) -> PathBuf {
        self.folder
            .join("queues")
            .join(Checksum::of(name).to_string())
    }

    /// Returns the path in the tree of `file`, unless that lies outside the copy.
    pub(super) fn path_in_tree(&self, file: &Path) -> Option<String> {
        let relative = file.strip_prefix(&self.root).ok()?;
        let names = relative.components().map(|part| match part {
            Component::Normal(name) => name.to_str(),
            _ => None,
        });
        Some(names.collect::<Option<Vec<_>>>()?.join("/"))
    }

    /// Brings one row to the disk, and returns its file. Doing so twice does no harm.
    pub(super) fn apply(&self, row: &Row) -> Result<PathBuf, StoreError> {
        let path = self.root.join(&row.place.path);
        if self.path_in_tree(&path).as_ref() != Some(&row.place.path) {
            return Err(StoreError::BadPath {
                path: row.place.path.clone(),
                reason: "in the database leaves the tree",
            });
        }
        match &row.content {
            Some(bytes) => self
                .write(&path, row, bytes)
                .map_err(io_error("write", &path))?,
            None => self.remove(&path)?,
        }
        Ok(path)
    }

    /// Like [`apply`](Self::apply), for a row that the copy most likely has. It never shortens a file
    /// that starts as it should, since another process may be reading the rest of that ledger.
    pub(super) fn check(&self, row: &Row) -> Result<PathBuf, StoreError> {
        let path = self.root.join(&row.place.path);
        if row.place.start == 0
            && let Some(bytes) = &row.content
            && fs::read(&path).is_ok_and(|present| present.starts_with(bytes))
        {
            return Ok(path);
        }
        self.apply(row)
    }

    /// Cuts each file to its length in `lengths`, and removes those that have none.
    pub(super) fn trim_to(&self, lengths: &HashMap<PathBuf, u64>) -> Result<(), StoreError> {
        let entries: Vec<_> = WalkDir::new(&self.root).into_iter().flatten().collect();
        for entry in entries {
            let path = entry.path();
            match lengths.get(path) {
                _ if entry.file_type().is_dir() => {}
                None => self.remove(path)?,
                Some(&length) if entry.metadata().is_ok_and(|file| file.len() > length) => {
                    let file = File::options().write(true).open(path);
                    file.and_then(|file| file.set_len(length))
                        .map_err(io_error("write", path))?;
                }
                Some(_) => {}
            }
        }
        Ok(())
    }

    fn write(&self, path: &Path, row: &Row, bytes: &[u8]) -> io::Result<()> {
        let file = if row.place.start > 0 {
            let mut file = File::options().write(true).open(path)?;
            file.seek(SeekFrom::Start(row.place.start.unsigned_abs()))?;
            file.write_all(bytes)?;
            file
        } else if fs::read(path).is_ok_and(|present| present == bytes) {
            // A file that is right stays untouched, so that it need not be indexed again.
            return Ok(());
        } else {
            self.replace(path, bytes)?
        };
        file.set_modified(row.modified)?;
        if BOOT.is_none() {
            file.sync_all()?;
        }
        Ok(())
    }

    fn replace(&self, path: &Path, bytes: &[u8]) -> io::Result<File> {
        fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(bytes)?;
        disk::move_into_place(file, path)
    }

    /// Removes a file and the folders that it leaves empty, which a fresh copy would not have.
    fn remove(&self, path: &Path) -> Result<(), StoreError> {
        // A deleted file's name may since have become that of a folder, or its folder's that of a file.
        if path.is_dir() || path.symlink_metadata().is_err() {
            return Ok(());
        }
        disk::remove_if_present(path)?;
        for folder in path.ancestors().skip(1) {
            if folder == self.root || fs::remove_dir(folder).is_err() {
                break;
            }
        }
        Ok(())
    }

    fn progress_file(&self) -> PathBuf {
        self.folder.join("progress.json")
    }
}
