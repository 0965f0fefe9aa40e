//! Reads a project's files at several commits, and as they are in the checkout.

use std::collections::{HashMap, HashSet};

use engram_code::plumbing::{Claim, Codebase, Revision, is_code};
use engram_store::plumbing::Contents;

use super::project::{MAX_SOURCE_BYTES, Project};
use crate::Error;

/// The versions of a project's files that some of its revisions have.
pub(crate) struct Revisions<'a> {
    project: &'a Project,
    versions: Vec<Version>,
    /// The number of each version in git, by its path and the id of its content.
    numbers: HashMap<(String, String), usize>,
    /// The revision of each commit.
    by_commit: HashMap<String, Revision>,
    /// The files as they are in the checkout, if they were asked for.
    checked_out: Revision,
    /// The contents that come from git, which are read in two halves at once. The others are read
    /// from the checkout, which is several times quicker.
    contents: [Contents; 2],
}

struct Version {
    path: String,
    /// The id of its content, unless the checkout has it.
    id: Option<String>,
}

impl<'a> Revisions<'a> {
    /// Reads the revisions of `head` and of `commits`. `files` are those of `head`.
    pub(crate) fn read(
        project: &'a Project,
        head: &str,
        files: &[(String, String)],
        commits: &[&str],
    ) -> Result<Self, Error> {
        let repository = &project.repository;
        let mut revisions = Self {
            project,
            versions: Vec::new(),
            numbers: HashMap::new(),
            by_commit: HashMap::new(),
            checked_out: Revision::default(),
            contents: Default::default(),
        };
        // Each commit is compared with the one before it in time, so that the work is that of the
        // changes and not of all files for each commit.
        let steps_back = || {
            let sorted = repository.newest_first(commits)?;
            let older = sorted
                .iter()
                .map(String::as_str)
                .filter(|&commit| commit != head);
            repository.steps_between(&Vec::from_iter([head].into_iter().chain(older)))
        };
        let (unlike, steps) = rayon::join(|| repository.files_unlike(head), steps_back);
        let unlike = unlike?;
        let is_sparse = project.checkout.may_be_sparse();

        let mut revision = Revision::default();
        for (path, id) in files.iter().filter(|(path, _)| project.has(path)) {
            let number = revisions.number_of(path, id);
            // A sparse checkout lacks files that git does not report as changed.
            let is_left_out = is_sparse && !project.checkout.top().join(path).exists();
            if !unlike.contains(path) && !is_left_out {
                revisions.versions[number].id = None;
            }
            revision.set(number, true);
        }
        revisions
            .by_commit
            .insert(head.to_owned(), revision.clone());
        for step in steps? {
            for edit in step.edits.iter().filter(|edit| project.has(&edit.path)) {
                for (id, is_there) in [(&edit.old, false), (&edit.new, true)] {
                    if let Some(id) = id {
                        revision.set(revisions.number_of(&edit.path, id), is_there);
                    }
                }
            }
            revisions.by_commit.insert(step.commit, revision.clone());
        }
        revisions.read_contents()?;
        Ok(revisions)
    }

    /// Adds the revision of the checkout, which is that of `head` with the uncommitted changes.
    pub(crate) fn with_checkout(mut self, head: &str) -> Result<Self, Error> {
        let mut changed = self.project.repository.uncommitted()?;
        changed.retain(|path| self.project.has(path));
        self.checked_out = self.at(head).clone();
        let changed_paths: HashSet<&String> = changed.iter().collect();
        for (number, version) in self.versions.iter().enumerate() {
            if changed_paths.contains(&version.path) {
                self.checked_out.set(number, false);
            }
        }
        for path in changed {
            if self.project.checkout.top().join(&path).is_file() {
                self.checked_out.set(self.versions.len(), true);
                self.versions.push(Version { path, id: None });
            }
        }
        Ok(self)
    }

    /// Returns the revision of one of the commits that were read.
    pub(crate) fn at(&self, commit: &str) -> &Revision {
        &self.by_commit[commit]
    }

    pub(crate) fn checked_out(&self) -> &Revision {
        &self.checked_out
    }

    pub(crate) fn path(&self, version: usize) -> &str {
        &self.versions[version].path
    }

    pub(crate) fn paths_in(&self, revision: &Revision) -> impl Iterator<Item = &str> {
        let numbers = (0..self.versions.len()).filter(|&number| revision.has(number));
        numbers.map(|number| self.path(number))
    }

    /// Returns the path at which the checkout has `bytes` and the commit `head` does not.
    pub(crate) fn uncommitted_copy_of(&self, bytes: &[u8], head: &str) -> Option<&str> {
        let is_uncommitted =
            |&number: &usize| self.checked_out.has(number) && !self.at(head).has(number);
        let mut numbers = (0..self.versions.len()).filter(is_uncommitted);
        let copy = numbers.find(|&number| !bytes.is_empty() && self.bytes(number) == bytes)?;
        Some(self.path(copy))
    }

    /// Returns `revision` without the files that are `unwanted`.
    pub(crate) fn without(&self, revision: &Revision, unwanted: impl Fn(&str) -> bool) -> Revision {
        let mut rest = revision.clone();
        for (number, version) in self.versions.iter().enumerate() {
            if unwanted(&version.path) {
                rest.set(number, false);
            }
        }
        rest
    }

    /// Returns the bytes of the file at `path` in `revision`.
    pub(crate) fn file_in(&self, revision: &Revision, path: &str) -> Option<Vec<u8>> {
        let mut numbers = 0..self.versions.len();
        let number = numbers.find(|&number| revision.has(number) && self.path(number) == path)?;
        Some(self.bytes(number))
    }

    /// Indexes the files for `claims`, and runs `work` on the result.
    pub(crate) fn with_codebase<T>(
        &self,
        claims: &[&Claim],
        work: impl FnOnce(&Codebase<'_>) -> T,
    ) -> T {
        let paths: Vec<&str> = self.versions.iter().map(|version| &*version.path).collect();
        work(&Codebase::new(&paths, claims, &|number| self.bytes(number)))
    }

    fn bytes(&self, number: usize) -> Vec<u8> {
        let version = &self.versions[number];
        let bytes = match &version.id {
            Some(id) => self
                .contents
                .iter()
                .find_map(|half| half.get(id))
                .map(<[u8]>::to_vec),
            None => self.project.read(&version.path),
        };
        bytes.unwrap_or_default()
    }

    fn number_of(&mut self, path: &str, id: &str) -> usize {
        let key = (path.to_owned(), id.to_owned());
        *self.numbers.entry(key).or_insert_with(|| {
            self.versions.push(Version {
                path: path.to_owned(),
                id: Some(id.to_owned()),
            });
            self.versions.len() - 1
        })
    }

    fn read_contents(&mut self) -> Result<(), Error> {
        let code = self
            .versions
            .iter()
            .filter(|version| version.id.is_some() && is_code(&version.path));
        let ids: Vec<&str> = code.filter_map(|version| version.id.as_deref()).collect();
        let (first_half, second_half) = ids.split_at(ids.len() / 2);
        let read = |ids| self.project.repository.contents(ids, MAX_SOURCE_BYTES);
        let (first, second) = rayon::join(|| read(first_half), || read(second_half));
        self.contents = [first?, second?];
        Ok(())
    }
}
