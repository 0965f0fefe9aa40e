//! Turns a file into the documents that the index holds of it.

use engram_model::{
    Conventions, Engram,
    text::{distinct, fold},
};
use foldhash::HashSet;
use serde::Serialize;
use tantivy::TantivyDocument;

use super::{
    analyzer::Analyzer,
    facet::Facet,
    file::File,
    passage,
    schema::{self, Column, DATA, FACET, NOTE, PASSAGE, Traits, encode_day},
};
use crate::{IndexError, error::damaged, hash::hash};

/// Frontmatter fields that describe the file and not its subject, or that are indexed apart.
const UNSEARCHED_FIELDS: [&str; 8] = [
    "title",
    "permalink",
    "generated",
    "verified",
    "evolve_ack",
    "salience",
    "recorded_at",
    "merge_conflicts",
];
/// How many parents of a nested tag a filter can find it by.
const MAX_TAG_PARENTS: usize = 8;

/// Returns the note's document, followed by one for each of its passages.
pub(super) fn documents(
    file: &File<'_>,
    bytes: &[u8],
    conventions: &Conventions,
    analyzer: &mut Analyzer,
) -> Result<Vec<TantivyDocument>, IndexError> {
    let engram = Engram::parse_as(file.path, bytes, conventions);
    let summary = engram.summary();
    let key = hash(file.path);
    let file_term = schema::file_term(key);

    let mut note = new_document(0, key, &file_term, summary)?;
    let window = &summary.window;
    let dated = summary.recorded_at.or(window.valid_from);
    note.add_u64(Column::Stamp.field(), file.stamp);
    note.add_u64(Column::Content.field(), hash(bytes));
    note.add_u64(Column::ValidFrom.field(), encode_day(window.valid_from));
    note.add_u64(Column::ValidTo.field(), encode_day(window.valid_to));
    note.add_u64(Column::Dated.field(), encode_day(dated));
    note.add_u64(Column::Traits.field(), Traits::of(summary).bits.into());
    for facet in facets(&engram) {
        note.add_text(FACET, facet.term());
    }

    let mut documents = vec![note];
    let readable = engram.readable();
    let readable = readable.as_ref().unwrap_or(&engram);
    let mut note_terms = head_terms(readable, analyzer);
    let mut passage_terms = String::with_capacity(bytes.len());
    for (ordinal, passage) in (1..).zip(passage::split(readable)) {
        passage_terms.clear();
        analyzer.append_terms(&passage.context, &mut passage_terms);
        let context_end = passage_terms.len();
        analyzer.append_terms(&passage.text, &mut passage_terms);
        note_terms.push_str(&passage_terms[context_end..]);

        let passage_key = hash(passage.with_context());
        let mut document = new_document(ordinal, passage_key, &file_term, &passage)?;
        document.add_text(PASSAGE, &passage_terms);
        documents.push(document);
    }
    documents[0].add_text(NOTE, note_terms);
    Ok(documents)
}

/// Returns a document with the fields that both notes and passages have.
fn new_document(
    ordinal: u64,
    key: u64,
    file_term: &str,
    data: &impl Serialize,
) -> Result<TantivyDocument, IndexError> {
    let mut document = TantivyDocument::new();
    document.add_u64(Column::Ordinal.field(), ordinal);
    document.add_u64(Column::Key.field(), key);
    document.add_text(FACET, file_term);
    document.add_bytes(DATA, &postcard::to_stdvec(data).map_err(damaged)?);
    Ok(document)
}

/// Returns the terms that a note has beyond those of its passages: those of its file name, title,
/// fields and headings.
fn head_terms(engram: &Engram, analyzer: &mut Analyzer) -> String {
    let summary = engram.summary();
    let title_terms = analyzer.terms(&summary.title);
    let in_title: HashSet<&str> = title_terms.split(' ').collect();
    let mut terms = String::new();
    for term in analyzer.terms(summary.stem()).split_inclusive(' ') {
        if !in_title.contains(term.trim_end()) {
            terms.push_str(term);
        }
    }
    // The title counts twice.
    terms.push_str(&title_terms);
    terms.push_str(&title_terms);
    for field in engram.fields() {
        if !UNSEARCHED_FIELDS.contains(&field.key.as_str()) {
            for value in field.value.scalars() {
                analyzer.append_terms(value, &mut terms);
            }
        }
    }
    for heading in engram.headings() {
        if heading.text != summary.title {
            analyzer.append_terms(&heading.text, &mut terms);
        }
    }
    terms
}

fn facets(engram: &Engram) -> Vec<Facet> {
    let summary = engram.summary();
    let mut facets = vec![
        Facet::Status(summary.status.to_string()),
        Facet::Permalink(summary.permalink.clone()),
    ];
    if let Some(kind) = &summary.kind {
        facets.push(Facet::Type(kind.clone()));
    }
    for (slash, _) in summary.path.match_indices('/') {
        facets.push(Facet::Folder(summary.path[..slash].to_owned()));
    }
    if summary.traits.has_heading_as_title {
        facets.push(Facet::Heading(summary.title.clone()));
    }
    if summary.traits.is_decision && summary.status.is_superseded() {
        facets.push(Facet::SupersededDecision);
    }
    for tag in engram.all_tags() {
        for (slash, _) in tag.match_indices('/').take(MAX_TAG_PARENTS) {
            facets.push(Facet::Tag(tag[..slash].to_owned()));
        }
        facets.push(Facet::Tag(tag.clone()));
    }
    let observations = engram.observations().iter();
    for category in distinct(observations.map(|observation| fold(&observation.category))) {
        facets.push(Facet::Category(category));
    }
    for field in engram.fields().iter().chain(engram.inline_fields()) {
        for value in field.value.scalars() {
            facets.push(Facet::Field(field.key.clone(), value.to_owned()));
        }
    }
    facets
}
