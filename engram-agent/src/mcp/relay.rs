//! Answers MCP requests by passing them on to a shared server.

use std::time::Duration;

use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, ListToolsResult, PaginatedRequestParams,
        ServerConfig,
    },
    service::RequestContext,
};
use serde_json::{Value, json};

use super::{error::CallError, protocol};
use crate::remote::Remote;

/// How long the server may take to give its instructions or its list of tools.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(8);
/// How long the server may take for a tool call.
const CALL_TIMEOUT: Duration = Duration::from_secs(300);
/// The version of MCP that is spoken to the server, whichever one the client speaks.
const PROTOCOL_VERSION: &str = "2025-06-18";

pub(super) struct Relay {
    remote: Remote,
}

impl Relay {
    pub(super) fn new(remote: Remote) -> Self {
        Self { remote }
    }
}

impl ServerHandler for Relay {
    fn get_info(&self) -> ServerConfig {
        let params = json!({
            "protocolVersion": PROTOCOL_VERSION,
            "capabilities": {},
            "clientInfo": { "name": "engram", "version": env!("CARGO_PKG_VERSION") },
        });
        let greeting = self
            .remote
            .mcp_request::<Value>("initialize", params, HANDSHAKE_TIMEOUT);
        let instructions = match greeting {
            Ok(greeting) => text_of(&greeting["instructions"]),
            // The instructions are the only place where the agent can learn what is wrong.
            Err(error) => error.to_string(),
        };
        protocol::server_config(instructions)
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let listed: ListToolsResult = self
            .remote
            .mcp_request("tools/list", json!({}), HANDSHAKE_TIMEOUT)
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(protocol::tool_list(listed.tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let remote = self.remote.clone();
        let name = request.name.clone();
        Ok(protocol::answer_call(&name, move || relay_call(&remote, &request)).await)
    }
}

fn relay_call(remote: &Remote, request: &CallToolRequestParams) -> Result<String, CallError> {
    let arguments = request.arguments.clone().unwrap_or_default();
    let params = json!({ "name": request.name, "arguments": arguments });
    let result: Value = remote.mcp_request("tools/call", params, CALL_TIMEOUT)?;

    let text = text_of(&result["content"][0]["text"]);
    if result["isError"] == true {
        return Err(CallError::Relayed(text));
    }
    Ok(text)
}

fn text_of(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
