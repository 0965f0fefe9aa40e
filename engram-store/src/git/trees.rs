//! Compares, reads and builds trees without touching the checkout's files or its index. All paths
//! here are full paths.

use std::{collections::BTreeMap, path::PathBuf};

use tempfile::TempDir;

use super::{
    call::{Call, GitError},
    repository::Repository,
};

const FILE_MODE: &str = "100644";
const EXECUTABLE_MODE: &str = "100755";
const ABSENT_MODE: &str = "000000";

/// What a tree holds at one path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    mode: String,
    id: String,
}

/// How two trees differ at one path. `None` stands for no file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryChange {
    /// What the first tree holds.
    pub old: Option<Entry>,
    /// What the second tree holds.
    pub new: Option<Entry>,
}

/// An index of our own, in a folder that is removed with it.
struct Scratch<'a> {
    repository: &'a Repository,
    folder: TempDir,
}

impl Entry {
    pub(super) fn read(mode: &str, id: &str) -> Option<Self> {
        (mode != ABSENT_MODE).then(|| Self {
            mode: mode.to_owned(),
            id: id.to_owned(),
        })
    }
}

impl EntryChange {
    /// Whether neither tree holds a symbolic link or a submodule at the path.
    pub fn is_of_plain_file(&self) -> bool {
        let mut entries = self.old.iter().chain(&self.new);
        entries.all(|entry| [FILE_MODE, EXECUTABLE_MODE].contains(&entry.mode.as_str()))
    }
}

impl Repository {
    /// Returns the tree that holds nothing.
    pub fn empty_tree(&self) -> Result<String, GitError> {
        self.git(&["hash-object", "-t", "tree", "--stdin"]).line()
    }

    /// Returns each path at which the trees or commits `old` and `new` differ.
    pub fn differences(
        &self,
        old: &str,
        new: &str,
    ) -> Result<BTreeMap<String, EntryChange>, GitError> {
        let compare = ["diff-tree", "-r", "-z", "--no-renames", old, new, "--"];
        let mut differences = BTreeMap::new();
        for pair in self.git_at_top(&compare).items()?.chunks_exact(2) {
            let fields: Vec<&str> = pair[0].trim_start_matches(':').split(' ').collect();
            if let [old_mode, new_mode, old_id, new_id, _] = fields[..] {
                let difference = EntryChange {
                    old: Entry::read(old_mode, old_id),
                    new: Entry::read(new_mode, new_id),
                };
                differences.insert(pair[1].clone(), difference);
            }
        }
        Ok(differences)
    }

    /// Returns the files of `tree` at `paths`, as a checkout would write them. Paths that the tree
    /// lacks are left out.
    pub fn read_files(
        &self,
        tree: &str,
        paths: &[&str],
    ) -> Result<BTreeMap<String, Vec<u8>>, GitError> {
        let mut files = BTreeMap::new();
        if paths.is_empty() {
            return Ok(files);
        }
        let scratch = Scratch::of(self, tree)?;
        let mut held = scratch.git(&["ls-files", "-z"]).items()?;
        held.sort_unstable();
        let is_held = |path: &&str| {
            held.binary_search_by(|held| held.as_str().cmp(path))
                .is_ok()
        };
        let paths: Vec<&str> = paths.iter().copied().filter(is_held).collect();

        let target = scratch.folder.path().join("files");
        let prefix = format!("--prefix={}/", target.display());
        let checkout = scratch.git(&["checkout-index", &prefix, "-z", "--stdin"]);
        checkout.with_input(ended_by_nul(&paths)).run()?;
        for path in paths {
            let bytes = std::fs::read(target.join(path));
            let bytes = bytes.map_err(|error| GitError::new("checkout-index", error))?;
            files.insert(path.to_owned(), bytes);
        }
        Ok(files)
    }

    /// Stores `bytes` as `git add` would store a file at `path`.
    pub fn store(&self, path: &str, bytes: &[u8]) -> Result<Entry, GitError> {
        let path = format!("--path={path}");
        let store = self.git_at_top(&["hash-object", "-w", "--stdin", &path]);
        Ok(Entry {
            mode: FILE_MODE.to_owned(),
            id: store.with_input(bytes).line()?,
        })
    }

    /// Returns the tree that `tree` becomes when each path gets its entry, or loses it.
    pub fn tree_with(
        &self,
        tree: &str,
        entries: &BTreeMap<String, Option<Entry>>,
    ) -> Result<String, GitError> {
        if entries.is_empty() {
            return self.git(&["rev-parse", &format!("{tree}^{{tree}}")]).line();
        }
        let no_object = "0".repeat(tree.len());
        let mut lines = String::new();
        for (path, entry) in entries {
            lines += &match entry {
                Some(Entry { mode, id }) => format!("{mode} {id}\t{path}\0"),
                None => format!("{ABSENT_MODE} {no_object}\t{path}\0"),
            };
        }
        let scratch = Scratch::of(self, tree)?;
        let update = scratch.git(&["update-index", "-z", "--index-info"]);
        update.with_input(lines).run()?;
        scratch.git(&["write-tree"]).line()
    }

    /// Returns the tree that `tree` becomes with the checkout's own files at `paths`.
    pub fn tree_with_files(&self, tree: &str, paths: &[&str]) -> Result<String, GitError> {
        let scratch = Scratch::of(self, tree)?;
        let update = scratch.git(&["update-index", "--add", "--remove", "-z", "--stdin"]);
        update.with_input(ended_by_nul(paths)).run()?;
        scratch.git(&["write-tree"]).line()
    }

    /// Sets the checkout's index to what `tree` holds at `paths`, and leaves the files.
    pub fn set_index(&self, tree: &str, paths: &[&str]) -> Result<(), GitError> {
        if paths.is_empty() {
            return Ok(());
        }
        self.git_at_top(&["reset", "--quiet", tree])
            .on_paths(paths)
            .run()
    }

    /// Sets the checkout's files at `paths` to what `tree` holds, and the index with them.
    pub fn restore(&self, tree: &str, paths: &[&str]) -> Result<(), GitError> {
        if paths.is_empty() {
            return Ok(());
        }
        let restore = [
            "restore",
            "--quiet",
            "--staged",
            "--worktree",
            "--source",
            tree,
        ];
        self.git_at_top(&restore).on_paths(paths).run()
    }
}

impl<'a> Scratch<'a> {
    fn of(repository: &'a Repository, tree: &str) -> Result<Self, GitError> {
        let folder = tempfile::tempdir().map_err(|error| GitError::new("read-tree", error))?;
        let scratch = Self { repository, folder };
        scratch.git(&["read-tree", tree]).run()?;
        Ok(scratch)
    }

    fn git<'b>(&self, arguments: &[&'b str]) -> Call<'b> {
        self.repository
            .git_at_top(arguments)
            .with_index(&self.index())
    }

    fn index(&self) -> PathBuf {
        self.folder.path().join("index")
    }
}

fn ended_by_nul(paths: &[&str]) -> String {
    paths.iter().flat_map(|path| [path, "\0"]).collect()
}
