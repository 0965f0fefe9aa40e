//! Finds the notes of a lane that match a query by text or by meaning.

use super::{
    bm25::{Bm25, TextScore},
    lane::Lane,
    query::Query,
};
use crate::{
    IndexError,
    text::segment::Note,
    vectors::{Probe, SegmentVectors},
};

/// Below this closeness, meaning alone makes no hit.
const MIN_CLOSENESS: f32 = 0.12;
/// Text counts at least this much beside meaning. A match of a tag, or of a part of an identifier,
/// covers no word of the query, and is a match all the same.
const MIN_TEXT_WEIGHT: f32 = 0.1;

/// What one lane holds for a query.
pub(super) struct Matches<'a> {
    pub(super) lane: &'a Lane<'a>,
    /// The text score of each doc.
    pub(super) text_scores: Vec<TextScore>,
    /// The highest BM25 of any live passage, whether or not the filters let it through.
    pub(super) best_passage_bm25: f32,
    /// The highest `matched_idf` of any passage of a note that passes the filters.
    best_matched_idf: f32,
    /// The vectors of the lane, if they can be compared with the query's.
    vectors: Option<SegmentVectors<'a>>,
    probe: Option<&'a Probe>,
    pub(super) candidates: Vec<Candidate>,
}

/// A note that matches. There can be very many, so it holds only what scoring needs.
///
/// The fields mean what they do in [`Signals`](crate::Signals), once they have been scaled.
#[derive(Clone, Copy, Default)]
pub(super) struct Candidate {
    /// The index of the note in its segment.
    pub(super) index: u32,
    pub(super) note: f32,
    pub(super) passage: f32,
    pub(super) proximity: f32,
    pub(super) cosine: Option<f32>,
    pub(super) closeness: f32,
    pub(super) mean_closeness: f32,
}

impl<'a> Matches<'a> {
    pub(super) fn find(
        lane: &'a Lane<'a>,
        query: &Query<'_>,
        bm25: &Bm25<'_>,
        probe: Option<&'a Probe>,
    ) -> Result<Self, IndexError> {
        let segment = &lane.part.segment;
        let dimensions = probe.map(Probe::dimensions);
        let vectors = lane
            .source
            .vectors
            .filter(|stored| Some(stored.dimensions()) == dimensions);
        let text_scores = bm25.score(lane)?;
        let mut matches = Self {
            lane,
            best_passage_bm25: best_passage_bm25(&segment.notes, &text_scores),
            best_matched_idf: 0.0,
            text_scores,
            vectors: vectors.map(|vectors| vectors.of_segment(segment)),
            probe,
            candidates: Vec::new(),
        };
        let is_listing = query.is_listing();
        let passes_filters = lane.part.passing(&lane.source.filters)?;
        for (index, note) in segment.notes.iter().enumerate() {
            if !passes_filters[index] || !query.admits(note, lane.source) {
                continue;
            }
            let candidate = matches.measure(index, note, query);
            let matches_text = query.by_text && candidate.note > 0.0;
            if is_listing || matches_text || candidate.closeness >= MIN_CLOSENESS {
                matches.candidates.push(candidate);
            }
        }
        Ok(matches)
    }

    /// Returns the cosine between the query and the passage `doc`, if both have a vector.
    #[inline]
    pub(super) fn cosine(&self, doc: u32) -> Option<f32> {
        let stored = self.vectors.as_ref()?.get(doc)?;
        Some(self.probe?.cosine(stored))
    }

    /// Returns the unscaled signals of `note`, which has this index.
    fn measure(&mut self, index: usize, note: &Note, query: &Query<'_>) -> Candidate {
        let mut candidate = Candidate {
            index: index as u32,
            note: self.text_scores[note.doc as usize].bm25,
            ..Candidate::default()
        };
        let mut closeness_sum = 0.0;
        let mut embedded_passages = 0.0f32;
        for doc in note.passages.clone() {
            let text = self.text_scores[doc as usize];
            self.best_matched_idf = self.best_matched_idf.max(text.matched_idf);
            candidate.passage = candidate.passage.max(text.bm25);
            candidate.proximity = candidate.proximity.max(text.proximity);
            let Some(cosine) = self.cosine(doc) else {
                continue;
            };
            let closeness = query.thresholds.closeness(cosine);
            if candidate.cosine.is_none_or(|best| cosine > best) {
                candidate.cosine = Some(cosine);
                candidate.closeness = closeness;
            }
            closeness_sum += closeness;
            embedded_passages += 1.0;
        }
        candidate.mean_closeness = closeness_sum / embedded_passages.max(1.0);
        candidate
    }
}

fn best_passage_bm25(notes: &[Note], text_scores: &[TextScore]) -> f32 {
    let mut best = 0.0;
    for note in notes {
        for score in &text_scores[note.passages.start as usize..note.passages.end as usize] {
            if score.bm25 > best {
                best = score.bm25;
            }
        }
    }
    best
}

/// Returns how much text counts for `query`, from 0 to 1.
///
/// Beside meaning, it counts by the largest share of the query's words that any passage holds. A
/// question in other words than the notes, or in another language, is thus left to meaning, and a
/// note that happens to have one of its words does not win by that.
fn text_weight(matches: &[Matches<'_>], query: &Query<'_>, total_idf: f32) -> f32 {
    if !query.by_text {
        return 0.0;
    }
    if query.vector.is_none() {
        return 1.0;
    }
    let matched_idfs = matches.iter().map(|lane| lane.best_matched_idf);
    let coverage = matched_idfs.fold(0.0, f32::max) / total_idf;
    let weight = coverage.max(MIN_TEXT_WEIGHT);
    weight + (1.0 - weight) * share_without_vectors(matches)
}

/// Returns the share of the candidates that match by text and have no vector yet. Meaning can't
/// speak for those, so text has to.
fn share_without_vectors(matches: &[Matches<'_>]) -> f32 {
    let mut text_matches = 0;
    let mut without_vectors = 0;
    for candidate in matches.iter().flat_map(|lane| &lane.candidates) {
        if candidate.note > 0.0 {
            text_matches += 1;
            without_vectors += usize::from(candidate.cosine.is_none());
        }
    }
    without_vectors as f32 / usize::max(text_matches, 1) as f32
}

/// Turns the BM25 scores of all candidates into shares of the best, times the weight of text.
pub(super) fn scale_text_scores(matches: &mut [Matches<'_>], query: &Query<'_>, total_idf: f32) {
    let mut best_note = f32::MIN_POSITIVE;
    let mut best_passage = f32::MIN_POSITIVE;
    for candidate in matches.iter().flat_map(|lane| &lane.candidates) {
        if candidate.note > best_note {
            best_note = candidate.note;
        }
        if candidate.passage > best_passage {
            best_passage = candidate.passage;
        }
    }
    let weight = text_weight(matches, query, total_idf);
    let note_scale = weight / best_note;
    let passage_scale = weight / best_passage;
    for candidate in matches.iter_mut().flat_map(|lane| &mut lane.candidates) {
        candidate.note *= note_scale;
        candidate.passage *= passage_scale;
        candidate.proximity *= passage_scale;
    }
}
