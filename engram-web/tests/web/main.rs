//! Tests against a real server on loopback, with real folders and git.
//!
//! `.ci/postgres` runs them again with each site in a database, and with those that need one.

mod accounts;
mod changes;
mod connections;
mod database;
mod findings;
mod forms;
mod git;
mod github;
mod guards;
mod moves;
mod oauth;
mod paging;
mod probes;
mod reading;
mod reflections;
mod request_log;
mod roles;
mod runs;
mod secrecy;
mod sign_in;
mod support;
mod turns;
mod webhook;
