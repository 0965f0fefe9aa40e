use std::sync::Arc;

use engram_model::Summary;
use foldhash::HashSet;
use tantivy::schema::IndexRecordOption;

use super::{
    FACET, Language, document,
    segment::{Note, Segment},
    update::NoteDocuments,
};
use crate::{Facet, IndexError};

/// The indexed notes of a domain, exactly as its files were at one refresh.
#[derive(Clone, Default)]
pub struct Snapshot {
    pub(crate) parts: Vec<Part>,
    pub(crate) language: Language,
    /// The path hashes of the notes that the saved index holds, but that have changed or gone.
    pub(super) hidden: Arc<HashSet<u64>>,
}

/// A segment, and which of its notes are on disk as indexed.
#[derive(Clone)]
pub(crate) struct Part {
    pub(crate) segment: Arc<Segment>,
    pub(crate) live: Vec<bool>,
    /// Whether the segment is on disk.
    pub(super) is_saved: bool,
    /// What a small segment in memory was made from, by note.
    pub(super) documents: Option<Arc<[NoteDocuments]>>,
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

    /// Returns how many notes are added, changed or removed in this snapshot but not in the cache
    /// on disk. A refresh saves them, unless the cache is busy or can't be written.
    pub fn unsaved(&self) -> usize {
        let mut count = self.hidden.len();
        for part in self.parts.iter().filter(|part| !part.is_saved) {
            for (_, note) in part.notes() {
                let key = part.segment.keys[note.doc as usize];
                count += usize::from(!self.hidden.contains(&key));
            }
        }
        count
    }

    /// Returns the index of the part that holds the note with this path hash, and its index there.
    pub(super) fn find(&self, key: u64) -> Result<Option<(usize, usize)>, IndexError> {
        let term = document::file_facet(key);
        let mut found = None;
        for (index, part) in self.parts.iter().enumerate() {
            part.segment
                .each_posting(FACET, &term, IndexRecordOption::Basic, |doc, _| {
                    let note = part.segment.owners[doc] as usize;
                    if part.live[note] {
                        found = Some((index, note));
                    }
                })?;
        }
        Ok(found)
    }

    /// Leaves out the note with this path hash, if there is one.
    pub(super) fn hide(&mut self, key: u64) -> Result<(), IndexError> {
        if let Some((part, note)) = self.find(key)? {
            self.parts[part].live[note] = false;
            if self.parts[part].is_saved {
                Arc::make_mut(&mut self.hidden).insert(key);
            }
        }
        Ok(())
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
        for Part { segment, live, .. } in &self.parts {
            segment.each_posting(FACET, &facet.term(), IndexRecordOption::Basic, |doc, _| {
                count += usize::from(live[segment.owners[doc] as usize]);
            })?;
        }
        Ok(count)
    }
}
