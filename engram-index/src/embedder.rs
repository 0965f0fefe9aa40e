//! What the index asks of an embedding model.

use crate::IndexError;

/// The closeness from which a passage is relevant, for a model that states no thresholds.
const RELEVANT_CLOSENESS: f32 = 0.35;
/// The closeness from which two lines say the same, for a model that states no thresholds.
const SAME_CLOSENESS: f32 = 0.66;
/// The closeness from which two notes are twins, for a model that states no thresholds.
const TWIN_CLOSENESS: f32 = 0.85;
/// Keeps closeness finite for a model that finds all texts alike.
const MIN_COSINE_RANGE: f32 = 0.01;

/// Turns texts into vectors whose cosine says how alike their meanings are.
pub trait Embedder: Send + Sync {
    /// Names the model. Vectors of different ids are never compared.
    fn id(&self) -> &str;

    /// Returns one vector for each text, all of one length.
    fn embed(&self, texts: &[&str], role: Role) -> Result<Vec<Vec<f32>>, IndexError>;

    /// Loads the model, so that the first [`embed`](Self::embed) is quick. It may be called often.
    fn load(&self) -> Result<(), IndexError> {
        Ok(())
    }

    /// Returns what the model's cosines mean. If it gives none, thresholds are estimated once from
    /// some unrelated sentences.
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
    /// From here on, two lines teach the same lesson.
    pub same: f32,
    /// From here on, two notes say nearly the same.
    pub twin: f32,
}

impl Thresholds {
    /// Returns the thresholds of a model that gives unrelated texts this cosine.
    pub const fn from_unrelated(unrelated: f32) -> Self {
        let range = 1.0 - unrelated;
        Self {
            unrelated,
            relevant: unrelated + RELEVANT_CLOSENESS * range,
            same: unrelated + SAME_CLOSENESS * range,
            twin: unrelated + TWIN_CLOSENESS * range,
        }
    }

    /// Returns `cosine` on a scale that all models share: 0 for unrelated texts, 1 for equal ones.
    pub fn closeness(&self, cosine: f32) -> f32 {
        (cosine - self.unrelated) / (1.0 - self.unrelated).max(MIN_COSINE_RANGE)
    }
}
