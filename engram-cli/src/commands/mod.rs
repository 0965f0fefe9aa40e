//! Each command's own arguments, its call into the libraries, and its text.

pub(crate) mod affected;
pub(crate) mod agent;
pub(crate) mod change;
pub(crate) mod check;
pub(crate) mod config;
pub(crate) mod domain;
pub(crate) mod evolve;
pub(crate) mod explain;
mod findings;
pub(crate) mod handover;
pub(crate) mod history;
pub(crate) mod import;
pub(crate) mod install;
pub(crate) mod learn;
pub(crate) mod list;
mod loops;
pub(crate) mod manual;
pub(crate) mod pin;
pub(crate) mod read;
pub(crate) mod reflect;
pub(crate) mod search;
pub(crate) mod serve;
pub(crate) mod share;
pub(crate) mod status;
pub(crate) mod tags;
pub(crate) mod users;
mod writing;
