//! What the index holds of a note.

use engram_model::{Engram, Summary, text::fold};
use tantivy::{
    TantivyDocument, Term,
    schema::{FAST, Field, IndexRecordOption, STORED, Schema, TextFieldIndexing, TextOptions},
};

use super::{File, analyzer::Analyzer, hash, passage};
use crate::{Facet, IndexError, error::damaged};

pub(crate) const NOTE: Field = Field::from_field_id(0);
pub(crate) const PASSAGE: Field = Field::from_field_id(1);
pub(crate) const FACET: Field = Field::from_field_id(2);
pub(super) const DATA: Field = Field::from_field_id(3);
/// `ordinal` is 0 for a note and counts its passages from 1. `key` hashes a note's path or a
/// passage's text. The others are set on notes only.
pub(super) const COLUMNS: [&str; 8] = [
    "ordinal", "key", "stamp", "content", "from", "to", "dated", "traits",
];

pub(crate) const RETIRED: u64 = 1 << 8;
pub(crate) const SUPERSEDED: u64 = 1 << 9;
/// A template or journal entry, which ranks below an engram that fits as well.
pub(crate) const MINOR: u64 = 1 << 10;
/// Days are stored with this offset, so that 0 can mean none.
pub(super) const DAY_ZERO: i64 = 1 << 23;

/// Fields that describe the file, not its subject.
const UNSEARCHED: [&str; 7] = [
    "title",
    "permalink",
    "generated",
    "verified",
    "evolve_ack",
    "salience",
    "recorded_at",
];

pub(super) fn schema() -> Schema {
    let text = |tokenizer, record| {
        TextOptions::default().set_indexing_options(
            TextFieldIndexing::default()
                .set_tokenizer(tokenizer)
                .set_index_option(record),
        )
    };
    let mut schema = Schema::builder();
    schema.add_text_field("note", text("whitespace", IndexRecordOption::WithFreqs));
    schema.add_text_field(
        "passage",
        text("whitespace", IndexRecordOption::WithFreqsAndPositions),
    );
    schema.add_text_field("facet", text("raw", IndexRecordOption::Basic));
    schema.add_bytes_field("data", STORED);
    COLUMNS
        .iter()
        .for_each(|name| _ = schema.add_u64_field(name, FAST));
    schema.build()
}

/// The term that all documents of one file share.
pub(super) fn file_term(key: u64) -> Term {
    Term::from_field_text(FACET, &file_facet(key))
}

/// Returns the text of [`file_term`].
pub(super) fn file_facet(key: u64) -> String {
    format!("file:{key:x}")
}

/// The note's document, followed by one for each passage.
pub(super) fn documents(
    file: &File<'_>,
    bytes: &[u8],
    analyzer: &mut Analyzer,
) -> Result<Vec<TantivyDocument>, IndexError> {
    let engram = Engram::parse(file.path, bytes);
    let summary = engram.summary();
    let key = hash(file.path);
    let document = |columns: &[u64], data: Vec<u8>| {
        let mut document = TantivyDocument::new();
        (4..)
            .zip(columns)
            .for_each(|(id, &value)| document.add_u64(Field::from_field_id(id), value));
        document.add_text(FACET, format!("file:{key:x}"));
        document.add_bytes(DATA, &data);
        document
    };
    let day = |day: Option<engram_model::Date>| {
        day.map_or(0, |day| (i64::from(day.day_number()) + DAY_ZERO) as u64)
    };
    let (from, to) = (summary.window.valid_from, summary.window.valid_to);
    let columns = [
        0,
        key,
        file.stamp,
        hash(bytes),
        day(from),
        day(to),
        day(summary.recorded_at.or(from)),
        traits(summary),
    ];
    let mut documents = vec![document(
        &columns,
        postcard::to_stdvec(summary).map_err(damaged)?,
    )];

    let mut terms = head_terms(&engram, analyzer);
    for (ordinal, passage) in (1..).zip(passage::split(&engram)) {
        let mut part = document(
            &[ordinal, hash(passage.with_context())],
            postcard::to_stdvec(&passage).map_err(damaged)?,
        );
        let own = analyzer.terms(&passage.text);
        part.add_text(PASSAGE, analyzer.terms(&passage.context) + &own);
        terms.push_str(&own);
        documents.push(part);
    }
    documents[0].add_text(NOTE, terms);
    for facet in facets(&engram) {
        documents[0].add_text(FACET, facet.term());
    }
    Ok(documents)
}

/// The terms that a note has beyond those of its passages. The title counts twice.
fn head_terms(engram: &Engram, analyzer: &mut Analyzer) -> String {
    let summary = engram.summary();
    let title = analyzer.terms(&summary.title);
    let known: std::collections::HashSet<_> = title.split(' ').collect();
    let name = analyzer.terms(summary.stem());
    let mut terms = name
        .split_inclusive(' ')
        .filter(|term| !known.contains(term.trim_end()))
        .collect::<String>();
    terms.extend([title.as_str(); 2]);
    let fields = engram
        .fields()
        .iter()
        .filter(|field| !UNSEARCHED.contains(&field.key.as_str()));
    let headings = engram
        .headings()
        .iter()
        .map(|heading| heading.text.as_str())
        .filter(|&text| text != summary.title);
    for text in fields
        .flat_map(|field| field.value.scalars())
        .chain(headings)
    {
        terms.push_str(&analyzer.terms(text));
    }
    terms
}

fn traits(summary: &Summary) -> u64 {
    let is_minor = summary.is_template() || summary.is_journal();
    let flags = [
        (summary.status.is_retired(), RETIRED),
        (summary.status.is_superseded(), SUPERSEDED),
        (is_minor, MINOR),
    ];
    flags.iter().filter(|(set, _)| *set).fold(
        (summary.salience.unwrap_or(0.0) * 10.0) as u64,
        |all, (_, flag)| all | flag,
    )
}

fn facets(engram: &Engram) -> Vec<Facet> {
    let summary = engram.summary();
    let mut facets = vec![
        Facet::Status(summary.status.to_string()),
        Facet::Permalink(summary.permalink.clone()),
    ];
    facets.extend(summary.kind.clone().map(Facet::Type));
    for tag in engram.all_tags() {
        let parents = tag
            .match_indices('/')
            .take(8)
            .map(|(at, _)| tag[..at].to_owned());
        facets.extend(parents.chain([tag.clone()]).map(Facet::Tag));
    }
    let categories = engram
        .observations()
        .iter()
        .map(|observation| fold(&observation.category));
    facets.extend(
        engram_model::text::distinct(categories)
            .into_iter()
            .map(Facet::Category),
    );
    for field in engram.fields() {
        facets.extend(
            field
                .value
                .scalars()
                .into_iter()
                .map(|value| Facet::Field(field.key.clone(), value.to_owned())),
        );
    }
    facets
}
