//! What recall keeps of a session's earlier prompts. That is one vector, and never their text.

use engram_model::{Checksum, text::words};
use serde::{Deserialize, Serialize};

/// A prompt with this many words stands by itself. A shorter one leans on those before it.
const SELF_CONTAINED_WORDS: f32 = 12.0;
/// The weight of the earlier prompts beside a prompt of no length.
const MAX_EARLIER_WEIGHT: f32 = 1.6;

/// What a session has been about.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Conversation {
    /// The checksum of the embedder's id, since the vectors of two models can't be added.
    model: Option<Checksum>,
    topic: Vec<f32>,
}

impl Conversation {
    /// Leans the `vector` of `request` towards the earlier prompts, and keeps the result as the topic.
    pub(super) fn take_in(&mut self, model: &str, request: &str, vector: &mut [f32]) {
        let model = Some(Checksum::of(model));
        if self.model == model && self.topic.len() == vector.len() {
            let shortness = 1.0 - words(request).count() as f32 / SELF_CONTAINED_WORDS;
            let weight = MAX_EARLIER_WEIGHT * shortness.max(0.0);
            let before = length(vector);
            for (value, earlier) in vector.iter_mut().zip(&self.topic) {
                *value += weight * earlier;
            }
            let scale = before / length(vector).max(f32::MIN_POSITIVE);
            vector.iter_mut().for_each(|value| *value *= scale);
        }
        self.model = model;
        self.topic = vector.to_vec();
    }
}

fn length(vector: &[f32]) -> f32 {
    vector.iter().map(|value| value * value).sum::<f32>().sqrt()
}
