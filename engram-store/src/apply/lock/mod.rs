//! Locks domains against other writers, and takes back what one of those left half done.

mod writing;

use std::{collections::BTreeSet, fmt, fs::File, sync::Arc};

use engram_model::{ChangeSet, FileChange};

use super::{
    files,
    recover::{self, Recovery},
    stage::Stage,
};
use crate::{
    Change, Folder, History, StoreError,
    database::{Held, Replica},
};

/// The right to write in some domains, held against every other process until it is dropped.
pub struct Lock {
    domains: Vec<(String, Folder)>,
    history: History,
    recovered: Vec<Recovery>,
    /// The database that holds the domains, if one does.
    replica: Option<Arc<Replica>>,
    _locks: Vec<Held>,
}

impl Lock {
    /// Waits for the named domains, and recovers any change that was cut short in them.
    pub fn acquire(domains: &[(&str, &Folder)], history: &History) -> Result<Self, StoreError> {
        let domains: Vec<(String, Folder)> = domains
            .iter()
            .map(|&(name, folder)| (name.to_owned(), folder.clone()))
            .collect();
        // Locks are taken in path order, so two processes can't wait for each other.
        let mut folders: BTreeSet<Folder> =
            domains.iter().map(|(_, folder)| folder.clone()).collect();
        let data = history.keeper();
        let is_in_copy = |replica: &&Arc<Replica>| {
            folders
                .iter()
                .any(|folder| folder.root().starts_with(replica.root()))
        };
        if let Some(replica) = data.replica().filter(is_in_copy) {
            // A database commits a change whole, so there is never one to recover.
            let locks = folders.iter().map(|folder| data.lock(folder.root()));
            return Ok(Self {
                _locks: locks.collect::<Result<_, _>>()?,
                replica: Some(Arc::clone(replica)),
                recovered: Vec::new(),
                domains,
                history: history.clone(),
            });
        }
        let lock_files = loop {
            let lock_files: Vec<File> = folders
                .iter()
                .map(|folder| Stage::new(folder).lock())
                .collect::<Result<_, _>>()?;
            let partners = recover::partners(&folders)?;
            if partners.is_subset(&folders) {
                break lock_files;
            }
            folders.extend(partners);
        };
        Ok(Self {
            recovered: recover::recover(&folders, history)?,
            domains,
            history: history.clone(),
            replica: None,
            _locks: lock_files.into_iter().map(Held::from).collect(),
        })
    }

    /// Whether a change is under way in `folder`, or was cut short there.
    pub fn is_pending(folder: &Folder) -> bool {
        Stage::new(folder).record_path().exists()
    }

    /// Whether a change was cut short in `folder`, and no writer is there to deal with it.
    #[doc(hidden)]
    pub fn is_interrupted(folder: &Folder) -> bool {
        if !Self::is_pending(folder) {
            return false;
        }
        let lock_file = File::open(Stage::new(folder).lock_path());
        let is_held = lock_file
            .as_ref()
            .is_ok_and(|file| file.try_lock_shared().is_err());
        !is_held && Self::is_pending(folder)
    }

    /// Whether `folder` has been locked before, so that locking it again leaves no new trace.
    pub fn exists_in(folder: &Folder) -> bool {
        Stage::new(folder).lock_path().exists()
    }

    /// Returns the changes that were cut short, and what became of them.
    pub fn recovered(&self) -> &[Recovery] {
        &self.recovered
    }

    /// Whether this lock holds every domain that `changes` touches.
    pub fn covers(&self, changes: &ChangeSet) -> bool {
        let mut files = changes.files().iter();
        files.all(|file| self.folder(&file.domain).is_ok())
    }

    /// Checks `changes` against the disk without a lock, as a dry run does.
    pub fn check(domains: &[(&str, &Folder)], changes: &ChangeSet) -> Result<(), StoreError> {
        for file in changes.files() {
            let Some((_, folder)) = domains.iter().find(|(name, _)| *name == file.domain) else {
                return Err(StoreError::DomainNotOpen(file.domain.clone()));
            };
            check_unchanged(folder, file)?;
        }
        Ok(())
    }

    /// Applies every file of `changes` or none, and records it in the history.
    pub fn apply(&self, changes: &ChangeSet) -> Result<Change, StoreError> {
        self.apply_stepwise(changes, None, &mut || Ok(()))
    }

    /// Applies `inverse`, which [`Change::inverse`] made from `undone`.
    pub fn undo(&self, undone: &Change, inverse: &ChangeSet) -> Result<Change, StoreError> {
        let change = self.apply_stepwise(inverse, Some(&undone.id), &mut || Ok(()))?;
        let domains: Vec<_> = self
            .domains
            .iter()
            .map(|(name, folder)| (name.as_str(), folder))
            .collect();
        for file in &undone.files {
            if let Some((_, folder)) = file.home(&domains) {
                files::remove_new_folders(folder, file);
            }
        }
        Ok(change)
    }

    fn folder(&self, domain: &str) -> Result<&Folder, StoreError> {
        match self.domains.iter().find(|(name, _)| name == domain) {
            Some((_, folder)) => Ok(folder),
            None => Err(StoreError::DomainNotOpen(domain.to_owned())),
        }
    }
}

impl fmt::Debug for Lock {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Lock").finish_non_exhaustive()
    }
}

/// Refuses a file that is not on disk as it was when the change was planned.
fn check_unchanged(folder: &Folder, file: &FileChange) -> Result<(), StoreError> {
    if folder.read(&file.path)? == file.before {
        Ok(())
    } else if file.before.is_none() {
        Err(StoreError::Exists(file.path.clone()))
    } else {
        Err(StoreError::Conflict(file.path.clone()))
    }
}
