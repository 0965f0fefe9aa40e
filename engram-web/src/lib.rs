//! The server behind `engram serve`: pages for people, accounts, MCP over HTTP, remote runs and
//! a webhook.
//!
//! It holds no knowledge logic. Each request becomes a [`Memory`](engram_loop::Memory) under the
//! visitor's scope. Describe a server with [`ServeOptions`], bind it with [`Server::bind`], and
//! start it with [`Server::run`]. [`Accounts`] says who may use it.
//!
//! ```
//! use engram_loop::{Home, Options};
//! use engram_web::{ServeOptions, Server};
//!
//! # let dir = tempfile::tempdir()?;
//! let mut options = ServeOptions::new(Options::new(Home::at(dir.path())));
//! options.listen.set_port(0);
//! let server = Server::bind(options)?;
//! assert!(server.link().contains("/sign-in?code="));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod accounts;
mod api;
mod app;
mod connections;
mod cookie;
mod error;
mod fields;
mod github;
mod guard;
mod html;
mod markdown;
mod mcp;
mod metrics;
mod oauth;
mod options;
mod pages;
mod readiness;
mod receipts;
mod refusal;
mod relay;
mod request_log;
mod router;
mod runs;
mod secret;
mod server;
mod sessions;
mod site;
mod throttle;
mod troubles;
mod turns;
mod upkeep;
mod visitor;
mod webhook;

pub use accounts::{AccountInfo, Accounts, Right};
use engram_store::plumbing::sync;
pub use error::WebError;
pub use github::DeviceLink;
pub use options::ServeOptions;
pub use server::Server;
pub use webhook::Webhook;
