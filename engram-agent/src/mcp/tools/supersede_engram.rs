//! The tool `supersede_engram`, which retires an engram in favour of a successor.

use engram_loop::{Error, Memory, NewEngram, Successor, Verb};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::common::{ChangeOptions, bullets, invalid, parse};
use crate::mcp::tool::{Effect, Tool};

#[derive(Deserialize, JsonSchema)]
pub(super) struct SupersedeEngram {
    /// Address, path or title
    id: String,
    /// Of the successor; default the same
    title: Option<String>,
    #[schemars(extend("x-keeps-empty" = true))]
    content: Option<String>,
    /// An existing successor
    by: Option<String>,
    /// First day of the new fact; default today
    on: Option<String>,
    /// Bullets that still hold, by text or line
    #[serde(default)]
    #[schemars(extend("x-prose-items" = true))]
    keep: Vec<String>,
    #[serde(default)]
    tags: Vec<String>,
    #[serde(flatten)]
    options: ChangeOptions,
}

impl Tool for SupersedeEngram {
    const NAME: &str = "supersede_engram";
    const DESCRIPTION: &str = "Replace a fact that once held and no longer does. The old engram \
        is kept, dated and linked. Give content, or by.";
    const EFFECT: Effect = Effect::Changes(Verb::Supersede);

    fn call(self, memory: &Memory) -> Result<Value, Error> {
        let successor = match (self.by, self.title, self.content.as_deref()) {
            (Some(id), None, None | Some("")) => Successor::Existing(id),
            (None, title, Some(content)) if title.is_some() || !content.is_empty() => {
                let mut engram = NewEngram::new(title.unwrap_or_default(), content);
                engram.tags = self.tags;
                Successor::New(engram)
            }
            _ => {
                return Err(invalid(
                    "give either `content`, with a `title` if that changes, or `by`",
                ));
            }
        };
        let writer = self.options.writer(memory)?;
        let first_day = parse("on", self.on.as_deref())?;
        let written = writer.supersede(&self.id, &successor, first_day, &bullets(&self.keep))?;
        Ok(json!(written))
    }
}
