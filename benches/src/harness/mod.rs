//! Runs engram binaries as child processes, and measures them from outside.

mod instance;
mod mcp;
mod nginx;
mod postgres;
mod process;
mod server;
mod vectors;

pub(crate) use instance::{Binaries, Instance, turn_order};
pub(crate) use mcp::{McpServer, tool_call, tool_result};
pub(crate) use nginx::Nginx;
pub(crate) use postgres::Postgres;
pub(crate) use process::{Limits, Measurement, Process, Stop};
pub(crate) use server::{HttpServer, http_client};
pub(crate) use vectors::{give_synthetic_vectors, share_synthetic_vectors};
