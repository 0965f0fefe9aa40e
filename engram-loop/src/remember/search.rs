use std::{fmt, ops::ControlFlow, sync::Arc, time::Duration};

use engram_index::{
    Embedder, Facet, IndexError, MAX_QUERY_BYTES, Query, Ranked, Role, Source, Thresholds, Vectors,
};
use engram_model::{Period, text::count};
use serde::Serialize;

use super::{Addresses, Found};
use crate::{Error, Memory, domain::Fresh, models::Fetch};

/// What to search for. Within one filter any value will do, except that every tag and field must be there.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Search {
    /// Plain words. Empty lists what the filters let through, by salience and then newest first.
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

impl fmt::Display for SearchMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Search {
    /// A hybrid search for the ten best engrams.
    pub fn new(query: impl Into<String>) -> Self {
        let [domains, statuses, types, tags, categories] = Default::default();
        let (query, fields) = (query.into(), Vec::new());
        Self {
            query,
            mode: SearchMode::Hybrid,
            rerank: false,
            as_of: None,
            limit: 10,
            domains,
            statuses,
            types,
            tags,
            categories,
            fields,
            explain: false,
        }
    }

    fn filters(&self, fresh: &Fresh<'_>) -> Vec<Vec<Facet>> {
        let any = |values: &[String], facet: fn(String) -> Facet| {
            values.iter().cloned().map(facet).collect::<Vec<_>>()
        };
        let mut filters = vec![
            any(&self.statuses, Facet::Status),
            any(&self.types, Facet::Type),
            any(&self.categories, Facet::Category),
        ];
        filters.extend(self.tags.iter().map(|tag| {
            any(
                &fresh.manifest.tag_spellings(tag.trim_start_matches('#')),
                Facet::Tag,
            )
        }));
        filters.extend(
            self.fields
                .iter()
                .map(|(key, value)| vec![Facet::Field(key.clone(), value.clone())]),
        );
        filters.retain(|any_of| !any_of.is_empty());
        filters
    }
}

/// How far a search goes beyond answering.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    pub(crate) fetch: Fetch,
    /// The largest backlog that it embeds first, in words.
    pub(crate) backlog: usize,
    pub(crate) only_current: bool,
}

/// The hits before they have addresses.
pub(crate) struct Ranking {
    pub(crate) hits: Vec<Ranked>,
    pub(crate) mode: SearchMode,
    pub(crate) thresholds: Thresholds,
    /// How many passages were searched.
    pub(crate) passages: usize,
    pub(crate) notices: Vec<String>,
}

/// An embedder and what it made of the query.
pub(crate) type Meaning<'a> = (&'a dyn Embedder, Vec<f32>);

impl Memory {
    /// Finds the engrams that fit. Without a model it answers by text, and says so in its notices.
    pub fn search(&self, search: &Search) -> Result<Found, Error> {
        // About three seconds of embedding on two cores.
        self.search_with(
            search,
            Effort {
                fetch: Fetch::IfMissing,
                backlog: 25_000,
                only_current: false,
            },
            |fresh, ranking| self.note_retrieval(fresh, &search.query, ranking),
        )
    }

