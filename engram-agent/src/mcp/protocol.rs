//! The MCP messages and the transport that the local server and the relay have in common.

use std::io;

use rmcp::{
    ServerHandler, ServiceExt,
    model::{
        CacheScope, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, ServerCapabilities, ServerConfig, Tool,
    },
    service::ServerInitializeError,
};

use super::error::CallError;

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

/// Runs a tool call on a thread where it may block, and returns the answer to `tools/call`.
///
/// A failure becomes a result that is marked as an error, and not an error of the protocol, so that
/// the agent gets to read it.
pub(super) async fn answer_call(
    call: impl FnOnce() -> Result<String, CallError> + Send + 'static,
) -> CallToolResponse {
    let outcome = tokio::task::spawn_blocking(call)
        .await
        .unwrap_or_else(|crash| Err(crash.into()));
    let result = match outcome {
        Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
        Err(error) => {
            let mut message = error.to_string();
            message.truncate(message.floor_char_boundary(MAX_ERROR_BYTES));
            CallToolResult::error(vec![ContentBlock::text(message)])
        }
    };
    result.into()
}
