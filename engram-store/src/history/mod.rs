//! The record of every applied change, from which `log` and `undo` work.

mod change;
mod restore;

use std::{
    collections::HashSet,
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

pub use change::{Change, ChangedFile};
use engram_model::Date;
pub(crate) use restore::Restore;

use crate::{
    StoreError,
    data::{DataDir, DomainId, Registry},
    error::io_error,
    json,
};

/// How many records a database forgets in one commit.
const RECORDS_PER_REMOVAL: usize = 500;

/// The record of every applied change, one file each, in the user's data folder.
#[derive(Clone, Debug)]
pub struct History {
    folder: PathBuf,
    /// Knows where each domain is now. Without it, a change stays with the folder that it names.
    data: Option<DataDir>,
}

/// A file of some domain: the domain's folder, and the path within it.
type Place = (PathBuf, String);

impl History {
    /// Opens the history kept in `dir`, which the first change creates.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        Self {
            folder: dir.into(),
            data: None,
        }
    }

    /// Returns the changes, newest first. A record that is damaged is an error in its place, and
    /// the others follow.
    pub fn changes(&self) -> Result<impl Iterator<Item = Result<Change, StoreError>>, StoreError> {
        let records = self.records()?.into_iter();
        let registry = self.registry()?;
        Ok(records.filter_map(move |record| load(&record, &registry).transpose()))
    }

    /// Returns the change with this id.
    pub fn get(&self, id: &str) -> Result<Option<Change>, StoreError> {
        let ending = format!("-{id}.json");
        for record in self.records()? {
            if record.to_string_lossy().ends_with(&ending) {
                return load(&record, &self.registry()?);
            }
        }
        Ok(None)
    }

    /// Removes every trace of the text of a file, under its earlier paths too. The changes stay
    /// listed. Damaged records are deleted, since the text may be in them.
    pub fn purge(&self, root: &Path, path: &str) -> Result<(), StoreError> {
        let mut places = HashSet::from([(root.to_owned(), path.to_owned())]);
        for change in self.changes()? {
            let mut change = match change {
                Err(StoreError::Damaged { path, .. }) => {
                    self.keeper().remove(&path)?;
                    continue;
                }
                change => change?,
            };
            add_earlier_places(&change, &mut places);
            let mut is_touched = false;
            for file in &mut change.files {
                if places.contains(&place_of(file)) {
                    file.forget_text();
                    is_touched = true;
                }
            }
            if is_touched {
                change.reason = "(purged)".into();
                self.record(&change)?;
            }
        }
        Ok(())
    }

    /// Forgets the changes made before `day`, and returns how many there are.
    pub fn prune(&self, day: Date, dry_run: bool) -> Result<usize, StoreError> {
        let first_kept = sort_key(&day.to_string());
        let mut old = self.records()?;
        old.retain(|record| {
            record
                .file_name()
                .is_some_and(|name| *name.to_string_lossy() < *first_kept)
        });
        if !dry_run {
            for records in old.chunks(RECORDS_PER_REMOVAL) {
                self.keeper().remove_all(records)?;
            }
        }
        Ok(old.len())
    }

    /// Ties each file of a new `change` to the identity of its domain.
    pub(crate) fn identify(&self, change: &mut Change) -> Result<(), StoreError> {
        let registry = self.registry()?;
        for file in &mut change.files {
            file.domain_id = registry.id_at(&file.root);
        }
        Ok(())
    }

    pub(crate) fn record(&self, change: &Change) -> Result<(), StoreError> {
        self.keeper().save(&self.record_path(change), change)
    }

    pub(crate) fn forget(&self, change: &Change) -> Result<(), StoreError> {
        let record = self.record_path(change);
        // Where the history can't be reached, a removal fails although there is nothing to remove.
        if !record.exists() {
            return Ok(());
        }
        self.keeper().remove(&record)
    }

    /// Returns the data folder through which the records are written.
    pub(crate) fn keeper(&self) -> DataDir {
        self.data
            .clone()
            .unwrap_or_else(|| DataDir::new(&self.folder))
    }

    fn registry(&self) -> Result<Registry, StoreError> {
        match &self.data {
            Some(data) => data.registry(),
            None => Ok(Registry::default()),
        }
    }

    pub(crate) fn record_path(&self, change: &Change) -> PathBuf {
        // A recovered change comes from a file in a domain, so its id may not name a path.
        let mut id = change.id.clone();
        id.retain(|character| character.is_ascii_alphanumeric());
        let name = format!("{}-{id}.json", sort_key(&change.at));
        self.folder.join(name)
    }

    /// Returns the file of each change, newest first.
    fn records(&self) -> Result<Vec<PathBuf>, StoreError> {
        let entries = match fs::read_dir(&self.folder) {
            Ok(entries) => entries,
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            Err(error) => return Err(io_error("list", &self.folder)(error)),
        };
        let mut records: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        records.retain(|path| path.extension().is_some_and(|ending| ending == "json"));
        records.sort_unstable_by(|first, second| second.as_os_str().cmp(first.as_os_str()));
        Ok(records)
    }
}

/// Opens the history in `data`, whose changes follow each domain to wherever it is now.
pub fn history_in(data: &DataDir) -> History {
    History {
        folder: data.history(),
        data: Some(data.clone()),
    }
}

/// Reads one change, and gives each of its files the folder that its domain has now.
fn load(record: &Path, registry: &Registry) -> Result<Option<Change>, StoreError> {
    let Some(mut change) = json::load::<Change>(record)? else {
        return Ok(None);
    };
    for file in &mut change.files {
        let id = file
            .domain_id
            .unwrap_or_else(|| DomainId::of_folder(&file.root));
        if let Some(root) = registry.root_of(id) {
            file.domain_id = Some(id);
            file.root = root.to_owned();
            file.is_displaced = registry.id_at(root) != Some(id);
        }
    }
    Ok(Some(change))
}

/// Adds the places where the text of the files at `places` stood before `change`.
fn add_earlier_places(change: &Change, places: &mut HashSet<Place>) {
    // A note that was split off or carried forward had its text in the other files of that change.
    let created_one = change.files.iter().any(|file| {
        file.before.is_none() && file.moved_from.is_none() && places.contains(&place_of(file))
    });
    if created_one {
        places.extend(change.files.iter().map(place_of));
    }
    let origins: Vec<Place> = change
        .files
        .iter()
        .filter(|file| places.contains(&place_of(file)))
        .filter_map(|file| change.origin(file))
        .map(place_of)
        .collect();
    places.extend(origins);
}

fn place_of(file: &ChangedFile) -> Place {
    (file.root.clone(), file.path.clone())
}

/// Returns the digits of a date or a moment, which sort as the times do.
fn sort_key(time: &str) -> String {
    time.chars().filter(char::is_ascii_digit).collect()
}
