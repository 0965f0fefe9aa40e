//! Ranks notes by a weighted sum of signals, times what is known of the note itself.

mod bm25;
mod dates;
mod query;
mod signals;

use engram_model::{Summary, text::split_lines};
pub use query::{Facet, Query, Source};
use rayon::prelude::*;
pub use signals::Signals;

use crate::{
    IndexError, MAX_QUERY_BYTES,
    text::{
        Part,
        analyzer::{Analyzer, Term},
        passage::Passage,
        segment::{MINOR, Note, RETIRED, SUPERSEDED},
    },
    vectors::Probe,
};

/// A note that fits a query.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ranked {
    /// The index of its [`Source`].
    pub source: usize,
    /// The note.
    pub summary: Summary,
    /// Higher is better. Scores of different queries are not comparable.
    pub score: f32,
    /// What the score is made of.
    pub signals: Signals,
    /// Its best passage.
    pub passage: String,
    /// The line of that passage that fits best.
    pub line: usize,
}

/// Below this closeness, meaning alone makes no hit.
const LEAST_CLOSENESS: f32 = 0.12;
/// How many of the best notes a reranker reads.
const RERANKED: usize = 20;

/// One segment of one source, and the scores of its documents.
struct Lane<'a> {
    source: usize,
    part: &'a Part,
    terms: &'a [Term],
    text: Vec<bm25::Score>,
}

struct Candidate<'a> {
    lane: &'a Lane<'a>,
    note: &'a Note,
    passage: u32,
    signals: Signals,
    score: f32,
}

/// The best notes of `sources` for `query`. Filters apply before the cut.
pub fn search(sources: &[Source<'_>], query: &Query<'_>) -> Result<Vec<Ranked>, IndexError> {
    if query.text.len() > MAX_QUERY_BYTES {
        return Err(IndexError::QueryTooLong);
    }
    let terms: Vec<_> = sources
        .iter()
        .map(|source| Analyzer::new(source.snapshot.language).query_terms(query.text))
        .collect();
    let is_listing = query.text.trim().is_empty() && query.vector.is_none();
    if !query.text.trim().is_empty() && terms.iter().all(Vec::is_empty) {
        return Ok(Vec::new());
    }
    let mut lanes = Vec::new();
    for (index, (source, terms)) in sources.iter().zip(&terms).enumerate() {
        lanes.extend(source.snapshot.parts.iter().map(|part| Lane {
            source: index,
            part,
            terms,
            text: Vec::new(),
        }));
    }
    let whole = bm25::score(&mut lanes)?;
    let probe = query.vector.map(Probe::new);
    let named_days = dates::named_in(query.text);
    let mut candidates = Vec::new();
    for lane in &lanes {
        let source = &sources[lane.source];
        let allowed = lane.allowed(source, query)?;
        let vectors = source
            .vectors
            .filter(|vectors| Some(vectors.dimensions()) == query.vector.map(<[_]>::len));
        let has_strength = if source.strengths.is_empty() {
            Vec::new()
        } else {
            lane.part.having(&source.strengths_for)?
        };
        let weigh = |note| {
            let cosine = |doc: u32| {
                Some(
                    probe
                        .as_ref()?
                        .cosine(vectors?.get(lane.part.segment.keys[doc as usize])?),
                )
            };
            let mut candidate = lane.weigh(note, query, &whole, cosine);
            candidate.signals.date = dates::nearness(&named_days, note.dated);
            candidate.signals.prior(
                note.traits & 0xFF,
                is_current(note, query),
                note.traits & MINOR != 0,
            );
            let takes_part = has_strength.get(lane.part.segment.owners[note.doc as usize] as usize)
                == Some(&true);
            let strength = takes_part.then(|| {
                source
                    .strengths
                    .get(&lane.part.segment.keys[note.doc as usize])
            });
            candidate.signals.strength = strength.flatten().copied().unwrap_or(1.0);
            let is_close = candidate.signals.closeness >= LEAST_CLOSENESS;
            (is_listing || is_close || (query.by_text && candidate.signals.note > 0.0))
                .then_some(candidate)
        };
        let notes = lane
            .part
            .segment
            .notes
            .par_iter()
            .zip(allowed)
            .with_min_len(4000);
        candidates.par_extend(
            notes
                .filter(|(_, allowed)| *allowed)
                .filter_map(|(note, _)| weigh(note)),
        );
    }
    score(&mut candidates, query, is_listing);
    best(candidates, sources, query)
}

impl<'a> Lane<'a> {
    fn allowed(&self, source: &Source<'_>, query: &Query<'_>) -> Result<Vec<bool>, IndexError> {
        let mut allowed = self.part.live.clone();
        for any_of in &source.filters {
            allowed
                .iter_mut()
                .zip(self.part.having(any_of)?)
                .for_each(|(allowed, has)| *allowed &= has);
        }
        for (allowed, note) in allowed.iter_mut().zip(&self.part.segment.notes) {
            *allowed &= query.as_of.is_none() || covers(note, query);
            *allowed &=
                !query.only_current || (is_current(note, query) && note.traits & MINOR == 0);
        }
        Ok(allowed)
    }

    /// The note's raw signals, and the passage that fits best by text and meaning together.
    fn weigh(
        &'a self,
        note: &'a Note,
        query: &Query<'_>,
        whole: &bm25::Whole,
        cosine: impl Fn(u32) -> Option<f32>,
    ) -> Candidate<'a> {
        let mut signals = Signals::default();
        let (mut shown, mut sum, mut count) = ((f32::MIN, note.passages.start), 0.0, 0.0);
        let own = self.text[note.doc as usize];
        signals.note = own.bm25;
        for doc in note.passages.clone() {
            let (text, cosine) = (self.text[doc as usize], cosine(doc));
            signals.passage = signals.passage.max(text.bm25);
            signals.proximity = signals.proximity.max(text.proximity);
            if text.weight / whole.weight > signals.coverage {
                (signals.coverage, signals.words) = (text.weight / whole.weight, text.words);
            }
            let closeness = cosine.map(|cosine| query.thresholds.closeness(cosine));
            if let (Some(cosine), Some(closeness)) = (cosine, closeness) {
                if signals.cosine.is_none_or(|best| cosine > best) {
                    (signals.cosine, signals.closeness) = (Some(cosine), closeness);
                }
                (sum, count) = (sum + closeness, count + 1.0);
            }
            let fit = Signals::passage_fit(
                if query.by_text {
                    text.bm25 / whole.best_passage
                } else {
                    0.0
                },
                closeness.unwrap_or(0.0),
            );
            if fit > shown.0 {
                shown = (fit, doc);
            }
        }
        signals.mean_closeness = sum / f32::max(count, 1.0);

        Candidate {
            lane: self,
            note,
            passage: shown.1,
            signals,
            score: 0.0,
        }
    }
}

