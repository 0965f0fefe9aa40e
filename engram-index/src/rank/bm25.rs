//! BM25 over tantivy's postings.
//!
//! Statistics are counted over the live documents of every searched domain, for notes and passages
//! apart, so that a score never depends on deletions or merges.

use foldhash::HashMap;
use tantivy::{DocSet, TERMINATED, postings::Postings, schema::Field};

use super::lane::{Lane, Lanes};
use crate::{
    IndexError,
    text::{
        part::Totals,
        schema::{NOTE, PASSAGE},
        segment::Segment,
    },
};

/// How slowly the repeats of a term stop adding to the score.
const K1: f32 = 1.2;
/// How much a long document is marked down.
const B: f32 = 0.75;
/// Two words are near each other within this many positions.
const NEAR_DISTANCE: u32 = 4;
/// Proximity is scored for this many pairs at the start of a query, which bounds its cost.
const MAX_PAIRS: usize = 24;

/// The statistics of one query.
pub(super) struct Bm25<'a> {
    notes: Collection,
    passages: Collection,
    /// The distinct terms of all lanes. Domains may stem the same query differently.
    terms: Vec<TermStatistics<'a>>,
    /// The index in `terms` of each term's text.
    term_indexes: HashMap<&'a str, usize>,
    total_idf: f32,
}

/// How one document matches the query's text.
#[derive(Clone, Copy, Default)]
pub(super) struct TextScore {
    pub(super) bm25: f32,
    pub(super) proximity: f32,
    /// The summed inverse document frequency of the query's words that the document holds.
    pub(super) matched_idf: f32,
    /// How many words those are.
    pub(super) matched_words: u32,
}

struct TermStatistics<'a> {
    text: &'a str,
    is_word: bool,
    note_doc_freq: usize,
    passage_doc_freq: usize,
}

/// All live notes, or all their passages.
#[derive(Clone, Copy)]
struct Collection {
    field: Field,
    doc_count: f32,
    total_length: f32,
}

impl<'a> Bm25<'a> {
    pub(super) fn new(lanes: &Lanes<'a>) -> Result<Self, IndexError> {
        let mut totals = Totals::default();
        for lane in &lanes.all {
            totals.add(lane.part.totals());
        }
        let mut bm25 = Self {
            notes: Collection::new(NOTE, totals.notes, totals.note_terms),
            passages: Collection::new(PASSAGE, totals.passages, totals.passage_terms),
            terms: Vec::new(),
            term_indexes: HashMap::default(),
            total_idf: f32::MIN_POSITIVE,
        };
        for lane_terms in lanes.try_map(|_, lane| count_terms(lane))? {
            for term in lane_terms {
                bm25.add_term(term);
            }
        }
        for lane in &lanes.all {
            let idf_sum = words(lane).map(|word| bm25.passage_idf(word)).sum();
            bm25.total_idf = bm25.total_idf.max(idf_sum);
        }
        Ok(bm25)
    }

    /// Returns the `matched_idf` of a passage that holds every word of the query.
    pub(super) fn total_idf(&self) -> f32 {
        self.total_idf
    }

    /// Returns the score of each document of `lane`.
    pub(super) fn score(&self, lane: &Lane<'_>) -> Result<Vec<TextScore>, IndexError> {
        let segment = &lane.part.segment;
        let mut scores = vec![TextScore::default(); segment.doc_count()];
        // A sum of floats depends on its order, so all lanes add their terms in the same one.
        let mut indexes: Vec<usize> = lane
            .terms
            .iter()
            .map(|term| self.term_indexes[term.text.as_str()])
            .collect();
        indexes.sort_unstable();
        for index in indexes {
            let term = &self.terms[index];
            self.notes
                .add_scores(lane, term, term.note_doc_freq, &mut scores)?;
            self.passages
                .add_scores(lane, term, term.passage_doc_freq, &mut scores)?;
        }
        for (first, second) in words(lane).zip(words(lane).skip(1)).take(MAX_PAIRS) {
            let idf = self.passage_idf(first).min(self.passage_idf(second));
            each_near(segment, first, second, |doc| scores[doc].proximity += idf)?;
        }
        Ok(scores)
    }

