//! Ranks the engrams of a view for one query. Search, recall and the check for like engrams all do.

use std::{ops::ControlFlow, sync::Arc, time::Duration};

use engram_index::{Embedder, Facet, Query, Ranked, Role, Source, Thresholds, Vectors};
use engram_model::text::count;

use super::{
    heirs,
    query::{Search, SearchMode},
};
use crate::{
    Error,
    caller::Caller,
    code,
    ledgers::usage,
    models::Fetch,
    view::{Member, View},
};

/// A search waits this long, and a millisecond for each word, for another process that is
/// embedding the same passages.
const BASE_EMBEDDING_WAIT: Duration = Duration::from_millis(100);

/// How far a search goes beyond answering from what is there.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    pub(crate) fetch: Fetch,
    /// Passages that have no vector are embedded first, if they have at most this many words.
    pub(crate) embed_words: usize,
    /// Leaves out what does not hold today, and templates and journal entries.
    pub(crate) only_current: bool,
    /// How long to wait for the marks on drifted hits.
    pub(crate) mark_timeout: std::time::Duration,
}

/// An embedder, and the vector that it made of the query.
pub(crate) struct Meaning<'a> {
    pub(crate) embedder: &'a dyn Embedder,
    pub(crate) vector: Vec<f32>,
}

/// The hits before they have addresses.
pub(crate) struct Ranking {
    /// Each hit's `source` is the position of its domain in the view.
    pub(crate) hits: Vec<Ranked>,
    /// The mode that was really used.
    pub(crate) mode: SearchMode,
    pub(crate) thresholds: Thresholds,
    pub(crate) notices: Vec<String>,
}

impl Effort {
    /// About five seconds of embedding on two cores.
    pub(crate) const FULL_EMBED_WORDS: usize = 25_000;

    /// Downloads nothing, and looks only at what holds today.
    pub(crate) fn unasked(embed_words: usize) -> Self {
        Self {
            fetch: Fetch::Never,
            embed_words,
            only_current: true,
            mark_timeout: code::HOOK_MARK_TIMEOUT,
        }
    }
}

impl<'a> Meaning<'a> {
    pub(crate) fn of(caller: &'a Caller, query: &str, fetch: Fetch) -> Result<Self, Error> {
        let embedder = caller.shared.models.embedder(fetch)?;
        let _span = tracing::debug_span!("embed_query").entered();
        let vector = embedder
            .embed(&[query], Role::Query)?
            .pop()
            .unwrap_or_default();
        Ok(Self { embedder, vector })
    }
}

/// Ranks by text, and by `meaning` too where the passages have vectors.
pub(crate) fn rank(
    caller: &Caller,
    view: &View,
    search: &Search,
    effort: Effort,
    meaning: Option<&Meaning<'_>>,
) -> Result<Ranking, Error> {
    let _span = tracing::debug_span!("rank").entered();
    let mut notices = caller.setup_notices();
    for member in view.members() {
        notices.extend(member.indexed.notices.iter().cloned());
    }
    let mut query = Query::new(&search.query, caller.today());
    if let Some(period) = search.as_of {
        query = query.as_of(period);
    }
    query.limit = search.limit;
    query.only_current = effort.only_current;

    let mut vectors = Vec::new();
    if let Some(meaning) = meaning {
        let opened = open_vectors(
            caller,
            view,
            meaning.embedder,
            effort.embed_words,
            &mut notices,
        );
        vectors = opened.vectors;
        let fits = |stored: &&Arc<Vectors>| stored.dimensions() == meaning.vector.len();
        if let Some(stored) = vectors.iter().find(fits) {
            query.thresholds = meaning.embedder.thresholds().unwrap_or(stored.thresholds());
            query.vector = Some(&meaning.vector);
            query.by_text = search.mode != SearchMode::Semantic;
        }
        if opened.missing_passages > 0 {
            notices.push(not_ready(opened.missing_passages, query.vector.is_some()));
        }
    }

    let models = &caller.shared.models.builtin;
    let reranker = |passages: &[&str]| models.rerank(&search.query, passages);
    if search.rerank {
        match models.ensure_reranker() {
            Ok(()) => query.reranker = Some(&reranker),
            Err(error) => notices.push(format!("not reranked: {error}")),
        }
    }

    let mut sources = Vec::new();
    for (position, member) in view.members().iter().enumerate() {
        let mut source = Source::new(&member.indexed.snapshot);
        source.vectors = vectors.get(position).map(Arc::as_ref);
        source.filters = search.filters(&member.indexed.manifest);
        if let Err(error) = usage::add_strengths(caller, member, &mut source) {
            notices.push(format!("feedback was left out: {error}"));
        }
        if search.as_of.is_some() {
            end_superseded_decisions(view, member, &mut source)?;
        }
        sources.push(source);
    }
    let asks_about_today = search.as_of.is_none() && !search.query.trim().is_empty();
    let hits = if asks_about_today && !effort.only_current {
        heirs::search_with_heirs(view, sources, &query, caller.today())?
    } else {
        engram_index::search(&sources, &query)?
    };
    Ok(Ranking {
        hits,
        mode: match query.vector {
            Some(_) => search.mode,
            None => SearchMode::Text,
        },
        thresholds: query.thresholds,
        notices,
    })
}

/// Tells `source` until when each superseded decision record of `member` held.
fn end_superseded_decisions(
    view: &View,
    member: &Member,
    source: &mut Source<'_>,
) -> Result<(), Error> {
    let filters = [vec![Facet::SupersededDecision]];
    for record in member.indexed.snapshot.summaries_with(&filters)? {
        let graph = view.graph()?;
        if let Some(node) = graph.at(&member.domain.name, &record.path)
            && let Some(last_day) = graph.window(node).valid_to
        {
            source.end_on(&record.path, last_day);
        }
    }
    Ok(())
}

/// The vectors of each domain of a view.
struct OpenedVectors {
    vectors: Vec<Arc<Vectors>>,
    /// How many passages still have none.
    missing_passages: usize,
}

/// Opens each domain's vectors, after embedding what is missing as far as `word_budget` reaches.
fn open_vectors(
    caller: &Caller,
    view: &View,
    embedder: &dyn Embedder,
    mut word_budget: usize,
    notices: &mut Vec<String>,
) -> OpenedVectors {
    if caller.shared.models.is_overloaded() {
        word_budget = 0;
    }
    let mut opened = OpenedVectors {
        vectors: Vec::new(),
        missing_passages: 0,
    };
    for member in view.members() {
        let store = &member.domain.vectors;
        let snapshot = &member.indexed.snapshot;
        let mut vectors = store.open();
        let mut backlog = vectors.backlog(snapshot);
        if backlog.passages > 0 && backlog.words <= word_budget {
            word_budget -= backlog.words;
            let wait = BASE_EMBEDDING_WAIT + Duration::from_millis(backlog.words as u64);
            let timeout = wait.min(caller.shared.options.patience);
            let mut go_on = |_, _| ControlFlow::Continue(());
            if let Err(error) = store.fill(snapshot, embedder, timeout, &mut go_on) {
                notices.push(error.to_string());
            }
            vectors = store.open();
            backlog = vectors.backlog(snapshot);
        }
        opened.missing_passages += backlog.passages;
        opened.vectors.push(vectors);
    }
    opened
}

fn not_ready(missing_passages: usize, has_some_vectors: bool) -> String {
    let outcome = if has_some_vectors {
        "some notes were ranked by text only"
    } else {
        "searched by text only"
    };
    let passages = count(missing_passages, "passage");
    format!("{outcome}: semantic search is not ready for {passages}; run `engram sync`")
}
