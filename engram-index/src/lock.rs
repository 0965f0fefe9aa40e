use std::{
    fs::{self, File, TryLockError},
    path::Path,
    time::{Duration, Instant},
};

use crate::{IndexError, error::io};

/// Locks `dir/name` against other processes until the result is dropped, or gives `None` after `patience`.
pub(crate) fn acquire(
    dir: &Path,
    name: &str,
    patience: Duration,
) -> Result<Option<File>, IndexError> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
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
            Err(TryLockError::WouldBlock) if started.elapsed() >= patience => return Ok(None),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(3)),
        }
    }
}
