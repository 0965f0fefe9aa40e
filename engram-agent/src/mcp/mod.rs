//! The MCP server, for both generations of the protocol.

mod arguments;
mod calls;
mod learn;
mod offer;
mod relay;
mod reply;
mod tools;

use std::{path::PathBuf, sync::Arc};

use engram_loop::{Memory, Options};
use engram_model::{Checksum, text::excerpt};
use offer::{Caller, Offer};
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock,
        Implementation, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::{RequestContext, ServerInitializeError},
};

use crate::{Remote, host::Host};

/// How to serve.
#[derive(Clone)]
#[non_exhaustive]
pub struct McpOptions {
    /// Opens the memory. Changes are signed by its actor if it has one, and else by the client's name.
    pub memory: Options,
    /// Hides the tools that write.
    pub read_only: bool,
    /// The folder that the agent works in, which decides whether a domain that is tied to projects is offered.
    pub project: PathBuf,
    /// The unattended run whose scope and actor apply.
    pub run: Option<String>,
    /// Passes every call on to this server, in place of opening a memory.
    pub remote: Option<Remote>,
}

impl McpOptions {
    /// Every tool, for an agent in the working folder.
    pub fn new(memory: Options) -> Self {
        Self {
            memory,
            read_only: false,
            run: None,
            remote: None,
            project: std::env::current_dir().unwrap_or_default(),
        }
    }
}

/// Serves on stdin and stdout until the client closes them.
pub fn serve_mcp(
    McpOptions {
        memory,
        read_only,
        project,
        run,
        remote,
    }: McpOptions,
) -> std::io::Result<()> {
    if let Some(remote) = remote {
        return match read_only {
            true => Err(std::io::Error::other(
                "with a server, the account's rights decide what is read-only; use a reader's token",
            )),
            false => serve(relay::Relay(remote)),
        };
    }
    // A harness starts one server for each of its sessions.
    let session = Checksum::of(format!(
        "{} {:?}",
        std::process::id(),
        std::time::SystemTime::now()
    ))
    .to_string();
    let caller = match run {
        Some(_) => Caller::Run,
        None => Caller::Client {
            actor: memory
                .actor
                .clone()
                .filter(|actor| !actor.starts_with("human:")),
            session,
        },
    };
    let narrow = move |memory: Memory| {
        run.as_ref()
            .map_or_else(|| Ok(memory.for_project(&project)), |id| memory.for_run(id))
    };
    serve(Server(Arc::new(Offer {
        host: Host::narrowed(memory, Arc::new(narrow)),
        caller,
        read_only,
    })))
}

/// The tools under the scope of `memory`, for one request over HTTP.
#[doc(hidden)]
pub fn mcp_handler(host: Host, memory: Memory) -> impl ServerHandler {
    let read_only = memory.scope().write.as_ref().is_some_and(Vec::is_empty);
    Server(Arc::new(Offer {
        host,
        caller: Caller::Account(memory),
        read_only,
    }))
}

fn serve(handler: impl ServerHandler) -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()?;
    let served = runtime.block_on(async {
        match handler.serve(rmcp::transport::stdio()).await {
            Ok(running) => running
                .waiting()
                .await
                .map(drop)
                .map_err(std::io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(std::io::Error::other(error.to_string())),
        }
    });
    runtime.shutdown_background();
    served
}

fn info(instructions: String) -> ServerConfig {
    ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
        .with_server_info(Implementation::new("engram", env!("CARGO_PKG_VERSION")))
        .with_instructions(instructions)
}

fn listing(tools: Vec<rmcp::model::Tool>) -> ListToolsResult {
    ListToolsResult::with_all_items(tools)
        .with_ttl_ms(0)
        .with_cache_scope(CacheScope::Private)
}

async fn answer(
    call: impl FnOnce() -> Result<String, String> + Send + 'static,
) -> Result<CallToolResponse, ErrorData> {
    Ok(match tokio::task::spawn_blocking(call)
        .await
        .unwrap_or_else(|crash| Err(crash.to_string()))
    {
        Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
        Err(text) => CallToolResult::error(vec![ContentBlock::text(
            &text[..text.floor_char_boundary(4000)],
        )]),
    }
    .into())
}

struct Server(Arc<Offer>);

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        info(crate::briefing::instructions(
            &self
                .0
                .memory()
                .map(|memory| memory.routes())
                .unwrap_or_default(),
        ))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(listing(
            self.0
                .tools(self.0.memory().ok().as_ref())
                .map(|tool| tool.describe(self.0.read_only))
                .collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        // A client can't pass for a person by its name.
        let clean = |text: &str| {
            excerpt(text, 60).replace(|c: char| !c.is_alphanumeric() && !"-_.".contains(c), "-")
        };
        let client = context.client_info().map_or("mcp/unknown".into(), |info| {
            format!("{}/{}", clean(&info.name), clean(&info.version))
        });
        let offer = self.0.clone();
        answer(move || offer.call(request, client)).await
    }
}
