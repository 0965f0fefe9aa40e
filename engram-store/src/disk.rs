//! Careful operations on engram's own files: private folders, whole replacements and locks.

use std::{
    fs::{self, File, TryLockError},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use tempfile::NamedTempFile;

use crate::{StoreError, error::io_error};

/// How long [`lock`] waits for another process.
pub(crate) const LOCK_TIMEOUT: Duration = Duration::from_secs(60);
/// How often a taken lock is tried again. The system's own wait for a lock has no timeout.
const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(2);
#[cfg(unix)]
const OWNER_ONLY: u32 = 0o700;

/// Creates `folder` and its parents, readable by their owner only.
pub fn create_private_dir(folder: &Path) -> Result<(), StoreError> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, OWNER_ONLY);
    builder
        .recursive(true)
        .create(folder)
        .map_err(io_error("create", folder))
}

/// Returns the paths of everything in `folder`, or none if it can't be listed.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else {
        return Vec::new();
    };
    entries.flatten().map(|entry| entry.path()).collect()
}

/// Returns the file's bytes, or `None` if there is no such file.
pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>, StoreError> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(io_error("read", path)(error)),
    }
}

/// Removes the file if it is there.
pub fn remove_if_present(path: &Path) -> Result<(), StoreError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result.map_err(io_error("remove", path)),
    }
}

/// Replaces a file in one step, and durably. A link to it and its permissions stay.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), StoreError> {
    let path = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = parent(&path);
    create_private_dir(folder)?;
    write_and_rename(&path, bytes).map_err(io_error("write", &path))?;
    sync_folder(folder);
    Ok(())
}

fn write_and_rename(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = NamedTempFile::new_in(parent(path))?;
    file.write_all(bytes)?;
    if let Ok(old) = fs::metadata(path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().sync_all()?;
    move_into_place(file, path).map(drop)
}

/// Renames a temporary file to `path`. Unlike the temporary file's own way, this also works on Windows
/// while another process is reading the file that it replaces.
pub(crate) fn move_into_place(file: NamedTempFile, path: &Path) -> io::Result<File> {
    let (file, temporary) = file.keep()?;
    fs::rename(&temporary, path).inspect_err(|_| drop(fs::remove_file(&temporary)))?;
    Ok(file)
}

/// Makes the renames in `folder` durable. Not every platform can, so a failure is only logged.
pub(crate) fn sync_folder(folder: &Path) {
    if let Err(error) = File::open(folder).and_then(|folder| folder.sync_all()) {
        tracing::trace!(%error, "a folder was not synced");
    }
}

/// Locks `path` against other processes until the result is dropped. Returns `None` if another
/// holds it for all of `timeout`.
pub fn try_lock(path: &Path, timeout: Duration) -> Result<Option<File>, StoreError> {
    create_private_dir(parent(path))?;
    let file = File::options()
        .create(true)
        .truncate(false)
        .write(true)
        .open(path)
        // Another user's lock file can still be locked through a handle that only reads.
        .or_else(|error| File::open(path).map_err(|_| error))
        .map_err(io_error("open", path))?;
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::Error(source)) => return Err(io_error("lock", path)(source)),
            Err(TryLockError::WouldBlock) if started.elapsed() >= timeout => return Ok(None),
            Err(TryLockError::WouldBlock) => std::thread::sleep(LOCK_POLL_INTERVAL),
        }
    }
}

/// Like [`try_lock`], with an error after a minute.
pub fn lock(path: &Path) -> Result<File, StoreError> {
    try_lock(path, LOCK_TIMEOUT)?.ok_or_else(|| StoreError::Busy(path.to_owned()))
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}
