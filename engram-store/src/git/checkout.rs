//! Finds the checkout around a folder by git's files alone. Every command asks this, and starting
//! git would take longer than some of them do.

use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use engram_model::Checksum;

/// One working tree of a git repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Checkout {
    top: PathBuf,
    pub(super) git_dir: PathBuf,
    /// The folder that all worktrees of the repository share.
    common_dir: PathBuf,
}

impl Checkout {
    /// Returns the innermost checkout that holds `folder`, which need not exist.
    pub fn around(folder: &Path) -> Option<Self> {
        let existing = folder
            .ancestors()
            .find_map(|above| dunce::canonicalize(above).ok())?;
        existing.ancestors().find_map(Self::at)
    }

    fn at(top: &Path) -> Option<Self> {
        let mut git_dir = top.join(".git");
        // In a worktree or a submodule, `.git` is a file that says where git's folder is.
        if let Ok(pointer) = fs::read_to_string(&git_dir) {
            git_dir = top.join(pointer.strip_prefix("gitdir:")?.trim());
        }
        if !git_dir.join("HEAD").exists() {
            return None;
        }
        let way_to_common = fs::read_to_string(git_dir.join("commondir")).unwrap_or_default();
        Some(Self {
            top: top.to_owned(),
            common_dir: dunce::canonicalize(git_dir.join(way_to_common.trim())).ok()?,
            git_dir,
        })
    }

    /// Returns the checkout's top folder.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// Returns the top folder of the repository's first checkout, from which its worktrees were
    /// made. A bare repository has none, and this checkout's own is returned.
    pub fn main_top(&self) -> &Path {
        let is_in_checkout = self.common_dir.ends_with(".git");
        let main = self.common_dir.parent().filter(|_| is_in_checkout);
        main.unwrap_or(&self.top)
    }

    /// Whether the two are one checkout, or worktrees of one repository.
    pub fn shares_repository_with(&self, other: &Self) -> bool {
        self.common_dir == other.common_dir
    }

    /// Returns the path of `folder` from the top, with a final `/` unless it is empty. It is `None`
    /// for a folder outside of the checkout.
    pub fn prefix_of(&self, folder: &Path) -> Option<String> {
        let names = folder.strip_prefix(&self.top).ok()?.iter();
        Some(
            names
                .map(|name| format!("{}/", name.to_string_lossy()))
                .collect(),
        )
    }

    /// Returns the commits at which the history of a shallow clone is cut off.
    pub fn shallow_commits(&self) -> Vec<String> {
        let list = fs::read_to_string(self.common_dir.join("shallow")).unwrap_or_default();
        list.lines().map(str::to_owned).collect()
    }

    /// Whether the checkout may leave out some of the repository's files.
    pub fn may_be_sparse(&self) -> bool {
        self.git_dir.join("info/sparse-checkout").exists()
    }

    /// Returns what is checked out: a branch, or else a commit.
    pub fn head_name(&self) -> String {
        let head = fs::read_to_string(self.git_dir.join("HEAD"));
        head.unwrap_or_default().trim().to_owned()
    }

    /// Returns a value that changes whenever the head does, and at times when it does not.
    pub fn head_stamp(&self) -> Checksum {
        let mut stamp = Vec::new();
        for file in self.head_files() {
            stamp.extend(fs::read(file).unwrap_or_default());
        }
        // This file can be large, and git replaces it whole.
        let packed = fs::metadata(self.common_dir.join("packed-refs"));
        let packed = packed.ok().map(|file| (file.len(), file.modified().ok()));
        stamp.extend(format!("{packed:?} {:?}", self.shallow_commits()).bytes());
        Checksum::of(stamp)
    }

    /// Returns when the head last moved, more exactly than a commit's time says it.
    pub fn head_moved_at(&self) -> Option<SystemTime> {
        let mut files = self.head_files();
        files.push(self.common_dir.join("packed-refs"));
        let times = files.iter().flat_map(|file| file.metadata()?.modified());
        times.max()
    }

    /// Returns the files that say which commit the head is, in either of git's two formats.
    fn head_files(&self) -> Vec<PathBuf> {
        let head = self.git_dir.join("HEAD");
        let target = fs::read_to_string(&head).unwrap_or_default();
        let mut files = vec![
            head,
            self.git_dir.join("reftable/tables.list"),
            self.common_dir.join("reftable/tables.list"),
        ];
        if let Some(reference) = target.strip_prefix("ref:") {
            files.push(self.common_dir.join(reference.trim()));
        }
        files
    }
}
