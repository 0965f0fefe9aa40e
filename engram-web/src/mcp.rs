//! The handler for MCP over HTTP.

use std::sync::Arc;

use axum::{
    Extension,
    body::{Body, Bytes},
    extract::State,
    http::{Request, StatusCode, header, request::Parts},
    response::{IntoResponse, Response},
};
use engram_agent::plumbing::mcp_handler;
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use serde::Deserialize;
use tokio::runtime::Handle;

use crate::{app::App, refusal::Refusal, turns::Lane, visitor::Visitor};

/// The tools that never wait for a domain's lock. This list decides only where a call queues. It
/// gives no right, and a tool that is missing from it works all the same.
const READING_TOOLS: [&str; 5] = [
    "search_engrams",
    "read_engram",
    "build_context",
    "list_domains",
    "reflect",
];

/// Answers one MCP request. No session is kept, so each request has the rights of its own token.
pub(crate) async fn answer(
    State(app): State<Arc<App>>,
    Extension(visitor): Extension<Visitor>,
    head: Parts,
    body: Bytes,
) -> Result<Response, Refusal> {
    let tool = tool_called_by(&body);
    if let Some(issuer) = &visitor.limited_by
        && tool
            .as_deref()
            .is_some_and(engram_agent::plumbing::only_writes)
    {
        let challenge = [(
            header::WWW_AUTHENTICATE,
            issuer.challenge(Some("insufficient_scope")),
        )];
        let message = "this agent may only read; connect it again, and let it write";
        return Ok((StatusCode::FORBIDDEN, challenge, message).into_response());
    }
    // `guard::protect_site` has checked `Host` and `Origin`, and knows the operator's names.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true);
    let host = app.host.clone();
    let handler = move || Ok(mcp_handler(host.clone(), visitor.memory.clone()));
    let service =
        StreamableHttpService::new(handler, Arc::new(NeverSessionManager::default()), config);

    let lane = lane_for(tool.as_deref());
    let request = Request::from_parts(head, Body::from(body));
    // For each request, rmcp asks the handler for the server's instructions, which come from the
    // manifests. So even this async call belongs on a thread that may block.
    let runtime = Handle::current();
    let work = move || Ok(runtime.block_on(service.handle(request)).map(Body::new));
    app.turns.run(lane, work).await
}

/// Returns the lane for a message that calls `tool`. One that calls none writes nothing.
fn lane_for(tool: Option<&str>) -> Lane {
    match tool {
        Some(tool) if !READING_TOOLS.contains(&tool) => Lane::Write,
        _ => Lane::Read,
    }
}

/// Returns the name of the tool that a JSON-RPC message calls.
fn tool_called_by(body: &[u8]) -> Option<String> {
    #[derive(Deserialize)]
    struct ToolCall {
        params: Params,
    }
    #[derive(Deserialize)]
    struct Params {
        name: String,
    }

    Some(serde_json::from_slice::<ToolCall>(body).ok()?.params.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lane_for(body: &[u8]) -> Lane {
        super::lane_for(tool_called_by(body).as_deref())
    }

    #[test]
    fn a_search_queues_with_the_reads_whatever_its_arguments_say() {
        let call = br#"{"params":{"arguments":{"name":"write_engram"},"name":"search_engrams"}}"#;
        assert_eq!(lane_for(call), Lane::Read);
    }

    #[test]
    fn any_other_tool_queues_with_the_writes() {
        assert_eq!(
            lane_for(br#"{"params":{"name":"edit_engram"}}"#),
            Lane::Write
        );
    }

    #[test]
    fn a_message_that_calls_no_tool_queues_with_the_reads() {
        assert_eq!(lane_for(br#"{"method":"tools/list"}"#), Lane::Read);
        assert_eq!(lane_for(b"not JSON"), Lane::Read);
    }
}
