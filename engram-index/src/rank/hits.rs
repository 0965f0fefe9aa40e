//! Turns the winning candidates into hits: reads them, picks what to show, and reranks them.

use engram_model::{Summary, text::split_lines};
use foldhash::{HashMap, HashSet};

use super::{
    candidates::Matches,
    query::{Query, Rerank},
    select::Scored,
    signals::Signals,
};
use crate::{
    IndexError,
    text::analyzer::{Analyzer, Term},
};

/// How many of the best notes a reranker reads.
const RERANKED_HITS: usize = 20;

/// A note that fits a query.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ranked {
    /// The index of its [`Source`](crate::Source).
    pub source: usize,
    /// The note.
    pub summary: Summary,
    /// Higher is better. Scores of different queries are not comparable.
    pub score: f32,
    /// What the score is made of.
    pub signals: Signals,
    /// Its best passage.
    pub passage: String,
    /// The line on which that passage starts.
    pub first_line: usize,
    /// The line of that passage that fits best.
    pub line: usize,
    /// The heading under which that passage stands, unless that is the note's title.
    pub section: Option<String>,
}

/// Returns how many winners [`read`] needs for `query`.
pub(super) fn wanted(query: &Query<'_>) -> usize {
    if query.reranker.is_some() {
        query.limit.max(RERANKED_HITS)
    } else {
        query.limit
    }
}

/// Returns a hit for each of `winners`, reranked if the query asks for that.
pub(super) fn read(
    winners: &[Scored<'_>],
    all_matches: &[Matches<'_>],
    query: &Query<'_>,
    total_idf: f32,
) -> Result<Vec<Ranked>, IndexError> {
    let best_passage_bm25 = all_matches
        .iter()
        .map(|matches| matches.best_passage_bm25)
        .fold(f32::MIN_POSITIVE, f32::max);
    let mut analyzers = HashMap::default();
    let mut hits = Vec::with_capacity(winners.len());
    let mut model_inputs = Vec::with_capacity(winners.len());
    for winner in winners {
        let lane = winner.matches.lane;
        let store = lane.part.segment.store()?;
        let summary = store.summary(winner.note)?;
        let passage = store.passage(best_passage(winner, query, best_passage_bm25))?;
        let analyzer = analyzers
            .entry(lane.source_index)
            .or_insert_with(|| Analyzer::new(lane.source.snapshot.language));
        model_inputs.push(passage.with_context());
        hits.push(Ranked {
            source: lane.source_index,
            summary,
            score: winner.score,
            signals: signals_with_coverage(winner, total_idf),
            first_line: passage.line,
            line: passage.line + best_line(&passage.text, lane.terms, analyzer),
            section: passage.section().map(str::to_owned),
            passage: passage.text,
        });
    }
    if let Some(reranker) = query.reranker
        && query.has_text()
        && !hits.is_empty()
    {
        rerank(&mut hits, &model_inputs, reranker)?;
        hits.truncate(query.limit);
    }
    Ok(hits)
}

/// Returns the doc of the winner's passage that fits best by text and meaning together.
fn best_passage(winner: &Scored<'_>, query: &Query<'_>, best_bm25: f32) -> u32 {
    let mut best_doc = winner.note.passages.start;
    let mut best_fit = f32::MIN;
    for doc in winner.note.passages.clone() {
        let text = if query.by_text {
            winner.matches.text_scores[doc as usize].bm25 / best_bm25
        } else {
            0.0
        };
        let cosine = winner.matches.cosine(doc);
        let closeness = cosine.map_or(0.0, |cosine| query.thresholds.closeness(cosine));
        let fit = Signals::passage_fit(text, closeness);
        if fit > best_fit {
            best_doc = doc;
            best_fit = fit;
        }
    }
    best_doc
}

/// Returns the winner's signals, along with how much of the query its fullest passage holds.
fn signals_with_coverage(winner: &Scored<'_>, total_idf: f32) -> Signals {
    let mut signals = winner.signals;
    for doc in winner.note.passages.clone() {
        let text = winner.matches.text_scores[doc as usize];
        let coverage = text.matched_idf / total_idf;
        if coverage > signals.coverage {
            signals.coverage = coverage;
            signals.words = text.matched_words;
        }
    }
    signals
}

/// Returns the first line of `passage` that holds the most of `terms`, counted from 0.
fn best_line(passage: &str, terms: &[Term], analyzer: &mut Analyzer) -> usize {
    let wanted: HashSet<&str> = terms.iter().map(|term| term.text.as_str()).collect();
    let mut best_number = 0;
    let mut best_count = 0;
    for (number, line) in split_lines(passage).enumerate() {
        let line_terms = analyzer.terms(line);
        let found: HashSet<&str> = line_terms
            .split(' ')
            .filter(|term| wanted.contains(term))
            .collect();
        if found.len() > best_count {
            best_number = number;
            best_count = found.len();
        }
    }
    best_number
}

/// Lets `reranker` read the `passages` of the first hits, and sorts all by their new scores.
fn rerank(
    hits: &mut [Ranked],
    passages: &[String],
    reranker: Rerank<'_>,
) -> Result<(), IndexError> {
    let passages: Vec<&str> = passages
        .iter()
        .take(RERANKED_HITS)
        .map(String::as_str)
        .collect();
    let logits = reranker(&passages)?;
    // Logits count from the worst, so that no reranked note falls below one that was not read.
    let worst = logits.iter().copied().fold(f32::MAX, f32::min);
    for (hit, logit) in hits.iter_mut().zip(logits) {
        hit.signals.rerank = Some(logit - worst);
        hit.score = hit.signals.score();
    }
    hits.sort_by(|left, right| right.score.total_cmp(&left.score));
    Ok(())
}
