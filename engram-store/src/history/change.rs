//! The record of one applied change, and the change that reverts it.

use std::path::PathBuf;

use engram_model::{ChangeSet, Checksum, FileChange};
use serde::{Deserialize, Serialize};

use super::restore::Restore;
use crate::{Folder, StoreError, data::DomainId};

/// An applied change.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// The change's name in `log` and `undo`.
    pub id: String,
    /// When it was made, in RFC 3339.
    pub at: String,
    /// Who made it.
    pub actor: String,
    /// Why it was made.
    pub reason: String,
    /// The id of the change that it reverts.
    pub undoes: Option<String>,
    /// What it did to each file.
    pub files: Vec<ChangedFile>,
}

/// One file of a [`Change`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChangedFile {
    /// The domain's name at the time.
    pub domain: String,
    /// The domain's folder at the time. A `Memory` reads its history with the present folder here.
    pub root: PathBuf,
    /// The domain's identity. Without one, it is the id that `root` starts with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) domain_id: Option<DomainId>,
    /// Whether another domain has since moved into the folder of this file's domain.
    #[serde(skip)]
    pub(crate) is_displaced: bool,
    /// The file's path within the domain.
    pub path: String,
    /// The file's version before the change; absent if the change created it.
    pub before: Option<Checksum>,
    /// The file's version after the change; absent if the change deleted it.
    pub after: Option<Checksum>,
    /// The domain and path that the file was moved from.
    pub moved_from: Option<(String, String)>,
    /// A unified diff; empty once purged.
    pub diff: String,
    /// The file's permission bits.
    pub(crate) mode: Option<u32>,
    /// How many of the folders above the file the change created.
    pub(crate) new_folders: usize,
    /// How to get the old bytes back; absent once purged.
    pub(crate) restore: Option<Restore>,
}

impl Change {
    /// Returns this change's entry for the place that `file` was moved from.
    pub fn origin(&self, file: &ChangedFile) -> Option<&ChangedFile> {
        let (domain, path) = file.moved_from.as_ref()?;
        self.files
            .iter()
            .find(|other| other.domain == *domain && other.path == *path)
    }

    /// Returns the change that restores the old bytes. `domains` holds each open domain's name and
    /// folder. It is refused if one of the files has been edited since.
    pub fn inverse(
        &self,
        domains: &[(&str, &Folder)],
        actor: &str,
    ) -> Result<ChangeSet, StoreError> {
        let home = |file: &ChangedFile| {
            file.home(domains)
                .ok_or_else(|| StoreError::DomainNotOpen(file.domain.clone()))
        };
        let moves: Vec<(&ChangedFile, &ChangedFile)> = self
            .files
            .iter()
            .filter_map(|destination| Some((self.origin(destination)?, destination)))
            .collect();
        let mut inverse = ChangeSet::new(format!("undo {}: {}", self.id, self.reason), actor);
        for file in &self.files {
            let (domain, folder) = home(file)?;
            let mut reverted = self.revert(file, domain, folder)?;
            let moved_away = moves.iter().find(|(origin, _)| std::ptr::eq(*origin, file));
            if let Some((_, destination)) = moved_away {
                let (domain, _) = home(destination)?;
                reverted.moved_from = Some((domain.to_owned(), destination.path.clone()));
            }
            inverse.push(reverted);
        }
        Ok(inverse)
    }

    fn revert(
        &self,
        file: &ChangedFile,
        domain: &str,
        folder: &Folder,
    ) -> Result<FileChange, StoreError> {
        let Some(restore) = &file.restore else {
            return Err(StoreError::Purged(self.id.clone()));
        };
        let present = folder.read(&file.path)?;
        let old = match file.before {
            Some(_) => restore.apply(present.as_deref().unwrap_or_default()),
            None => None,
        };
        let is_untouched = present.as_ref().map(Checksum::of) == file.after
            && old.as_ref().map(Checksum::of) == file.before;
        if !is_untouched {
            return Err(StoreError::EditedSince {
                change: self.id.clone(),
                path: file.path.clone(),
            });
        }
        let mut reverted = FileChange::new(domain, &file.path, present, old);
        reverted.mode = file.mode;
        Ok(reverted)
    }
}

impl ChangedFile {
    /// Finds the file's domain among these names and folders: by its folder, or by its name if
    /// that folder is gone and the domain's identity is not on record.
    pub fn home<'a>(&self, domains: &[(&'a str, &'a Folder)]) -> Option<(&'a str, &'a Folder)> {
        if self.is_displaced {
            return None;
        }
        let by_folder = domains
            .iter()
            .find(|(_, folder)| folder.root() == self.root);
        let by_name = || {
            let is_unknown = self.domain_id.is_none() && !self.root.exists();
            domains
                .iter()
                .find(|(name, _)| *name == self.domain && is_unknown)
        };
        by_folder.or_else(by_name).copied()
    }

    /// Removes the file's text from the record, which then can't be undone.
    pub(crate) fn forget_text(&mut self) {
        self.diff.clear();
        self.restore = None;
    }
}
