//! The fields of the tantivy index, and how values are encoded in them.

use engram_model::{Date, Summary};
use tantivy::schema::{
    FAST, Field, IndexRecordOption, STORED, Schema, TextFieldIndexing, TextOptions,
};

/// Raise this whenever terms, passages or summaries come out differently. Old indexes are then
/// rebuilt.
pub(super) const FORMAT: u32 = 3;

/// The terms of a whole note.
pub(crate) const NOTE: Field = Field::from_field_id(0);
/// The terms of a passage, with their positions.
pub(crate) const PASSAGE: Field = Field::from_field_id(1);
/// The facets of a note. Each document also has the [`file_term`] of its file here.
pub(super) const FACET: Field = Field::from_field_id(2);
/// The summary of a note, or a passage, encoded with postcard.
pub(super) const DATA: Field = Field::from_field_id(3);
/// The columns follow the fields above.
const FIRST_COLUMN_ID: u32 = 4;

/// Days are stored with this offset, so that 0 can stand for no day.
const DAY_OFFSET: i64 = 1 << 23;

/// Returns the schema, whose fields are added in the order of their ids.
pub(super) fn schema() -> Schema {
    let text = |tokenizer, record| {
        let indexing = TextFieldIndexing::default()
            .set_tokenizer(tokenizer)
            .set_index_option(record);
        TextOptions::default().set_indexing_options(indexing)
    };
    let mut schema = Schema::builder();
    schema.add_text_field("note", text("whitespace", IndexRecordOption::WithFreqs));
    schema.add_text_field(
        "passage",
        text("whitespace", IndexRecordOption::WithFreqsAndPositions),
    );
    schema.add_text_field("facet", text("raw", IndexRecordOption::Basic));
    schema.add_bytes_field("data", STORED);
    for column in Column::ALL {
        schema.add_u64_field(column.name(), FAST);
    }
    schema.build()
}

/// Returns the term that all documents of the file with this path hash share.
pub(super) fn file_term(key: u64) -> String {
    format!("file:{key:x}")
}

/// A number that is stored for each document, or for each note.
#[derive(Clone, Copy)]
pub(super) enum Column {
    /// 0 for a note. Its passages count from 1.
    Ordinal,
    /// The hash of a note's path, or of a passage's text. The later columns are for notes only.
    Key,
    /// The stamp that the file had.
    Stamp,
    /// The hash of the file's bytes.
    Content,
    ValidFrom,
    ValidTo,
    /// The day on which the note was recorded, or else the first on which it was valid.
    Dated,
    Traits,
}

impl Column {
    const ALL: [Self; 8] = [
        Self::Ordinal,
        Self::Key,
        Self::Stamp,
        Self::Content,
        Self::ValidFrom,
        Self::ValidTo,
        Self::Dated,
        Self::Traits,
    ];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Ordinal => "ordinal",
            Self::Key => "key",
            Self::Stamp => "stamp",
            Self::Content => "content",
            Self::ValidFrom => "from",
            Self::ValidTo => "to",
            Self::Dated => "dated",
            Self::Traits => "traits",
        }
    }

    pub(super) fn field(self) -> Field {
        Field::from_field_id(FIRST_COLUMN_ID + self as u32)
    }
}

/// Returns the value that stands for `day` in a column.
pub(super) fn encode_day(day: Option<Date>) -> u64 {
    day.map_or(0, |day| (i64::from(day.day_number()) + DAY_OFFSET) as u64)
}

/// Returns the day, counted from 1970, that a column's value stands for.
pub(super) fn decode_day(value: u64) -> Option<i32> {
    (value != 0).then(|| (value as i64 - DAY_OFFSET) as i32)
}

/// What ranking needs to know of a note, packed into one number.
#[derive(Clone, Copy)]
pub(crate) struct Traits {
    pub(super) bits: u32,
}

impl Traits {
    /// The low byte holds the salience in tenths.
    const SALIENCE: u32 = 0xFF;
    const RETIRED: u32 = 1 << 8;
    const SUPERSEDED: u32 = 1 << 9;
    const TEMPLATE_OR_JOURNAL: u32 = 1 << 10;

    pub(super) fn of(summary: &Summary) -> Self {
        let mut bits = (summary.salience.unwrap_or(0.0) * 10.0) as u32;
        if summary.status.is_retired() {
            bits |= Self::RETIRED;
        }
        if summary.status.is_superseded() {
            bits |= Self::SUPERSEDED;
        }
        if summary.is_template() || summary.is_journal() {
            bits |= Self::TEMPLATE_OR_JOURNAL;
        }
        Self { bits }
    }

    pub(crate) fn salience_tenths(self) -> u32 {
        self.bits & Self::SALIENCE
    }

    pub(crate) fn is_retired(self) -> bool {
        self.bits & Self::RETIRED != 0
    }

    pub(crate) fn is_superseded(self) -> bool {
        self.bits & Self::SUPERSEDED != 0
    }

    pub(crate) fn is_template_or_journal(self) -> bool {
        self.bits & Self::TEMPLATE_OR_JOURNAL != 0
    }
}
