//! Lists a domain's notes with one `stat` each. Every search pays for this, so it does nothing more.

use std::{
    fs::{self, DirEntry, Metadata},
    path::Path,
    time::{SystemTime, UNIX_EPOCH},
};

use engram_model::{
    MAX_NOTE_BYTES, Manifest,
    text::{decode, split_path, strip_md},
};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;

use crate::{StoreError, error::io};

/// What a folder holds.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Scan {
    /// The notes, in no particular order.
    pub files: Vec<FileStamp>,
    /// The conflict copies of file-sync tools, which are not notes.
    pub conflict_copies: Vec<String>,
    /// What should have been read and could not be.
    pub unread: Vec<Unread>,
    /// When the scan began, in nanoseconds since 1970.
    pub started: i64,
}

/// A note's path, and what the file system says of its version.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileStamp {
    /// Relative to the domain, with `/`.
    pub path: String,
    /// A hash of size, times and inode.
    pub stamp: u64,
    /// From this time on, in nanoseconds since 1970, a further edit is sure to change the stamp.
    pub settled: i64,
}

/// A file or folder that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Unread {
    /// Relative to the domain.
    pub path: String,
    /// Why.
    pub reason: String,
    /// Whether it was left out on purpose, as a symlink that leads outside is.
    pub by_design: bool,
}

impl Unread {
    /// The file at `path`, which failed with `error`.
    pub fn new(path: &str, error: &StoreError) -> Self {
        let reason = match error {
            StoreError::Io { source, .. } => source.to_string(),
            StoreError::TooLarge(_) => "it is larger than the limit of 32 MiB".to_owned(),
            other => other.to_string(),
        };
        Self {
            path: path.to_owned(),
            reason,
            by_design: false,
        }
    }
}

pub(crate) fn scan(root: &Path) -> Result<Scan, StoreError> {
    let started = nanos(SystemTime::now());
    let mut scan = Walk {
        root,
        ignore: ignore_rules(root),
    }
    .folder(root, "")?;
    scan.conflict_copies.sort();
    scan.unread.sort();
    Ok(Scan { started, ..scan })
}

pub(crate) fn would_list(root: &Path, path: &str) -> bool {
    let (folder, name) = split_path(path);
    let mut folders = Path::new(folder)
        .ancestors()
        .filter(|folder| !folder.as_os_str().is_empty());
    is_note(name)
        && !is_conflict_copy(name)
        && !path.eq_ignore_ascii_case(Manifest::PATH)
        && !path.split('/').any(is_skipped)
        && !folders.any(|folder| root.join(folder).join("CACHEDIR.TAG").exists())
        && !Path::new(path).has_root()
        && !ignore_rules(root)
            .matched_path_or_any_parents(path, false)
            .is_ignore()
}

fn ignore_rules(root: &Path) -> Gitignore {
    let mut rules = GitignoreBuilder::new("");
    let file = root.join(".engramignore");
    let text = decode(
        &file
            .is_file()
            .then(|| fs::read(&file).ok())
            .flatten()
            .unwrap_or_default(),
    );
    for line in text.split(['\n', '\r']) {
        // As in git, a pattern that is not valid matches nothing.
        _ = rules.add_line(None, line);
    }
    rules.build().unwrap_or_else(|_| Gitignore::empty())
}

struct Walk<'a> {
    root: &'a Path,
    ignore: Gitignore,
}

