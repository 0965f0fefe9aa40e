//! Looks for the engrams that a new one might repeat.

use std::time::Duration;

use engram_graph::NewEngram;
use engram_index::Signals;
use engram_model::{Address, text::excerpt};

use super::writer::SimilarEngram;
use crate::{
    Error, Search,
    caller::Caller,
    ops::{
        hits::present,
        rank::{Effort, Meaning, rank},
    },
};

const MAX_SIMILAR: usize = 3;
/// How much of the new engram's text is searched for, after its title.
const QUERY_CONTENT_LENGTH: usize = 500;
const SNIPPET_LENGTH: usize = 160;
/// A new engram of up to this many words gets its vectors as part of the write.
const EMBED_WORDS: usize = 3000;
/// A passage that has this share of the query's words is similar.
const MIN_COVERAGE: f32 = 0.3;
/// A passage is also similar if its cosine has come one such part of the way from the model's
/// threshold for relevance to 1.
const COSINE_MARGIN_PARTS: f32 = 5.0;

/// Returns the text by which engrams like `new` are found.
pub(super) fn query_for(new: &NewEngram) -> String {
    format!(
        "{}\n{}",
        new.title,
        excerpt(&new.content, QUERY_CONTENT_LENGTH)
    )
}

/// Returns the few engrams that fit `query` best, other than the `written` one. Looking for them
/// also indexes and embeds what was written.
pub(super) fn find_similar(
    caller: &Caller,
    query: &str,
    meaning: Option<&Meaning<'_>>,
    written: Option<&Address>,
) -> Result<Vec<SimilarEngram>, Error> {
    let _span = tracing::debug_span!("similar").entered();
    let mut search = Search::new(query);
    // The best hit is most likely the new engram itself.
    search.limit = MAX_SIMILAR + 1;
    let found = caller.with_view(&[], |view| {
        let mut ranking = rank(caller, view, &search, Effort::unasked(EMBED_WORDS), meaning)?;
        let relevant = ranking.thresholds.relevant;
        ranking
            .hits
            .retain(|hit| is_similar(&hit.signals, relevant));
        present(caller, view, ranking, false, Duration::ZERO)
    })?;
    let others = found
        .hits
        .into_iter()
        .filter(|hit| Some(&hit.address) != written);
    let similar = others.take(MAX_SIMILAR).map(|hit| SimilarEngram {
        address: hit.address,
        path: hit.path,
        title: hit.title,
        is_contradicted: hit.is_contradicted,
        snippet: excerpt(&hit.snippet, SNIPPET_LENGTH),
    });
    Ok(similar.collect())
}

fn is_similar(signals: &Signals, relevant_cosine: f32) -> bool {
    let min_cosine = relevant_cosine + (1.0 - relevant_cosine) / COSINE_MARGIN_PARTS;
    signals.coverage >= MIN_COVERAGE || signals.cosine.is_some_and(|cosine| cosine >= min_cosine)
}
