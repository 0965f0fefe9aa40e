use serde::Serialize;

/// What a score is made of. One set of weights serves every corpus.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Signals {
    /// BM25 of the whole note, as a share of the query's best.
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

    /// The share of the query's rarity that one passage holds. It is evidence for a gate, not scored.
    pub coverage: f32,
    /// How many words of the query that passage holds.
    pub words: u32,
}

impl Signals {
    pub(super) fn passage_fit(text: f32, closeness: f32) -> f32 {
        0.5 * text + 1.5 * closeness
    }

    pub(super) fn prior(&mut self, salience_tenths: u64, is_current: bool, is_minor: bool) {
        self.salience = 1.0 + salience_tenths as f32 / 1000.0;
        self.fade = if is_current { 1.0 } else { 0.6 } * if is_minor { 0.7 } else { 1.0 };
    }

    pub(super) fn relevance(&self) -> f32 {
        let text = 0.6 * self.note + 0.4 * self.passage + 0.3 * self.proximity;
        let meaning = 1.5 * self.closeness + 0.5 * self.mean_closeness;
        (text + meaning + 0.4 * self.date).max(0.0) + 0.1 * self.rerank.unwrap_or(0.0)
    }

    pub(super) fn factor(&self) -> f32 {
        self.salience * self.fade * self.strength
    }
}
