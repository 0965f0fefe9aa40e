use std::{
    fs,
    path::{Path, PathBuf},
};

use engram_model::{ChangeSet, Checksum, FileChange};
use serde::{Deserialize, Serialize};

use crate::{Folder, StoreError, disk, error::io};

/// The record of every applied change, one file each, in the user's data folder.
#[derive(Clone, Debug)]
pub struct History {
    dir: PathBuf,
}

/// An applied change.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// Its name in `log` and `undo`.
    pub id: String,
    /// When it was made, in RFC 3339.
    pub at: String,
    /// Who made it.
    pub actor: String,
    /// Why.
    pub reason: String,
    /// The change that it reverts.
    pub undoes: Option<String>,
    /// What it did.
    pub files: Vec<ChangedFile>,
}

/// One file of a [`Change`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChangedFile {
    /// The domain's name at the time.
    pub domain: String,
    /// The domain's folder at the time.
    pub root: PathBuf,
    /// The file within it.
    pub path: String,
    /// Its version before; absent if it was created.
    pub before: Option<Checksum>,
    /// Its version after; absent if it was deleted.
    pub after: Option<Checksum>,
    /// The domain and path that it was moved from.
    pub moved_from: Option<(String, String)>,
    /// A unified diff; empty once purged.
    pub diff: String,
    pub(crate) mode: Option<u32>,
    /// How many of the folders above it the change created.
    pub(crate) new_folders: usize,
    /// Absent once purged.
    pub(crate) restore: Option<Restore>,
}

/// The old bytes, told against the new ones, so that a small edit of a large note is a small record.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Restore {
    head: usize,
    tail: usize,
    middle: Middle,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Middle {
    Text(String),
    Bytes(Vec<u8>),
}

impl Restore {
    pub(crate) fn new(before: &[u8], after: &[u8]) -> Self {
        let continues = |at: usize| before.get(at).is_some_and(|byte| byte & 0xC0 == 0x80);
        let mut head = before.iter().zip(after).take_while(|(a, b)| a == b).count();
        while head > 0 && continues(head) {
            head -= 1;
        }
        let mut tail = before[head..]
            .iter()
            .rev()
            .zip(after[head..].iter().rev())
            .take_while(|(a, b)| a == b)
            .count();
        while tail > 0 && continues(before.len() - tail) {
            tail -= 1;
        }
        let middle = String::from_utf8(before[head..before.len() - tail].to_vec());
        Self {
            head,
            tail,
            middle: middle.map_or_else(|bytes| Middle::Bytes(bytes.into_bytes()), Middle::Text),
        }
    }

    pub(crate) fn apply(&self, after: &[u8]) -> Option<Vec<u8>> {
        let middle = match &self.middle {
            Middle::Text(text) => text.as_bytes(),
            Middle::Bytes(bytes) => bytes,
        };
        Some(
            [
                after.get(..self.head)?,
                middle,
                after.get(after.len().checked_sub(self.tail)?..)?,
            ]
            .concat(),
        )
    }
}

