//! The MCP server, for both generations of the protocol.
//!
//! A call passes through these modules in turn: `server` speaks the protocol, `offer` finds the
//! tool, `arguments` reads what the client sent, a file in `tools` calls the memory, and `reply`
//! bounds the result. With a shared server, `relay` takes the place of all of them.

mod arguments;
mod error;
mod frontmatter;
mod offer;
mod protocol;
mod relay;
mod reply;
mod schema;
mod server;
mod tool;
mod tools;

use std::{io, path::PathBuf, sync::Arc, time::SystemTime};

use engram_loop::{Memory, Options, plumbing::Host};
use engram_model::Checksum;
use offer::{Caller, Offer};
use relay::Relay;
use rmcp::ServerHandler;
use server::Server;

use crate::{project::project_folder, remote::Remote};

/// The settings of [`serve_mcp`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct McpOptions {
    /// How to open the memory. Changes are signed by its actor if it has one that is not a person,
    /// and else by the client's name.
    pub memory: Options,
    /// Hides the tools that write.
    pub read_only: bool,
    /// The folder that the agent works in. A domain that is tied to projects is offered only in
    /// their folders.
    pub project: PathBuf,
    /// The id of the unattended run whose scope and actor apply.
    pub run: Option<String>,
    /// Passes every call on to this server, in place of opening a memory.
    pub remote: Option<Remote>,
}

impl McpOptions {
    /// Returns the settings that offer every tool to an agent in the working folder.
    pub fn new(memory: Options) -> Self {
        Self {
            memory,
            read_only: false,
            project: project_folder(std::env::current_dir().unwrap_or_default()),
            run: None,
            remote: None,
        }
    }
}

/// Returns the names of the tools that can only read, which need no permission.
pub(crate) fn reading_tools() -> impl Iterator<Item = &'static str> {
    let reading = tools::TOOLS
        .iter()
        .filter(|tool| tool.effect == tool::Effect::Reads);
    reading.map(|tool| tool.name)
}

/// Serves MCP with no tools. A plugin's server does so where engram is also installed otherwise.
pub fn serve_no_tools() -> io::Result<()> {
    struct Idle;
    impl ServerHandler for Idle {}
    protocol::serve_on_stdio(Idle)
}

/// Serves MCP on stdin and stdout until the client closes them.
pub fn serve_mcp(options: McpOptions) -> io::Result<()> {
    match options.remote {
        Some(_) if options.read_only => Err(io::Error::other(
            "with a server, the account's rights decide what is read-only; use a reader's token",
        )),
        Some(remote) => protocol::serve_on_stdio(Relay::new(remote)),
        None => protocol::serve_on_stdio(Server::new(local_offer(options))),
    }
}

/// Returns the handler of one request over HTTP, whose tools work under the scope of `memory`.
pub fn mcp_handler(host: Host, memory: Memory) -> impl ServerHandler {
    Server::new(Offer {
        host,
        caller: Caller::Account(memory),
        read_only: false,
    })
}

/// Returns the offer to an agent on this machine.
fn local_offer(mut options: McpOptions) -> Offer {
    options.memory.project = Some(options.project.clone());
    let caller = match options.run {
        Some(_) => Caller::Run,
        None => {
            // An agent never signs as the person whose name the options carry.
            let actor = options.memory.actor.clone();
            Caller::Client {
                actor: actor.filter(|actor| !actor.starts_with("human:")),
                session: unique_session_id(),
            }
        }
    };
    let narrow = move |memory: Memory| match &options.run {
        Some(id) => memory.for_run(id),
        None => Ok(memory.for_project(&options.project)),
    };
    Offer {
        host: Host::narrowed(options.memory, Arc::new(narrow)),
        caller,
        read_only: options.read_only,
    }
}

/// A harness starts one server for each of its sessions, so this process stands for the session.
fn unique_session_id() -> String {
    let process = std::process::id();
    Checksum::of(format!("{process} {:?}", SystemTime::now())).to_string()
}

/// Whether the tool of this name is of no use to a caller who may only read.
pub fn only_writes(name: &str) -> bool {
    tools::TOOLS
        .iter()
        .any(|tool| tool.name == name && tool.effect.extent(|_| false).is_none())
}
