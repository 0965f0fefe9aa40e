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
        self.segment.notes.iter().enumerate().filter(|(index, _)| self.live[*index])
    }

    /// For each note, whether it is live and has one of `facets`.
    pub(crate) fn having(&self, facets: &[Facet]) -> Result<Vec<bool>, IndexError> {
        let mut has = vec![false; self.live.len()];
        for facet in facets {
            self.segment.each_posting(FACET, &facet.term(), IndexRecordOption::Basic, |doc, _| {
                let note = self.segment.owners[doc] as usize;
                has[note] = self.live[note];
            })?;
        }
        Ok(has)
    }
}

impl Snapshot {
    /// How many notes it holds.
    pub fn notes(&self) -> usize {
        self.parts.iter().map(|part| part.notes().count()).sum()
    }

    /// How many passages they have.
    pub fn passages(&self) -> usize {
        self.parts.iter().flat_map(Part::notes).map(|(_, note)| note.passages.len()).sum()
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

    /// The summaries of the notes that have `facet`.
    pub fn with_facet(&self, facet: &Facet) -> Result<Vec<Summary>, IndexError> {
        let mut found = Vec::new();
        for part in &self.parts {
            let (has, store) = (part.having(std::slice::from_ref(facet))?, part.segment.store()?);
            for (_, note) in part.notes().filter(|(index, _)| has[*index]) {
                found.push(store.get(note.doc)?);
            }
        }
        Ok(found)
    }

    /// A number that changes whenever a note does.
    pub fn fingerprint(&self) -> u64 {
        let each = self.parts.iter().flat_map(|part| {
            part.notes().map(|(_, note)| part.segment.keys[note.doc as usize].wrapping_mul(note.content | 1))
        });
        each.fold(0, u64::wrapping_add)
    }
}
