//! The tool `write_engram`, which creates an engram.

use engram_loop::{Error, Memory, NewEngram, Verb};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::common::writer;
use crate::mcp::{
    frontmatter,
    tool::{Effect, Tool},
};

#[derive(Deserialize, JsonSchema)]
pub(super) struct WriteEngram {
    domain: String,
    title: String,
    /// Bullets: `- [category] text #tag` and `- relation [[Title]]`
    #[schemars(extend("x-keeps-empty" = true))]
    content: String,
    #[serde(default)]
    tags: Vec<String>,
    folder: Option<String>,
    /// Frontmatter: type, salience, valid_from, valid_to, stale_after, code (paths it is about)
    #[serde(default)]
    metadata: Map<String, Value>,
    /// For the log
    reason: Option<String>,
    /// Only the diff
    #[serde(default)]
    dry_run: bool,
}

impl Tool for WriteEngram {
    const NAME: &str = "write_engram";
    const DESCRIPTION: &str = "Write a new engram, once the user agrees. It never replaces one, \
        and names similar ones that you might edit instead.";
    const EFFECT: Effect = Effect::Adds(Verb::Write);

    fn call(self, memory: &Memory) -> Result<Value, Error> {
        let mut engram = NewEngram::new(self.title, self.content);
        engram.tags = self.tags;
        engram.folder = self.folder;
        engram.fields = frontmatter::fields(&self.metadata);

        let mut writer = writer(memory, self.dry_run);
        writer.reason = self.reason;
        Ok(json!(writer.write(&self.domain, &engram)?))
    }
}
