//! The one wrapper around the `git` program. Its callers decide when to use it, and never how.

mod call;
mod commits;
mod operation;
mod proposal;
mod remote;
mod repository;
mod trees;

pub use call::GitError;
pub use commits::{Commit, CommittedFile};
pub use operation::operation_under_way;
pub use proposal::Worktree;
pub use remote::{RemoteBranch, clone};
pub use repository::{Repository, user_name};
pub use trees::{Entry, EntryChange};
