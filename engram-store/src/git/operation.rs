//! Tells whether git is in the middle of something in a checkout. Every write asks this, so it
//! looks at git's files and seldom starts a process.

use std::path::{Path, PathBuf};

use super::call::Call;

/// What git keeps in its folder during each operation whose end resets the checkout's files.
const MARKERS: [(&str, &str); 7] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("sequencer", "cherry-pick or revert"),
    ("BISECT_LOG", "bisect"),
];

/// Returns the name of the operation that is under way in the checkout that holds `folder`.
pub fn operation_under_way(folder: &Path) -> Option<&'static str> {
    let git_dir = folder.ancestors().find_map(git_dir_of)?;
    // The reftable format keeps the markers that are references in a database.
    let has_reftable = git_dir.join("reftable").exists();
    let is_set = |marker: &str| {
        let is_reference = has_reftable && marker.ends_with("_HEAD");
        git_dir.join(marker).exists()
            || (is_reference && Call::new(folder, &["rev-parse", "--verify", marker]).succeeds())
    };
    let (_, operation) = MARKERS.into_iter().find(|(marker, _)| is_set(marker))?;
    Some(operation)
}

/// Returns git's folder if `folder` is the top of a checkout. A linked worktree or a submodule has
/// a file that names it.
fn git_dir_of(folder: &Path) -> Option<PathBuf> {
    let dot_git = folder.join(".git");
    if dot_git.is_dir() {
        return Some(dot_git);
    }
    let link = std::fs::read_to_string(dot_git).ok()?;
    Some(folder.join(link.strip_prefix("gitdir:")?.trim()))
}
