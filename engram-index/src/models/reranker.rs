//! The cross-encoder that reads the best passages of a search again.

use std::path::Path;

use super::{
    Model,
    encoder::{Encoder, Engine},
};
use crate::IndexError;

/// Scores how well passages answer a query, by reading each together with it.
pub struct Reranker {
    encoder: Encoder,
}

impl Reranker {
    /// Returns the reranker that runs [`Model::RERANKER`], which is kept under `models`.
    pub fn new(models: &Path) -> Self {
        Self {
            encoder: Encoder::from_catalog(&Model::RERANKER, models),
        }
    }

    /// Returns one logit for each passage. A higher one means a better answer.
    pub fn score(&self, query: &str, passages: &[&str]) -> Result<Vec<f32>, IndexError> {
        let pairs = passages.iter().map(|&passage| (query, Some(passage)));
        self.encoder.run(&Vec::from_iter(pairs), Engine::logit)
    }
}

impl std::fmt::Debug for Reranker {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Reranker").finish_non_exhaustive()
    }
}
