//! Tests against a real server on loopback, with real folders and git.

mod connections;
mod git;
mod guards;
mod moves;
mod paging;
mod reflections;
mod request_log;
mod roles;
mod runs;
mod secrecy;
mod sign_in;
mod support;
mod turns;
mod webhook;
