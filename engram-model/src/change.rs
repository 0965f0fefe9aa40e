use std::time::Duration;

use crate::{Checksum, Engram, text::decode};

/// One write: every file that it changes, and the version of each that it was planned against.
/// The store applies all of it or none.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ChangeSet {
    /// Why the change is made.
    pub reason: String,
    /// Who makes it: `human:<id>`, `process:<id>` or `<tool>/<version>`.
    pub actor: String,
    files: Vec<FileChange>,
}

/// One file of a [`ChangeSet`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileChange {
    /// The domain's name.
    pub domain: String,
    /// The file, relative to the domain, with `/`.
    pub path: String,
    /// The bytes that it was planned against; absent if the file must not exist yet.
    pub before: Option<Vec<u8>>,
    /// The new bytes; absent if the file is deleted.
    pub after: Option<Vec<u8>>,
    /// The domain and path that a moved file comes from. It keeps that file's permissions.
    pub moved_from: Option<(String, String)>,
    /// The file in the same domain that a new one takes text from. It gets that file's permissions.
    pub modelled_on: Option<String>,
    /// The permission bits of a file that an undo brings back.
    #[doc(hidden)]
    pub mode: Option<u32>,
}

impl ChangeSet {
    /// A change with no files yet.
    pub fn new(reason: impl Into<String>, actor: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            actor: actor.into(),
            files: Vec::new(),
        }
    }

    /// Adds a file, unless it stays as it is. A change names each file once.
    pub fn push(&mut self, file: FileChange) {
        if file.before != file.after {
            self.files.push(file);
        }
    }

    /// The files.
    pub fn files(&self) -> &[FileChange] {
        &self.files
    }

    /// Whether nothing changes.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// A unified diff of every file.
    pub fn diff(&self) -> String {
        self.files.iter().map(FileChange::diff).collect()
    }
}

impl FileChange {
    /// A change from `before` to `after`, where `None` is no file.
    pub fn new(domain: &str, path: &str, before: Option<Vec<u8>>, after: Option<Vec<u8>>) -> Self {
        Self {
            domain: domain.to_owned(),
            path: path.to_owned(),
            before,
            after,
            moved_from: None,
            modelled_on: None,
            mode: None,
        }
    }

    /// A new file.
    pub fn create(domain: &str, engram: &Engram) -> Self {
        Self::new(
            domain,
            &engram.summary().path,
            None,
            Some(engram.to_bytes()),
        )
    }

    /// An edited file.
    pub fn update(domain: &str, before: &Engram, after: &Engram) -> Self {
        Self::new(
            domain,
            &before.summary().path,
            Some(before.to_bytes()),
            Some(after.to_bytes()),
        )
    }

    /// The checksum that the file must have on disk.
    pub fn expected(&self) -> Option<Checksum> {
        self.before.as_ref().map(Checksum::of)
    }

    /// A unified diff.
    pub fn diff(&self) -> String {
        let side = |bytes: &Option<Vec<u8>>| match bytes {
            Some(bytes) => (decode(bytes), format!("{}/{}", self.domain, self.path)),
            None => (String::new(), "/dev/null".to_owned()),
        };
        let ((old, old_name), (new, new_name)) = (side(&self.before), side(&self.after));
        let diff = similar::TextDiff::configure()
            .timeout(Duration::from_secs(1))
            .diff_lines(&old, &new);
        format!(
            "--- {old_name}\n+++ {new_name}\n{}",
            diff.unified_diff().context_radius(2)
        )
    }
}
