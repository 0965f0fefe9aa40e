//! The steps on single files that a change and its recovery share.

use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind, Write},
    path::Path,
};

use crate::{ChangedFile, Folder, StoreError, error::io_error};

/// Writes a new file durably, with the permissions `mode` and, where the system allows it, the
/// owner of the file that it will replace.
pub(super) fn write_new(
    path: &Path,
    bytes: &[u8],
    mode: Option<u32>,
    replaced: Option<&Metadata>,
) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    set_owner_and_mode(&file, mode, replaced)?;
    file.write_all(bytes)?;
    file.sync_all()
}

/// Moves `staged` to `target`, in place of whatever is there.
pub(super) fn swap_in(staged: &Path, target: &Path) -> Result<(), StoreError> {
    create_parent(target)?;
    fs::rename(staged, target).map_err(io_error("write", target))
}

/// Moves `staged` to `target`, and fails if a file has appeared there.
pub(super) fn move_in_new(staged: &Path, target: &Path) -> Result<(), StoreError> {
    create_parent(target)?;
    match fs::hard_link(staged, target) {
        Ok(()) => crate::disk::remove_if_present(staged),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Err(io_error("create", target)(error))
        }
        // Not every file system has hard links.
        Err(_) => swap_in(staged, target),
    }
}

/// Removes the folders that a change made for `file`, as far as they are empty again.
pub(super) fn remove_new_folders(folder: &Folder, file: &ChangedFile) {
    let Ok(target) = folder.locate(&file.path) else {
        return;
    };
    for created in target.ancestors().skip(1).take(file.new_folders) {
        if created == folder.root() {
            return;
        }
        if let Err(error) = fs::remove_dir(created) {
            tracing::trace!(%error, "a folder that a change made stays");
        }
    }
}

fn create_parent(target: &Path) -> Result<(), StoreError> {
    let folder = target.parent().unwrap_or(target);
    fs::create_dir_all(folder).map_err(io_error("create", folder))
}

/// Returns the file's permission bits.
#[cfg(unix)]
pub(super) fn mode_of(metadata: &Metadata) -> Option<u32> {
    const PERMISSION_BITS: u32 = 0o7777;
    Some(std::os::unix::fs::MetadataExt::mode(metadata) & PERMISSION_BITS)
}

#[cfg(not(unix))]
pub(super) fn mode_of(metadata: &Metadata) -> Option<u32> {
    const READ_ONLY: u32 = 0o444;
    metadata.permissions().readonly().then_some(READ_ONLY)
}

#[cfg(unix)]
fn set_owner_and_mode(file: &File, mode: Option<u32>, like: Option<&Metadata>) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    if let Some(like) = like {
        // Only root may give a file away, but any member of a group may give it to that group.
        let owned = fchown(file, Some(like.uid()), Some(like.gid()))
            .or_else(|_| fchown(file, None, Some(like.gid())));
        if let Err(error) = owned {
            tracing::debug!(%error, "a file could not keep its owner");
        }
    }
    match mode {
        Some(mode) => file.set_permissions(fs::Permissions::from_mode(mode)),
        None => Ok(()),
    }
}

#[cfg(not(unix))]
fn set_owner_and_mode(_: &File, _: Option<u32>, _: Option<&Metadata>) -> io::Result<()> {
    Ok(())
}
