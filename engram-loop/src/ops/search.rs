//! Search: embeds the query, ranks, and records what was returned.

use std::{thread::ScopedJoinHandle, time::Instant};

use engram_index::{IndexError, MAX_QUERY_BYTES};

use super::{
    hits::{Found, present},
    query::{Search, SearchMode},
    rank::{Effort, Meaning, Ranking, rank},
};
use crate::{Error, caller::Caller, code, ledgers::usage, models::Fetch, view::View};

/// How many of the first hits count as having been returned to the searcher.
const RECORDED_HITS: usize = 10;

/// Answers a search that someone asked for.
pub(crate) fn search(caller: &Caller, search: &Search) -> Result<Found, Error> {
    let effort = Effort {
        fetch: Fetch::IfMissing,
        embed_words: Effort::FULL_EMBED_WORDS,
        only_current: false,
        mark_timeout: code::MARK_TIMEOUT,
    };
    search_with(caller, search, effort, &|_| (), |view, ranking| {
        record_hits(caller, view, &search.query, ranking);
    })
}

/// Searches. `lean` may change the query's vector, and `sift` the ranking before its hits get their addresses.
pub(super) fn search_with(
    caller: &Caller,
    search: &Search,
    effort: Effort,
    lean: &(dyn Fn(&mut [f32]) + Sync),
    sift: impl Fn(&View, &mut Ranking),
) -> Result<Found, Error> {
    if search.query.len() > MAX_QUERY_BYTES {
        return Err(IndexError::QueryTooLong.into());
    }
    // A wrong name of a domain is refused before a model is fetched.
    caller.select(&search.domains)?;
    let _running = caller.shared.models.traffic.begin(Instant::now());
    let needs_meaning = search.mode != SearchMode::Text && !search.query.trim().is_empty();

    // The model loads and reads the query while the folders are checked.
    std::thread::scope(|threads| {
        let embed = || {
            let mut meaning = Meaning::of(caller, &search.query, effort.fetch)?;
            lean(&mut meaning.vector);
            Ok(meaning)
        };
        let mut embedding = needs_meaning.then(|| threads.spawn(embed));
        let mut meaning = None;
        caller.with_view(&search.domains, |view| {
            if let Some(thread) = embedding.take() {
                meaning = Some(join_embedding(thread));
            }
            let usable = meaning.as_ref().and_then(|meaning| meaning.as_ref().ok());
            let mut ranking = rank(caller, view, search, effort, usable)?;
            if let Some(Err(error)) = &meaning {
                ranking
                    .notices
                    .push(format!("searched by text only: {error}"));
            }
            sift(view, &mut ranking);
            present(caller, view, ranking, search.explain, effort.mark_timeout)
        })
    })
}

/// Waits for the thread that embeds a query.
pub(crate) fn join_embedding<'a>(
    thread: ScopedJoinHandle<'_, Result<Meaning<'a>, Error>>,
) -> Result<Meaning<'a>, Error> {
    thread.join().unwrap_or_else(|_| {
        Err(Error::System {
            cause: "the model crashed; run `engram sync`".into(),
        })
    })
}

/// Records the first hits for learning. A failure leaves a notice, and the search stands.
pub(super) fn record_hits(caller: &Caller, view: &View, query: &str, ranking: &mut Ranking) {
    for (position, member) in view.members().iter().enumerate() {
        let first_hits = ranking.hits.iter().take(RECORDED_HITS);
        let engrams = first_hits
            .filter(|hit| hit.source == position)
            .map(|hit| &hit.summary);
        if let Err(error) = usage::note_retrieval(caller, member, query, engrams) {
            ranking
                .notices
                .push(format!("the search was not recorded: {error}"));
        }
    }
}
