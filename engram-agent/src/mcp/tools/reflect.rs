//! The tool `reflect`, which shows the pages for people and the work that they need.

use engram_loop::{Error, Memory, Remark};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::common::invalid;
use crate::mcp::{
    reply::{first_page, next_offset},
    tool::{Effect, Feature, Tool},
};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Reflect {
    domain: Option<String>,
    page: Option<String>,
    #[serde(default)]
    offset: usize,
    /// In an unattended run: for later runs
    note: Option<String>,
    /// Likewise; open until closed
    hypothesis: Option<String>,
    /// The start of a hypothesis
    close: Option<String>,
}

impl Tool for Reflect {
    const NAME: &str = "reflect";
    const DESCRIPTION: &str =
        "List the pact and what the pages for people need, or read one page with its threads.";
    const EFFECT: Effect = Effect::MayNote;
    const FEATURE: Option<Feature> = Some(Feature::Reflection);

    fn call(self, memory: &Memory) -> Result<Value, Error> {
        if let Some(text) = self.note {
            memory.remark(Remark::Note(text))?;
        }
        if let Some(text) = self.hypothesis {
            memory.remark(Remark::Hypothesis(text))?;
        }
        if let Some(text) = self.close {
            memory.remark(Remark::Closed(text))?;
        }

        let domain = self.domain.as_deref();
        let Some(name) = &self.page else {
            return Ok(json!(memory.reflect_queue(domain)?));
        };
        let mut page = memory.reflection(domain, name)?;
        let total = page.content.len();
        let Some(rest) = page.content.get(self.offset..) else {
            return Err(invalid("`offset` must be a next_offset that reflect gave"));
        };
        page.content = first_page(rest).to_owned();

        let mut reply = json!(page);
        reply["next_offset"] = next_offset(self.offset + page.content.len(), total).into();
        Ok(reply)
    }
}
