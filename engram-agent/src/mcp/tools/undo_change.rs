//! The tool `undo_change`, which reverts a recorded change.

use engram_loop::{Error, Memory, Verb};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::common::writer;
use crate::mcp::tool::{Effect, Tool};

#[derive(Deserialize, JsonSchema)]
pub(super) struct UndoChange {
    /// The id that a write gave
    change: String,
    /// Only the diff
    #[serde(default)]
    dry_run: bool,
}

impl Tool for UndoChange {
    const NAME: &str = "undo_change";
    const DESCRIPTION: &str = "Revert a change, unless its files were edited since.";
    const EFFECT: Effect = Effect::Changes(Verb::Undo);

    fn call(self, memory: &Memory) -> Result<Value, Error> {
        let writer = writer(memory, self.dry_run);
        Ok(json!(writer.undo(Some(&self.change))?))
    }
}
