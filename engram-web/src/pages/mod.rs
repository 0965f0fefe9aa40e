//! The handlers of the pages. Each asks the visitor's memory and fills a template.

pub(crate) mod engram;
pub(crate) mod learning;
pub(crate) mod maintenance;
pub(crate) mod page_list;
pub(crate) mod people;
pub(crate) mod reflection;
pub(crate) mod search;
pub(crate) mod sign_in;
mod visit;
