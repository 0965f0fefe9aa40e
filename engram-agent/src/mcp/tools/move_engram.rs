//! The tool `move_engram`, which gives an engram another title, path or domain.

use engram_loop::{Destination, Error, Memory, Verb};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::common::ChangeOptions;
use crate::mcp::tool::{Effect, Tool};

#[derive(Deserialize, JsonSchema)]
pub(super) struct MoveEngram {
    /// Address, path or title
    id: String,
    title: Option<String>,
    /// Folder or path
    to: Option<String>,
    to_domain: Option<String>,
    #[serde(flatten)]
    options: ChangeOptions,
}

impl Tool for MoveEngram {
    const NAME: &str = "move_engram";
    const DESCRIPTION: &str = "Retitle or relocate an engram, and repair the links to it.";
    const EFFECT: Effect = Effect::Changes(Verb::Relocate);

    fn call(self, memory: &Memory) -> Result<Value, Error> {
        let mut destination = Destination::default();
        destination.title = self.title;
        destination.path = self.to;
        destination.domain = self.to_domain;

        let writer = self.options.writer(memory)?;
        Ok(json!(writer.relocate(&self.id, &destination)?))
    }
}
