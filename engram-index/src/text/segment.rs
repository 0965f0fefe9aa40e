//! One tantivy segment, with the columns that every search needs held in memory.

use std::{
    ops::Range,
    sync::{Arc, Mutex, OnceLock, PoisonError},
};

use engram_model::Summary;
use serde::de::DeserializeOwned;
use tantivy::{
    SegmentReader, TantivyDocument, Term,
    postings::SegmentPostings,
    schema::{Field, IndexRecordOption, Value},
    store::StoreReader,
};

use super::{
    passage::Passage,
    schema::{Column, DATA, NOTE, PASSAGE, Traits, decode_day},
};
use crate::{IndexError, error::damaged};

/// An immutable set of indexed notes. Snapshots share it, along with what it has cached.
///
/// A *doc* is the number of one of its tantivy documents, which is a note or a passage.
pub(crate) struct Segment {
    reader: SegmentReader,
    /// All notes that were ever in the segment, deleted ones included.
    pub(crate) notes: Vec<Note>,
    /// For each doc, the index of its note.
    pub(crate) note_of_doc: Vec<u32>,
    /// For each doc, the hash of the note's path or of the passage's text.
    pub(crate) keys: Vec<u64>,
    /// For each doc, its length in terms.
    pub(crate) lengths: Vec<u32>,
    summaries: OnceLock<Summaries>,
    vector_rows: Mutex<Option<Arc<VectorRows>>>,
}

/// What is known of a note without reading the document store. Days are counted from 1970.
pub(crate) struct Note {
    pub(crate) doc: u32,
    /// The docs of its passages.
    pub(crate) passages: Range<u32>,
    /// The hash of its path.
    pub(crate) key: u64,
    /// The stamp that its file had.
    pub(super) stamp: u64,
    /// The hash of its file's bytes.
    pub(super) content: u64,
    pub(crate) valid_from: Option<i32>,
    pub(crate) valid_to: Option<i32>,
    /// The day on which it was recorded, or else the first on which it was valid.
    pub(crate) dated: Option<i32>,
    pub(crate) traits: Traits,
}

/// The summaries of all notes of a segment.
pub(super) struct Summaries {
    pub(super) by_note: Vec<Summary>,
    /// The indexes of the notes, sorted by path.
    pub(super) path_order: Vec<usize>,
}

/// Where the passages of a segment have their vectors, in one mapping of the vector file.
pub(crate) struct VectorRows {
    /// Identifies the mapping.
    pub(crate) mapping: u64,
    /// For each doc, the row of its vector.
    pub(crate) by_doc: Vec<Option<u32>>,
    /// The docs of the passages that have no vector there, in order.
    pub(crate) absent: Vec<u32>,
}

impl Segment {
    pub(super) fn load(reader: &SegmentReader) -> Result<Self, IndexError> {
        let doc_count = reader.max_doc() as usize;
        let ordinals = read_column(reader, Column::Ordinal, doc_count)?;
        let keys = read_column(reader, Column::Key, doc_count)?;
        let note_count = ordinals.iter().filter(|&&ordinal| ordinal == 0).count();
        let columns = NoteColumns::read(reader, note_count)?;
        let note_lengths = reader.get_fieldnorms_reader(NOTE).map_err(damaged)?;
        let passage_lengths = reader.get_fieldnorms_reader(PASSAGE).map_err(damaged)?;

        let mut notes: Vec<Note> = Vec::with_capacity(note_count);
        let mut note_of_doc = Vec::with_capacity(doc_count);
        let mut lengths = Vec::with_capacity(doc_count);
        for (doc, ordinal) in (0..).zip(ordinals) {
            if ordinal == 0 {
                notes.push(columns.note(notes.len(), doc, keys[doc as usize]));
                lengths.push(note_lengths.fieldnorm(doc));
            } else if let Some(note) = notes.last_mut()
                && u64::from(doc - note.doc) == ordinal
            {
                note.passages.end += 1;
                lengths.push(passage_lengths.fieldnorm(doc));
            } else {
                return Err(damaged("a passage has lost its note"));
            }
            note_of_doc.push(notes.len() as u32 - 1);
        }
        Ok(Self {
            reader: reader.clone(),
            notes,
            note_of_doc,
            keys,
            lengths,
            summaries: OnceLock::new(),
            vector_rows: Mutex::default(),
        })
    }

    pub(crate) fn doc_count(&self) -> usize {
        self.note_of_doc.len()
    }

    /// Returns how many documents hold `term`, deleted ones included.
    pub(super) fn doc_freq(&self, field: Field, term: &str) -> Result<usize, IndexError> {
        let inverted = self.reader.inverted_index(field).map_err(damaged)?;
        let doc_freq = inverted.doc_freq(&Term::from_field_text(field, term));
        Ok(doc_freq.map_err(damaged)? as usize)
    }

    /// Returns the passages that hold `term`, with its positions in them.
    pub(crate) fn positions(&self, term: &str) -> Result<Option<SegmentPostings>, IndexError> {
        let inverted = self.reader.inverted_index(PASSAGE).map_err(damaged)?;
        let term = Term::from_field_text(PASSAGE, term);
        inverted
            .read_postings(&term, IndexRecordOption::WithFreqsAndPositions)
            .map_err(damaged)
    }

