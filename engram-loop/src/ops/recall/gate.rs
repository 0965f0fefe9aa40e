//! Judges whether a hit is worth offering to an agent that did not ask.
//!
//! A logistic model weighs a hit's own evidence, and how far it stands out from the others.
//! `engram-bench recall --fit` prints the weights.

use std::collections::HashSet;

use engram_index::{Ranked, Thresholds};
use engram_model::text::{fold, words};

/// How many inputs the model has.
pub const INPUTS: usize = 13;
/// Each input in the order of [`Candidates::inputs`]: what it measures, its weight, and its weight
/// for a hit that has no vector.
const WEIGHTS: [(&str, f32, f32); INPUTS] = [
    ("constant", -4.68, -5.05),
    ("closeness beyond the threshold of relevance", 3.76, 0.0),
    ("closeness beyond that of the rivals", 8.85, 0.0),
    ("share of the best score", 1.92, 0.12),
    ("lead over the rivals", 0.38, 2.09),
    ("score of the whole note", -1.09, 0.81),
    ("coverage of the query", 3.34, 3.33),
    ("shared words", 0.11, 0.32),
    ("proximity of those words", 2.08, 1.09),
    ("share of the title in the query", -0.24, 2.02),
    ("a shared name from code", 0.54, 0.29),
    ("length of the query", 0.31, 0.4),
    ("crowding", -0.84, -1.12),
];

/// With this many passages or fewer, the crowding is 0.
const UNCROWDED_PASSAGES: f32 = 10.0;
/// More shared words than this are no further evidence.
const MAX_COUNTED_WORDS: u32 = 6;
/// A word of a title counts if it is at least this long.
const TITLE_WORD_CHARS: usize = 4;
/// Such words are compared by this many of their first letters.
const COMPARED_CHARS: usize = 5;

/// Notes are about code if one hit in this many quotes some.
const HITS_PER_HIT_WITH_CODE: usize = 5;

/// All hits for one query, against which each is judged.
pub(super) struct Candidates<'a> {
    pub(super) query: &'a str,
    pub(super) hits: &'a [Ranked],
    pub(super) thresholds: Thresholds,
    /// How many passages were searched.
    pub(super) passages: usize,
}

/// Returns the probability that a hit with these inputs is of use.
pub(super) fn probability(hit: &Ranked, inputs: &[f32; INPUTS]) -> f32 {
    let has_vector = hit.signals.cosine.is_some();
    let mut logit = 0.0;
    for ((_, weight, weight_by_text), input) in WEIGHTS.iter().zip(inputs) {
        logit += input * if has_vector { weight } else { weight_by_text };
    }
    1.0 / (1.0 + f32::exp(-logit))
}

impl Candidates<'_> {
    /// Returns the model's inputs for `hit`.
    pub(super) fn inputs(&self, hit: &Ranked) -> [f32; INPUTS] {
        let signals = &hit.signals;
        let bar = self.thresholds.closeness(self.thresholds.relevant);
        let closeness = |hit: &Ranked| {
            hit.signals
                .cosine
                .map_or(0.0, |_| hit.signals.closeness - bar)
        };
        let others = || self.hits.iter().filter(|other| !std::ptr::eq(*other, hit));
        let best_score = self
            .hits
            .iter()
            .map(|other| other.score)
            .fold(f32::MIN_POSITIVE, f32::max);
        // A small domain has few rivals, and the missing ones count as unrelated.
        let rivals = (super::CANDIDATES - 1) as f32;
        let mean_score = others().map(|other| other.score).sum::<f32>() / rivals;
        let mean_closeness = others().map(|other| other.signals.closeness).sum::<f32>() / rivals;
        let query_words = words(self.query).count().max(1) as f32;
        // The more passages there are, the better the best of them fits by chance.
        let crowding = (self.passages as f32 / UNCROWDED_PASSAGES).max(1.0).log10();
        [
            1.0,
            closeness(hit),
            signals
                .cosine
                .map_or(0.0, |_| signals.closeness - mean_closeness),
            hit.score / best_score,
            (hit.score - mean_score) / best_score,
            signals.note,
            signals.coverage,
            signals.words.min(MAX_COUNTED_WORDS) as f32,
            signals.proximity,
            self.share_of_title(hit),
            f32::from(self.shares_a_name(hit)),
            query_words.ln(),
            crowding,
        ]
    }

    /// Whether the query asks a question of notes that are not about code.
    pub(super) fn is_question_beyond_code(&self) -> bool {
        let with_code = self
            .hits
            .iter()
            .filter(|hit| hit.passage.contains('`'))
            .count();
        self.query.contains('?') && with_code * HITS_PER_HIT_WITH_CODE < self.hits.len()
    }

    /// Returns the share of the words in the hit's title that the query has.
    fn share_of_title(&self, hit: &Ranked) -> f32 {
        let starts = |text: &str| -> HashSet<String> {
            let text = fold(text);
            let long = words(&text).filter(|word| word.chars().count() >= TITLE_WORD_CHARS);
            long.map(|word| word.chars().take(COMPARED_CHARS).collect())
                .collect()
        };
        let title = starts(&hit.summary.title);
        title.intersection(&starts(self.query)).count() as f32 / title.len().max(1) as f32
    }

    /// Whether the hit's passage has a name from code that the query has, such as `res.send`.
    fn shares_a_name(&self, hit: &Ranked) -> bool {
        let is_part = |character: char| character.is_alphanumeric() || "_.".contains(character);
        let mut names = self.query.split(|character| !is_part(character));
        names.any(|name| {
            let name = name.trim_matches('.');
            let is_camel_case =
                name.chars().skip(1).any(char::is_uppercase) && name.contains(char::is_lowercase);
            let is_code =
                (name.contains(['_', '.']) && name.contains(char::is_alphabetic)) || is_camel_case;
            is_code && (hit.passage.contains(name) || hit.summary.title.contains(name))
        })
    }
}
