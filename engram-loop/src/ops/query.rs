//! What to search for.

use std::{fmt, str::FromStr};

use engram_index::Facet;
use engram_model::{Manifest, Period};
use serde::Serialize;

const DEFAULT_LIMIT: usize = 10;

/// What to search for. Within one filter any value will do, except that every tag and field must
/// be there.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Search {
    /// Plain words. An empty query lists what the filters let through, by salience and then newest
    /// first.
    pub query: String,
    /// Which signals count.
    pub mode: SearchMode,
    /// Has a second model read the best passages together with the query.
    pub rerank: bool,
    /// Keeps only what was valid on some day of this period.
    pub as_of: Option<Period>,
    /// How many hits to give.
    pub limit: usize,
    /// The domains to search; all if empty.
    pub domains: Vec<String>,
    /// Keeps what lies in this folder or below it.
    pub folder: Option<String>,
    /// Filters by status.
    pub statuses: Vec<String>,
    /// Filters by `type`.
    pub types: Vec<String>,
    /// Filters by tag.
    pub tags: Vec<String>,
    /// Filters by the category of an observation.
    pub categories: Vec<String>,
    /// Filters by frontmatter key and value.
    pub fields: Vec<(String, String)>,
    /// Gives each hit's signals.
    pub explain: bool,
}

/// Which signals a search uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SearchMode {
    /// Words and meaning.
    Hybrid,
    /// Words only. It needs no model.
    Text,
    /// Meaning only.
    Semantic,
}

impl Search {
    /// Returns a hybrid search for the ten best engrams.
    pub fn new(query: impl Into<String>) -> Self {
        Self {
            query: query.into(),
            mode: SearchMode::Hybrid,
            rerank: false,
            as_of: None,
            limit: DEFAULT_LIMIT,
            domains: Vec::new(),
            folder: None,
            statuses: Vec::new(),
            types: Vec::new(),
            tags: Vec::new(),
            categories: Vec::new(),
            fields: Vec::new(),
            explain: false,
        }
    }

    /// Returns the filters for a domain with this manifest. A hit has a facet of each inner list.
    pub(super) fn filters(&self, manifest: &Manifest) -> Vec<Vec<Facet>> {
        let any_of = |values: &[String], facet: fn(String) -> Facet| -> Vec<Facet> {
            values.iter().cloned().map(facet).collect()
        };
        let mut filters = vec![
            any_of(&self.statuses, Facet::Status),
            any_of(&self.types, Facet::Type),
            any_of(&self.categories, Facet::Category),
        ];
        let parts = self.folder.iter().flat_map(|path| path.split(['/', '\\']));
        let parts: Vec<_> = parts.filter(|part| !matches!(*part, "" | ".")).collect();
        if !parts.is_empty() {
            filters.push(vec![Facet::Folder(parts.join("/"))]);
        }
        for tag in &self.tags {
            let spellings = manifest.tag_spellings(tag.trim_start_matches('#'));
            filters.push(any_of(&spellings, Facet::Tag));
        }
        for (key, value) in &self.fields {
            filters.push(vec![Facet::Field(key.clone(), value.clone())]);
        }
        filters.retain(|facets| !facets.is_empty());
        filters
    }
}

impl fmt::Display for SearchMode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Hybrid => "hybrid",
            Self::Text => "text",
            Self::Semantic => "semantic",
        })
    }
}

impl FromStr for SearchMode {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        [Self::Hybrid, Self::Text, Self::Semantic]
            .into_iter()
            .find(|mode| mode.to_string().eq_ignore_ascii_case(text))
            .ok_or("it is hybrid, text or semantic")
    }
}
