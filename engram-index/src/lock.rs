//! Lock files, which keep two processes from writing one part of the cache at once.

use std::{
    fs::{self, File, TryLockError},
    path::Path,
    time::{Duration, Instant},
};

use crate::{IndexError, error::io};

/// How long to sleep between two attempts to take a lock.
const POLL_INTERVAL: Duration = Duration::from_millis(3);
/// The cache holds the text of notes, so only its owner may read it.
#[cfg(unix)]
const OWNER_ONLY: u32 = 0o700;

/// Locks the file `name` in `dir` until the result is dropped, creating both if needed.
///
/// Returns `None` if another holder keeps the lock for all of `timeout`.
pub(crate) fn acquire(
    dir: &Path,
    name: &str,
    timeout: Duration,
) -> Result<Option<File>, IndexError> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, OWNER_ONLY);
    builder.recursive(true).create(dir).map_err(io(dir))?;
    let path = dir.join(name);
    let file = File::options()
        .create(true)
        .append(true)
        .read(true)
        .open(&path)
        .map_err(io(&path))?;
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::Error(source)) => return Err(io(&path)(source)),
            Err(TryLockError::WouldBlock) if started.elapsed() >= timeout => {
                tracing::debug!(lock = name, ?timeout, "a lock in the cache is busy");
                return Ok(None);
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(POLL_INTERVAL),
        }
    }
}
