//! The handlers of the pages. Each asks the visitor's memory and fills a template.

pub(crate) mod accounts;
pub(crate) mod change;
pub(crate) mod consent;
pub(crate) mod domain;
pub(crate) mod engram;
pub(crate) mod files;
pub(crate) mod github_sign_in;
pub(crate) mod history;
pub(crate) mod inbox;
pub(crate) mod learning;
mod loops;
pub(crate) mod maintenance;
pub(crate) mod not_found;
pub(crate) mod page_list;
pub(crate) mod people;
pub(crate) mod reflection;
pub(crate) mod search;
pub(crate) mod sign_in;
mod visit;
