//! BERT inference straight from the memory-mapped weights, so that loading copies nothing.
//!
//! Activations are stored with one row for each feature and one column for each token. Every step
//! then runs along rows with tokens in the vector lanes, and weights are read one scalar at a time
//! in the order in which the file has them. A test compares the result with candle's own BERT.

mod forward;
mod kernels;
mod matrix;
mod weights;

use std::path::Path;

use forward::Forward;
use matrix::{Matrix, read};
use pulp::Arch;
use weights::{Checkpoint, Weights};

/// A loaded model. Its errors are the cause of an `IndexError::Model`.
pub(super) struct Bert {
    checkpoint: Checkpoint,
}

/// One input, as the tokenizer gives it.
#[derive(Clone, Copy)]
pub(super) struct Tokens<'a> {
    pub(super) ids: &'a [u32],
    /// For each token, which text of a pair it belongs to.
    pub(super) type_ids: &'a [u32],
}

/// How the states of all tokens become one vector.
#[derive(Clone, Copy)]
pub(super) enum Pooling {
    Mean,
    FirstToken,
}

/// Keeps a vector of zeros from being divided by zero.
const MIN_NORM: f32 = 1e-12;

impl Bert {
    pub(super) fn load(dir: &Path) -> Result<Self, String> {
        let checkpoint = Checkpoint::open(dir)?;
        // Missing or misshapen weights should fail the load, not the first use.
        checkpoint.layers()?;
        Ok(Self { checkpoint })
    }

    pub(super) fn max_tokens(&self) -> usize {
        self.checkpoint.config.max_position_embeddings
    }

    /// Returns the embedding of `tokens`, at length 1.
    pub(super) fn embed(&self, tokens: Tokens<'_>, pooling: Pooling) -> Result<Vec<f32>, String> {
        let states = self.forward(tokens)?;
        let pooled = match pooling {
            Pooling::Mean => tokens.ids.len(),
            Pooling::FirstToken => 1,
        };
        let sums: Vec<f32> = states
            .rows()
            .map(|row| row[..pooled].iter().sum())
            .collect();
        let norm = sums
            .iter()
            .map(|sum| sum * sum)
            .sum::<f32>()
            .sqrt()
            .max(MIN_NORM);
        Ok(sums.into_iter().map(|sum| sum / norm).collect())
    }

    /// Returns the output of a classification head with one label.
    pub(super) fn logit(&self, tokens: Tokens<'_>) -> Result<f32, String> {
        let size = self.checkpoint.config.hidden_size;
        let states = self.forward(tokens)?;
        let first_token: Vec<f32> = states.rows().map(|row| row[0]).collect();
        let pooler = self.checkpoint.weights("pooler.dense", size, size)?;
        let pooled: Vec<f32> = dense(pooler, &first_token)
            .into_iter()
            .map(f32::tanh)
            .collect();
        let classifier = self.checkpoint.weights("classifier", 1, size)?;
        Ok(dense(classifier, &pooled)[0])
    }

    /// Returns the state of each token after the last layer.
    fn forward(&self, tokens: Tokens<'_>) -> Result<Matrix, String> {
        let config = &self.checkpoint.config;
        if tokens.ids.is_empty() {
            return Err("the tokenizer gave no tokens".into());
        }
        let mut states = Matrix::new(config.hidden_size, tokens.ids.len());
        let positions: Vec<u32> = (0..tokens.ids.len() as u32).collect();
        self.add_embeddings(&mut states, "word", tokens.ids)?;
        self.add_embeddings(&mut states, "token_type", tokens.type_ids)?;
        self.add_embeddings(&mut states, "position", &positions)?;
        let embedding_norm =
            self.checkpoint
                .weights("embeddings.LayerNorm", config.hidden_size, 1)?;
        Ok(Arch::new().dispatch(Forward {
            config,
            embedding_norm,
            layers: &self.checkpoint.layers()?,
            states,
        }))
    }

    /// Adds to the state of each token the row of the embedding `table` that `ids` names for it.
    fn add_embeddings(&self, states: &mut Matrix, table: &str, ids: &[u32]) -> Result<(), String> {
        let table = self
            .checkpoint
            .tensor(&format!("embeddings.{table}_embeddings.weight"))?;
        for (token, &id) in ids.iter().enumerate() {
            let embedding = table
                .chunks_exact(self.checkpoint.config.hidden_size)
                .nth(id as usize)
                .ok_or("the tokenizer does not fit the weights")?;
            for (feature, value) in states.rows_mut().zip(embedding) {
                feature[token] += read(value);
            }
        }
        Ok(())
    }
}

/// Returns `weight × input + bias` for a single vector.
fn dense(weights: Weights<'_>, input: &[f32]) -> Vec<f32> {
    let mut output = Vec::with_capacity(weights.bias.len());
    for (row, bias) in weights.weight.chunks(input.len()).zip(weights.bias) {
        let products = row
            .iter()
            .zip(input)
            .map(|(weight, value)| read(weight) * value);
        output.push(products.sum::<f32>() + read(bias));
    }
    output
}
