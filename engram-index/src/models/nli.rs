//! Natural language inference (NLI): the model that finds contradictions.

use std::path::Path;

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::debertav2::DebertaV2SeqClassificationModel;
use tokenizers::{Encoding, Tokenizer};

use super::{Model, files};
use crate::IndexError;

/// A longer pair of sentences is cut.
const MAX_TOKENS: usize = 192;
/// The model's relative positions cost the same for a batch of any size, so large batches pay.
const BATCH_SIZE: usize = 32;
/// The position of "contradiction" among the model's labels.
const CONTRADICTION: usize = 0;

/// Judges whether one sentence contradicts another.
pub struct Nli {
    tokenizer: Tokenizer,
    model: DebertaV2SeqClassificationModel,
}

/// An error of candle or of the tokenizer.
type Failure = Box<dyn std::error::Error + Send + Sync>;

impl Nli {
    /// Loads [`Model::NLI`] from among `models`.
    pub fn load(models: &Path) -> Result<Self, IndexError> {
        Self::load_from(&Model::NLI.dir(models)).map_err(failed)
    }

    /// Returns, for each pair, the probability that the second sentence contradicts the first.
    pub fn contradiction(&self, pairs: &[(&str, &str)]) -> Result<Vec<f32>, IndexError> {
        let mut probabilities = Vec::with_capacity(pairs.len());
        for batch in pairs.chunks(BATCH_SIZE) {
            probabilities.extend(self.judge(batch).map_err(failed)?);
        }
        Ok(probabilities)
    }

    fn load_from(dir: &Path) -> Result<Self, Failure> {
        let paths = [dir.join(files::WEIGHTS)];
        #[expect(unsafe_code)]
        // SAFETY: model files are replaced by rename and never written in place.
        let weights =
            unsafe { VarBuilder::from_mmaped_safetensors(&paths, DType::F32, &Device::Cpu) }?;
        let config = files::read_config(dir)?;
        let model =
            DebertaV2SeqClassificationModel::load(weights.set_prefix("deberta"), &config, None)?;
        Ok(Self {
            tokenizer: files::read_tokenizer(dir, MAX_TOKENS)?,
            model,
        })
    }

    fn judge(&self, pairs: &[(&str, &str)]) -> Result<Vec<f32>, Failure> {
        let mut encodings = Vec::with_capacity(pairs.len());
        for &pair in pairs {
            encodings.push(self.tokenizer.encode_fast(pair, true)?);
        }
        let ids = padded(&encodings, Encoding::get_ids)?;
        let mask = padded(&encodings, Encoding::get_attention_mask)?;
        let logits = self.model.forward(&ids, None, Some(mask))?;
        let probabilities = candle_nn::ops::softmax(&logits, 1)?.to_vec2::<f32>()?;
        Ok(probabilities
            .iter()
            .map(|labels| labels[CONTRADICTION])
            .collect())
    }
}

impl std::fmt::Debug for Nli {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Nli").finish_non_exhaustive()
    }
}

/// Returns a tensor with the `values` of each encoding as a row, padded with zeros to the longest.
fn padded(encodings: &[Encoding], values: fn(&Encoding) -> &[u32]) -> candle_core::Result<Tensor> {
    let longest = encodings.iter().map(Encoding::len).max().unwrap_or(0);
    let mut cells = Vec::with_capacity(encodings.len() * longest);
    for encoding in encodings {
        let row_end = cells.len() + longest;
        cells.extend_from_slice(values(encoding));
        cells.resize(row_end, 0);
    }
    Tensor::from_vec(cells, (encodings.len(), longest), &Device::Cpu)
}

fn failed(cause: Failure) -> IndexError {
    let cause = format!("{cause}; run `engram sync` to fetch it again");
    IndexError::model(Model::NLI.name, cause)
}
