//! The user's data folder, and the identities on which its records hang.

mod folder;
mod identity;
mod registry;
mod transfer;
mod tree;
mod writing;

pub use folder::DataDir;
pub use identity::{DomainId, Identified};
pub(crate) use registry::Registry;
pub use tree::Tree;
