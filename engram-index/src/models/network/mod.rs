//! BERT and ModernBERT on our own kernels, with weights of eight bits that are mapped from a file.
//!
//! Activations are stored with one row for each feature and one column for each token. Every step
//! then runs along rows with tokens in the vector lanes. Tests compare the result with candle's.

mod attention;
mod bert;
mod config;
mod integer;
mod kernels;
mod matrix;
mod modern_bert;
mod weights;

pub(super) use config::{Architecture, Config};
pub use integer::Instructions;
pub(super) use weights::{Weights, pack};

use matrix::Matrix;

use super::recipe::Pooling;

/// A loaded model. Its errors are the cause of an `IndexError::Model`.
pub(super) struct Network {
    pub(super) config: Config,
    pub(super) weights: Weights,
    pub(super) instructions: Instructions,
}

/// One input, as the tokenizer gives it.
#[derive(Clone, Copy)]
pub(super) struct Tokens<'a> {
    pub(super) ids: &'a [u32],
    /// For each token, which text of a pair it belongs to.
    pub(super) type_ids: &'a [u32],
}

impl Network {
    /// Returns the sum of the final states of those `tokens` that are pooled.
    pub(super) fn pool(&self, tokens: Tokens<'_>, pooling: Pooling) -> Result<Vec<f32>, String> {
        let states = match self.config.model_type {
            Architecture::Bert => bert::forward(self, tokens, pooling)?,
            Architecture::ModernBert => modern_bert::forward(self, tokens, pooling)?,
        };
        let sums = states.rows().map(|row| row[..states.tokens].iter().sum());
        Ok(sums.collect())
    }

    /// Returns the output of BERT's classification head with one label.
    pub(super) fn logit(&self, tokens: Tokens<'_>) -> Result<f32, String> {
        let first_token = self.pool(tokens, Pooling::FirstToken)?;
        let pooled = self.weights.dense("pooler.dense", &first_token)?;
        let pooled: Vec<f32> = pooled.into_iter().map(f32::tanh).collect();
        let logits = self.weights.dense("classifier", &pooled)?;
        Ok(*logits.first().ok_or("the classifier has no label")?)
    }

    /// Whether only the first token's state is needed once `layer` has looked at the others.
    fn needs_only_first_token(&self, layer: usize, pooling: Pooling) -> bool {
        pooling == Pooling::FirstToken && layer + 1 == self.config.num_hidden_layers
    }

    /// Applies the layer normalisation `name` to each token of `states`.
    fn normalise(&self, name: &str, states: &mut Matrix) -> Result<(), String> {
        let (scale, shift) = self.weights.norm(name, self.config.hidden_size)?;
        kernels::layer_norm(states, scale, shift, self.config.epsilon());
        Ok(())
    }
}
