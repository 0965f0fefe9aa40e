//! Changes to settings files, held in memory so that none is written unless all can be made.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use engram_model::{FileChange, text::decode};
use engram_store::{StoreError, plumbing::disk};
use serde_json::{Map, Value};

use super::{
    error::{InstallError, MergeError},
    jsonc,
};

/// The files that the installer is about to change. Several edits may go to one file.
#[derive(Default)]
pub(super) struct Drafts {
    files: BTreeMap<PathBuf, Draft>,
}

/// A file's text before and after the edits. An empty text stands for no file.
pub(super) struct Draft {
    pub(super) path: PathBuf,
    before: String,
    after: String,
}

impl Drafts {
    /// Replaces the text of the file at `path` with what `edit` makes of it.
    pub(super) fn edit_text(
        &mut self,
        path: &Path,
        edit: impl FnOnce(&str) -> Result<String, MergeError>,
    ) -> Result<(), InstallError> {
        let mut draft = match self.files.remove(path) {
            Some(draft) => draft,
            None => Draft::read(path)?,
        };
        draft.after = edit(&draft.after).map_err(|cause| cause.in_file(path))?;
        // The editor of TOML writes every line end as LF.
        if draft.before.contains("\r\n") && !draft.after.contains('\r') {
            draft.after = draft.after.replace('\n', "\r\n");
        }
        self.files.insert(path.to_owned(), draft);
        Ok(())
    }

    /// Edits a file that holds a JSON object. Its comments and its layout stay.
    pub(super) fn edit_json(
        &mut self,
        path: &Path,
        edit: impl FnOnce(&mut Map<String, Value>) -> Result<(), MergeError>,
    ) -> Result<(), InstallError> {
        self.edit_text(path, |text| {
            let before = jsonc::parse(text)?;
            let mut settings = before.clone();
            edit(&mut settings)?;

            if settings == before {
                return Ok(text.to_owned());
            }
            let is_new = text.trim().is_empty();
            let changed = jsonc::rewrite(if is_new { "{}\n" } else { text }, &settings)?;
            // The installer adds `version` to some files, so a file with nothing else is empty.
            let has_comments = changed.contains('/');
            if settings.keys().all(|key| key == "version") && !has_comments {
                return Ok(String::new());
            }
            Ok(changed)
        })
    }

    /// Returns the drafts whose text has changed, in the order of their paths.
    pub(super) fn into_changed(self) -> impl Iterator<Item = Draft> {
        self.files
            .into_values()
            .filter(|draft| draft.before != draft.after)
    }
}

impl Draft {
    fn read(path: &Path) -> Result<Self, StoreError> {
        let text = decode(&disk::read_if_present(path)?.unwrap_or_default());
        Ok(Self {
            path: path.to_owned(),
            before: text.clone(),
            after: text,
        })
    }

    /// Returns the change as a unified diff.
    pub(super) fn diff(&self) -> String {
        let folder = self.path.parent().unwrap_or(&self.path).to_string_lossy();
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        let content = |text: &str| (!text.is_empty()).then(|| text.as_bytes().to_vec());
        FileChange::new(&folder, &name, content(&self.before), content(&self.after)).diff()
    }

    /// Writes the file, or removes it if nothing is left in it.
    pub(super) fn write(&self) -> Result<(), StoreError> {
        let path = &self.path;
        if !self.after.is_empty() {
            return disk::replace(path, self.after.as_bytes());
        }
        // A link probably leads into someone's dotfiles, so it stays and its target is emptied.
        if path.is_symlink() {
            let is_json = path.extension() == Some("json".as_ref());
            let empty = if is_json { "{}\n" } else { "" };
            return disk::replace(path, empty.as_bytes());
        }
        disk::remove_if_present(path)?;
        if path.ends_with("engram/SKILL.md") {
            remove_skill_folders(path);
        }
        Ok(())
    }
}

/// Removes the folders `skills/engram` and `skills` above a skill file. Removing a folder fails
/// when it holds anything else, and then it is meant to stay.
fn remove_skill_folders(skill_file: &Path) {
    for folder in skill_file.ancestors().skip(1).take(2) {
        if fs::remove_dir(folder).is_err() {
            break;
        }
    }
}