impl History {
    /// The history kept in `dir`, which the first change creates.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into() }
    }

    /// The changes, newest first.
    pub fn changes(&self) -> Result<impl Iterator<Item = Result<Change, StoreError>>, StoreError> {
        Ok(self
            .files()?
            .into_iter()
            .filter_map(|path| disk::load(&path).transpose()))
    }

    /// The change with this id.
    pub fn get(&self, id: &str) -> Result<Option<Change>, StoreError> {
        let ending = format!("-{id}.json");
        let file = self
            .files()?
            .into_iter()
            .find(|path| path.to_string_lossy().ends_with(&ending));
        file.map_or(Ok(None), |path| disk::load(&path))
    }

    /// Removes every trace of the text of a file, under its earlier paths too. The changes stay listed.
    pub fn purge(&self, root: &Path, path: &str) -> Result<(), StoreError> {
        let mut places = vec![(root.to_owned(), path.to_owned())];
        for change in self.changes()? {
            let mut change = change?;
            let is_ours = |file: &ChangedFile, places: &[(PathBuf, String)]| {
                places
                    .iter()
                    .any(|(root, path)| *root == file.root && *path == file.path)
            };
            // A note that was split off or carried forward had its text in the other files of that change.
            if change.files.iter().any(|file| {
                is_ours(file, &places) && file.before.is_none() && file.moved_from.is_none()
            }) {
                places.extend(
                    change
                        .files
                        .iter()
                        .map(|file| (file.root.clone(), file.path.clone())),
                );
            }
            let origins: Vec<_> = change
                .files
                .iter()
                .filter(|file| is_ours(file, &places))
                .filter_map(|file| change.origin(file))
                .collect();
            places.extend(
                origins
                    .into_iter()
                    .map(|origin| (origin.root.clone(), origin.path.clone())),
            );
            let mut touched = false;
            for file in change
                .files
                .iter_mut()
                .filter(|file| is_ours(file, &places))
            {
                (file.diff, file.restore, touched) = (String::new(), None, true);
            }
            if touched {
                change.reason = "(purged)".into();
                self.record(&change)?;
            }
        }
        Ok(())
    }

    /// Forgets the changes made before `day`, a date as `YYYY-MM-DD`, and says how many there are.
    pub fn prune(&self, day: engram_model::Date, dry_run: bool) -> Result<usize, StoreError> {
        let limit = sort_key(&day.to_string());
        let mut old = self.files()?;
        old.retain(|path| {
            path.file_name()
                .is_some_and(|name| *name.to_string_lossy() < *limit)
        });
        old.iter()
            .filter(|_| !dry_run)
            .try_for_each(|path| disk::remove_if_present(path))?;
        Ok(old.len())
    }

    pub(crate) fn record(&self, change: &Change) -> Result<(), StoreError> {
        disk::save(&self.file(change), change)
    }

    pub(crate) fn forget(&self, change: &Change) -> Result<(), StoreError> {
        disk::remove_if_present(&self.file(change))
    }

    fn file(&self, change: &Change) -> PathBuf {
        let id: String = change
            .id
            .chars()
            .filter(char::is_ascii_alphanumeric)
            .collect();
        self.dir.join(format!("{}-{id}.json", sort_key(&change.at)))
    }

    fn files(&self) -> Result<Vec<PathBuf>, StoreError> {
        let entries = match fs::read_dir(&self.dir) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.map_err(io("list", &self.dir))?,
        };
        let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
        files.retain(|path| {
            path.extension()
                .is_some_and(|extension| extension == "json")
        });
        files.sort_unstable_by(|a, b| b.as_os_str().cmp(a.as_os_str()));
        Ok(files)
    }
}

fn sort_key(at: &str) -> String {
    at.chars().filter(char::is_ascii_digit).collect()
}

impl Change {
    /// The entry for the place that `file` was moved from.
    #[doc(hidden)]
    pub fn origin(&self, file: &ChangedFile) -> Option<&ChangedFile> {
        let (domain, path) = file.moved_from.as_ref()?;
        self.files
            .iter()
            .find(|other| other.domain == *domain && other.path == *path)
    }

    /// The change that restores the old bytes. `domains` holds each open domain's name and folder.
    pub fn inverse(
        &self,
        domains: &[(&str, &Folder)],
        actor: &str,
    ) -> Result<ChangeSet, StoreError> {
        let mut inverse = ChangeSet::new(format!("undo {}: {}", self.id, self.reason), actor);
        let home = |file: &ChangedFile| {
            file.home(domains)
                .ok_or_else(|| StoreError::DomainNotOpen(file.domain.clone()))
        };
        for file in &self.files {
            let (name, folder) = home(file)?;
            let restore = file
                .restore
                .as_ref()
                .ok_or_else(|| StoreError::Purged(self.id.clone()))?;
            let now = folder.read(&file.path)?;
            let old = file
                .before
                .and_then(|_| restore.apply(now.as_deref().unwrap_or_default()));
            if now.as_ref().map(Checksum::of) != file.after
                || old.as_ref().map(Checksum::of) != file.before
            {
                return Err(StoreError::EditedSince {
                    change: self.id.clone(),
                    path: file.path.clone(),
                });
            }
            let mut change = FileChange::new(name, &file.path, now, old);
            change.mode = file.mode;
            let moved_to = self
                .files
                .iter()
                .find(|other| self.origin(other).is_some_and(|o| std::ptr::eq(o, file)));
            if let Some(moved_to) = moved_to {
                change.moved_from = Some((home(moved_to)?.0.to_owned(), moved_to.path.clone()));
            }
            inverse.push(change);
        }
        Ok(inverse)
    }
}

impl ChangedFile {
    /// Its domain among `domains`: by folder, or by name if the folder has moved away.
    #[doc(hidden)]
    pub fn home<'a>(&self, domains: &[(&'a str, &'a Folder)]) -> Option<(&'a str, &'a Folder)> {
        let by_root = domains
            .iter()
            .find(|(_, folder)| folder.root() == self.root);
        by_root
            .or_else(|| {
                domains
                    .iter()
                    .find(|(name, _)| *name == self.domain && !self.root.exists())
            })
            .copied()
    }
}
