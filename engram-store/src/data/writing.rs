//! Changes and locks the records of a data folder, on the disk or in the database that holds them.

use std::{fs::File, path::Path, time::Duration};

use serde::{Serialize, de::DeserializeOwned};

use super::DataDir;
use crate::{
    Ledger, StoreError,
    database::{Held, Write},
    disk, json,
};

impl DataDir {
    /// Replaces the file at `path` in one step, and durably.
    pub fn replace(&self, path: &Path, bytes: &[u8]) -> Result<(), StoreError> {
        match &self.replica {
            Some(replica) => replica.commit(&[Write::set(path, Some(bytes.to_vec()))]),
            None => disk::replace(path, bytes),
        }
    }

    /// Like [`replace`](Self::replace), for a versioned JSON file.
    pub fn save(&self, path: &Path, content: &impl Serialize) -> Result<(), StoreError> {
        self.replace(path, &json::to_line(path, content)?)
    }

    /// Removes the file at `path` if it is there.
    pub fn remove(&self, path: &Path) -> Result<(), StoreError> {
        self.remove_all(&[path])
    }

    /// Removes those of the files at `paths` that are there.
    pub fn remove_all(&self, paths: &[impl AsRef<Path>]) -> Result<(), StoreError> {
        let mut paths = paths.iter().map(AsRef::as_ref);
        let Some(replica) = &self.replica else {
            return paths.try_for_each(disk::remove_if_present);
        };
        let removals = paths
            .filter(|path| path.exists())
            .map(|path| Write::set(path, None));
        replica.commit(&Vec::from_iter(removals))
    }

    /// Opens the ledger at `path`.
    pub fn ledger<T: Serialize + DeserializeOwned>(&self, path: &Path) -> Ledger<T> {
        Ledger::kept_in(path.to_owned(), self.replica.clone())
    }

    /// Takes the lock at `path` against every other process, on whatever machine. Returns `None`
    /// if another holds it for all of `timeout`.
    pub fn try_lock(&self, path: &Path, timeout: Duration) -> Result<Option<Held>, StoreError> {
        match &self.replica {
            Some(replica) => replica.try_lock(path, timeout),
            None => Ok(disk::try_lock(path, timeout)?.map(Held::from)),
        }
    }

    /// Like [`try_lock`](Self::try_lock), with an error after a minute.
    pub fn lock(&self, path: &Path) -> Result<Held, StoreError> {
        self.try_lock(path, disk::LOCK_TIMEOUT)?
            .ok_or_else(|| StoreError::Busy(path.to_owned()))
    }

    /// Whether anyone holds the lock at `path`.
    pub fn is_locked(&self, path: &Path) -> Result<bool, StoreError> {
        match &self.replica {
            Some(replica) => replica.is_locked(path),
            None => Ok(File::open(path).is_ok_and(|file| file.try_lock_shared().is_err())),
        }
    }
}