fn covers(note: &Note, query: &Query<'_>) -> bool {
    let (first, last) = query.days;
    note.from.is_none_or(|from| from <= last) && note.to.is_none_or(|to| to >= first)
}

/// As `Summary::is_current`; and on a past date, a closed window says that it held then.
fn is_current(note: &Note, query: &Query<'_>) -> bool {
    let held_then = note.to.is_some() && (query.as_of.is_some() || note.traits & SUPERSEDED != 0);
    covers(note, query) && (note.traits & RETIRED == 0 || held_then)
}

fn score(candidates: &mut [Candidate<'_>], query: &Query<'_>, is_listing: bool) {
    let best = |signal: fn(&Signals) -> f32| {
        candidates
            .iter()
            .map(|c| signal(&c.signals))
            .fold(f32::MIN_POSITIVE, f32::max)
    };
    let (note, passage) = (best(|s| s.note), best(|s| s.passage));
    let scale = if query.by_text { 1.0 } else { 0.0 };
    for Candidate { signals, .. } in candidates.iter_mut() {
        signals.note *= scale / note;
        signals.passage *= scale / passage;
        signals.proximity *= scale / passage;
    }
    if query.vector.is_some()
        && candidates
            .iter()
            .any(|candidate| candidate.signals.cosine.is_none())
    {
        impute(candidates);
    }
    for candidate in candidates {
        candidate.score = if is_listing {
            1.0
        } else {
            candidate.signals.relevance()
        } * candidate.signals.factor();
    }
}

/// A note with no vector yet takes the median closeness of the notes beside it in the text ranking.
fn impute(candidates: &mut [Candidate<'_>]) {
    let by_text = |candidate: &Candidate<'_>| candidate.signals.note + candidate.signals.passage;
    let embedded = candidates
        .iter()
        .filter(|candidate| candidate.signals.cosine.is_some() && by_text(candidate) > 0.0);
    let mut known: Vec<_> = embedded
        .map(|candidate| (by_text(candidate), candidate.signals.closeness))
        .collect();
    known.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    for candidate in candidates
        .iter_mut()
        .filter(|candidate| candidate.signals.cosine.is_none())
    {
        let at = known.partition_point(|&(text, _)| text < by_text(candidate));
        let mut beside: Vec<_> = known[at.saturating_sub(3)..known.len().min(at + 3)]
            .iter()
            .map(|pair| pair.1)
            .collect();
        beside.sort_unstable_by(f32::total_cmp);
        // With no neighbour to go by, a text match is taken to be about as relevant as it looks.
        let median = beside
            .get(beside.len() / 2)
            .copied()
            .unwrap_or(0.25 * by_text(candidate));
        let signals = &mut candidate.signals;
        (signals.closeness, signals.mean_closeness) = (median, median);
    }
}

fn best(
    mut candidates: Vec<Candidate<'_>>,
    sources: &[Source<'_>],
    query: &Query<'_>,
) -> Result<Vec<Ranked>, IndexError> {
    let wanted = if query.reranker.is_some() {
        query.limit.max(RERANKED)
    } else {
        query.limit
    };
    // Ties go to the newer note, then by path hash, so that the order never depends on the segments.
    let order = |a: &Candidate<'_>, b: &Candidate<'_>| {
        let tie = |c: &Candidate<'_>| {
            (
                std::cmp::Reverse(c.note.dated),
                c.lane.source,
                c.lane.part.segment.keys[c.note.doc as usize],
            )
        };
        b.score
            .total_cmp(&a.score)
            .then_with(|| tie(a).cmp(&tie(b)))
    };
    if candidates.len() > wanted {
        candidates.select_nth_unstable_by(wanted, order);
        candidates.truncate(wanted);
    }
    candidates.sort_unstable_by(order);
    let (mut hits, mut texts) = (Vec::new(), Vec::new());
    for Candidate {
        lane,
        note,
        passage,
        signals,
        score,
    } in candidates
    {
        let store = lane.part.segment.store()?;
        let (summary, passage): (Summary, Passage) = (store.get(note.doc)?, store.get(passage)?);
        let line = passage.line
            + best_line(
                &passage.text,
                lane.terms,
                &mut Analyzer::new(sources[lane.source].snapshot.language),
            );
        texts.push(passage.with_context());
        hits.push(Ranked {
            source: lane.source,
            summary,
            score,
            signals,
            passage: passage.text,
            line,
        });
    }
    if let Some(reranker) = query
        .reranker
        .filter(|_| !hits.is_empty() && !query.text.trim().is_empty())
    {
        let top = hits.len().min(RERANKED);
        let logits = reranker(&texts[..top].iter().map(String::as_str).collect::<Vec<_>>())?;
        // Counted from the worst, so that no reranked note falls below one that was not read.
        let worst = logits.iter().copied().fold(f32::MAX, f32::min);
        for (hit, logit) in hits.iter_mut().zip(logits) {
            hit.signals.rerank = Some(logit - worst);
            hit.score = hit.signals.relevance() * hit.signals.factor();
        }
        hits.sort_by(|a, b| b.score.total_cmp(&a.score));
        hits.truncate(query.limit);
    }
    Ok(hits)
}

/// The first line of `passage` that holds the most terms of the query, from 0.
fn best_line(passage: &str, terms: &[Term], analyzer: &mut Analyzer) -> usize {
    let matches = split_lines(passage).map(|line| {
        let own = analyzer.terms(line);
        own.split(' ')
            .collect::<std::collections::HashSet<_>>()
            .into_iter()
            .filter(|own| terms.iter().any(|term| term.text == *own))
            .count()
    });
    matches
        .enumerate()
        .max_by_key(|&(line, count)| (count, std::cmp::Reverse(line)))
        .map_or(0, |(line, _)| line)
}
