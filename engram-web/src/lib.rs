//! The server behind `engram serve`: pages for people, accounts, MCP over HTTP, remote runs and a webhook.
//!
//! It holds no knowledge logic. Each request becomes a [`Memory`](engram_loop::Memory) under the visitor's scope.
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
mod error;
mod guard;
mod markdown;
mod pages;
mod runs;
mod secret;
mod server;
mod sessions;
mod upkeep;
mod visitor;
mod webhook;

pub use accounts::{AccountInfo, Accounts, Right};
pub use error::WebError;
pub use server::{ServeOptions, Server};
pub use webhook::Webhook;

engram_model::opaque_debug!(Accounts, ServeOptions, Server, Webhook);
