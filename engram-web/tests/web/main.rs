//! Tests against a real server on loopback, with real folders and git.

mod accounts;
mod changes;
mod connections;
mod findings;
mod forms;
mod git;
mod guards;
mod moves;
mod paging;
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
