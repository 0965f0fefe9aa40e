//! Applies a change to all of its files or to none, under a [`Lock`].

use std::{
    collections::{BTreeSet, HashMap},
    fs::{self},
    io,
    path::Path,
};

use engram_model::{ChangeSet, Checksum, FileChange};

use super::{Lock, check_unchanged};
use crate::apply::{
    files, identity,
    recover::{self},
    stage::Stage,
};
use crate::{
    Change, ChangedFile, Folder, StoreError, database::Write, disk, error::io_error,
    history::Restore, json,
};

/// How many hexadecimal digits a change's id has.
const ID_LENGTH: usize = 10;

/// Is called before each step of a change, so that tests can make that step fail.
type BeforeStep<'a> = &'a mut dyn FnMut() -> io::Result<()>;

impl Lock {
    pub(in crate::apply) fn apply_stepwise(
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
}

/// Returns the domain and path of the file that `file` is a new version of, if there is one.
fn predecessor_of(file: &FileChange) -> Option<(&str, &str)> {
    match (&file.moved_from, &file.before, &file.after) {
        (Some((domain, path)), None, Some(_)) => Some((domain, path)),
        (_, Some(_), Some(_)) => Some((&file.domain, &file.path)),
        _ => None,
    }
}
