//! Locks domains, and applies a change to all of its files or to none.

use std::{
    collections::{BTreeSet, HashMap},
    fmt,
    fs::{self, File},
    io,
    path::Path,
    sync::Arc,
};

use engram_model::{ChangeSet, Checksum, FileChange};

use super::{
    files, identity,
    recover::{self, Recovery},
    stage::Stage,
};
use crate::{
    Change, ChangedFile, Folder, History, StoreError,
    database::{Held, Replica, Write},
    disk,
    error::io_error,
    history::Restore,
    json,
};

/// How many hexadecimal digits a change's id has.
const ID_LENGTH: usize = 10;

/// The right to write in some domains, held against every other process until it is dropped.
pub struct Lock {
    domains: Vec<(String, Folder)>,
    history: History,
    recovered: Vec<Recovery>,
    /// The database that holds the domains, if one does.
    replica: Option<Arc<Replica>>,
    _locks: Vec<Held>,
}

/// Is called before each step of a change, so that tests can make that step fail.
type BeforeStep<'a> = &'a mut dyn FnMut() -> io::Result<()>;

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

    pub(super) fn apply_stepwise(
        &self,
        changes: &ChangeSet,
        undoes: Option<&str>,
        before_step: BeforeStep<'_>,
    ) -> Result<Change, StoreError> {
        let _span = tracing::debug_span!("apply", files = changes.files().len()).entered();
        // Deletions come last, so that a moved note is never in neither place.
        let mut files: Vec<&FileChange> = changes.files().iter().collect();
        files.sort_by_key(|file| (file.after.is_none(), file.before.is_some()));
        let now = format!("{:.9}", jiff::Timestamp::now());
        let mut id = Checksum::of(format!("{now} {}", std::process::id())).to_string();
        id.truncate(ID_LENGTH);
        let mut change = Change {
            id,
            at: now,
            actor: changes.actor.clone(),
            reason: changes.reason.clone(),
            undoes: undoes.map(str::to_owned),
            files: Vec::new(),
        };
        let mut folders = BTreeSet::new();
        for file in &files {
            change.files.push(self.describe(file)?);
            folders.insert(self.folder(&file.domain)?.clone());
        }

        self.history.identify(&mut change)?;
        if let Some(replica) = &self.replica {
            replica.commit_planned(|| self.writes_of(&change, &files))?;
            return Ok(change);
        }

        if let Err(error) = self.write(&change, &files, &folders, before_step) {
            let rolled_back = self
                .history
                .forget(&change)
                .and_then(|()| recover::roll_back(&change, &folders));
            if let Err(error) = rolled_back {
                tracing::warn!(%error, "a failed change stays for the next writer to roll back");
            }
            return Err(error);
        }
        self.restore_identities(&files);
        for folder in &folders {
            let cleared = before_step()
                .map_err(io_error("clear", folder.root()))
                .and_then(|()| Stage::new(folder).clear());
            if let Err(error) = cleared {
                tracing::warn!(%error, "a finished change stays for the next writer to clear");
            }
        }
        Ok(change)
    }

    /// Returns what a database saves for `change`: its files, and its record in the history.
    fn writes_of(&self, change: &Change, files: &[&FileChange]) -> Result<Vec<Write>, StoreError> {
        let mut writes = Vec::new();
        for file in files {
            let folder = self.folder(&file.domain)?;
            check_unchanged(folder, file)?;
            writes.push(Write::set(folder.locate(&file.path)?, file.after.clone()));
        }
        let record = self.history.record_path(change);
        writes.push(Write::set(&record, Some(json::to_line(&record, change)?)));
        Ok(writes)
    }

    /// Stages the bytes, writes the record in each domain, swaps the files in, and adds the change
    /// to the history, in that order.
    fn write(
        &self,
        change: &Change,
        files: &[&FileChange],
        folders: &BTreeSet<Folder>,
        before_step: BeforeStep<'_>,
    ) -> Result<(), StoreError> {
        for (index, file) in files.iter().enumerate() {
            self.stage_file(index, file, change.files[index].mode, before_step)?;
        }
        for folder in folders {
            before_step().map_err(io_error("write", folder.root()))?;
            Stage::new(folder).begin(change)?;
        }

        let mut parents = BTreeSet::new();
        for (index, file) in files.iter().enumerate() {
            let folder = self.folder(&file.domain)?;
            let target = folder.locate(&file.path)?;
            before_step().map_err(io_error("write", &target))?;
            // An editor takes no lock, so the file is checked once more just before the swap.
            check_unchanged(folder, file)?;
            if let Some((domain, path)) = predecessor_of(file) {
                let kept = Stage::new(folder).kept_path(index);
                identity::keep(&self.folder(domain)?.locate(path)?, &kept);
            }
            let staged = Stage::new(folder).new_path(index);
            match (&file.before, &file.after) {
                (_, None) => disk::remove_if_present(&target)?,
                (None, Some(_)) => files::move_in_new(&staged, &target)?,
                (Some(_), Some(_)) => files::swap_in(&staged, &target)?,
            }
            parents.extend(target.parent().map(Path::to_owned));
        }
        for parent in &parents {
            disk::sync_folder(parent);
        }

        before_step().map_err(io_error("write", Path::new("the history")))?;
        self.history.record(change)
    }

    /// Lets each edited or moved note of a finished change be the file that it was before.
    fn restore_identities(&self, files: &[&FileChange]) {
        let old_bytes: HashMap<(&str, &str), &[u8]> = files
            .iter()
            .filter_map(|file| Some(((&*file.domain, &*file.path), file.before.as_deref()?)))
            .collect();
        for (index, file) in files.iter().enumerate() {
            if let Some(old_bytes) = predecessor_of(file).and_then(|place| old_bytes.get(&place))
                && let Some(new_bytes) = &file.after
                && let Ok(folder) = self.folder(&file.domain)
                && let Ok(target) = folder.locate(&file.path)
            {
                let kept = Stage::new(folder).kept_path(index);
                if let Err(error) = identity::restore(&kept, &target, old_bytes, new_bytes) {
                    tracing::info!(%error, "a note stays a new file");
                }
            }
        }
    }

    /// Copies the old and the new bytes of the change's file number `index` to the stage.
    fn stage_file(
        &self,
        index: usize,
        file: &FileChange,
        mode: Option<u32>,
        before_step: BeforeStep<'_>,
    ) -> Result<(), StoreError> {
        let folder = self.folder(&file.domain)?;
        let target = folder.locate(&file.path)?;
        let replaced = fs::metadata(&target).ok();
        let stage = Stage::new(folder);
        let versions = [
            (&file.before, stage.old_path(index)),
            (&file.after, stage.new_path(index)),
        ];
        for (bytes, staged) in versions {
            if let Some(bytes) = bytes {
                before_step()
                    .and_then(|()| files::write_new(&staged, bytes, mode, replaced.as_ref()))
                    .map_err(io_error("write", &target))?;
            }
        }
        Ok(())
    }

    /// Returns the history's entry for `file`, which is still to be changed.
    fn describe(&self, file: &FileChange) -> Result<ChangedFile, StoreError> {
        let folder = self.folder(&file.domain)?;
        check_unchanged(folder, file)?;
        let target = folder.locate(&file.path)?;
        // A moved or split-off note takes the permissions of the file that it comes from.
        let moved_from = file
            .moved_from
            .as_ref()
            .and_then(|(domain, path)| self.folder(domain).ok()?.locate(path).ok());
        let model = moved_from.or_else(|| folder.locate(file.modelled_on.as_ref()?).ok());
        let metadata = fs::metadata(model.as_ref().unwrap_or(&target)).ok();
        let missing_folders = target
            .ancestors()
            .skip(1)
            .take_while(|folder| !folder.exists());
        Ok(ChangedFile {
            domain: file.domain.clone(),
            root: folder.root().to_owned(),
            domain_id: None,
            is_displaced: false,
            path: file.path.clone(),
            before: file.expected(),
            after: file.after.as_ref().map(Checksum::of),
            moved_from: file.moved_from.clone(),
            diff: file.diff(),
            mode: metadata.as_ref().and_then(files::mode_of).or(file.mode),
            new_folders: missing_folders.count(),
            restore: Some(Restore::new(
                file.before.as_deref().unwrap_or_default(),
                file.after.as_deref().unwrap_or_default(),
            )),
        })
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

/// Returns the domain and path of the file that `file` is a new version of, if there is one.
fn predecessor_of(file: &FileChange) -> Option<(&str, &str)> {
    match (&file.moved_from, &file.before, &file.after) {
        (Some((domain, path)), None, Some(_)) => Some((domain, path)),
        (_, Some(_), Some(_)) => Some((&file.domain, &file.path)),
        _ => None,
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
