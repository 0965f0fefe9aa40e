//! Divides a search into lanes, and decides whether they run in parallel.

use rayon::prelude::*;

use super::query::Source;
use crate::{
    IndexError,
    text::{analyzer::Term, part::Part},
};

/// A search over fewer documents takes a few milliseconds and stays on the calling thread. Handing
/// it to others would cost more processor time than it saves, which a busy server can't spare.
const MIN_DOCS_FOR_PARALLEL: usize = 50_000;

/// One part of one source.
pub(super) struct Lane<'a> {
    pub(super) source_index: usize,
    pub(super) source: &'a Source<'a>,
    pub(super) part: &'a Part,
    /// The query's terms in the language of the source.
    pub(super) terms: &'a [Term],
}

/// All lanes of a search, in the order of their sources.
pub(super) struct Lanes<'a> {
    pub(super) all: Vec<Lane<'a>>,
    is_parallel: bool,
}

impl<'a> Lanes<'a> {
    pub(super) fn new(sources: &'a [Source<'a>], terms_by_source: &'a [Vec<Term>]) -> Self {
        let mut all = Vec::new();
        let mut doc_count = 0;
        for (source_index, source) in sources.iter().enumerate() {
            for part in &source.snapshot.parts {
                doc_count += part.segment.doc_count();
                all.push(Lane {
                    source_index,
                    source,
                    part,
                    terms: &terms_by_source[source_index],
                });
            }
        }
        Self {
            all,
            is_parallel: doc_count >= MIN_DOCS_FOR_PARALLEL,
        }
    }

    /// Calls `work` with the index of each lane and the lane, and returns the results in order.
    pub(super) fn try_map<'s, T: Send>(
        &'s self,
        work: impl Fn(usize, &'s Lane<'a>) -> Result<T, IndexError> + Sync,
    ) -> Result<Vec<T>, IndexError> {
        if self.is_parallel {
            // Lanes differ much in size, so each is a task of its own.
            let lanes = self.all.par_iter().enumerate().with_max_len(1);
            lanes.map(|(index, lane)| work(index, lane)).collect()
        } else {
            let lanes = self.all.iter().enumerate();
            lanes.map(|(index, lane)| work(index, lane)).collect()
        }
    }
}
