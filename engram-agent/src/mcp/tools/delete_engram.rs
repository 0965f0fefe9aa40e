//! The tool `delete_engram`, which deletes an engram in a way that can be undone.

use engram_loop::{Error, Memory, Verb};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::common::ChangeOptions;
use crate::mcp::tool::{Effect, Tool};

#[derive(Deserialize, JsonSchema)]
pub(super) struct DeleteEngram {
    /// Address, path or title
    id: String,
    #[serde(flatten)]
    options: ChangeOptions,
}

impl Tool for DeleteEngram {
    const NAME: &str = "delete_engram";
    const DESCRIPTION: &str =
        "Delete an engram that should never have been written. Otherwise retire it.";
    const EFFECT: Effect = Effect::Changes(Verb::Delete);

    fn call(self, memory: &Memory) -> Result<Value, Error> {
        let writer = self.options.writer(memory)?;
        let purge = false;
        Ok(json!(writer.delete(&self.id, purge)?))
    }
}
