//! The tool `list_domains`, which lists the domains that the agent can read.

use engram_loop::{Error, Memory};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::mcp::{
    reply::next_offset,
    tool::{Effect, Tool},
};

/// The most domains in one reply.
const DOMAINS_PER_PAGE: usize = 40;

#[derive(Deserialize, JsonSchema)]
pub(super) struct ListDomains {
    #[serde(default)]
    offset: usize,
}

impl Tool for ListDomains {
    const NAME: &str = "list_domains";
    const DESCRIPTION: &str = "List the domains and when to use each.";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, memory: &Memory) -> Result<Value, Error> {
        let routes = memory.routes();
        let page: Vec<_> = routes
            .iter()
            .skip(self.offset)
            .take(DOMAINS_PER_PAGE)
            .collect();
        Ok(json!({
                    "domains": page,
                    "total": routes.len(),
                    "next_offset": next_offset(self.offset + page.len(), routes.len()),
        }))
    }
}
