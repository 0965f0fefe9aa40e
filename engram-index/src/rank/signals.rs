//! The signals of a hit, and the weights that make one score of them.

use serde::Serialize;

use crate::text::schema::Traits;

/// The weights of the signals in a note's relevance.
const NOTE_WEIGHT: f32 = 0.6;
const PASSAGE_WEIGHT: f32 = 0.4;
const PROXIMITY_WEIGHT: f32 = 0.3;
const CLOSENESS_WEIGHT: f32 = 1.5;
const MEAN_CLOSENESS_WEIGHT: f32 = 0.5;
const DATE_WEIGHT: f32 = 0.4;
const RERANK_WEIGHT: f32 = 0.05;
/// The weight of BM25, against [`CLOSENESS_WEIGHT`], in choosing the passage to show.
const SHOWN_PASSAGE_TEXT_WEIGHT: f32 = 0.5;

/// This many tenths of salience would double a score. The highest salience, 10, adds a tenth.
const SALIENCE_TENTHS_TO_DOUBLE: f32 = 1000.0;
/// Lowers the score of a note that no longer holds, without hiding it.
const NOT_CURRENT_FACTOR: f32 = 0.6;
/// Ranks templates and journal entries below ordinary notes that match equally well.
const TEMPLATE_OR_JOURNAL_FACTOR: f32 = 0.7;

/// What a score is made of. One set of weights serves every corpus.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Signals {
    /// BM25 of the whole note, as a share of the query's best. In a hybrid search, this and the
    /// next two are multiplied by the highest `coverage` of any note.
    pub note: f32,
    /// BM25 of its best passage, as a share of the query's best.
    pub passage: f32,
    /// The same for neighbouring words of the query that stand close together.
    pub proximity: f32,
    /// The cosine of its closest passage; absent while it has no vector.
    pub cosine: Option<f32>,
    /// That cosine on the scale that all models share, or an estimate of it.
    pub closeness: f32,
    /// The mean closeness of its passages.
    pub mean_closeness: f32,

    /// How near the note's date is to one named in the query, from 0 to 1.
    pub date: f32,
    /// The reranker's logit, counted from the worst that it gave.
    pub rerank: Option<f32>,
    /// The factor for salience, from 1 to 1.1.
    pub salience: f32,
    /// The factor for not being current, or for being a template or journal entry.
    pub fade: f32,
    /// The factor for what feedback has shown.
    pub strength: f32,
    /// The score that it has from a note which it supersedes, where that is above its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inherited: Option<f32>,

    /// The largest share of the query's words that one passage holds, each weighted by its inverse
    /// document frequency. It helps to judge whether a hit is good.
    pub coverage: f32,
    /// How many words of the query that passage holds.
    pub words: u32,
}

impl Signals {
    /// Returns how well one passage fits, from its share of the best BM25 and its closeness.
    pub(super) fn passage_fit(text: f32, closeness: f32) -> f32 {
        SHOWN_PASSAGE_TEXT_WEIGHT * text + CLOSENESS_WEIGHT * closeness
    }

    /// Sets the factors that depend on the note alone, and not on how well it matches.
    pub(super) fn set_priors(&mut self, traits: Traits, is_current: bool) {
        self.salience = 1.0 + traits.salience_tenths() as f32 / SALIENCE_TENTHS_TO_DOUBLE;
        self.fade = 1.0;
        if !is_current {
            self.fade *= NOT_CURRENT_FACTOR;
        }
        if traits.is_template_or_journal() {
            self.fade *= TEMPLATE_OR_JOURNAL_FACTOR;
        }
    }

    /// Returns the score of a note that was searched for, and not merely listed.
    pub(super) fn score(&self) -> f32 {
        self.relevance() * self.factor()
    }

    /// Returns the weighted sum of the signals that say how well the note matches.
    fn relevance(&self) -> f32 {
        let text = NOTE_WEIGHT * self.note
            + PASSAGE_WEIGHT * self.passage
            + PROXIMITY_WEIGHT * self.proximity;
        let meaning =
            CLOSENESS_WEIGHT * self.closeness + MEAN_CLOSENESS_WEIGHT * self.mean_closeness;
        let first_pass = (text + meaning + DATE_WEIGHT * self.date).max(0.0);
        first_pass + RERANK_WEIGHT * self.rerank.unwrap_or(0.0)
    }

    /// Returns the product of the factors.
    pub(super) fn factor(&self) -> f32 {
        self.salience * self.fade * self.strength
    }
}
