//! The one wrapper around the `git` program. Its callers decide when to use it, and never how.

mod command;
mod exchange;
mod proposal;

pub use command::{GitError, Repository};
pub use exchange::Rebase;
pub use proposal::Worktree;