    /// Calls `visit` with each doc that holds `term`, and with how often it does. That number is
    /// meaningless unless `record` asks for frequencies.
    pub(super) fn each_posting(
        &self,
        field: Field,
        term: &str,
        record: IndexRecordOption,
        mut visit: impl FnMut(usize, u32),
    ) -> Result<(), IndexError> {
        let inverted = self.reader.inverted_index(field).map_err(damaged)?;
        let term = Term::from_field_text(field, term);
        let Some(mut block) = inverted
            .read_block_postings(&term, record)
            .map_err(damaged)?
        else {
            return Ok(());
        };
        while !block.docs().is_empty() {
            for (index, &doc) in block.docs().iter().enumerate() {
                if doc as usize >= self.doc_count() {
                    return Err(damaged("a term names no document"));
                }
                visit(doc as usize, block.freq(index));
            }
            block.advance();
        }
        Ok(())
    }

    pub(crate) fn store(&self) -> Result<Store, IndexError> {
        // Documents are read in order, so one cached block is enough.
        let reader = self.reader.get_store_reader(1).map_err(damaged)?;
        Ok(Store { reader })
    }

    pub(super) fn has_read_summaries(&self) -> bool {
        self.summaries.get().is_some()
    }

    /// Returns the summaries, which are read on the first call.
    pub(super) fn summaries(&self) -> Result<&Summaries, IndexError> {
        if let Some(summaries) = self.summaries.get() {
            return Ok(summaries);
        }
        let store = self.store()?;
        let mut by_note = Vec::with_capacity(self.notes.len());
        for note in &self.notes {
            by_note.push(store.summary(note)?);
        }
        let mut path_order = Vec::from_iter(0..by_note.len());
        // The stable sort is the quicker one here, since notes are indexed in sorted runs.
        path_order.sort_by_key(|&index| &by_note[index].path);
        Ok(self.summaries.get_or_init(|| Summaries {
            by_note,
            path_order,
        }))
    }

    /// Returns the rows of the passages in `mapping`. They are looked up by key with `row_of`,
    /// unless the last call was for the same mapping.
    ///
    /// `row_of` runs under a lock, so it must not use rayon: a waiting thread could steal a task
    /// that needs the same lock.
    pub(crate) fn vector_rows(
        &self,
        mapping: u64,
        row_of: impl Fn(u64) -> Option<u32>,
    ) -> Arc<VectorRows> {
        let mut cached = self
            .vector_rows
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(rows) = &*cached
            && rows.mapping == mapping
        {
            return rows.clone();
        }
        let mut by_doc = vec![None; self.doc_count()];
        let mut absent = Vec::new();
        for doc in self.notes.iter().flat_map(|note| note.passages.clone()) {
            match row_of(self.keys[doc as usize]) {
                Some(row) => by_doc[doc as usize] = Some(row),
                None => absent.push(doc),
            }
        }
        let rows = Arc::new(VectorRows {
            mapping,
            by_doc,
            absent,
        });
        *cached = Some(rows.clone());
        rows
    }
}

/// The columns that have one value for each note.
struct NoteColumns {
    stamps: Vec<u64>,
    contents: Vec<u64>,
    valid_from: Vec<u64>,
    valid_to: Vec<u64>,
    dated: Vec<u64>,
    traits: Vec<u64>,
}

impl NoteColumns {
    fn read(reader: &SegmentReader, note_count: usize) -> Result<Self, IndexError> {
        Ok(Self {
            stamps: read_column(reader, Column::Stamp, note_count)?,
            contents: read_column(reader, Column::Content, note_count)?,
            valid_from: read_column(reader, Column::ValidFrom, note_count)?,
            valid_to: read_column(reader, Column::ValidTo, note_count)?,
            dated: read_column(reader, Column::Dated, note_count)?,
            traits: read_column(reader, Column::Traits, note_count)?,
        })
    }

    /// Returns the note with this index, as yet without passages.
    fn note(&self, index: usize, doc: u32, key: u64) -> Note {
        Note {
            doc,
            passages: doc + 1..doc + 1,
            key,
            stamp: self.stamps[index],
            content: self.contents[index],
            valid_from: decode_day(self.valid_from[index]),
            valid_to: decode_day(self.valid_to[index]),
            dated: decode_day(self.dated[index]),
            traits: Traits {
                bits: self.traits[index] as u32,
            },
        }
    }
}

/// Returns all values of `column` in the order of their documents. There must be `count` of them.
fn read_column(
    reader: &SegmentReader,
    column: Column,
    count: usize,
) -> Result<Vec<u64>, IndexError> {
    let column = reader.fast_fields().u64(column.name()).map_err(damaged)?;
    if column.values.num_vals() as usize != count {
        return Err(damaged("its columns differ in length"));
    }
    let mut values = vec![0; count];
    column.values.get_range(0, &mut values);
    Ok(values)
}

/// Reads the stored summaries and passages of one segment.
pub(crate) struct Store {
    reader: StoreReader,
}

impl Store {
    pub(crate) fn summary(&self, note: &Note) -> Result<Summary, IndexError> {
        self.decode(note.doc)
    }

    pub(crate) fn passage(&self, doc: u32) -> Result<Passage, IndexError> {
        self.decode(doc)
    }

    fn decode<T: DeserializeOwned>(&self, doc: u32) -> Result<T, IndexError> {
        let document: TantivyDocument = self.reader.get(doc).map_err(damaged)?;
        let data = document.get_first(DATA).and_then(|value| value.as_bytes());
        postcard::from_bytes(data.unwrap_or_default()).map_err(damaged)
    }
}
