//! The state of a domain's text index at one moment.

use std::sync::Arc;

use engram_model::{Conventions, Summary};
use foldhash::HashSet;
use rayon::prelude::*;

use super::{
    facet::Facet,
    language::Language,
    part::{Part, Storage},
    schema::FACET,
};
use crate::IndexError;

/// The indexed notes of a domain, exactly as its files were at one refresh or update.
///
/// A snapshot never changes, is cheap to clone, and can be searched by many threads at once.
#[derive(Clone, Default)]
pub struct Snapshot {
    pub(crate) parts: Vec<Part>,
    pub(crate) language: Language,
    pub(super) conventions: Conventions,
    /// The path hashes of the notes that the index on disk holds, but that have changed or gone.
    pub(super) outdated: Arc<HashSet<u64>>,
}

impl Snapshot {
    /// Returns how many notes the snapshot holds.
    pub fn engrams(&self) -> usize {
        self.parts.iter().map(|part| part.totals().notes).sum()
    }

    /// Returns how many passages those notes have.
    pub fn passages(&self) -> usize {
        self.parts.iter().map(|part| part.totals().passages).sum()
    }

    /// Returns how many notes are added, changed or removed in this snapshot but not in the cache
    /// on disk. A refresh saves them, unless the cache is busy or can't be written.
    pub fn unsaved(&self) -> usize {
        let mut added = 0;
        for part in &self.parts {
            if !matches!(part.storage, Storage::Disk) {
                let notes = part.live_notes();
                added += notes
                    .filter(|(_, note)| !self.outdated.contains(&note.key))
                    .count();
            }
        }
        self.outdated.len() + added
    }

    /// Returns the summary of each note.
    ///
    /// No order is promised. They come in long runs that are sorted by path, which a stable sort
    /// merges quickly.
    pub fn summaries(&self) -> Result<Vec<&Summary>, IndexError> {
        let segments = self.parts.iter().map(|part| &part.segment);
        let unread: Vec<_> = segments
            .filter(|segment| !segment.has_read_summaries())
            .collect();
        unread
            .par_iter()
            .try_for_each(|segment| segment.summaries().map(drop))?;

        let mut runs = Vec::with_capacity(self.parts.len());
        for part in &self.parts {
            let summaries = part.segment.summaries()?;
            let live = summaries
                .path_order
                .iter()
                .filter(|&&index| part.live()[index]);
            runs.push(Vec::from_iter(live.map(|&index| &summaries.by_note[index])));
        }
        // Runs that cover separate ranges of paths become one in this order.
        runs.sort_by_key(|run| run.first().map(|&summary| &summary.path));
        Ok(runs.concat())
    }

    /// Returns the summary of each note that has a facet of each of `filters`, in no set order.
    pub fn summaries_with(&self, filters: &[Vec<Facet>]) -> Result<Vec<&Summary>, IndexError> {
        let mut found = Vec::new();
        for part in &self.parts {
            let passes = part.passing(filters)?;
            if passes.contains(&true) {
                let summaries = part.segment.summaries()?.by_note.iter().zip(passes);
                found.extend(summaries.filter_map(|(summary, passes)| passes.then_some(summary)));
            }
        }
        Ok(found)
    }

    /// Returns how many notes have `facet`.
    pub fn count_with(&self, facet: &Facet) -> Result<usize, IndexError> {
        let term = facet.term();
        self.parts
            .iter()
            .map(|part| part.doc_freq(FACET, &term))
            .sum()
    }
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Snapshot").finish_non_exhaustive()
    }
}
