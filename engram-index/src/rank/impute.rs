//! Estimates the closeness of notes that have no vector yet, so that they can compete.

use super::candidates::{Candidate, Matches};

/// An estimate goes by this many notes on either side in the ranking by text.
const NEIGHBOURS_EACH_SIDE: usize = 3;
/// With no neighbour to go by, a note is taken to be this close for each unit of text score.
const CLOSENESS_PER_TEXT_SCORE: f32 = 0.25;

/// A candidate that matches by text and has a vector.
struct Sample {
    text_score: f32,
    closeness: f32,
}

/// Gives each candidate without a vector the median closeness of its neighbours by text score.
pub(super) fn estimate_missing_closeness(matches: &mut [Matches<'_>]) {
    let candidates = || matches.iter().flat_map(|lane| &lane.candidates);
    if candidates().all(|candidate| candidate.cosine.is_some()) {
        return;
    }
    let mut samples: Vec<Sample> = candidates()
        .filter(|candidate| candidate.cosine.is_some() && text_score(candidate) > 0.0)
        .map(|candidate| Sample {
            text_score: text_score(candidate),
            closeness: candidate.closeness,
        })
        .collect();
    // Ties are broken by closeness, so that an estimate never depends on the order of segments.
    samples.sort_unstable_by(|left, right| {
        let by_text = left.text_score.total_cmp(&right.text_score);
        by_text.then_with(|| left.closeness.total_cmp(&right.closeness))
    });
    for candidate in matches.iter_mut().flat_map(|lane| &mut lane.candidates) {
        if candidate.cosine.is_none() {
            candidate.closeness = estimate(&samples, text_score(candidate));
            candidate.mean_closeness = candidate.closeness;
        }
    }
}

fn text_score(candidate: &Candidate) -> f32 {
    candidate.note + candidate.passage
}

/// Returns the median closeness of those sorted `samples` that are nearest to `text_score`.
fn estimate(samples: &[Sample], text_score: f32) -> f32 {
    if samples.is_empty() {
        return CLOSENESS_PER_TEXT_SCORE * text_score;
    }
    let position = samples.partition_point(|sample| sample.text_score < text_score);
    let start = position.saturating_sub(NEIGHBOURS_EACH_SIDE);
    let end = samples.len().min(position + NEIGHBOURS_EACH_SIDE);
    let mut neighbours: Vec<f32> = samples[start..end]
        .iter()
        .map(|sample| sample.closeness)
        .collect();
    neighbours.sort_unstable_by(f32::total_cmp);
    neighbours[neighbours.len() / 2]
}
