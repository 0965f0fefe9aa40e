//! The tool `search_engrams`, which finds engrams by words, meaning and filters.

use engram_loop::{Error, List, Memory, Search, SearchMode};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::common::{invalid, parse};
use crate::mcp::{
    frontmatter,
    reply::next_offset,
    tool::{Effect, Tool},
};

/// The number of hits when the agent names no limit.
const DEFAULT_HITS: usize = 5;
/// The number of engrams in a listing when the agent names no limit.
const DEFAULT_LISTED: usize = 20;
/// The most hits, whatever limit the agent names.
const MAX_HITS: usize = 50;

#[derive(Deserialize, JsonSchema)]
pub(super) struct SearchEngrams {
    #[serde(default)]
    query: String,
    /// In place of a query: a source file, or a git revision for the diff since it
    code: Option<String>,
    /// Default: all
    #[serde(default)]
    domains: Vec<String>,
    /// What held on this day or month
    as_of: Option<String>,
    limit: Option<usize>,
    #[serde(default)]
    offset: usize,
    folder: Option<String>,
    /// With no query: path, recent or modified
    sort: Option<String>,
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
    const DESCRIPTION: &str = "Search memory by words and meaning, before a task and \
        before any claim about history, people or systems. With no query it lists by filters.";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, memory: &Memory) -> Result<Value, Error> {
        let has_query = !self.query.trim().is_empty();
        if let Some(subject) = &self.code {
            if has_query {
                return Err(invalid("give either `query` or `code`"));
            }
            return self.affected(memory, subject);
        }
        let is_search = has_query
            || self.as_of.is_some()
            || !self.categories.is_empty()
            || !self.fields.is_empty();
        match (is_search, &self.sort) {
            (true, Some(_)) => Err(invalid(
                "`sort` goes with no query, as_of, category or where; leave one or the other out",
            )),
            (false, sort) if sort.is_some() || self.folder.is_some() => self.list(memory),
            _ => self.search(memory, has_query),
        }
    }
}

impl SearchEngrams {
    fn affected(&self, memory: &Memory, subject: &str) -> Result<Value, Error> {
        let mut affected = memory.affected(Some(subject), &self.domains)?;
        let total = affected.engrams.len();
        let end = self
            .offset
            .saturating_add(self.limit.unwrap_or(DEFAULT_LISTED).min(MAX_HITS));
        affected.engrams = affected
            .engrams
            .into_iter()
            .take(end)
            .skip(self.offset)
            .collect();
        let mut reply = json!(affected);
        reply["next_offset"] = next_offset(end, total).into();
        Ok(reply)
    }

    fn list(self, memory: &Memory) -> Result<Value, Error> {
        let mut list = List::default();
        list.order = parse("sort", self.sort.as_deref())?.unwrap_or_default();
        list.limit = self.limit.unwrap_or(DEFAULT_LISTED).min(MAX_HITS);
        list.offset = self.offset;
        list.domains = self.domains;
        list.folder = self.folder;
        list.tags = self.tags;
        list.statuses = self.statuses;
        list.types = self.types;
        Ok(json!(memory.list(&list)?))
    }

    fn search(self, memory: &Memory, has_query: bool) -> Result<Value, Error> {
        let limit = self.limit.unwrap_or(DEFAULT_HITS).min(MAX_HITS);
        let end = self.offset.saturating_add(limit);
        let mut search = Search::new(self.query);
        search.mode = parse("mode", self.mode.as_deref())?.unwrap_or(SearchMode::Hybrid);
        search.as_of = parse("as_of", self.as_of.as_deref())?;
        // With no query, one more hit tells whether there is another page.
        search.limit = end.saturating_add(usize::from(!has_query));
        search.folder = self.folder;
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
        let mut found = memory.search(&search)?;
        let next_offset = next_offset(end, found.hits.len());
        found.hits = found.hits.into_iter().take(end).skip(self.offset).collect();
        let mut reply = json!(found);
        if let Some(offset) = next_offset {
            reply["next_offset"] = offset.into();
        }
        Ok(reply)
    }
}
