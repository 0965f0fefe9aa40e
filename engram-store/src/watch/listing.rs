//! The list of one domain's notes, kept between requests.
//!
//! An event only says where to look. What is there is always asked of the file system.

use std::{
    collections::{BTreeSet, HashMap},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock},
};

use engram_model::{MAX_NOTE_BYTES, Manifest, text::split_path};

use super::{events::Reported, hard_links::HardLinks, watcher::Watcher};
use crate::{
    FileStamp, Folder, Scan, StoreError,
    scan::{self, CACHE_TAG, Filter, IGNORE_FILE, inode, is_conflict_copy, is_skipped},
    sync::lock,
};

/// The notes of one domain. Without a watcher, or where watching fails, each refresh is a scan.
#[derive(Debug)]
pub struct Listing {
    folder: Folder,
    scan: Scan,
    /// This is false before the first scan, and after one has failed.
    has_scanned: bool,
    /// The position of each path in the scan's files. It is built when a file is first patched.
    positions: OnceLock<HashMap<String, usize>>,
    watches: Option<Watches>,
}

/// How a listing differs from what it was before a refresh.
#[derive(Debug, PartialEq)]
pub enum Difference {
    /// Nothing has happened in the folder.
    Nothing,
    /// The notes at these paths may have been edited, added or removed. With no paths, something
    /// happened only to files that are no notes.
    Notes(Vec<String>),
    /// The folder was scanned again, and holds the same notes as before.
    SameNotes,
    /// The folder was scanned again, and anything may differ.
    Anything,
}

/// The folders of one domain on which the system reports.
#[derive(Debug)]
struct Watches {
    watcher: Arc<Watcher>,
    folders: BTreeSet<PathBuf>,
    /// The inode of the root. A move of a folder above it causes no event, and shows only here.
    root_inode: Option<u64>,
    hard_links: HardLinks,
}

/// What a path that was reported holds now.
enum Entry {
    Note(FileStamp),
    /// There is no note, and nothing else that a scan would mention.
    NoNote,
    /// Only a scan can tell what this means for the listing.
    NeedsScan,
}

impl Listing {
    /// Creates an empty listing, whose first refresh scans `folder`.
    pub fn new(folder: Folder, watcher: Option<Arc<Watcher>>) -> Self {
        Self {
            folder,
            scan: Scan::default(),
            has_scanned: false,
            positions: OnceLock::new(),
            watches: watcher.map(|watcher| Watches {
                watcher,
                folders: BTreeSet::new(),
                root_inode: None,
                hard_links: HardLinks::default(),
            }),
        }
    }

    /// Returns the folder's contents as of the last refresh.
    pub fn scan(&self) -> &Scan {
        &self.scan
    }

    /// Whether the folder has been scanned. Until then the listing is empty.
    pub fn has_scanned(&self) -> bool {
        self.has_scanned
    }

    /// Returns the note at `path`, if it is listed.
    pub fn get(&self, path: &str) -> Option<&FileStamp> {
        let files = &self.scan.files;
        let positions = self.positions.get_or_init(|| positions_of(files));
        Some(&files[*positions.get(path)?])
    }

    /// Whether the system reports this domain's changes, so that a refresh seldom scans.
    pub fn is_watched(&self) -> bool {
        self.watches.is_some()
    }

    /// Takes in the changes that have been reported. Call [`Watcher::catch_up`] first, to be sure
    /// that these are all.
    pub fn refresh(&mut self) -> Result<Difference, StoreError> {
        let root = self.folder.root();
        match self.watches.as_mut().and_then(|watches| watches.take(root)) {
            Some(paths) => self.look_at(paths),
            None => self.rescan(),
        }
    }

    /// Takes in the files at `paths` as they are now, and looks at no other if it can help it.
    pub fn look_at(&mut self, paths: Vec<String>) -> Result<Difference, StoreError> {
        if !self.has_scanned {
            return self.rescan();
        }
        if paths.is_empty() {
            return Ok(Difference::Nothing);
        }
        let filter = Filter::new(self.folder.root());
        let entries: Vec<Entry> = paths
            .iter()
            .map(|path| entry_at(self.folder.root(), path, &filter, &self.scan))
            .collect();
        if entries
            .iter()
            .any(|entry| matches!(entry, Entry::NeedsScan))
        {
            self.rescan()?;
            return Ok(Difference::Anything);
        }

        let mut changed = Vec::new();
        for (path, entry) in paths.into_iter().zip(entries) {
            let file = match entry {
                Entry::Note(file) => Some(file),
                Entry::NoNote | Entry::NeedsScan => None,
            };
            if self.put(&path, file) {
                changed.push(path);
            }
        }
        Ok(Difference::Notes(changed))
    }

    /// Scans the folder, whatever has been reported. A new hard link and an edit through a memory
    /// map cause no event, and are found only by this.
    pub fn rescan(&mut self) -> Result<Difference, StoreError> {
        let had_scanned = std::mem::replace(&mut self.has_scanned, false);
        let scan = self.scan_and_watch()?;
        let is_same = had_scanned && scan.shows_no_change_since(&self.scan);
        if let Some(watches) = &mut self.watches {
            watches.hard_links = HardLinks::of(&scan);
        }
        self.scan = scan;
        self.has_scanned = true;
        self.positions = OnceLock::new();
        if is_same {
            Ok(Difference::SameNotes)
        } else {
            Ok(Difference::Anything)
        }
    }

