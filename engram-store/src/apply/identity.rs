//! Lets a note stay the same file to the system when its text changes.
//!
//! A change swaps in a new file, which has lost the old one's creation time, extended attributes
//! and hard links. So the old file is kept under a second name. Once the change is complete, it is
//! given the new text and swapped back in. The note's path leads to a whole text all the time.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::Path,
};

/// Gives `original` the second name `kept`. Not every file system can.
pub(super) fn keep(original: &Path, kept: &Path) {
    if let Err(error) = fs::hard_link(original, kept) {
        tracing::debug!(%error, "a note becomes a new file");
    }
}

/// Puts the file `kept` back at `target`, with `new_bytes` in place of its `old_bytes`. It does
/// nothing if someone else has written to either file.
pub(super) fn restore(
    kept: &Path,
    target: &Path,
    old_bytes: &[u8],
    new_bytes: &[u8],
) -> io::Result<()> {
    if fs::read(kept)? != old_bytes {
        return Ok(());
    }
    if old_bytes != new_bytes {
        let mut file = File::options().write(true).open(kept)?;
        file.write_all(new_bytes)?;
        file.set_len(new_bytes.len() as u64)?;
        file.sync_all()?;
    }
    if fs::read(target)? == new_bytes {
        fs::rename(kept, target)?;
    }
    Ok(())
}
