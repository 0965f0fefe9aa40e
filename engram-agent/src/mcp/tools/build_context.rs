//! The tool `build_context`, which lists the engrams that are linked with one.

use engram_loop::{Error, Memory};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::mcp::tool::{Effect, Tool};

/// How many links are followed in a row when the agent names no depth.
const DEFAULT_DEPTH: usize = 2;
/// The number of engrams when the agent names no limit.
const DEFAULT_LIMIT: usize = 15;

#[derive(Deserialize, JsonSchema)]
pub(super) struct BuildContext {
    /// Address, path or title
    id: String,
    /// Default 2
    depth: Option<usize>,
    limit: Option<usize>,
}

impl Tool for BuildContext {
    const NAME: &str = "build_context";
    const DESCRIPTION: &str =
        "List the engrams linked with one, in both directions, closest first.";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, memory: &Memory) -> Result<Value, Error> {
        let depth = self.depth.unwrap_or(DEFAULT_DEPTH);
        let limit = self.limit.unwrap_or(DEFAULT_LIMIT);
        Ok(json!(memory.context(&self.id, &[], depth, limit)?))
    }
}
