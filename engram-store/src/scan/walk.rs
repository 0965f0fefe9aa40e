//! Walks a domain's folders. Every one-shot search pays for this, so it does as little as it can.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, DirEntry},
    io,
    path::Path,
    time::SystemTime,
};

use engram_model::{MAX_NOTE_BYTES, Manifest};
use rayon::prelude::*;

use super::{
    filter::{CACHE_TAG, Filter, MAX_DEPTH, is_conflict_copy, is_note, is_skipped},
    stamp::{FileStamp, Scan, Unread, nanos_since_1970},
};
use crate::{StoreError, error::io_error};

/// Is called with each folder just before it is listed.
type BeforeListing<'a> = &'a (dyn Fn(&Path) + Sync);

/// Lists the notes under `root`.
pub(crate) fn scan(root: &Path, before_listing: BeforeListing<'_>) -> Result<Scan, StoreError> {
    let _span = tracing::debug_span!("scan").entered();
    let started = nanos_since_1970(SystemTime::now());
    // The root is announced before its ignore file is read.
    before_listing(root);
    let walk = Walk {
        root,
        before_listing,
        filter: Filter::new(root),
    };
    // The walk goes one level at a time and not by recursion, so that depth takes no stack.
    let mut found = walk.list("").map_err(io_error("list", root))?;
    while !found.subfolders.is_empty() {
        let next_level = std::mem::take(&mut found.subfolders)
            .into_par_iter()
            .map(|folder| walk.list_subfolder(&folder))
            .reduce(Found::default, Found::merge);
        found = found.merge(next_level);
    }
    let mut scan = found.scan;
    scan.started = started;
    scan.conflict_copies.sort();
    scan.unread.sort();
    Ok(scan)
}

struct Walk<'a> {
    root: &'a Path,
    before_listing: BeforeListing<'a>,
    filter: Filter<'a>,
}

/// What some folders hold, and the folders inside them that are still to be listed.
#[derive(Default)]
struct Found {
    scan: Scan,
    subfolders: Vec<String>,
}

impl Walk<'_> {
    fn list_subfolder(&self, folder: &str) -> Found {
        (self.before_listing)(&self.root.join(folder));
        self.list(&format!("{folder}/")).unwrap_or_else(|error| {
            let mut found = Found::default();
            found.add_failure(folder.to_owned(), &error);
            found
        })
    }

    /// Lists one folder. `prefix` is its path with a final `/`, or empty for the root.
    fn list(&self, prefix: &str) -> io::Result<Found> {
        let folder = self.root.join(prefix);
        let entries: Vec<(OsString, DirEntry)> = fs::read_dir(folder)?
            .map(|entry| entry.map(|entry| (entry.file_name(), entry)))
            .collect::<io::Result<_>>()?;
        if !prefix.is_empty() && entries.iter().any(|(name, _)| name == CACHE_TAG) {
            return Ok(Found::default());
        }
        let found = entries
            .par_iter()
            .fold(Found::default, |mut found, (name, entry)| {
                if let Err(error) = self.visit(prefix, name, entry, &mut found) {
                    found.add_failure(format!("{prefix}{}", name.display()), &error);
                }
                found
            });
        Ok(found.reduce(Found::default, Found::merge))
    }

    /// Adds one entry of a folder to `found`, under the heading where it belongs.
    fn visit(
        &self,
        prefix: &str,
        raw_name: &OsStr,
        entry: &DirEntry,
        found: &mut Found,
    ) -> io::Result<()> {
        let name = raw_name.to_string_lossy();
        if is_skipped(&name) {
            return Ok(());
        }
        let kind = entry.file_type()?;
        let is_wanted =
            kind.is_dir() || is_note(&name) || (kind.is_symlink() && entry.path().is_dir());
        if !is_wanted {
            return Ok(());
        }
        let path = [prefix, &name].concat();
        if self.filter.ignores(&path, kind.is_dir()) {
            return Ok(());
        }

        if kind.is_symlink() {
            match dunce::canonicalize(entry.path()) {
                // What a link inside the domain points at is listed under its own path.
                Ok(target) if target.starts_with(self.root) => {}
                Ok(_) => found.leave_out(path, "it is a symlink that leads outside the domain"),
                Err(_) => found.leave_out(path, "it is a symlink to nothing"),
            }
        } else if raw_name.to_str().is_none() {
            found.add_unread(path, "its name is not valid Unicode".into());
        } else if kind.is_dir() && prefix.matches('/').count() >= MAX_DEPTH {
            let reason = format!(
                "it lies more than {MAX_DEPTH} folders deep; move it up, or name it in \
                 .engramignore"
            );
            found.add_unread(path, reason);
        } else if kind.is_dir() {
            found.subfolders.push(path);
        } else if !kind.is_file() {
            found.leave_out(path, "it is not a regular file");
        } else if is_conflict_copy(&name) {
            found.scan.conflict_copies.push(path);
        } else if path != Manifest::PATH {
            let metadata = entry.metadata()?;
            if metadata.len() > MAX_NOTE_BYTES as u64 {
                let error = StoreError::TooLarge(path.clone());
                found.scan.unread.push(Unread::new(&path, &error));
            } else {
                found.scan.files.push(FileStamp::new(path, &metadata));
            }
        }
        Ok(())
    }
}

impl Found {
    fn merge(mut self, mut other: Self) -> Self {
        // The shorter list of files is the one that is copied.
        if self.scan.files.len() < other.scan.files.len() {
            std::mem::swap(&mut self, &mut other);
        }
        self.scan.files.append(&mut other.scan.files);
        self.scan
            .conflict_copies
            .append(&mut other.scan.conflict_copies);
        self.scan.unread.append(&mut other.scan.unread);
        self.subfolders.append(&mut other.subfolders);
        self
    }

    /// Notes that `path` could not be looked at. A file that went away during the scan is no fault.
    fn add_failure(&mut self, path: String, error: &io::Error) {
        if error.kind() != io::ErrorKind::NotFound {
            self.add_unread(path, error.to_string());
        }
    }

    fn add_unread(&mut self, path: String, reason: String) {
        self.scan.unread.push(Unread {
            path,
            reason,
            by_design: false,
        });
    }

    /// Notes that `path` is left out on purpose.
    fn leave_out(&mut self, path: String, reason: &str) {
        self.scan.unread.push(Unread {
            path,
            reason: reason.to_owned(),
            by_design: true,
        });
    }
}
