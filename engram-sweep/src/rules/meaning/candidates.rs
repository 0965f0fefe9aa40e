//! Chooses the pairs of observations that are worth a model's reading.
//!
//! An inference model calls any two parallel sentences a contradiction, as if they described one
//! scene. So only lines that are about one subject are paired.

use engram_model::{
    Observation, Standing, Summary,
    text::{fold, words},
};
use foldhash::{HashMap, HashSet};

use super::claim::Claim;
use crate::corpus::{Corpus, LinePair};

/// A word in more lines than this says nothing of a subject, and pairs none.
const MAX_LINES_TO_PAIR: usize = 60;
/// A word that more than one line in this many has belongs to the whole domain, and is not telling.
const LINES_PER_DOMAIN_WORD: usize = 50;
/// In a domain of any size, a word in no more lines than this is telling.
const ALWAYS_TELLING_LINES: usize = 12;
/// Two lines must share this many telling words.
const MIN_TELLING_WORDS: usize = 2;
/// A longer line likely holds several claims.
const MAX_CLAIM_BYTES: usize = 200;

/// Returns the pairs of observations in `corpus` that are likeliest to be about one subject, at
/// most `limit`, with scores of zero.
///
/// Score them with an inference model and put them in [`Corpus::contradictions`], for the rule
/// `possible-contradiction` to report.
pub fn contradiction_candidates(corpus: &Corpus, limit: usize) -> Vec<LinePair> {
    let lines = comparable_lines(corpus);
    let mut candidates = candidates(&lines);
    candidates.sort_unstable_by(|left, right| {
        let by_overlap = right.overlap.total_cmp(&left.overlap);
        by_overlap.then(left.positions.cmp(&right.positions))
    });
    candidates.truncate(limit);

    let mut pairs = Vec::new();
    for candidate in candidates {
        let both = candidate.positions.map(|position| &lines[position]);
        let places = both.map(|line| (line.summary.path.clone(), line.observation.line));
        let texts = both.map(|line| line.observation.text.clone());
        pairs.push(LinePair::new(places, texts, [0.0; 2]));
    }
    pairs
}

/// Returns whether two sentences each make one claim, and make it about one subject.
pub fn may_contradict(first: &str, second: &str) -> bool {
    is_one_claim(first)
        && is_one_claim(second)
        && fold(first) != fold(second)
        && Claim::new(first)
            .overlap_on_one_subject(&Claim::new(second))
            .is_some()
}

/// An observation, with the engram that it stands in.
struct Line<'a> {
    summary: &'a Summary,
    observation: &'a Observation,
    claim: Claim,
}

/// Two lines about one subject.
struct Candidate {
    /// The position of the earlier line, and of the later.
    positions: [usize; 2],
    overlap: f32,
}

/// Returns the observations of the live engrams that each make one claim.
fn comparable_lines(corpus: &Corpus) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    for engram in &corpus.engrams {
        let summary = engram.summary();
        let is_live = summary.status.standing() == Standing::Live;
        if !is_live || summary.is_template() || summary.is_journal() {
            continue;
        }
        for observation in engram.observations() {
            if is_one_claim(&observation.text) {
                let claim = Claim::new(&observation.text);
                lines.push(Line {
                    summary,
                    observation,
                    claim,
                });
            }
        }
    }
    lines
}

/// The model misjudges a line of several clauses, and "this" names something else in each note.
fn is_one_claim(text: &str) -> bool {
    text.len() <= MAX_CLAIM_BYTES
        && !text.contains("; ")
        && !words(text).any(|word| word.eq_ignore_ascii_case("this"))
}

fn candidates(lines: &[Line<'_>]) -> Vec<Candidate> {
    let mut postings: HashMap<&String, Vec<usize>> = HashMap::default();
    for (position, line) in lines.iter().enumerate() {
        for word in &line.claim.words {
            postings.entry(word).or_default().push(position);
        }
    }
    let max_telling_lines = (lines.len() / LINES_PER_DOMAIN_WORD).max(ALWAYS_TELLING_LINES);

    let mut candidates = Vec::new();
    for (later, line) in lines.iter().enumerate() {
        let mut earlier_positions: HashSet<usize> = HashSet::default();
        for word in &line.claim.words {
            let positions = &postings[word];
            if positions.len() <= MAX_LINES_TO_PAIR {
                earlier_positions
                    .extend(positions.iter().take_while(|&&position| position < later));
            }
        }
        for earlier in earlier_positions {
            let other = &lines[earlier];
            let shared = line.claim.words.intersection(&other.claim.words);
            let telling = shared.filter(|word| postings[word].len() <= max_telling_lines);
            if telling.count() >= MIN_TELLING_WORDS
                && could_disagree(other, line)
                && let Some(overlap) = line.claim.overlap_on_one_subject(&other.claim)
            {
                let positions = [earlier, later];
                candidates.push(Candidate { positions, overlap });
            }
        }
    }
    candidates
}

/// Returns whether the lines differ, and stand in two engrams that hold at the same time.
fn could_disagree(left: &Line<'_>, right: &Line<'_>) -> bool {
    left.summary.path != right.summary.path
        && left.summary.window.overlaps(right.summary.window)
        && fold(&left.observation.text) != fold(&right.observation.text)
}
