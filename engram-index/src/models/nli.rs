use std::path::Path;

use candle_core::{DType, Device, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::debertav2::DebertaV2SeqClassificationModel;
use tokenizers::Tokenizer;

use super::Model;
use crate::IndexError;

/// Judges whether one sentence contradicts another.
pub struct Nli {
    tokenizer: Tokenizer,
    model: DebertaV2SeqClassificationModel,
}

type Failure = Box<dyn std::error::Error + Send + Sync>;

fn failed(cause: Failure) -> IndexError {
    IndexError::model(
        Model::NLI.name,
        format!("{cause}; run `engram sync` to fetch it again"),
    )
}

impl Nli {
    /// Loads [`Model::NLI`] from among `models`.
    pub fn load(models: &Path) -> Result<Self, IndexError> {
        let dir = Model::NLI.dir(models);
        let load = || -> Result<Self, Failure> {
            #[expect(unsafe_code)]
            // SAFETY: model files are replaced by rename and never written in place.
            let weights = unsafe {
                VarBuilder::from_mmaped_safetensors(
                    &[dir.join("model.safetensors")],
                    DType::F32,
                    &Device::Cpu,
                )
            }?;
            let model = DebertaV2SeqClassificationModel::load(
                weights.set_prefix("deberta"),
                &super::config(&dir)?,
                None,
            )?;
            Ok(Self {
                tokenizer: super::tokenizer(&dir, 192)?,
                model,
            })
        };
        load().map_err(failed)
    }

    /// For each pair, the probability that the second sentence contradicts the first.
    pub fn contradiction(&self, pairs: &[(&str, &str)]) -> Result<Vec<f32>, IndexError> {
        // The relative positions cost the same for any batch, so large batches pay.
        let batches = pairs
            .chunks(32)
            .map(|batch| self.batch(batch))
            .collect::<Result<Vec<_>, _>>();
        Ok(batches.map_err(failed)?.concat())
    }

    fn batch(&self, pairs: &[(&str, &str)]) -> Result<Vec<f32>, Failure> {
        let encoded = pairs
            .iter()
            .map(|&pair| self.tokenizer.encode_fast(pair, true))
            .collect::<Result<Vec<_>, _>>()?;
        let longest = encoded
            .iter()
            .map(tokenizers::Encoding::len)
            .max()
            .unwrap_or(0);
        let padded = |part: fn(&tokenizers::Encoding) -> &[u32]| {
            let rows = encoded.iter().flat_map(|row| {
                part(row)
                    .iter()
                    .copied()
                    .chain(std::iter::repeat(0))
                    .take(longest)
            });
            Tensor::from_vec(rows.collect(), (pairs.len(), longest), &Device::Cpu)
        };
        let logits = self.model.forward(
            &padded(|row| row.get_ids())?,
            None,
            Some(padded(|row| row.get_attention_mask())?),
        )?;
        Ok(candle_nn::ops::softmax(&logits, 1)?
            .to_vec2::<f32>()?
            .into_iter()
            .map(|labels| labels[0])
            .collect())
    }
}
