//! Scores the candidates and keeps the best.

use std::cmp::Ordering;

use super::{
    candidates::{Candidate, Matches},
    dates::{self, Days},
    lane::Lanes,
    query::Query,
    signals::Signals,
};
use crate::{IndexError, text::segment::Note};

/// A candidate with its final signals and score.
pub(super) struct Scored<'a> {
    pub(super) matches: &'a Matches<'a>,
    pub(super) note: &'a Note,
    pub(super) signals: Signals,
    pub(super) score: f32,
}

/// Returns the `limit` best candidates of all lanes, best first.
pub(super) fn best<'a>(
    lanes: &Lanes<'_>,
    matches: &'a [Matches<'a>],
    query: &Query<'_>,
    limit: usize,
) -> Result<Vec<Scored<'a>>, IndexError> {
    let named_days = dates::named_in(query.text);
    let by_lane =
        lanes.try_map(|index, _| best_of_lane(&matches[index], query, &named_days, limit))?;
    let mut best: Vec<Scored<'a>> = by_lane.into_iter().flatten().collect();
    keep_best(&mut best, limit);
    best.sort_unstable_by(rank_order);
    Ok(best)
}

/// Returns a few candidates of one lane, among which are its `limit` best.
fn best_of_lane<'a>(
    matches: &'a Matches<'a>,
    query: &Query<'_>,
    named_days: &[Days],
    limit: usize,
) -> Result<Vec<Scored<'a>>, IndexError> {
    let source = matches.lane.source;
    let part = matches.lane.part;
    let takes_strength = if source.strengths.is_empty() {
        None
    } else {
        Some(part.having(&source.strength_facets)?)
    };
    let is_listing = query.is_listing();
    let mut best = Vec::new();
    // A score below this has already been beaten `limit` times.
    let mut cutoff = f32::NEG_INFINITY;
    for candidate in &matches.candidates {
        let index = candidate.index as usize;
        let note = &part.segment.notes[index];
        let mut signals = match_signals(candidate);
        signals.date = dates::nearness(named_days, note.dated);
        signals.set_priors(note.traits, query.is_current(note, source));
        if takes_strength.as_ref().is_some_and(|takes| takes[index])
            && let Some(&strength) = source.strengths.get(&note.key)
        {
            signals.strength = strength;
        }
        let score = if is_listing {
            signals.factor()
        } else {
            signals.score()
        };
        if score < cutoff {
            continue;
        }
        best.push(Scored {
            matches,
            note,
            signals,
            score,
        });
        if best.len() / 2 > limit {
            keep_best(&mut best, limit);
            cutoff = best
                .iter()
                .map(|kept| kept.score)
                .fold(f32::INFINITY, f32::min);
        }
    }
    Ok(best)
}

/// Returns the signals that `candidate` holds, with a neutral strength.
fn match_signals(candidate: &Candidate) -> Signals {
    Signals {
        note: candidate.note,
        passage: candidate.passage,
        proximity: candidate.proximity,
        cosine: candidate.cosine,
        closeness: candidate.closeness,
        mean_closeness: candidate.mean_closeness,
        strength: 1.0,
        ..Signals::default()
    }
}

/// Drops all but the `limit` best, and leaves those in no particular order.
fn keep_best(scored: &mut Vec<Scored<'_>>, limit: usize) {
    if scored.len() > limit {
        scored.select_nth_unstable_by(limit, rank_order);
        scored.truncate(limit);
    }
}

/// Puts the higher score first. Ties go to the newer note, then to the earlier source, then to the
/// lower path hash, so that the order never depends on the segments.
fn rank_order(left: &Scored<'_>, right: &Scored<'_>) -> Ordering {
    let source = |scored: &Scored<'_>| scored.matches.lane.source_index;
    right
        .score
        .total_cmp(&left.score)
        .then_with(|| right.note.dated.cmp(&left.note.dated))
        .then_with(|| source(left).cmp(&source(right)))
        .then_with(|| left.note.key.cmp(&right.note.key))
}
