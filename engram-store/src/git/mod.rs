//! The one wrapper around the `git` program. Its callers decide when to use it, and never how.

mod call;
mod checkout;
mod commits;
mod operation;
mod past;
mod proposal;
mod remote;
mod repository;
mod trees;

pub use call::GitError;
pub use checkout::Checkout;
pub use commits::{Commit, CommittedFile};
pub use operation::operation_under_way;
pub use past::{Contents, FileEdit, Step};
pub use proposal::Worktree;
pub use remote::{RemoteBranch, clone};
pub use repository::{Repository, user_name};
pub use trees::{Entry, EntryChange};
