//! How a coding agent reaches engram: the MCP server, the hooks, and their installer.
//!
//! Everything here is a thin call into [`engram_loop::Memory`], worded for an agent.
//!
//! ```
//! use engram_loop::{Home, Memory, Options};
//!
//! # let dir = tempfile::tempdir()?;
//! let memory = Memory::open(Options::new(Home::at(dir.path())))?;
//! assert!(engram_agent::briefing(&memory).contains("search_engrams"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod briefing;
mod harness;
mod hook;
mod host;
mod install;
mod mcp;
mod remote;

pub use briefing::briefing;
pub use harness::Harness;
pub use hook::{Hook, run_hook, run_remote_hook};
pub use install::{InstallError, Installed, Installer};
pub use mcp::{McpOptions, serve_mcp};
pub use remote::Remote;

/// What `engram-web` needs of this crate.
#[doc(hidden)]
pub mod plumbing {
    pub use crate::{
        hook::answer_hook,
        host::Host,
        mcp::mcp_handler,
        remote::{Assignment, Step, Wish},
    };
}

use plumbing::{Assignment, Host, Step, Wish};
engram_model::opaque_debug!(Assignment, Host, McpOptions, Remote, Step, Wish);
