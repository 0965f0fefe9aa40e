//! A shared instance's tools on stdio.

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

use super::{answer, info, listing};
use crate::Remote;

pub(super) struct Relay(pub(super) Remote);

impl ServerHandler for Relay {
    fn get_info(&self) -> ServerConfig {
        let client = json!({ "name": "engram", "version": env!("CARGO_PKG_VERSION") });
        let hello = self.0.mcp_request::<Value>(
            "initialize",
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client }),
            Duration::from_secs(8),
        );
        info(hello.map_or_else(
            |why| why.to_string(),
            |hello| {
                hello["instructions"]
                    .as_str()
                    .unwrap_or_default()
                    .to_owned()
            },
        ))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let listed =
            self.0
                .mcp_request::<ListToolsResult>("tools/list", json!({}), Duration::from_secs(8));
        listed
            .map(|listed| listing(listed.tools))
            .map_err(|why| ErrorData::internal_error(why.to_string(), None))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (remote, params) = (
            self.0.clone(),
            json!({ "name": request.name, "arguments": request.arguments.unwrap_or_default() }),
        );
        answer(move || {
            let result: Value = remote
                .mcp_request("tools/call", params, Duration::from_secs(300))
                .map_err(|why| why.to_string())?;
            let text = result["content"][0]["text"]
                .as_str()
                .unwrap_or_default()
                .to_owned();
            if result["isError"] == true {
                Err(text)
            } else {
                Ok(text)
            }
        })
        .await
    }
}
