//! Notices that something other than engram has changed the files of an index.
//!
//! Reading every byte for its checksum costs too much for each search. The *seal* records how the
//! segment files looked when they were last known to be right, and they are read whole only when
//! they look different.

use std::{
    fs::{self, Metadata},
    path::Path,
};

use tracing::debug;

use crate::hash::hash;

const SEAL_FILE: &str = "seal";
/// The name of each file of a segment starts with this many hexadecimal digits.
const SEGMENT_ID_LENGTH: usize = 32;

/// Whether the index in `folder` is as it was sealed, or else passes its checksums.
pub(super) fn is_sound(folder: &Path) -> bool {
    let look = look_of(folder);
    if fs::read_to_string(folder.join(SEAL_FILE)).is_ok_and(|sealed| sealed == look) {
        return true;
    }
    let is_sound = is_intact(folder);
    if is_sound {
        write(folder, &look);
    }
    is_sound
}

/// Whether the index in `folder` is as it was sealed.
pub(super) fn is_unbroken(folder: &Path) -> bool {
    fs::read_to_string(folder.join(SEAL_FILE)).is_ok_and(|sealed| sealed == look_of(folder))
}

/// Seals an index that has just been written.
pub(super) fn renew(folder: &Path) {
    write(folder, &look_of(folder));
}

/// Whether the index in `folder` opens and all its checksums are right.
pub(super) fn is_intact(folder: &Path) -> bool {
    let Ok(index) = tantivy::Index::open_in_dir(folder) else {
        return false;
    };
    // tantivy may panic on bytes that are not what it wrote.
    let validate = std::panic::AssertUnwindSafe(|| index.validate_checksum());
    matches!(std::panic::catch_unwind(validate), Ok(Ok(damaged)) if damaged.is_empty())
}

fn write(folder: &Path, look: &str) {
    if let Err(error) = fs::write(folder.join(SEAL_FILE), look) {
        debug!(%error, "the text index is checked again at its next use");
    }
}

/// Returns a digest of the names, sizes and times of the segment files.
fn look_of(folder: &Path) -> String {
    let mut digest = 0;
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.find('.') == Some(SEGMENT_ID_LENGTH)
            && let Ok(metadata) = entry.metadata()
        {
            digest ^= hash(format!(
                "{name} {} {}",
                metadata.len(),
                changed_at(&metadata)
            ));
        }
    }
    digest.to_string()
}

/// Returns the time of the last change, which no program can set back.
#[cfg(unix)]
fn changed_at(metadata: &Metadata) -> String {
    use std::os::unix::fs::MetadataExt;

    format!("{}.{}", metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn changed_at(metadata: &Metadata) -> String {
    format!("{:?}", metadata.modified().ok())
}
