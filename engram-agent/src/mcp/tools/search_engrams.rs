//! The tool `search_engrams`, which finds engrams by words, meaning and filters.

use engram_loop::{Error, Memory, Search, SearchMode};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::common::parse;
use crate::mcp::{
    frontmatter,
    tool::{Effect, Tool},
};

/// The number of hits when the agent names no limit.
const DEFAULT_HITS: usize = 5;
/// The most hits, whatever limit the agent names.
const MAX_HITS: usize = 50;

#[derive(Deserialize, JsonSchema)]
pub(super) struct SearchEngrams {
    /// Plain words or a question
    #[serde(default)]
    query: String,
    /// Default: all
    #[serde(default)]
    domains: Vec<String>,
    /// What held on this day or month
    as_of: Option<String>,
    limit: Option<usize>,
    #[serde(default)]
    tags: Vec<String>,
    #[serde(default, rename = "status")]
    statuses: Vec<String>,
    #[serde(default, rename = "type")]
    types: Vec<String>,
    /// Of an observation
    #[serde(default, rename = "category")]
    categories: Vec<String>,
    /// Frontmatter values
    #[serde(default, rename = "where")]
    fields: Map<String, Value>,
    /// hybrid, text or semantic
    mode: Option<String>,
    /// Slower, better order
    #[serde(default)]
    rerank: bool,
}

impl Tool for SearchEngrams {
    const NAME: &str = "search_engrams";
    const DESCRIPTION: &str = "Search memory by words and meaning. Use it before a task and \
        before any claim about history, people or systems. With no query it lists by filters.";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, memory: &Memory) -> Result<Value, Error> {
        let mut search = Search::new(self.query);
        search.mode = parse("mode", self.mode.as_deref())?.unwrap_or(SearchMode::Hybrid);
        search.as_of = parse("as_of", self.as_of.as_deref())?;
        search.limit = self.limit.unwrap_or(DEFAULT_HITS).min(MAX_HITS);
        search.rerank = self.rerank;
        search.domains = self.domains;
        search.tags = self.tags;
        search.statuses = self.statuses;
        search.types = self.types;
        search.categories = self.categories;
        for (key, value) in frontmatter::fields(&self.fields) {
            for scalar in value.scalars() {
                search.fields.push((key.clone(), scalar.to_owned()));
            }
        }
        Ok(json!(memory.search(&search)?))
    }
}
