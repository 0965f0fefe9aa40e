//! The MCP server, for both generations of the protocol.

mod arguments;
mod calls;
mod learn;
mod reply;
mod tools;

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError, mpsc::SyncSender},
};

use engram_loop::{Handover, Memory, Options, Scope};
use engram_model::text::excerpt;
use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::{RequestContext, ServerInitializeError},
};
use tools::{Effect, TOOLS, Tool};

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
}

impl McpOptions {
    /// Every tool, for an agent in the working folder.
    pub fn new(memory: Options) -> Self {
        Self { memory, read_only: false, run: None, project: std::env::current_dir().unwrap_or_default() }
    }
}

/// Serves on stdin and stdout until the client closes them.
pub fn serve_mcp(options: McpOptions) -> std::io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let served = runtime.block_on(async {
        match Server(Arc::new(State { options, opened: Mutex::default(), session: session() }))
            .serve(rmcp::transport::stdio())
            .await
        {
            Ok(running) => running.waiting().await.map(drop).map_err(std::io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(std::io::Error::other(error.to_string())),
        }
    });
    runtime.shutdown_background();
    served
}

struct Server(Arc<State>);

struct State {
    options: McpOptions,
    opened: Mutex<Option<Opened>>,
    session: String,
}

/// A harness starts one server for each of its sessions.
fn session() -> String {
    engram_model::Checksum::of(format!("{} {:?}", std::process::id(), std::time::SystemTime::now()))
        .to_string()
}

struct Opened {
    config: Option<Vec<u8>>,
    memory: Memory,
    embedder: SyncSender<()>,
}

impl State {
    /// The memory, opened anew whenever the config file has changed. Each use wakes the background embedder.
    fn memory(&self) -> Result<(Memory, SyncSender<()>), engram_loop::Error> {
        let config = std::fs::read(&self.options.memory.home.config).ok();
        let mut slot = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        let opened = match slot.take().filter(|opened| opened.config == config) {
            Some(opened) => opened,
            None => {
                let memory = Memory::open(self.options.memory.clone())?;
                let memory = self
                    .options
                    .run
                    .as_ref()
                    .map_or_else(|| Ok(memory.for_project(&self.options.project)), |id| memory.for_run(id))?;
                Opened { config, embedder: memory.embed_in_background(), memory }
            }
        };
        let opened = slot.insert(opened);
        Ok((opened.memory.clone(), opened.embedder.clone()))
    }

    fn tools(&self) -> impl Iterator<Item = &'static Tool> {
        let routes = self.memory().map(|(memory, _)| memory.routes()).unwrap_or_default();
        let (writes, is_run) = (!self.options.read_only, self.options.run.is_some());
        let is_on = move |name| match name {
            "journal" => !is_run && routes.iter().any(|route| route.journal != Handover::Off),
            "reflect" | "write_reflection" | "discuss" => routes.iter().any(|route| route.reflection),
            "learn" => routes.iter().any(|route| route.learn),
            "delete_engram" | "move_engram" | "split_engram" | "undo_change" => !is_run,
            _ => true,
        };
        TOOLS.iter().filter(move |tool| {
            (writes || matches!(tool.effect, Effect::Reads | Effect::MayFix)) && is_on(tool.name)
        })
    }

    fn call(&self, request: CallToolRequestParams, client: String) -> Result<String, String> {
        let Some(tool) = self.tools().find(|tool| tool.name == request.name) else {
            return Err(format!(
                "there is no tool `{}` here; tools/list shows those that there are",
                excerpt(&request.name, 60)
            ));
        };
        let arguments = arguments::Arguments::read(tool, request.arguments.unwrap_or_default())?;
        let (memory, embedder) = self.memory().map_err(|error| error.to_string())?;
        let mut scope = Scope::agent(
            self.options.memory.actor.clone().filter(|actor| !actor.starts_with("human:")).unwrap_or(client),
        );
        scope.read.clone_from(&memory.scope().read);
        scope.session = arguments.owned("session").or_else(|| Some(self.session.clone()));
        let scope = if self.options.run.is_some() { memory.scope().clone() } else { scope };
        let reply = (tool.call)(
            &memory.scoped(if self.options.read_only { scope.read_only() } else { scope }),
            &arguments,
        );
        // A notice says that vectors are missing, and a change may have made some so.
        if tool.effect != Effect::Reads || reply.as_ref().is_ok_and(|reply| reply.get("notices").is_some()) {
            _ = embedder.try_send(());
        }
        reply.map(reply::bounded).map_err(|error| error.to_string())
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("engram", env!("CARGO_PKG_VERSION")))
            .with_instructions(crate::briefing::instructions(
                self.0.memory().ok().map(|(memory, _)| memory).as_ref(),
            ))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = self.0.tools().map(|tool| tool.describe(self.0.options.read_only)).collect();
        Ok(ListToolsResult::with_all_items(tools).with_ttl_ms(0).with_cache_scope(CacheScope::Private))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        // A client can't pass for a person by its name.
        let clean =
            |text: &str| excerpt(text, 60).replace(|c: char| !c.is_alphanumeric() && !"-_.".contains(c), "-");
        let client = context
            .client_info()
            .map_or("mcp/unknown".into(), |info| format!("{}/{}", clean(&info.name), clean(&info.version)));
        let state = self.0.clone();
        let answer = tokio::task::spawn_blocking(move || state.call(request, client)).await;
        Ok(match answer.unwrap_or_else(|crash| Err(crash.to_string())) {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(text) => {
                CallToolResult::error(vec![ContentBlock::text(&text[..text.floor_char_boundary(4000)])])
            }
        }
        .into())
    }
}
