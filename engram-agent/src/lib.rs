//! How a coding agent reaches engram: the MCP server, the hooks, and their installer.
//!
//! A *harness* is the program that runs a coding agent, such as Claude Code; see [`Harness`].
//!
//! - [`serve_mcp`] gives the agent tools to search and change its memory.
//! - [`run_hook`] answers the harness when a session starts, a prompt is sent, a tool has run or
//!   a turn ends.
//! - [`briefing()`] is the text with which a session starts.
//! - [`Installer`] puts the server and the hooks into a harness's settings, and tries them.
//! - [`Remote`] sends that work to a shared server in place of the local folders.
//!
//! This crate only builds requests for [`engram_loop::Memory`] and words the results for an agent.
//! `Memory` decides what the agent may do.
//!
//! ```
//! use engram_loop::{Home, Memory, Options};
//!
//! # let dir = tempfile::tempdir()?;
//! let memory = Memory::open(Options::new(Home::at(dir.path())))?;
//! assert!(engram_agent::briefing(&memory).contains("search_engrams"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod additions;
mod briefing;
#[cfg(test)]
mod fixture;
mod harness;
mod hook;
mod import;
mod install;
mod log;
mod mcp;
mod project;
mod remote;
mod standing;

pub use briefing::{briefing, sharing_lines};
pub use harness::Harness;
pub use hook::{Hook, run_hook, run_remote_hook};
pub use install::{Diagnosis, InstallError, Installed, Installer};
pub use mcp::{McpOptions, serve_mcp};
pub use remote::Remote;

/// What `engram-web` and the command need of this crate. It is private to the workspace, and any release may
/// change it.
#[doc(hidden)]
pub mod plumbing {
    pub use engram_loop::plumbing::Host;

    pub use crate::{
        hook::answer_hook,
        import::Places,
        mcp::{mcp_handler, only_writes, serve_no_tools},
        remote::{Assignment, RunRequest, Step},
        standing::{Standing, Suggestion},
    };
}
