//! Careful file operations that the engram crates share.

use std::{
    fs::{self, File, TryLockError},
    io::{self, Write},
    path::Path,
    time::{Duration, Instant},
};

use serde::{Serialize, de::DeserializeOwned};

use crate::{StoreError, error};

/// Creates `dir` and its parents, readable by their owner only.
pub fn create_private_dir(dir: &Path) -> Result<(), StoreError> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
        .recursive(true)
        .create(dir)
        .map_err(error::io("create", dir))
}

/// The file's bytes, or `None` if there is no such file.
pub fn read_if_present(path: &Path) -> Result<Option<Vec<u8>>, StoreError> {
    match fs::read(path) {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ) =>
        {
            Ok(None)
        }
        other => other.map(Some).map_err(error::io("read", path)),
    }
}

/// Removes the file if it is there.
pub fn remove_if_present(path: &Path) -> Result<(), StoreError> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other.map_err(error::io("remove", path)),
    }
}

/// Replaces a file of the user's own in one step. A link to it and its permissions stay.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<(), StoreError> {
    let path = &dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let dir = path.parent().unwrap_or(Path::new("."));
    create_private_dir(dir)?;
    let write = || -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(dir)?;
        file.write_all(bytes)?;
        if let Ok(old) = fs::metadata(path) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().map_err(error::io("write", path))?;
    sync_dir(dir);
    Ok(())
}

/// Makes renames in `dir` durable, where the platform can.
pub(crate) fn sync_dir(dir: &Path) {
    _ = File::open(dir).and_then(|dir| dir.sync_all());
}

/// Locks `path` against other processes until the result is dropped, or gives `None` after `patience`.
pub fn try_lock(path: &Path, patience: Duration) -> Result<Option<File>, StoreError> {
    create_private_dir(path.parent().unwrap_or(Path::new(".")))?;
    let opened = File::options()
        .create(true)
        .truncate(false)
        .write(true)
        .open(path);
    // Another user's lock file can still be locked through a handle that only reads.
    let file = opened
        .or_else(|error| File::open(path).map_err(|_| error))
        .map_err(error::io("open", path))?;
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::Error(source)) => return Err(error::io("lock", path)(source)),
            Err(TryLockError::WouldBlock) if started.elapsed() >= patience => return Ok(None),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
}

/// Like [`try_lock`], and an error after a minute.
pub fn lock(path: &Path) -> Result<File, StoreError> {
    try_lock(path, Duration::from_secs(60))?.ok_or_else(|| StoreError::Busy(path.to_owned()))
}

/// The version of every durable JSON format.
const VERSION: u64 = 1;

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u64,
    #[serde(flatten)]
    content: &'a T,
}

/// `content` as one line of JSON with a format version.
pub(crate) fn to_json<T: Serialize>(path: &Path, content: &T) -> Result<Vec<u8>, StoreError> {
    let mut line = serde_json::to_vec(&Versioned {
        version: VERSION,
        content,
    })
    .map_err(damaged(path))?;
    line.push(b'\n');
    Ok(line)
}

/// Reads what [`to_json`] wrote, and refuses a newer version.
pub(crate) fn from_json<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T, StoreError> {
    #[derive(serde::Deserialize)]
    struct Header {
        version: u64,
    }
    if !bytes.starts_with(b"{\"version\":1,") {
        let Header { version } = serde_json::from_slice(bytes).map_err(damaged(path))?;
        if version > VERSION {
            return Err(StoreError::NewerFormat {
                path: path.to_owned(),
                found: version,
                known: VERSION,
            });
        }
    }
    serde_json::from_slice(bytes).map_err(damaged(path))
}

fn damaged(path: &Path) -> impl FnOnce(serde_json::Error) -> StoreError {
    move |cause| StoreError::Damaged {
        path: path.to_owned(),
        cause: cause.to_string(),
    }
}

/// Writes a versioned JSON file in one step.
pub fn save<T: Serialize>(path: &Path, content: &T) -> Result<(), StoreError> {
    replace(path, &to_json(path, content)?)
}

/// Reads a file that [`save`] wrote.
pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, StoreError> {
    read_if_present(path)?
        .map(|bytes| from_json(path, &bytes))
        .transpose()
}

/// The permission bits, on platforms that have them.
pub(crate) fn mode_of(metadata: &fs::Metadata) -> Option<u32> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::MetadataExt::mode(metadata) & 0o7777);
    #[cfg(not(unix))]
    return metadata.permissions().readonly().then_some(0o444);
}

/// Writes a new file durably, with the permissions `mode` and, where allowed, the owner of `like`.
pub(crate) fn write_new(
    path: &Path,
    bytes: &[u8],
    mode: Option<u32>,
    like: Option<&fs::Metadata>,
) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
        if let Some(like) = like {
            _ = fchown(&file, Some(like.uid()), Some(like.gid()))
                .or_else(|_| fchown(&file, None, Some(like.gid())));
        }
        if let Some(mode) = mode {
            file.set_permissions(fs::Permissions::from_mode(mode))?;
        }
    }
    #[cfg(not(unix))]
    let _ = (mode, like);
    file.write_all(bytes)?;
    file.sync_all()
}
