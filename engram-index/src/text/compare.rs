//! Compares the index on disk with a listing of the files.

use std::{fs, path::Path};

use foldhash::HashMap;

use super::{
    file::{File, Read},
    part::Part,
    segment::Note,
};
use crate::{IndexError, error::io, hash::hash};

/// The file that holds the *watermark*: the time of the last listing that the index was brought in
/// step with. A file that had not settled by then may have changed under the same stamp.
const WATERMARK_FILE: &str = "watermark";

/// The files of a domain, as one scan found them.
#[derive(Clone, Copy)]
pub(super) struct Listing<'a> {
    pub(super) files: &'a [File<'a>],
    /// When the scan was made.
    pub(super) time: i64,
    pub(super) read: Read<'a>,
}

/// How an index differs from a listing.
#[derive(Default)]
pub(super) struct Comparison<'a> {
    /// The parts of the index, in which only notes that match their files are live.
    pub(super) parts: Vec<Part>,
    /// The files that the index lacks or holds in another form, sorted by path.
    pub(super) missing: Vec<File<'a>>,
    /// The path hashes of the indexed notes whose files have changed or gone.
    pub(super) outdated: Vec<u64>,
    /// Whether some files had to be read that a later watermark would vouch for.
    pub(super) has_stale_watermark: bool,
}

impl<'a> Comparison<'a> {
    /// Compares the `parts` of an index that has this `watermark` with `listing`.
    pub(super) fn new(mut parts: Vec<Part>, watermark: i64, listing: Listing<'a>) -> Self {
        // A watermark from the future, as after the clock was set back, can't vouch for anything.
        let watermark = watermark.min(listing.time);
        let mut unmatched: HashMap<u64, &File<'a>> = listing
            .files
            .iter()
            .map(|file| (hash(file.path), file))
            .collect();
        let mut comparison = Self::default();
        for part in &mut parts {
            let mut outdated_indexes = Vec::new();
            for (index, note) in part.live_notes() {
                if let Some(file) = unmatched.remove(&note.key) {
                    comparison.has_stale_watermark |=
                        watermark < file.settled && file.settled <= listing.time;
                    if is_unchanged(note, file, watermark, listing.read) {
                        continue;
                    }
                    unmatched.insert(note.key, file);
                }
                comparison.outdated.push(note.key);
                outdated_indexes.push(index);
            }
            for index in outdated_indexes {
                part.hide(index);
            }
        }
        comparison.parts = parts;
        comparison.missing = unmatched.into_values().copied().collect();
        comparison.missing.sort_unstable_by_key(|file| file.path);
        comparison
    }

    /// Returns whether the index holds exactly the listed files.
    pub(super) fn is_in_step(&self) -> bool {
        self.missing.is_empty() && self.outdated.is_empty()
    }
}

/// Returns whether `file` is as `note` was indexed. If the stamp can't tell, the bytes decide.
fn is_unchanged(note: &Note, file: &File<'_>, watermark: i64, read: Read<'_>) -> bool {
    if file.stamp != note.stamp {
        return false;
    }
    file.settled <= watermark || read(file.path).is_some_and(|bytes| hash(bytes) == note.content)
}

/// Returns the watermark of the index in `dir`. If it has none, that is 0.
pub(super) fn read_watermark(dir: &Path) -> i64 {
    let text = fs::read_to_string(dir.join(WATERMARK_FILE)).unwrap_or_default();
    text.parse().unwrap_or(0)
}

/// Records that the index in `dir` is in step with a listing made at `time`.
pub(super) fn write_watermark(dir: &Path, time: i64) -> Result<(), IndexError> {
    // With leading zeros, a number that is read half written is too small, which is safe.
    fs::write(dir.join(WATERMARK_FILE), format!("{time:020}")).map_err(io(dir))
}
