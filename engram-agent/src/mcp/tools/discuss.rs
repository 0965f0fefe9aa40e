//! The tool `discuss`, which comments on a page for people.

use engram_loop::{Comment, Error, Memory, Verb};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::common::writer;
use crate::mcp::tool::{Effect, Feature, Tool};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Discuss {
    page: String,
    text: String,
    domain: Option<String>,
    #[serde(default)]
    section: String,
    quote: Option<String>,
    thread: Option<String>,
    #[serde(default)]
    resolve: bool,
    /// Only the diff
    #[serde(default)]
    dry_run: bool,
}

impl Tool for Discuss {
    const NAME: &str = "discuss";
    const DESCRIPTION: &str = "Ask about a section in a new thread, or answer in one.";
    const EFFECT: Effect = Effect::Adds(Verb::Reflect);
    const FEATURE: Option<Feature> = Some(Feature::Reflection);

    fn call(self, memory: &Memory) -> Result<Value, Error> {
        let mut comment = Comment::default();
        comment.page = self.page;
        comment.section = self.section;
        comment.text = self.text;
        comment.thread = self.thread;
        comment.quote = self.quote;
        comment.resolve = self.resolve;

        let writer = writer(memory, self.dry_run);
        Ok(json!(writer.comment(self.domain.as_deref(), &comment)?))
    }
}
