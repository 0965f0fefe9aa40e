//! The one place that writes inside a domain.
//!
//! A change is staged whole under `.engram/` (old and new bytes, and a record), and then swapped in
//! by renames, which need no free space. Whoever takes the lock next and finds a record finishes or
//! rolls back that change.

mod recover;
mod stage;

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io,
    path::PathBuf,
};

use engram_model::{ChangeSet, Checksum, FileChange};
pub use recover::Recovery;
use stage::Stage;

use crate::{Change, ChangedFile, Folder, History, StoreError, disk, error, history::Restore};

/// The right to write in some domains, held against every other process until it is dropped.
pub struct Lock {
    domains: Vec<(String, Folder)>,
    history: History,
    recovered: Vec<Recovery>,
    _held: Vec<File>,
}

/// Called before each step of a change, so that tests can make that step fail.
type Step<'a> = &'a mut dyn FnMut() -> io::Result<()>;

impl Lock {
    /// Waits for the named domains, and recovers any change that was cut short in them.
    pub fn acquire(domains: &[(&str, &Folder)], history: &History) -> Result<Self, StoreError> {
        // Locks are taken in path order, so two processes can't wait for each other.
        let mut folders: BTreeSet<Folder> = domains
            .iter()
            .map(|(_, folder)| (*folder).clone())
            .collect();
        let held = loop {
            let held = folders
                .iter()
                .map(|folder| Stage::new(folder).lock())
                .collect::<Result<Vec<_>, _>>()?;
            let partners = recover::partners(&folders)?;
            if partners.is_subset(&folders) {
                break held;
            }
            folders.extend(partners);
        };
        Ok(Self {
            recovered: recover::recover(&folders, history)?,
            domains: domains
                .iter()
                .map(|(name, folder)| ((*name).to_owned(), (*folder).clone()))
                .collect(),
            history: history.clone(),
            _held: held,
        })
    }

    /// Whether a change is under way in `folder`, or was cut short there.
    #[doc(hidden)]
    pub fn is_pending(folder: &Folder) -> bool {
        Stage::new(folder).record().exists()
    }

    /// The changes that were cut short, and what became of them.
    pub fn recovered(&self) -> &[Recovery] {
        &self.recovered
    }

    /// Whether this lock is enough for `changes`.
    #[doc(hidden)]
    pub fn covers(&self, changes: &ChangeSet) -> bool {
        changes
            .files()
            .iter()
            .all(|file| self.folder(&file.domain).is_ok())
    }

