//! Tells whether a claim describes work that is not committed yet.

use std::time::SystemTime;

use engram_code::plumbing::{Claim, Codebase, Comparison, Revision, is_code};
use engram_store::plumbing::Contents;

use super::project::{MAX_SOURCE_BYTES, Project};
use crate::Error;

/// No more uncommitted files than this are looked at.
const MAX_FILES: usize = 500;

/// The files of a project that differ from its last commit.
pub(super) struct UncommittedWork<'a> {
    project: &'a Project,
    head: &'a str,
    paths: Vec<String>,
    committed: Contents,
}

impl<'a> UncommittedWork<'a> {
    pub(super) fn of(project: &'a Project, head: &'a str) -> Result<Self, Error> {
        let mut paths = project.repository.uncommitted()?;
        paths.retain(|path| project.has(path) && is_code(path));
        paths.truncate(MAX_FILES);
        let names: Vec<String> = paths.iter().map(|path| format!("{head}:{path}")).collect();
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        Ok(Self {
            committed: project.repository.contents(&names, MAX_SOURCE_BYTES)?,
            project,
            head,
            paths,
        })
    }

    /// Returns the files whose uncommitted changes `claims` speak of: the claims fit such a file
    /// either only before its change or only after it. A file that changed after `written_at` does
    /// not count.
    pub(super) fn files_described_by(
        &self,
        claims: &[&Claim],
        written_at: SystemTime,
    ) -> Vec<String> {
        // Each file has two versions in a row: as it was committed, and as it is.
        let mut versions: Vec<&str> = Vec::new();
        let mut before = Revision::default();
        let mut after = Revision::default();
        for path in self
            .paths
            .iter()
            .filter(|path| self.changed_at(path) <= Some(written_at))
        {
            before.set(versions.len(), self.committed_bytes(path).is_some());
            after.set(
                versions.len() + 1,
                self.project.checkout.top().join(path).exists(),
            );
            versions.extend([path.as_str(); 2]);
        }
        let read = |number: usize| {
            let bytes = match number % 2 {
                0 => self.committed_bytes(versions[number]).map(<[u8]>::to_vec),
                _ => self.project.read(versions[number]),
            };
            bytes.unwrap_or_default()
        };
        let codebase = &Codebase::new(&versions, claims, &read);

        let mut files = Vec::new();
        for (old, new) in [(&before, &after), (&after, &before)] {
            let comparison = Comparison { codebase, old, new };
            for suspicion in claims.iter().flat_map(|claim| comparison.suspicions(claim)) {
                // A new file that only uses a name, as a scratch file does, says nothing about it.
                let is_new_file = self.committed_bytes(&suspicion.drift.file).is_none();
                if !(is_new_file && suspicion.is_about_a_use()) {
                    files.push(suspicion.drift.file);
                }
            }
        }
        files.sort_unstable();
        files.dedup();
        files
    }

    fn committed_bytes(&self, path: &str) -> Option<&[u8]> {
        self.committed.get(&format!("{}:{path}", self.head))
    }

    /// Returns when the file was changed. For one that was deleted, its folder tells that.
    fn changed_at(&self, path: &str) -> Option<SystemTime> {
        let file = self.project.checkout.top().join(path);
        let mut places = file.ancestors();
        places.find_map(|place| place.metadata().ok()?.modified().ok())
    }
}
