//! Which code a domain describes.

use std::{
    fs,
    path::{Path, PathBuf},
};

use engram_code::plumbing::is_code;
use engram_model::text::is_note_file;
use engram_store::plumbing::{Checkout, Repository};

use crate::{caller::Caller, domain::Domain};

/// A larger file is data, or was generated.
pub(super) const MAX_SOURCE_BYTES: usize = 2 << 20;

/// A checkout, or a folder of one, whose code a domain describes.
#[derive(Clone)]
pub(crate) struct Project {
    pub(crate) checkout: Checkout,
    pub(crate) repository: Repository,
    /// The folder of the code, from the top of the checkout.
    code_prefix: String,
    /// The domain's folder from the top of the checkout, if it lies there.
    pub(super) notes_prefix: Option<String>,
}

/// Returns the projects of `domain`: the folders that its `projects` setting names, or else the
/// checkout that it lies in. Also returns those of the folders that are in no repository.
pub(crate) fn projects_of(caller: &Caller, domain: &Domain) -> (Vec<Project>, Vec<PathBuf>) {
    let root = domain.folder.root();
    let folders = domain.settings.project_folders();
    // For a project's own domain, the setting lists the other clones that have a copy of it.
    if folders.is_empty() || domain.manifest().is_of_project() {
        let own =
            Checkout::around(root).map(|checkout| Project::new(checkout, String::new(), root));
        return (Vec::from_iter(own), Vec::new());
    }

    let mut projects = Vec::new();
    let mut missing = Vec::new();
    for folder in folders {
        let checkout = Checkout::around(&folder).filter(|_| folder.exists());
        let Some(checkout) = checkout else {
            missing.push(folder);
            continue;
        };
        let prefix = checkout.prefix_of(&folder).unwrap_or_default();
        let in_use = caller.shared.checkout.clone();
        let in_use = in_use.filter(|in_use| in_use.shares_repository_with(&checkout));
        projects.push(Project::new(in_use.unwrap_or(checkout), prefix, root));
    }
    (projects, missing)
}

impl Project {
    fn new(checkout: Checkout, code_prefix: String, domain_root: &Path) -> Self {
        let is_inside = Checkout::around(domain_root).as_ref() == Some(&checkout);
        Self {
            notes_prefix: checkout.prefix_of(domain_root).filter(|_| is_inside),
            repository: Repository::of(&checkout),
            checkout,
            code_prefix,
        }
    }

    /// Returns the project's folder.
    pub(crate) fn folder(&self) -> PathBuf {
        self.checkout.top().join(&self.code_prefix)
    }

    /// Whether the file at `path`, from the top of the checkout, is the project's and no note.
    pub(crate) fn has(&self, path: &str) -> bool {
        let mut notes_prefix = self.notes_prefix.iter();
        let is_note = notes_prefix.any(|prefix| path.starts_with(prefix)) && is_note_file(path);
        path.starts_with(&self.code_prefix) && !is_note
    }

    /// Whether that file shows that the project has code. A hidden one does not, since a repository
    /// of nothing but notes has a `.gitignore` too.
    pub(super) fn has_as_code(&self, path: &str) -> bool {
        self.has(path) && !path.starts_with('.') && is_code(path)
    }

    /// Reads a file of the checkout. It is `None` for what is no plain file, and empty for a file
    /// that is too large to be source code.
    pub(crate) fn read(&self, path: &str) -> Option<Vec<u8>> {
        let file = self.checkout.top().join(path);
        let metadata = file.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
        if metadata.len() > MAX_SOURCE_BYTES as u64 {
            return Some(Vec::new());
        }
        fs::read(file).ok()
    }
}
