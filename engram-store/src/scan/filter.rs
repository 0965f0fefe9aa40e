//! Which files and folders of a domain count as notes.

use std::{fs, path::Path};

use engram_model::{
    Manifest,
    text::{decode, is_note_file, split_path},
};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// The file at a domain's root that lists what to leave out, in the syntax of `.gitignore`.
pub(crate) const IGNORE_FILE: &str = ".engramignore";
/// Build tools put a file of this name in their output folders.
pub(crate) const CACHE_TAG: &str = "CACHEDIR.TAG";
/// The folders in which Logseq keeps old copies of its pages.
const OLD_COPIES: [&str; 2] = ["logseq/bak", "logseq/version-files"];

/// How many folders deep a note may lie. The cost of its names grows with the square of its depth,
/// and some thousand levels down the system refuses its path.
pub(crate) const MAX_DEPTH: usize = 256;

/// The rules that leave files of one domain out.
pub(crate) struct Filter<'a> {
    root: &'a Path,
    ignored: Gitignore,
}

impl<'a> Filter<'a> {
    /// Reads the ignore file of the domain at `root`.
    pub(crate) fn new(root: &'a Path) -> Self {
        let file = root.join(IGNORE_FILE);
        // Reading anything but a regular file, such as a named pipe, could block for ever.
        let bytes = if file.is_file() {
            fs::read(&file).unwrap_or_default()
        } else {
            Vec::new()
        };
        let mut builder = GitignoreBuilder::new("");
        for line in decode(&bytes).split(['\n', '\r']) {
            // As in git, a pattern that is not valid matches nothing.
            if builder.add_line(None, line).is_err() {
                tracing::debug!("a pattern in {IGNORE_FILE} is not valid");
            }
        }
        Self {
            root,
            ignored: builder.build().unwrap_or_else(|_| Gitignore::empty()),
        }
    }

    /// Whether `path` itself is left out. The folders above it are not looked at.
    pub(crate) fn ignores(&self, path: &str, is_folder: bool) -> bool {
        (is_folder && holds_old_copies(Path::new(path)))
            || self.ignored.matched(path, is_folder).is_ignore()
    }

    /// Whether a scan would list a regular file at `path` as a note.
    pub(crate) fn would_list(&self, path: &str) -> bool {
        let (_, name) = split_path(path);
        is_note(name)
            && !is_conflict_copy(name)
            && !path.eq_ignore_ascii_case(Manifest::PATH)
            && self.lets_through(path)
    }

    /// Whether neither the file at `path` nor a folder above it is left out.
    pub(crate) fn lets_through(&self, path: &str) -> bool {
        let (folder, _) = split_path(path);
        let mut folders_above = Path::new(folder)
            .ancestors()
            .filter(|folder| !folder.as_os_str().is_empty());
        path.matches('/').count() <= MAX_DEPTH
            && !path.split('/').any(is_skipped)
            && !folders_above.any(|folder| {
                holds_old_copies(folder) || self.root.join(folder).join(CACHE_TAG).exists()
            })
            && !Path::new(path).has_root()
            && !self
                .ignored
                .matched_path_or_any_parents(path, false)
                .is_ignore()
    }
}

fn holds_old_copies(folder: &Path) -> bool {
    OLD_COPIES.iter().any(|ending| folder.ends_with(ending))
}

/// Whether a file or folder of this name is never looked at.
pub(crate) fn is_skipped(name: &str) -> bool {
    name.starts_with('.') || name == "node_modules"
}

/// Whether `name` is that of a note, and not of the lock file that Word keeps beside one.
pub(crate) fn is_note(name: &str) -> bool {
    is_note_file(name) && !name.starts_with("~$")
}

/// Whether `name` is one that Syncthing, Dropbox, Nextcloud, ownCloud or Obsidian Sync gives to a
/// conflicting version of a file.
pub(crate) fn is_conflict_copy(name: &str) -> bool {
    // This runs for every note, so nearly all names are ruled out before one is copied.
    if !name.contains("onflict") && !name.contains("ONFLICT") {
        return false;
    }
    let name = name.to_ascii_lowercase();
    let has_date_after = |marker: &str| {
        name.split_once(marker)
            .is_some_and(|(_, rest)| rest.starts_with(char::is_numeric))
    };
    let says_so_in_brackets = name
        .rsplit_once('(')
        .is_some_and(|(_, rest)| rest.contains("conflicted copy"));
    says_so_in_brackets || has_date_after(".sync-conflict-") || has_date_after("_conflict-20")
}
