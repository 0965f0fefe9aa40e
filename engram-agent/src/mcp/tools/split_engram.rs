//! The tool `split_engram`, which moves parts of an engram into another.

use engram_loop::{Error, Memory, Part, Verb};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::common::{ChangeOptions, bullets};
use crate::mcp::tool::{Effect, Tool};

#[derive(Deserialize, JsonSchema)]
pub(super) struct SplitEngram {
    /// Address, path or title
    id: String,
    title: String,
    /// Bullets, by text or line
    #[serde(default)]
    #[schemars(extend("x-prose-items" = true))]
    lines: Vec<String>,
    /// Headings
    #[serde(default)]
    #[schemars(extend("x-prose-items" = true))]
    sections: Vec<String>,
    #[serde(flatten)]
    options: ChangeOptions,
}

impl Tool for SplitEngram {
    const NAME: &str = "split_engram";
    const DESCRIPTION: &str = "Move bullets or sections into a new, linked engram.";
    const EFFECT: Effect = Effect::Changes(Verb::Split);

    fn call(self, memory: &Memory) -> Result<Value, Error> {
        let mut parts = bullets(&self.lines);
        parts.extend(self.sections.into_iter().map(Part::Section));

        let writer = self.options.writer(memory)?;
        Ok(json!(writer.split(&self.id, &self.title, &parts)?))
    }
}