    /// Checks `changes` against the disk without a lock, as a dry run does.
    pub fn check(domains: &[(&str, &Folder)], changes: &ChangeSet) -> Result<(), StoreError> {
        changes.files().iter().try_for_each(|file| {
            let folder = domains.iter().find(|(name, _)| *name == file.domain);
            check_file(
                folder
                    .ok_or_else(|| StoreError::DomainNotOpen(file.domain.clone()))?
                    .1,
                file,
            )
        })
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
                remove_new_folders(folder, file);
            }
        }
        Ok(change)
    }

    #[doc(hidden)]
    pub fn apply_stepwise(
        &self,
        changes: &ChangeSet,
        undoes: Option<&str>,
        step: Step<'_>,
    ) -> Result<Change, StoreError> {
        // Deletions come last, so that a moved note is never in neither place.
        let mut files: Vec<_> = changes.files().iter().collect();
        files.sort_by_key(|file| (file.after.is_none(), file.before.is_some()));
        let at = format!("{:.9}", jiff::Timestamp::now());
        let change = Change {
            id: Checksum::of(format!("{at} {}", std::process::id())).to_string()[..10].to_owned(),
            at,
            actor: changes.actor.clone(),
            reason: changes.reason.clone(),
            undoes: undoes.map(str::to_owned),
            files: files
                .iter()
                .map(|file| self.describe(file))
                .collect::<Result<_, _>>()?,
        };
        let folders: BTreeSet<Folder> = files
            .iter()
            .filter_map(|file| self.folder(&file.domain).ok().cloned())
            .collect();
        if let Err(error) = self.write(&change, &files, &folders, step) {
            // If this fails too, the record stays and the next writer tries again.
            _ = self
                .history
                .forget(&change)
                .and_then(|()| recover::roll_back(&change, &folders));
            return Err(error);
        }
        for folder in &folders {
            _ = step().map(|()| Stage::new(folder).clear());
        }
        Ok(change)
    }

    fn write(
        &self,
        change: &Change,
        files: &[&FileChange],
        folders: &BTreeSet<Folder>,
        step: Step<'_>,
    ) -> Result<(), StoreError> {
        let mut step = |path: &std::path::Path| step().map_err(error::io("write", path));
        for (index, (file, record)) in files.iter().zip(&change.files).enumerate() {
            let folder = self.folder(&file.domain)?;
            let target = folder.locate(&file.path)?;
            let like = fs::metadata(&target).ok();
            let stage = Stage::new(folder);
            for (bytes, staged) in [
                (&file.before, stage.old(index)),
                (&file.after, stage.new_bytes(index)),
            ] {
                if let Some(bytes) = bytes {
                    step(&target)?;
                    disk::write_new(&staged, bytes, record.mode, like.as_ref())
                        .map_err(error::io("write", &target))?;
                }
            }
        }
        for folder in folders {
            step(folder.root())?;
            Stage::new(folder).begin(change)?;
        }
        let mut parents = BTreeSet::<PathBuf>::new();
        for (index, file) in files.iter().enumerate() {
            let folder = self.folder(&file.domain)?;
            let target = folder.locate(&file.path)?;
            step(&target)?;
            // An editor takes no lock, so look once more just before the swap.
            check_file(folder, file)?;
            let staged = file
                .after
                .as_ref()
                .map(|_| Stage::new(folder).new_bytes(index));
            stage::swap(staged.as_deref(), &target, file.before.is_some())?;
            parents.extend(target.parent().map(PathBuf::from));
        }
        parents.iter().for_each(|dir| disk::sync_dir(dir));
        step(std::path::Path::new("the history"))?;
        self.history.record(change)
    }

    fn describe(&self, file: &FileChange) -> Result<ChangedFile, StoreError> {
        let folder = self.folder(&file.domain)?;
        check_file(folder, file)?;
        let target = folder.locate(&file.path)?;
        let origin = file
            .moved_from
            .as_ref()
            .and_then(|(domain, path)| self.folder(domain).ok()?.locate(path).ok());
        let origin = origin.or_else(|| folder.locate(file.modelled_on.as_ref()?).ok());
        let metadata = fs::metadata(origin.as_ref().unwrap_or(&target)).ok();
        let side = |bytes: &Option<Vec<u8>>| bytes.clone().unwrap_or_default();
        Ok(ChangedFile {
            domain: file.domain.clone(),
            root: folder.root().to_owned(),
            path: file.path.clone(),
            before: file.expected(),
            after: file.after.as_ref().map(Checksum::of),
            moved_from: file.moved_from.clone(),
            diff: file.diff(),
            mode: metadata.as_ref().and_then(disk::mode_of).or(file.mode),
            new_folders: target
                .ancestors()
                .skip(1)
                .take_while(|dir| !dir.exists())
                .count(),
            restore: Some(Restore::new(&side(&file.before), &side(&file.after))),
        })
    }

    fn folder(&self, domain: &str) -> Result<&Folder, StoreError> {
        let found = self.domains.iter().find(|(name, _)| name == domain);
        found
            .map(|(_, folder)| folder)
            .ok_or_else(|| StoreError::DomainNotOpen(domain.to_owned()))
    }
}

fn check_file(folder: &Folder, file: &FileChange) -> Result<(), StoreError> {
    match (folder.read(&file.path)?, &file.before) {
        (now, planned) if now == *planned => Ok(()),
        (_, None) => Err(StoreError::Exists(file.path.clone())),
        _ => Err(StoreError::Conflict(file.path.clone())),
    }
}

/// Removes the folders that a change made for `file`, as far as they are empty again.
fn remove_new_folders(folder: &Folder, file: &ChangedFile) {
    let Ok(target) = folder.locate(&file.path) else {
        return;
    };
    let made = target
        .ancestors()
        .skip(1)
        .take(file.new_folders)
        .take_while(|dir| *dir != folder.root());
    made.for_each(|dir| _ = fs::remove_dir(dir));
}
