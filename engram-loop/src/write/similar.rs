use engram_index::Role;
use engram_model::{Address, text::excerpt};
use serde::Serialize;

use crate::{
    Error, Memory, NewEngram, Search, Written,
    models::Fetch,
    remember::{Addresses, Effort},
};

/// An existing engram that is like a new one.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SimilarEngram {
    /// Its address.
    pub address: Address,
    /// Its file, relative to its domain.
    pub path: String,
    /// Its title.
    pub title: String,
    /// The start of its closest passage.
    pub snippet: String,
}

impl Memory {
    /// The few engrams most like `new`. Looking for them also indexes and embeds what was written.
    pub(super) fn similar_to(
        &self,
        new: &NewEngram,
        written: &Written,
    ) -> Result<Vec<SimilarEngram>, Error> {
        let mut search = Search::new(format!("{}\n{}", new.title, excerpt(&new.content, 500)));
        search.limit = 4;
        let effort = Effort {
            fetch: Fetch::Never,
            backlog: 3000,
            only_current: true,
        };
        let embedder = self.shared.models.embedder(Fetch::Never).ok();
        let meaning = embedder.and_then(|embedder| {
            Some((
                embedder,
                embedder.embed(&[&search.query], Role::Query).ok()?.pop()?,
            ))
        });
        let found = self.with_fresh(&[], |fresh| {
            let mut ranking = self.rank(fresh, &search, effort, meaning.as_ref())?;
            let relevant = ranking.thresholds.relevant;
            ranking.hits.retain(|hit| {
                hit.signals.coverage >= 0.3
                    || hit
                        .signals
                        .cosine
                        .is_some_and(|cosine| cosine >= relevant + (1.0 - relevant) / 5.0)
            });
            Addresses::new(self, fresh).found(ranking, false)
        })?;
        let others = found
            .hits
            .into_iter()
            .filter(|hit| Some(&hit.address) != written.address.as_ref())
            .take(3);
        Ok(others
            .map(|hit| SimilarEngram {
                address: hit.address,
                path: hit.path,
                title: hit.title,
                snippet: excerpt(&hit.snippet, 160),
            })
            .collect())
    }
}
