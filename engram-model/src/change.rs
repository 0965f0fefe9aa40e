//! Describes a write to one or more files, for the store to apply.

use std::time::Duration;

use crate::{checksum::Checksum, engram::Engram, text::decode};

/// After this long, a diff settles for a result that may be longer than it has to be.
const DIFF_TIMEOUT: Duration = Duration::from_secs(1);
/// The number of unchanged lines that a diff shows around each change.
const DIFF_CONTEXT_LINES: usize = 2;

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
    /// The Unix permission bits for a file that does not exist yet, as when an undo brings it back.
    pub mode: Option<u32>,
}

impl ChangeSet {
    /// Starts a change with no files yet.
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

    /// Returns the files, in the order in which they were added.
    pub fn files(&self) -> &[FileChange] {
        &self.files
    }

    /// Returns whether nothing changes.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Returns a unified diff of every file.
    pub fn diff(&self) -> String {
        self.files.iter().map(FileChange::diff).collect()
    }
}

impl FileChange {
    /// Describes a change from `before` to `after`, where `None` is no file.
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

    /// Describes the creation of a file.
    pub fn create(domain: &str, engram: &Engram) -> Self {
        Self::new(
            domain,
            &engram.summary().path,
            None,
            Some(engram.to_bytes()),
        )
    }

    /// Describes the edit of a file.
    pub fn update(domain: &str, before: &Engram, after: &Engram) -> Self {
        Self::new(
            domain,
            &before.summary().path,
            Some(before.to_bytes()),
            Some(after.to_bytes()),
        )
    }

    /// Returns the checksum that the file must have on disk, or `None` if it must not exist.
    pub fn expected(&self) -> Option<Checksum> {
        self.before.as_ref().map(Checksum::of)
    }

    /// Returns a unified diff of the file.
    pub fn diff(&self) -> String {
        let old_text = decode(self.before.as_deref().unwrap_or_default());
        let new_text = decode(self.after.as_deref().unwrap_or_default());
        let old_name = self.name_in_diff(self.before.as_deref());
        let new_name = self.name_in_diff(self.after.as_deref());
        let hunks = similar::TextDiff::configure()
            .timeout(DIFF_TIMEOUT)
            .diff_lines(&old_text, &new_text)
            .unified_diff()
            .context_radius(DIFF_CONTEXT_LINES)
            .to_string();
        format!("--- {old_name}\n+++ {new_name}\n{hunks}")
    }

    fn name_in_diff(&self, content: Option<&[u8]>) -> String {
        match content {
            Some(_) => format!("{}/{}", self.domain, self.path),
            None => "/dev/null".to_owned(),
        }
    }
}
