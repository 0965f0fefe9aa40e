//! Answers MCP requests from a memory on this machine.

use std::sync::Arc;

use engram_model::text::excerpt;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, ListToolsResult, PaginatedRequestParams,
        ServerConfig,
    },
    service::RequestContext,
};

use super::{
    error::CallError,
    offer::Caller,
    offer::{Offer, UNNAMED_CLIENT},
    protocol,
};

/// The most characters of a client's name or version in a signature.
const MAX_CLIENT_CHARS: usize = 60;

pub(super) struct Server {
    offer: Arc<Offer>,
}

impl Server {
    pub(super) fn new(offer: Offer) -> Self {
        Self {
            offer: Arc::new(offer),
        }
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        protocol::server_config(self.offer.instructions())
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(protocol::tool_list(self.offer.list()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let client = match context.client_info() {
            Some(info) => client_actor(&info.name, &info.version),
            None => UNNAMED_CLIENT.to_owned(),
        };
        let offer = self.offer.clone();
        let arguments = request.arguments.unwrap_or_default();
        let name = request.name.clone();
        let is_remote = matches!(offer.caller, Caller::Account(_));
        let call = move || match offer.call(&name, arguments, &client) {
            Err(CallError::Memory(error)) if is_remote => Err(CallError::OnServer(error)),
            reply => reply,
        };
        Ok(protocol::answer_call(&request.name, call).await)
    }
}

/// Returns the actor `name/version` with which a client signs its changes. Most punctuation is
/// replaced, so that a client can't pass for a person by calling itself `human:ana`.
fn client_actor(name: &str, version: &str) -> String {
    let is_unsafe = |character: char| !character.is_alphanumeric() && !"-_.".contains(character);
    let clean = |text: &str| excerpt(text, MAX_CLIENT_CHARS).replace(is_unsafe, "-");
    format!("{}/{}", clean(name), clean(version))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_signs_with_its_name_and_version() {
        assert_eq!(client_actor("claude-code", "2.1.0"), "claude-code/2.1.0");
    }

    #[test]
    fn a_client_cannot_pass_for_a_person() {
        assert_eq!(client_actor("human:ana", "1\nby: x"), "human-ana/1-by--x");
    }
}
