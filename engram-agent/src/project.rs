//! Tells which project an agent works on.

use std::path::PathBuf;

use engram_store::plumbing::Checkout;

/// Claude Code names the folder in which the session began. Its working folder follows the agent.
const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";

/// Returns the project's folder for an agent that is now in `working_folder`.
pub(crate) fn project_folder(working_folder: PathBuf) -> PathBuf {
    match std::env::var_os(PROJECT_VARIABLE).filter(|folder| !folder.is_empty()) {
        Some(first_folder) => choose(first_folder.into(), working_folder),
        None => working_folder,
    }
}

/// Knowledge follows the branch, so an agent that has gone into another worktree of its project
/// works on that one.
fn choose(first_folder: PathBuf, working_folder: PathBuf) -> PathBuf {
    match (
        Checkout::around(&first_folder),
        Checkout::around(&working_folder),
    ) {
        (Some(first), Some(now)) if first != now && first.shares_repository_with(&now) => {
            working_folder
        }
        _ => first_folder,
    }
}
