use std::sync::Arc;

use engram_model::Summary;
use tantivy::schema::IndexRecordOption;

use super::{
    FACET, Language,
    segment::{Note, Segment},
};
use crate::{Facet, IndexError};

/// The indexed notes of a domain, exactly as its files were at one refresh.
#[derive(Clone, Default)]
pub struct Snapshot {
    pub(crate) parts: Vec<Part>,
    pub(crate) language: Language,
}

/// A segment, and which of its notes are on disk as indexed.
#[derive(Clone)]
pub(crate) struct Part {
    pub(crate) segment: Arc<Segment>,
    pub(crate) live: Vec<bool>,
}

impl Part {
    pub(crate) fn notes(&self) -> impl Iterator<Item = (usize, &Note)> {
        self.segment
            .notes
            .iter()
            .enumerate()
            .filter(|(index, _)| self.live[*index])
    }

    /// For each note, whether it is live and has one of `facets`.
    pub(crate) fn having(&self, facets: &[Facet]) -> Result<Vec<bool>, IndexError> {
        let mut has = vec![false; self.live.len()];
        for facet in facets {
            self.segment.each_posting(
                FACET,
                &facet.term(),
                IndexRecordOption::Basic,
                |doc, _| {
                    let note = self.segment.owners[doc] as usize;
                    has[note] = self.live[note];
                },
            )?;
        }
        Ok(has)
    }
}

impl Snapshot {
    /// How many notes it holds.
    pub fn engrams(&self) -> usize {
        self.parts.iter().map(|part| part.notes().count()).sum()
    }

    /// How many passages they have.
    pub fn passages(&self) -> usize {
        self.parts
            .iter()
            .flat_map(Part::notes)
            .map(|(_, note)| note.passages.len())
            .sum()
    }

    /// The summary of each note, in no particular order.
    pub fn summaries(&self) -> Result<Vec<&Summary>, IndexError> {
        let mut all = Vec::new();
        for part in &self.parts {
            let summaries = part.segment.summaries()?;
            all.extend(part.notes().map(|(index, _)| &summaries[index]));
        }
        Ok(all)
    }

    /// How many notes have `facet`.
    #[doc(hidden)]
    pub fn count_with(&self, facet: &Facet) -> Result<usize, IndexError> {
        let mut count = 0;
        for Part { segment, live } in &self.parts {
            segment.each_posting(FACET, &facet.term(), IndexRecordOption::Basic, |doc, _| {
                count += usize::from(live[segment.owners[doc] as usize]);
            })?;
        }
        Ok(count)
    }
}
