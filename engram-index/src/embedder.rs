use crate::IndexError;

/// Turns texts into vectors whose cosine says how alike their meanings are.
pub trait Embedder: Send + Sync {
    /// Names the model. Vectors of different ids are never compared.
    fn id(&self) -> &str;

    /// One vector for each text, all of one length.
    fn embed(&self, texts: &[&str], role: Role) -> Result<Vec<Vec<f32>>, IndexError>;

    /// Gets ready, so that the first [`embed`](Self::embed) is quick. It may be called many times.
    fn load(&self) -> Result<(), IndexError> {
        Ok(())
    }

    /// What its cosines mean. Without them, they are estimated once from some unrelated sentences.
    fn thresholds(&self) -> Option<Thresholds> {
        None
    }
}

/// Whether a text asks or answers. Some models embed the two differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// A question.
    Query,
    /// A passage of a note.
    Passage,
}

/// The cosines at which a model's verdict changes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Thresholds {
    /// The usual cosine of unrelated texts.
    pub unrelated: f32,
    /// From here on, a passage is worth offering unasked.
    pub relevant: f32,
    /// From here on, two notes say nearly the same.
    pub twin: f32,
}

impl Thresholds {
    /// The thresholds of a model that gives unrelated texts this cosine.
    pub const fn from_unrelated(unrelated: f32) -> Self {
        let range = 1.0 - unrelated;
        Self {
            unrelated,
            relevant: unrelated + 0.35 * range,
            twin: unrelated + 0.85 * range,
        }
    }

    /// `cosine` on a scale that all models share: 0 for unrelated texts, 1 for equal ones.
    pub fn closeness(&self, cosine: f32) -> f32 {
        (cosine - self.unrelated) / (1.0 - self.unrelated).max(0.01)
    }
}
