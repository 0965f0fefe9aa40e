//! One tantivy segment, with the columns that every search needs held in memory.

use std::{ops::Range, sync::OnceLock};

use engram_model::Summary;
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use tantivy::{
    DocSet, SegmentReader, TERMINATED, TantivyDocument, Term,
    columnar::Column,
    postings::SegmentPostings,
    schema::{Field, IndexRecordOption, Value},
    store::StoreReader,
};

use super::document::{COLUMNS, DATA, DAY_ZERO, NOTE, PASSAGE};
pub(crate) use super::document::{MINOR, RETIRED, SUPERSEDED};
use crate::{IndexError, error::damaged};

pub(crate) struct Segment {
    reader: SegmentReader,
    pub(crate) notes: Vec<Note>,
    /// By document: the index of its note, its key, and its length in terms.
    pub(crate) owners: Vec<u32>,
    pub(crate) keys: Vec<u64>,
    pub(crate) lengths: Vec<u32>,
    summaries: OnceLock<Vec<Summary>>,
}

pub(crate) struct Note {
    pub(crate) doc: u32,
    pub(crate) passages: Range<u32>,
    pub(crate) stamp: u64,
    pub(crate) content: u64,
    /// Days since 1970.
    pub(crate) from: Option<i32>,
    pub(crate) to: Option<i32>,
    pub(crate) dated: Option<i32>,
    pub(crate) traits: u64,
}

impl Segment {
    pub(super) fn load(reader: &SegmentReader) -> Result<Self, IndexError> {
        let columns: Vec<Column<u64>> = COLUMNS
            .iter()
            .map(|name| reader.fast_fields().u64(name))
            .collect::<Result<_, _>>()
            .map_err(damaged)?;
        // Each column has a value for every document or for every note, so it can be read in one go.
        let read = |column: &Column<u64>| {
            let mut values = vec![0; column.values.num_vals() as usize];
            column.values.get_range(0, &mut values);
            values
        };
        let mut values: Vec<_> = columns.iter().map(read).collect();
        let (ordinals, keys) = (values.remove(0), values.remove(0));
        let count = ordinals.iter().filter(|&&ordinal| ordinal == 0).count();
        let docs = reader.max_doc() as usize;
        if ordinals.len() != docs
            || keys.len() != docs
            || values.iter().any(|column| column.len() != count)
        {
            return Err(damaged("its columns differ in length"));
        }
        let norms = |field| reader.get_fieldnorms_reader(field).map_err(damaged);
        let (note_norms, passage_norms) = (norms(NOTE)?, norms(PASSAGE)?);
        let (mut notes, mut owners, mut lengths) = (
            Vec::<Note>::with_capacity(count),
            Vec::with_capacity(docs),
            Vec::with_capacity(docs),
        );
        for (doc, ordinal) in (0..).zip(ordinals) {
            let at = notes.len();
            if ordinal == 0 {
                let day = |column: usize| {
                    Some(values[column][at] as i64)
                        .filter(|&day| day != 0)
                        .map(|day| (day - DAY_ZERO) as i32)
                };
                let (stamp, content, traits) = (values[0][at], values[1][at], values[5][at]);
                notes.push(Note {
                    doc,
                    passages: doc + 1..doc + 1,
                    stamp,
                    content,
                    from: day(2),
                    to: day(3),
                    dated: day(4),
                    traits,
                });
            } else {
                let note = notes
                    .last_mut()
                    .filter(|note| u64::from(doc - note.doc) == ordinal);
                note.ok_or_else(|| damaged("a passage has lost its note"))?
                    .passages
                    .end += 1;
            }
            owners.push(notes.len() as u32 - 1);
            lengths.push(
                if ordinal == 0 {
                    &note_norms
                } else {
                    &passage_norms
                }
                .fieldnorm(doc),
            );
        }
        Ok(Self {
            reader: reader.clone(),
            notes,
            owners,
            keys,
            lengths,
            summaries: OnceLock::new(),
        })
    }

    pub(crate) fn postings(
        &self,
        field: Field,
        term: &str,
        record: IndexRecordOption,
    ) -> Result<Option<SegmentPostings>, IndexError> {
        let inverted = self.reader.inverted_index(field).map_err(damaged)?;
        inverted
            .read_postings(&Term::from_field_text(field, term), record)
            .map_err(damaged)
    }

    /// Calls `visit` at each document that holds `term`.
    pub(crate) fn each_posting(
        &self,
        field: Field,
        term: &str,
        record: IndexRecordOption,
        mut visit: impl FnMut(usize, &mut SegmentPostings),
    ) -> Result<(), IndexError> {
        let Some(mut postings) = self.postings(field, term, record)? else {
            return Ok(());
        };
        while postings.doc() != TERMINATED {
            let doc = postings.doc() as usize;
            if doc >= self.owners.len() {
                return Err(damaged("a term names no document"));
            }
            visit(doc, &mut postings);
            postings.advance();
        }
        Ok(())
    }

    pub(crate) fn store(&self) -> Result<Store, IndexError> {
        self.reader.get_store_reader(1).map(Store).map_err(damaged)
    }

    /// The summary of each note, deleted ones included.
    pub(crate) fn summaries(&self) -> Result<&[Summary], IndexError> {
        if self.summaries.get().is_none() {
            let read = |notes: &[Note]| {
                let store = self.store()?;
                notes
                    .iter()
                    .map(|note| store.get(note.doc))
                    .collect::<Result<Vec<Summary>, _>>()
            };
            let chunks = self
                .notes
                .par_chunks(1000)
                .map(read)
                .collect::<Result<Vec<_>, _>>()?;
            _ = self.summaries.set(chunks.into_iter().flatten().collect());
        }
        Ok(self.summaries.get().map_or(&[], Vec::as_slice))
    }
}

/// Reads a note's [`Summary`] or a passage's text.
pub(crate) struct Store(StoreReader);

impl Store {
    pub(crate) fn get<T: DeserializeOwned>(&self, doc: u32) -> Result<T, IndexError> {
        let document: TantivyDocument = self.0.get(doc).map_err(damaged)?;
        let data = document
            .get_first(DATA)
            .and_then(|value| value.as_bytes())
            .unwrap_or_default();
        postcard::from_bytes(data).map_err(damaged)
    }
}
