//! The tool `evolve_engrams`, which lists the findings of a sweep or applies the mechanical ones.

use engram_loop::{Error, Evolve, Family, Memory};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::common::{invalid, rule_named, writer};
use crate::mcp::{
    reply::next_offset,
    tool::{Effect, Tool},
};

/// The number of findings in a reply when the agent names no limit.
const DEFAULT_FINDINGS: usize = 10;
/// The most findings in a reply, whatever limit the agent names.
const MAX_FINDINGS: usize = 30;

#[derive(Deserialize, JsonSchema)]
pub(super) struct EvolveEngrams {
    /// Default: all
    #[serde(default)]
    domains: Vec<String>,
    #[serde(default)]
    rules: Vec<String>,
    #[serde(default)]
    families: Vec<String>,
    limit: Option<usize>,
    #[serde(default)]
    offset: usize,
    /// Apply the mechanical findings
    #[serde(default)]
    #[schemars(extend("x-writes" = true))]
    fix: bool,
    /// Only the diff
    #[serde(default)]
    #[schemars(extend("x-writes" = true))]
    dry_run: bool,
}

impl Tool for EvolveEngrams {
    const NAME: &str = "evolve_engrams";
    const DESCRIPTION: &str = "List what has decayed, most pressing first. Bring judgment \
        findings to the user one at a time.";
    const EFFECT: Effect = Effect::MayFix;

    fn call(self, memory: &Memory) -> Result<Value, Error> {
        let mut evolve = Evolve::default();
        evolve.domains = self.domains;
        for name in &self.rules {
            evolve.rules.push(rule_named(name)?);
        }
        for name in &self.families {
            evolve.families.push(family_named(name)?);
        }
        if self.fix {
            return Ok(json!(writer(memory, self.dry_run).fix(&evolve)?));
        }

        let limit = self.limit.unwrap_or(DEFAULT_FINDINGS).min(MAX_FINDINGS);
        evolve.limit = Some(limit);
        evolve.offset = self.offset;
        let evolved = memory.evolve(&evolve)?;

        let mut reply = json!(evolved);
        let end = self.offset.saturating_add(limit);
        reply["next_offset"] = next_offset(end, evolved.total).into();
        Ok(reply)
    }
}

fn family_named(name: &str) -> Result<Family, Error> {
    Family::named(name).ok_or_else(|| {
        invalid("`families` are temporal, structural, redundancy, meaning and usage")
    })
}
