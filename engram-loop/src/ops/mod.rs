//! The operations that read. Each is a function of a caller and a request, with a typed result.

pub(crate) mod affected;
pub(crate) mod attachment;
pub(crate) mod context;
pub(crate) mod evidence;
pub(crate) mod evolve;
pub(crate) mod find;
pub(crate) mod handover;
mod heirs;
pub(crate) mod hits;
pub(crate) mod lineage;
pub(crate) mod list;
pub(crate) mod log;
pub(crate) mod meaning;
pub(crate) mod pages;
pub(crate) mod pins;
pub(crate) mod query;
pub(crate) mod rank;
pub(crate) mod read;
pub(crate) mod recall;
pub(crate) mod routes;
pub(crate) mod search;
pub(crate) mod status;
pub(crate) mod tags;
pub(crate) mod titles;