    /// Scans the folder. Each subfolder is watched before it is listed, so no change falls between.
    fn scan_and_watch(&mut self) -> Result<Scan, StoreError> {
        let root = self.folder.root();
        let Some(watches) = &mut self.watches else {
            return self.folder.scan();
        };
        let attempts = Mutex::new(Vec::new());
        let scan = scan::scan(root, &|folder| {
            if !watches.folders.contains(folder) {
                let outcome = watches.watcher.watch(folder);
                lock(&attempts).push((folder.to_owned(), outcome));
            }
        });
        if let Err(error) = watches.record(std::mem::take(&mut *lock(&attempts))) {
            tracing::info!(%error, ?root, "the folder can't be watched, so each request scans it");
            watches.forget_under(root);
            self.watches = None;
        }
        scan
    }

    /// Lists `file` at `path`, or nothing if there is no file. Returns whether a note was listed
    /// there before or is now.
    fn put(&mut self, path: &str, file: Option<FileStamp>) -> bool {
        if let Some(watches) = &mut self.watches {
            watches.hard_links.put(path, file.as_ref());
        }
        let files = &mut self.scan.files;
        let mut positions = self.positions.take().unwrap_or_else(|| positions_of(files));
        let is_affected = file.is_some() || positions.contains_key(path);
        if let Some(position) = positions.remove(path) {
            files.swap_remove(position);
            if let Some(moved) = files.get(position) {
                positions.insert(moved.path.clone(), position);
            }
        }
        if let Some(file) = file {
            positions.insert(file.path.clone(), files.len());
            files.push(file);
        }
        self.positions = positions.into();
        is_affected
    }
}

impl Watches {
    /// Returns the reported paths, relative to `root`, or `None` if the domain needs a scan.
    fn take(&mut self, root: &Path) -> Option<Vec<String>> {
        let reported = self.watcher.events.take(root);
        let root_inode = root.metadata().ok().map(|metadata| inode(&metadata));
        let is_same_root = std::mem::replace(&mut self.root_inode, root_inode) == root_inode;
        let paths = match reported {
            Reported::Paths(paths) if is_same_root => paths,
            _ => {
                // Any folder may have been replaced, which ends its watch without a word.
                self.forget_under(root);
                return None;
            }
        };

        let mut needs_scan = false;
        let mut relative_paths = self.hard_links.take_changed(root);
        for path in &paths {
            if self.folders.contains(path) {
                self.forget_under(path);
                needs_scan = true;
            }
            match path.strip_prefix(root).ok().and_then(Path::to_str) {
                Some(path) if is_skipped(split_path(path).1) && path != IGNORE_FILE => {}
                Some(path) => relative_paths.push(path.to_owned()),
                None => needs_scan = true,
            }
        }
        (!needs_scan).then_some(relative_paths)
    }

    /// Notes which folders are watched now, and returns an error if one that matters is not.
    fn record(&mut self, attempts: Vec<(PathBuf, io::Result<()>)>) -> io::Result<()> {
        let mut result = Ok(());
        for (folder, outcome) in attempts {
            match outcome {
                Ok(()) => {
                    self.folders.insert(folder);
                }
                // Such a folder can't be listed either, and its parent reports when that changes.
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::NotFound | ErrorKind::PermissionDenied
                    ) => {}
                Err(error) => result = Err(error),
            }
        }
        result
    }

    /// Ends the watches of `top` and the folders below it. The next scan starts them again.
    fn forget_under(&mut self, top: &Path) {
        let from_top = self.folders.range(top.to_owned()..);
        let below: Vec<PathBuf> = from_top
            .take_while(|folder| folder.starts_with(top))
            .cloned()
            .collect();
        for folder in below {
            self.watcher.unwatch(&folder);
            self.folders.remove(&folder);
        }
    }
}

fn positions_of(files: &[FileStamp]) -> HashMap<String, usize> {
    let paths = files.iter().map(|file| file.path.clone());
    paths.zip(0..).collect()
}

/// Looks at one path of the domain at `root`, of which `scan` is the listing so far.
fn entry_at(root: &Path, path: &str, filter: &Filter<'_>, scan: &Scan) -> Entry {
    let (_, name) = split_path(path);
    let governs_others = name == CACHE_TAG || path == IGNORE_FILE;
    let is_mentioned = is_conflict_copy(name) || scan.unread.iter().any(|file| file.path == path);
    if governs_others || is_mentioned || path.eq_ignore_ascii_case(Manifest::PATH) {
        return Entry::NeedsScan;
    }
    match root.join(path).symlink_metadata() {
        Ok(metadata) if !metadata.is_file() => Entry::NeedsScan,
        Ok(_) if !filter.would_list(path) => Entry::NoNote,
        Ok(metadata) if metadata.len() > MAX_NOTE_BYTES as u64 => Entry::NeedsScan,
        Ok(metadata) => Entry::Note(FileStamp::new(path.to_owned(), &metadata)),
        Err(error) if error.kind() == ErrorKind::NotFound => Entry::NoNote,
        Err(_) => Entry::NeedsScan,
    }
}
