//! Ranks notes by a weighted sum of signals, times factors for what is known of the note itself.
//!
//! A search treats each part of each source as one *lane*. It finds the candidates of every lane,
//! scales their scores against the best of all, and reads only the winners from the store.

mod bm25;
mod candidates;
mod dates;
mod hits;
mod impute;
mod lane;
mod query;
mod select;
mod signals;

pub use hits::Ranked;
pub use query::{MAX_QUERY_BYTES, Query, Source};
pub use signals::Signals;

use self::{bm25::Bm25, candidates::Matches, lane::Lanes};
use crate::{IndexError, text::analyzer::Analyzer, vectors::Probe};

/// Returns the best notes of `sources` for `query`. Filters apply before the limit does.
pub fn search(sources: &[Source<'_>], query: &Query<'_>) -> Result<Vec<Ranked>, IndexError> {
    if query.text.len() > MAX_QUERY_BYTES {
        return Err(IndexError::QueryTooLong);
    }
    let terms_by_source: Vec<_> = sources
        .iter()
        .map(|source| Analyzer::new(source.snapshot.language).query_terms(query.text))
        .collect();
    if query.has_text() && terms_by_source.iter().all(Vec::is_empty) {
        return Ok(Vec::new());
    }

    let lanes = Lanes::new(sources, &terms_by_source);
    let bm25 = Bm25::new(&lanes)?;
    let probe = query.vector.map(Probe::new);
    let mut matches = lanes.try_map(|_, lane| Matches::find(lane, query, &bm25, probe.as_ref()))?;
    candidates::scale_text_scores(&mut matches, query, bm25.total_idf());
    if query.vector.is_some() {
        impute::estimate_missing_closeness(&mut matches);
    }

    let winners = select::best(&lanes, &matches, query, hits::wanted(query))?;
    hits::read(&winners, &matches, query, bm25.total_idf())
}