    pub(crate) fn search_with(
        &self,
        search: &Search,
        effort: Effort,
        sift: impl Fn(&[Fresh<'_>], &mut Ranking),
    ) -> Result<Found, Error> {
        if search.query.len() > MAX_QUERY_BYTES {
            return Err(IndexError::QueryTooLong.into());
        }
        self.select(&search.domains)?;
        let embed = || -> Result<Meaning<'_>, Error> {
            let embedder = self.shared.models.embedder(effort.fetch)?;
            Ok((
                embedder,
                embedder
                    .embed(&[&search.query], Role::Query)?
                    .pop()
                    .unwrap_or_default(),
            ))
        };
        // The model loads while the folders are checked.
        std::thread::scope(|scope| {
            let mut embedding = (search.mode != SearchMode::Text
                && !search.query.trim().is_empty())
            .then(|| scope.spawn(embed));
            let mut meaning = None;
            self.with_fresh(&search.domains, |fresh| {
                if let Some(thread) = embedding.take() {
                    meaning = Some(thread.join().unwrap_or_else(|_| {
                        Err(Error::Invalid(
                            "the model crashed; run `engram sync`".into(),
                        ))
                    }));
                }
                let mut ranking = self.rank(
                    fresh,
                    search,
                    effort,
                    meaning.as_ref().and_then(|meaning| meaning.as_ref().ok()),
                )?;
                ranking.notices.extend(
                    meaning
                        .iter()
                        .filter_map(|meaning| meaning.as_ref().err())
                        .map(|why| format!("searched by text only: {why}")),
                );
                sift(fresh, &mut ranking);
                Addresses::new(self, fresh).found(ranking, search.explain)
            })
        })
    }

    pub(crate) fn rank(
        &self,
        fresh: &[Fresh<'_>],
        search: &Search,
        effort: Effort,
        meaning: Option<&Meaning<'_>>,
    ) -> Result<Ranking, Error> {
        let mut notices = self.setup_notices();
        notices.extend(fresh.iter().flat_map(|fresh| fresh.notices.clone()));
        let mut query = Query::new(&search.query, self.today());
        query = search.as_of.map_or(query, |period| query.as_of(period));
        (query.limit, query.only_current) = (search.limit, effort.only_current);

        let mut vectors = Vec::new();
        if let Some((embedder, vector)) = meaning {
            let pending;
            (vectors, pending) = self.vectors(fresh, *embedder, effort.backlog, &mut notices);
            let usable = vectors
                .iter()
                .find(|vectors| vectors.dimensions() == vector.len());
            if pending > 0 {
                let lead = if usable.is_some() {
                    "some notes were ranked by text only"
                } else {
                    "searched by text only"
                };
                notices.push(format!(
                    "{lead}: semantic search is not ready for {}; run `engram sync`",
                    count(pending, "passage")
                ));
            }
            if let Some(usable) = usable {
                query.thresholds = embedder.thresholds().unwrap_or(usable.thresholds());
                (query.vector, query.by_text) =
                    (Some(&vector[..]), search.mode != SearchMode::Semantic);
            }
        }
        let builtin = &self.shared.models.builtin;
        let rerank = |passages: &[&str]| builtin.rerank(&search.query, passages);
        match search.rerank.then(|| builtin.ensure_reranker()) {
            Some(Ok(())) => query.reranker = Some(&rerank),
            Some(Err(why)) => notices.push(format!("not reranked: {why}")),
            None => {}
        }
        let sources = fresh.iter().enumerate().map(|(index, fresh)| {
            let mut source = Source::new(&fresh.snapshot);
            (source.vectors, source.filters) = (
                vectors.get(index).map(|vectors| &**vectors),
                search.filters(fresh),
            );
            notices.extend(
                self.add_strengths(fresh, &mut source)
                    .err()
                    .map(|why| format!("feedback was left out: {why}")),
            );
            source
        });
        let hits = engram_index::search(&sources.collect::<Vec<_>>(), &query)?;
        Ok(Ranking {
            hits,
            mode: if query.vector.is_some() {
                search.mode
            } else {
                SearchMode::Text
            },
            thresholds: query.thresholds,
            passages: fresh.iter().map(|fresh| fresh.snapshot.passages()).sum(),
            notices,
        })
    }

    /// Each domain's vectors, after embedding a backlog of up to `budget` words; and how many passages still wait.
    pub(crate) fn vectors(
        &self,
        fresh: &[Fresh<'_>],
        embedder: &dyn Embedder,
        mut budget: usize,
        notices: &mut Vec<String>,
    ) -> (Vec<Arc<Vectors>>, usize) {
        let mut pending = 0;
        let open = |fresh: &Fresh<'_>| {
            let store = &fresh.domain.vectors;
            let mut backlog = store.open().backlog(&fresh.snapshot);
            if backlog.passages > 0 && backlog.words <= budget {
                budget -= backlog.words;
                let patience = self
                    .shared
                    .options
                    .patience
                    .min(Duration::from_millis(100 + backlog.words as u64));
                let filled = store.fill(&fresh.snapshot, embedder, patience, &mut |_, _| {
                    ControlFlow::Continue(())
                });
                notices.extend(filled.err().map(|error| error.to_string()));
                backlog = store.open().backlog(&fresh.snapshot);
            }
            pending += backlog.passages;
            store.open()
        };
        (fresh.iter().map(open).collect(), pending)
    }
}

impl std::str::FromStr for SearchMode {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let known = [Self::Hybrid, Self::Text, Self::Semantic]
            .into_iter()
            .find(|mode| mode.to_string().eq_ignore_ascii_case(text));
        known.ok_or("it is hybrid, text or semantic")
    }
}