    /// Adds what one lane knows of a term to the statistics.
    fn add_term(&mut self, term: TermStatistics<'a>) {
        if let Some(&index) = self.term_indexes.get(term.text) {
            self.terms[index].note_doc_freq += term.note_doc_freq;
            self.terms[index].passage_doc_freq += term.passage_doc_freq;
        } else {
            self.term_indexes.insert(term.text, self.terms.len());
            self.terms.push(term);
        }
    }

    fn passage_idf(&self, term: &str) -> f32 {
        let term = &self.terms[self.term_indexes[term]];
        self.passages.idf(term.passage_doc_freq)
    }
}

impl Collection {
    fn new(field: Field, doc_count: usize, total_length: u64) -> Self {
        Self {
            field,
            doc_count: doc_count as f32,
            total_length: (total_length as f32).max(1.0),
        }
    }

    /// Returns the inverse document frequency of a term that occurs in `doc_freq` documents.
    fn idf(self, doc_freq: usize) -> f32 {
        let doc_freq = doc_freq as f32;
        (1.0 + (self.doc_count - doc_freq + 0.5) / (doc_freq + 0.5)).ln()
    }

    /// Returns the weight of a term that occurs `term_freq` times in a document of this `length`.
    fn saturated_freq(self, term_freq: u32, length: u32) -> f32 {
        let term_freq = term_freq as f32;
        let length_norm = 1.0 - B + B * length as f32 * self.doc_count / self.total_length;
        term_freq * (K1 + 1.0) / (term_freq + K1 * length_norm)
    }

    /// Adds what `term` is worth to the score of each document of `lane` that holds it.
    fn add_scores(
        self,
        lane: &Lane<'_>,
        term: &TermStatistics<'_>,
        doc_freq: usize,
        scores: &mut [TextScore],
    ) -> Result<(), IndexError> {
        let idf = self.idf(doc_freq);
        let lengths = &lane.part.segment.lengths;
        lane.part
            .each_live_posting(self.field, term.text, |doc, term_freq| {
                let score = &mut scores[doc];
                score.bm25 += idf * self.saturated_freq(term_freq, lengths[doc]);
                if term.is_word {
                    score.matched_idf += idf;
                    score.matched_words += 1;
                }
            })
    }
}

/// Returns the statistics of each term of `lane`, counted in that lane alone.
fn count_terms<'a>(lane: &Lane<'a>) -> Result<Vec<TermStatistics<'a>>, IndexError> {
    let mut terms = Vec::with_capacity(lane.terms.len());
    for term in lane.terms {
        terms.push(TermStatistics {
            text: &term.text,
            is_word: term.is_word,
            note_doc_freq: lane.part.doc_freq(NOTE, &term.text)?,
            passage_doc_freq: lane.part.doc_freq(PASSAGE, &term.text)?,
        });
    }
    Ok(terms)
}

/// Returns those terms of `lane` that are words, in the order of the query.
fn words<'a>(lane: &Lane<'a>) -> impl Iterator<Item = &'a str> {
    let words = lane.terms.iter().filter(|term| term.is_word);
    words.map(|term| term.text.as_str())
}

/// Calls `visit` with each passage in which two terms stand near each other, in either order.
fn each_near(
    segment: &Segment,
    first_term: &str,
    second_term: &str,
    mut visit: impl FnMut(usize),
) -> Result<(), IndexError> {
    let Some(mut first) = segment.positions(first_term)? else {
        return Ok(());
    };
    let Some(mut second) = segment.positions(second_term)? else {
        return Ok(());
    };
    let mut first_positions = Vec::new();
    let mut second_positions = Vec::new();
    while first.doc() != TERMINATED && second.doc() != TERMINATED {
        if first.doc() < second.doc() {
            first.seek(second.doc());
        } else if second.doc() < first.doc() {
            second.seek(first.doc());
        } else {
            let doc = first.doc() as usize;
            first.positions(&mut first_positions);
            second.positions(&mut second_positions);
            if doc < segment.doc_count() && are_near(&first_positions, &second_positions) {
                visit(doc);
            }
            first.advance();
        }
    }
    Ok(())
}

fn are_near(first_positions: &[u32], second_positions: &[u32]) -> bool {
    first_positions.iter().any(|first| {
        second_positions
            .iter()
            .any(|&second| first.abs_diff(second) <= NEAR_DISTANCE)
    })
}
