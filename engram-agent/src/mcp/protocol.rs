//! The MCP messages and the transport that the local server and the relay have in common.

use std::{io, time::Instant};

use rmcp::{
    ServerHandler, ServiceExt,
    model::{
        CacheScope, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, ServerCapabilities, ServerConfig, Tool,
    },
    service::ServerInitializeError,
};

use super::{error::CallError, tools};
use crate::log::{self, Outcome};

/// The most bytes of an error's message.
const MAX_ERROR_BYTES: usize = 4000;

/// Serves `handler` until the client closes stdin.
pub(super) fn serve_on_stdio(handler: impl ServerHandler) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()?;
    let served = runtime.block_on(async {
        match handler.serve(rmcp::transport::stdio()).await {
            Ok(running) => {
                running.waiting().await.map_err(io::Error::other)?;
                Ok(())
            }
            // A client may leave before it has said anything.
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error.to_string())),
        }
    });
    // Dropping the runtime would wait for calls whose answers nobody is left to read.
    runtime.shutdown_background();
    served
}

/// Returns what the server says about itself when a client connects.
pub(super) fn server_config(instructions: String) -> ServerConfig {
    ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
        .with_server_info(Implementation::new("engram", env!("CARGO_PKG_VERSION")))
        .with_instructions(instructions)
}

/// Returns the answer to `tools/list`. It must not be cached, since the list depends on the
/// caller and changes with the manifests.
pub(super) fn tool_list(tools: Vec<Tool>) -> ListToolsResult {
    ListToolsResult::with_all_items(tools)
        .with_ttl_ms(0)
        .with_cache_scope(CacheScope::Private)
}

/// Runs a call of the tool `name` on a thread where it may block, logs it, and returns the answer
/// to `tools/call`.
///
/// A failure becomes a result that is marked as an error, and not an error of the protocol, so that
/// the agent gets to read it.
pub(super) async fn answer_call(
    name: &str,
    call: impl FnOnce() -> Result<String, CallError> + Send + 'static,
) -> CallToolResponse {
    let started = Instant::now();
    // What the call logs belongs to the request that is being served.
    let span = tracing::Span::current();
    let reply = tokio::task::spawn_blocking(move || span.in_scope(call))
        .await
        .unwrap_or_else(|crash| Err(crash.into()));
    log_call(name, &reply, started);

    let result = match reply {
        Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
        Err(error) => {
            let mut message = error.to_string();
            message.truncate(message.floor_char_boundary(MAX_ERROR_BYTES));
            CallToolResult::error(vec![ContentBlock::text(message)])
        }
    };
    result.into()
}

fn log_call(name: &str, reply: &Result<String, CallError>, started: Instant) {
    // A name that is no tool's is the client's own text, which must not reach the log.
    let tool = tools::named(name).map_or("unknown", |tool| tool.name);
    let outcome = match reply {
        Ok(_) => Outcome::Ok,
        Err(error) => error
            .kind()
            .map_or(Outcome::FailedOnServer, Outcome::Failed),
    };
    log::tool_call(tool, outcome, started);
}
