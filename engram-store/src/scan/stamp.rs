//! What a scan says about a folder and each of its files.

use std::{
    fs::Metadata,
    time::{SystemTime, UNIX_EPOCH},
};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::StoreError;

const NANOS_PER_SECOND: i64 = 1_000_000_000;
/// How long a file system that counts in steps of two seconds may give two edits the same time.
const COARSE_TICK_NANOS: i64 = 2_100_000_000;
/// How long any other file system may give two edits the same time.
const FINE_TICK_NANOS: i64 = 50_000_000;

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
    /// The path relative to the domain, with `/` between its parts.
    pub path: String,
    /// A hash of the file's size, times and inode.
    pub stamp: u64,
    /// From this time on, in nanoseconds since 1970, a further edit is sure to change the stamp.
    pub settled: i64,
    /// Whether the file has a second name, through which it can change with no event here.
    pub(crate) is_hard_linked: bool,
}

/// A file or folder that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Unread {
    /// The path relative to the domain.
    pub path: String,
    /// Why it was not read.
    pub reason: String,
    /// Whether it was left out on purpose, as a symlink that leads outside is.
    pub by_design: bool,
}

impl Scan {
    /// Whether it is certain that no note has changed between `earlier` and this scan.
    pub(crate) fn shows_no_change_since(&self, earlier: &Self) -> bool {
        // The order of the files differs from scan to scan, and a sum does not depend on it.
        let digest = |scan: &Self| {
            let hashes = scan
                .files
                .iter()
                .map(|file| xxh3_64_with_seed(file.path.as_bytes(), file.stamp));
            hashes.fold(0, u64::wrapping_add)
        };
        let mut files = self.files.iter();
        files.all(|file| file.settled <= earlier.started)
            && self.unread == earlier.unread
            && digest(self) == digest(earlier)
    }
}

impl FileStamp {
    pub(crate) fn new(path: String, metadata: &Metadata) -> Self {
        let modified = metadata.modified().map_or(0, nanos_since_1970);
        let changed = status_change_time(metadata);
        let parts = [
            metadata.len(),
            modified as u64,
            changed as u64,
            inode(metadata),
        ];
        let tick = if changed % NANOS_PER_SECOND == 0 {
            COARSE_TICK_NANOS
        } else {
            FINE_TICK_NANOS
        };
        Self {
            path,
            stamp: xxh3_64(parts.map(u64::to_le_bytes).as_flattened()),
            settled: changed.saturating_add(tick),
            is_hard_linked: is_hard_linked(metadata),
        }
    }
}

impl Unread {
    /// Describes the file at `path`, which failed with `error`.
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

pub(crate) fn nanos_since_1970(time: SystemTime) -> i64 {
    let elapsed = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    i64::try_from(elapsed.as_nanos()).unwrap_or(i64::MAX)
}

/// Returns the ctime, which a program can't set back as it can the modification time.
#[cfg(unix)]
fn status_change_time(metadata: &Metadata) -> i64 {
    use std::os::unix::fs::MetadataExt;

    let whole_seconds = metadata.ctime().saturating_mul(NANOS_PER_SECOND);
    whole_seconds.saturating_add(metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn status_change_time(metadata: &Metadata) -> i64 {
    metadata.modified().map_or(0, nanos_since_1970)
}

#[cfg(unix)]
fn is_hard_linked(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::nlink(metadata) > 1
}

#[cfg(not(unix))]
fn is_hard_linked(_metadata: &Metadata) -> bool {
    false
}

#[cfg(unix)]
pub(crate) fn inode(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

#[cfg(not(unix))]
pub(crate) fn inode(_metadata: &Metadata) -> u64 {
    0
}
