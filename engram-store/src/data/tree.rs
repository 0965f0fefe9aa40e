//! Lists the files under a folder that move into or out of a database, and moves them.

use std::{
    fs,
    path::{Path, PathBuf},
};

use engram_model::MAX_NOTE_BYTES;
use walkdir::{DirEntry, WalkDir};

use crate::{
    StoreError,
    database::{Replica, Write},
    disk,
    error::io_error,
};

/// The folders that hold nothing of a domain's own.
const SKIPPED_FOLDERS: [&str; 3] = [".git", ".engram", "node_modules"];
/// A commit of an upload is closed once it has this many bytes or this many files.
const BYTES_PER_COMMIT: usize = 4 << 20;
const FILES_PER_COMMIT: usize = 500;

/// The files under one folder.
#[derive(Debug)]
pub struct Tree {
    root: PathBuf,
    /// The path of each plain file under the root, with `/` between its parts.
    pub files: Vec<String>,
    /// Says of each thing that can't move what it is and why.
    pub left_out: Vec<String>,
}

impl Tree {
    /// Lists a domain's files: its notes, its attachments and its tools' settings.
    pub fn of_domain(root: &Path) -> Result<Self, StoreError> {
        let is_skipped = |entry: &DirEntry| {
            SKIPPED_FOLDERS
                .iter()
                .any(|name| entry.file_name() == *name)
                || (entry.file_type().is_dir()
                    && entry.path().join(crate::scan::CACHE_TAG).exists())
        };
        Self::list(root, MAX_NOTE_BYTES as u64, is_skipped)
    }

    /// Lists the records in a data folder, without its locks, clones and worktrees.
    pub fn of_records(root: &Path) -> Result<Self, StoreError> {
        let is_skipped = |entry: &DirEntry| {
            let is_lock = entry
                .path()
                .extension()
                .is_some_and(|ending| ending == "lock");
            is_lock
                || ["lease", "clones", "worktree"]
                    .iter()
                    .any(|name| entry.file_name() == *name)
        };
        Self::list(root, u64::MAX, is_skipped)
    }

    fn list(
        root: &Path,
        max_bytes: u64,
        is_skipped: impl Fn(&DirEntry) -> bool,
    ) -> Result<Self, StoreError> {
        let mut tree = Self {
            root: root.to_owned(),
            files: Vec::new(),
            left_out: Vec::new(),
        };
        if !root.exists() {
            return Ok(tree);
        }
        let walk = WalkDir::new(root)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter();
        for entry in walk.filter_entry(|entry| !is_skipped(entry)) {
            let entry = entry.map_err(|error| io_error("list", root)(error.into()))?;
            let relative = entry.path().strip_prefix(root).unwrap_or(entry.path());
            let reason = match relative.to_str() {
                _ if entry.file_type().is_dir() => continue,
                _ if !entry.file_type().is_file() => "is a link or a special file",
                _ if entry.metadata().is_ok_and(|file| file.len() > max_bytes) => {
                    "is larger than 32 MiB"
                }
                None => "has a name that is not Unicode",
                Some(path) => {
                    tree.files
                        .push(path.replace(std::path::MAIN_SEPARATOR, "/"));
                    continue;
                }
            };
            tree.left_out
                .push(format!("{} {reason}", entry.path().display()));
        }
        Ok(tree)
    }

    /// Returns the bytes of the file at `path`.
    pub fn read(&self, path: &str) -> Result<Vec<u8>, StoreError> {
        let file = self.root.join(path);
        fs::read(&file).map_err(io_error("read", &file))
    }

    /// Saves the files in the database, under the folder `target` of its copy.
    pub fn upload(&self, replica: &Replica, target: &Path) -> Result<(), StoreError> {
        let mut writes = Vec::new();
        let mut bytes = 0;
        for path in &self.files {
            let content = self.read(path)?;
            bytes += content.len();
            writes.push(
                Write::set(target.join(path), Some(content)).modified_at(self.modified(path)?),
            );
            if bytes >= BYTES_PER_COMMIT || writes.len() >= FILES_PER_COMMIT {
                replica.commit(&std::mem::take(&mut writes))?;
                bytes = 0;
            }
        }
        replica.commit(&writes)?;
        replica.catch_up()
    }

    /// Ends each line that a crash has torn in an uploaded ledger, so that it spoils no later event.
    pub fn end_torn_lines(&self, replica: &Replica, target: &Path) -> Result<(), StoreError> {
        for path in self.files.iter().filter(|path| path.ends_with(".jsonl")) {
            if self.read(path)?.last().is_some_and(|byte| *byte != b'\n') {
                replica.commit(&[Write::append(target.join(path), b"\n".to_vec())])?;
            }
        }
        Ok(())
    }

    /// Copies the files to the folder `target`, with the times of their last changes.
    pub fn copy_to(&self, target: &Path) -> Result<(), StoreError> {
        disk::create_private_dir(target)?;
        for path in &self.files {
            let copy = target.join(path);
            disk::create_private_dir(copy.parent().unwrap_or(target))?;
            fs::write(&copy, self.read(path)?).map_err(io_error("write", &copy))?;
            let modified = self.modified(path)?;
            let file = fs::File::options().write(true).open(&copy);
            file.and_then(|file| file.set_modified(modified))
                .map_err(io_error("write", &copy))?;
        }
        Ok(())
    }

    /// Reads each file here and under `other` again, and fails at the first that differs.
    pub fn compare_with(&self, other: &Path) -> Result<(), StoreError> {
        for path in &self.files {
            if disk::read_if_present(&other.join(path))? != Some(self.read(path)?) {
                return Err(StoreError::Conflict(
                    self.root.join(path).display().to_string(),
                ));
            }
        }
        Ok(())
    }

    fn modified(&self, path: &str) -> Result<std::time::SystemTime, StoreError> {
        let file = self.root.join(path);
        file.metadata()
            .and_then(|metadata| metadata.modified())
            .map_err(io_error("read", &file))
    }
}