impl Walk<'_> {
    fn folder(&self, dir: &Path, prefix: &str) -> Result<Scan, StoreError> {
        let entries = fs::read_dir(dir)
            .and_then(Iterator::collect::<Result<Vec<_>, _>>)
            .map_err(io("list", dir))?;
        let entries: Vec<_> = entries
            .into_iter()
            .map(|entry| (entry.file_name(), entry))
            .collect();
        if !prefix.is_empty() && entries.iter().any(|(name, _)| name == "CACHEDIR.TAG") {
            return Ok(Scan::default());
        }
        let visit = |mut scan: Scan, (name, entry): &(std::ffi::OsString, DirEntry)| {
            let text = name.to_string_lossy();
            if !is_skipped(&text) {
                let path = [prefix, &text].concat();
                match self.entry(entry, &text, path, name.to_str().is_some(), &mut scan) {
                    Err((_, StoreError::Io { source, .. }))
                        if source.kind() == std::io::ErrorKind::NotFound => {}
                    Err((path, error)) => scan.unread.push(Unread::new(&path, &error)),
                    Ok(()) => {}
                }
            }
            scan
        };
        Ok(entries
            .par_iter()
            .fold(Scan::default, visit)
            .reduce(Scan::default, |mut all, part| {
                all.absorb(part);
                all
            }))
    }

    fn entry(
        &self,
        entry: &DirEntry,
        name: &str,
        path: String,
        is_unicode: bool,
        scan: &mut Scan,
    ) -> Result<(), (String, StoreError)> {
        let failed = |path: &str, error| (path.to_owned(), io("read", &entry.path())(error));
        let kind = entry.file_type().map_err(|error| failed(&path, error))?;
        let wanted = kind.is_dir() || is_note(name) || (kind.is_symlink() && entry.path().is_dir());
        if !wanted || self.ignore.matched(&path, kind.is_dir()).is_ignore() {
            return Ok(());
        }
        let mut leave_out = |reason: &str, by_design| {
            scan.unread.push(Unread {
                path: path.clone(),
                reason: reason.to_owned(),
                by_design,
            });
        };
        if kind.is_symlink() {
            // What a link inside the domain points at is listed under its own path.
            match dunce::canonicalize(entry.path()) {
                Ok(target) if target.starts_with(self.root) => {}
                Ok(_) => leave_out("it is a symlink that leads outside the domain", true),
                Err(_) => leave_out("it is a symlink to nothing", true),
            }
        } else if !is_unicode {
            leave_out("its name is not valid Unicode", false);
        } else if kind.is_dir() {
            scan.absorb(
                self.folder(&entry.path(), &format!("{path}/"))
                    .map_err(|error| (path, error))?,
            );
        } else if !kind.is_file() {
            leave_out("it is not a regular file", true);
        } else if is_conflict_copy(name) {
            scan.conflict_copies.push(path);
        } else if path != Manifest::PATH {
            let metadata = entry.metadata().map_err(|error| failed(&path, error))?;
            if metadata.len() > MAX_NOTE_BYTES as u64 {
                return Err((path.clone(), StoreError::TooLarge(path)));
            }
            scan.files.push(FileStamp::new(path, &metadata));
        }
        Ok(())
    }
}

impl Scan {
    fn absorb(&mut self, mut other: Self) {
        if self.files.len() < other.files.len() {
            std::mem::swap(&mut self.files, &mut other.files);
        }
        self.files.append(&mut other.files);
        self.conflict_copies.append(&mut other.conflict_copies);
        self.unread.append(&mut other.unread);
    }
}

impl FileStamp {
    fn new(path: String, metadata: &Metadata) -> Self {
        let modified = metadata.modified().map_or(0, nanos);
        #[cfg(unix)]
        let (changed, inode) = {
            use std::os::unix::fs::MetadataExt;
            (
                metadata
                    .ctime()
                    .saturating_mul(1_000_000_000)
                    .saturating_add(metadata.ctime_nsec()),
                metadata.ino(),
            )
        };
        #[cfg(not(unix))]
        let (changed, inode) = (modified, 0u64);
        let parts = [metadata.len(), modified as u64, changed as u64, inode].map(u64::to_le_bytes);
        // Some file systems count in steps of two seconds; the others in clock ticks.
        let tick = if changed % 1_000_000_000 == 0 {
            2_100_000_000
        } else {
            50_000_000
        };
        Self {
            path,
            stamp: xxhash_rust::xxh3::xxh3_64(parts.as_flattened()),
            settled: changed.saturating_add(tick),
        }
    }
}

fn nanos(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| {
        i64::try_from(since.as_nanos()).unwrap_or(i64::MAX)
    })
}

fn is_skipped(name: &str) -> bool {
    name.starts_with('.') || name == "node_modules"
}

fn is_note(name: &str) -> bool {
    strip_md(name).is_some() && !name.starts_with("~$")
}

/// The names that Syncthing, Dropbox, Nextcloud, ownCloud and Obsidian Sync give.
fn is_conflict_copy(name: &str) -> bool {
    (name.contains("onflict") || name.contains("ONFLICT")) && {
        let name = name.to_ascii_lowercase();
        let dated = |marker: &str| {
            name.split_once(marker)
                .is_some_and(|(_, rest)| rest.starts_with(char::is_numeric))
        };
        let in_brackets = name
            .rsplit_once('(')
            .is_some_and(|(_, rest)| rest.contains("conflicted copy"));
        in_brackets || dated(".sync-conflict-") || dated("_conflict-20")
    }
}
