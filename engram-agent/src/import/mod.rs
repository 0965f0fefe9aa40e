//! Finds what a user has already written for coding agents, and what those agents have recorded.
//!
//! `sources` knows where each agent keeps its instructions and its memory, `passages` cuts such a
//! file into engrams, and `sessions` and `transcript` read past sessions. Nothing here writes.

mod passages;
mod sessions;
mod sources;
mod transcript;

use std::path::{Path, PathBuf};

use engram_loop::plumbing::{Passage, Transcript};
use engram_store::plumbing::{Checkout, Repository};

use crate::Harness;

/// The folders in which an import looks.
#[derive(Debug)]
pub struct Places {
    /// The top of the checkout in which the user works, or else the working folder.
    project: PathBuf,
    /// The folders of the domains. A note that lies in one is not imported.
    pub domains: Vec<PathBuf>,
    checkout: Option<Checkout>,
    user_home: PathBuf,
    claude_home: PathBuf,
    codex_home: PathBuf,
    gemini_home: PathBuf,
}

impl Places {
    /// Returns the places of the user at `user_home`, who works in `folder`. It follows the
    /// variables with which the agents' own folders can be moved.
    pub fn new(folder: &Path, user_home: &Path) -> Self {
        let folder_of = |harness: Harness| {
            let profile = harness.profile();
            profile.folder_of_user(user_home, (profile.moved_folder)().as_deref())
        };
        let checkout = Checkout::around(folder);
        let project = checkout.as_ref().map_or(folder, Checkout::top);
        Self {
            project: dunce::canonicalize(project).unwrap_or_else(|_| project.to_owned()),
            checkout,
            domains: Vec::new(),
            user_home: user_home.to_owned(),
            claude_home: folder_of(Harness::ClaudeCode),
            codex_home: folder_of(Harness::Codex),
            gemini_home: folder_of(Harness::Gemini),
        }
    }

    /// Returns the instructions and memories as passages, and a notice for each file that could not
    /// be read.
    pub fn passages(&self) -> (Vec<Passage>, Vec<String>) {
        passages::read_all(self, sources::find(self))
    }

    /// Returns the project's past sessions, the latest first.
    pub fn transcripts(&self) -> Vec<Transcript> {
        sessions::find(self)
    }

    fn project_name(&self) -> String {
        let main = self
            .checkout
            .as_ref()
            .map_or(&*self.project, Checkout::main_top);
        main.file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    /// Returns the project's folder, and those of its other worktrees.
    fn project_folders(&self) -> Vec<PathBuf> {
        let mut folders = vec![self.project.clone()];
        if let Some(checkout) = &self.checkout {
            let worktrees = Repository::of(checkout).worktrees().unwrap_or_default();
            folders.extend(worktrees.into_iter().filter(|top| *top != self.project));
        }
        folders
    }

    /// Returns the folders in which Claude Code keeps what it knows of the project.
    fn claude_projects(&self) -> Vec<PathBuf> {
        let folders = self.project_folders().into_iter();
        folders
            .map(|folder| self.claude_home.join("projects").join(claude_name(&folder)))
            .collect()
    }

    /// Returns the folders in which Gemini keeps what it knows of the project.
    fn gemini_projects(&self) -> Vec<PathBuf> {
        let registry = std::fs::read(self.gemini_home.join("projects.json")).unwrap_or_default();
        let registry: serde_json::Value = serde_json::from_slice(&registry).unwrap_or_default();
        let names = registry.get("projects").unwrap_or(&registry).as_object();
        let folders = self.project_folders();
        let is_ours = |folder: &str| folders.iter().any(|top| Path::new(folder).starts_with(top));
        names
            .into_iter()
            .flatten()
            .filter(|(folder, _)| is_ours(folder))
            .filter_map(|(_, name)| Some(self.gemini_home.join("tmp").join(name.as_str()?)))
            .collect()
    }
}

/// Returns the name by which Claude Code knows a working folder.
fn claude_name(folder: &Path) -> String {
    let path = folder.to_string_lossy();
    path.replace(|character: char| !character.is_ascii_alphanumeric(), "-")
}

/// Returns the files under `folder` whose names end in one of `endings`, in order.
fn files_under(folder: &Path, endings: &[&str]) -> Vec<PathBuf> {
    let walk = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .build();
    let mut files: Vec<PathBuf> = walk.flatten().map(ignore::DirEntry::into_path).collect();
    files.retain(|file| {
        let name = file.to_string_lossy();
        file.is_file() && endings.iter().any(|ending| name.ends_with(ending))
    });
    files.sort();
    files
}
