//! The tool `edit_engram`, which edits, verifies or retires an engram, or accepts a finding on it.

use engram_loop::{EditRequest, Error, Memory, Verb};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::common::{ChangeOptions, invalid, parse, rule_named};
use crate::mcp::{
    frontmatter,
    tool::{Effect, Tool},
};

#[derive(Deserialize, JsonSchema)]
pub(super) struct EditEngram {
    /// Address, path or title
    id: String,
    /// Lines for the end, or the end of section
    append: Option<String>,
    /// Text that stands exactly once
    replace: Option<String>,
    /// Its replacement
    #[schemars(extend("x-keeps-empty" = true))]
    with: Option<String>,
    /// A heading
    section: Option<String>,
    /// The section's new text
    content: Option<String>,
    /// Fields to set; null removes one. pinned: proposed asks the user for a standing rule
    #[serde(default)]
    metadata: Map<String, Value>,
    /// To add
    #[serde(default)]
    tags: Vec<String>,
    /// It was checked and still holds
    #[serde(default)]
    verify: bool,
    /// deprecated, archived or legacy
    retire: Option<String>,
    /// With retire: first day it no longer holds
    on: Option<String>,
    /// Rule of a finding that the user accepts
    ack: Option<String>,
    /// That finding's scope
    scope: Option<String>,
    #[serde(flatten)]
    options: ChangeOptions,
}

impl Tool for EditEngram {
    const NAME: &str = "edit_engram";
    const DESCRIPTION: &str = "Correct what was never true, or extend an engram. Or do just one \
        of verify, retire and ack. For a fact that stopped being true use supersede_engram.";
    const EFFECT: Effect = Effect::Changes(Verb::Edit);

    fn call(self, memory: &Memory) -> Result<Value, Error> {
        let writer = self.options.writer(memory)?;
        let edits = self.edit_request().into_edits()?;
        let requested = [
            !edits.is_empty(),
            self.verify,
            self.retire.is_some(),
            self.ack.is_some(),
        ];
        if requested.into_iter().filter(|&is_given| is_given).count() != 1 {
            return Err(invalid(
                "give either edits (append, replace, content, metadata, tags) \
                 or exactly one of verify, retire and ack",
            ));
        }

        let written = if self.verify {
            writer.verify(&self.id)?
        } else if let Some(status) = &self.retire {
            writer.retire(&self.id, status, parse("on", self.on.as_deref())?)?
        } else if let Some(rule) = &self.ack {
            let reason = self.options.reason.as_deref();
            writer.ack(&self.id, rule_named(rule)?, self.scope.as_deref(), reason)?
        } else {
            writer.edit(&self.id, &edits)?
        };
        Ok(json!(written))
    }
}

impl EditEngram {
    fn edit_request(&self) -> EditRequest {
        let mut request = EditRequest::default();
        request.replace = self.replace.clone();
        request.with = self.with.clone();
        request.section = self.section.clone();
        request.content = self.content.clone();
        request.append.extend(self.append.clone());
        request.tags = self.tags.clone();
        for (key, value) in frontmatter::fields(&self.metadata) {
            match value {
                engram_loop::Value::Null => request.unset.push(key),
                value => request.set.push((key, value)),
            }
        }
        request
    }
}
