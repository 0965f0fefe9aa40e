//! A segment as one snapshot sees it.

use std::sync::Arc;

use tantivy::{
    TantivyDocument,
    schema::{Field, IndexRecordOption},
};

use super::{
    facet::Facet,
    schema::{self, FACET},
    segment::{Note, Segment},
};
use crate::IndexError;

/// A segment, and which of its notes are *live*: on disk just as they were indexed.
///
/// A clone shares all its data, so that a snapshot is cheap to copy.
#[derive(Clone)]
pub(crate) struct Part {
    pub(crate) segment: Arc<Segment>,
    pub(super) storage: Storage,
    /// For each note of the segment, whether it is live.
    live: Arc<[bool]>,
    totals: Totals,
}

/// Where a segment is kept.
#[derive(Clone)]
pub(super) enum Storage {
    Disk,
    Memory,
    /// In memory, along with the documents of each note, so that they can be indexed again as part
    /// of a larger segment.
    Foldable(Arc<[NoteDocuments]>),
}

/// The documents of one note.
pub(super) type NoteDocuments = Arc<[TantivyDocument]>;

/// Sums over the live notes of a part.
#[derive(Clone, Copy, Default)]
pub(crate) struct Totals {
    pub(crate) notes: usize,
    pub(crate) passages: usize,
    pub(crate) note_terms: u64,
    pub(crate) passage_terms: u64,
}

impl Part {
    /// Returns the part in which the notes that satisfy `is_live` are live.
    pub(super) fn new(
        segment: Arc<Segment>,
        storage: Storage,
        is_live: impl Fn(&Note) -> bool,
    ) -> Self {
        let live: Arc<[bool]> = segment.notes.iter().map(is_live).collect();
        let mut totals = Totals::default();
        for (note, &is_live) in segment.notes.iter().zip(live.iter()) {
            if is_live {
                totals.add(Totals::of(&segment, note));
            }
        }
        Self {
            segment,
            storage,
            live,
            totals,
        }
    }

    pub(crate) fn totals(&self) -> Totals {
        self.totals
    }

    /// Returns for each note of the segment whether it is live.
    pub(crate) fn live(&self) -> &[bool] {
        &self.live
    }

    /// Returns whether `doc` is a live note or a passage of one.
    #[inline]
    pub(crate) fn is_live_doc(&self, doc: usize) -> bool {
        self.is_all_live() || self.live[self.segment.note_of_doc[doc] as usize]
    }

    #[inline]
    fn is_all_live(&self) -> bool {
        self.totals.notes == self.live.len()
    }

    /// Returns the live notes, each with its index in the segment.
    pub(crate) fn live_notes(&self) -> impl Iterator<Item = (usize, &Note)> {
        let notes = self.segment.notes.iter().enumerate();
        notes.filter(|(index, _)| self.live[*index])
    }

    /// Marks the note with this index, which must be live, as no longer live.
    pub(super) fn hide(&mut self, index: usize) {
        Arc::make_mut(&mut self.live)[index] = false;
        let note = &self.segment.notes[index];
        self.totals.subtract(Totals::of(&self.segment, note));
    }

    /// Returns the index of the live note with this path hash.
    pub(super) fn find(&self, key: u64) -> Result<Option<usize>, IndexError> {
        let mut found = None;
        self.each_live_doc(FACET, &schema::file_term(key), |doc| {
            found = Some(self.segment.note_of_doc[doc] as usize);
        })?;
        Ok(found)
    }

    /// Returns for each note whether it is live and has one of `facets`.
    pub(crate) fn having(&self, facets: &[Facet]) -> Result<Vec<bool>, IndexError> {
        let mut has_one = vec![false; self.live.len()];
        for facet in facets {
            self.each_live_doc(FACET, &facet.term(), |doc| {
                has_one[self.segment.note_of_doc[doc] as usize] = true;
            })?;
        }
        Ok(has_one)
    }

    /// Returns for each note whether it is live and has one facet of each of `filters`.
    pub(crate) fn passing(&self, filters: &[Vec<Facet>]) -> Result<Vec<bool>, IndexError> {
        let mut passes = self.live().to_vec();
        for alternatives in filters {
            for (passes, has_one) in passes.iter_mut().zip(self.having(alternatives)?) {
                *passes &= has_one;
            }
        }
        Ok(passes)
    }

    /// Returns how many live documents hold `term`.
    pub(crate) fn doc_freq(&self, field: Field, term: &str) -> Result<usize, IndexError> {
        if self.is_all_live() {
            return self.segment.doc_freq(field, term);
        }
        let mut count = 0;
        self.each_live_doc(field, term, |_| count += 1)?;
        Ok(count)
    }

    /// Calls `visit` with each live doc that holds `term`, and with how often it does.
    pub(crate) fn each_live_posting(
        &self,
        field: Field,
        term: &str,
        mut visit: impl FnMut(usize, u32),
    ) -> Result<(), IndexError> {
        let record = IndexRecordOption::WithFreqs;
        self.segment
            .each_posting(field, term, record, |doc, term_freq| {
                if self.is_live_doc(doc) {
                    visit(doc, term_freq);
                }
            })
    }

    /// Calls `visit` with each live doc that holds `term`.
    fn each_live_doc(
        &self,
        field: Field,
        term: &str,
        mut visit: impl FnMut(usize),
    ) -> Result<(), IndexError> {
        let record = IndexRecordOption::Basic;
        self.segment.each_posting(field, term, record, |doc, _| {
            if self.is_live_doc(doc) {
                visit(doc);
            }
        })
    }
}

impl Totals {
    fn of(segment: &Segment, note: &Note) -> Self {
        let length = |doc: u32| u64::from(segment.lengths[doc as usize]);
        Self {
            notes: 1,
            passages: note.passages.len(),
            note_terms: length(note.doc),
            passage_terms: note.passages.clone().map(length).sum(),
        }
    }

    pub(crate) fn add(&mut self, other: Self) {
        self.notes += other.notes;
        self.passages += other.passages;
        self.note_terms += other.note_terms;
        self.passage_terms += other.passage_terms;
    }

    fn subtract(&mut self, other: Self) {
        self.notes -= other.notes;
        self.passages -= other.passages;
        self.note_terms -= other.note_terms;
        self.passage_terms -= other.passage_terms;
    }
}
