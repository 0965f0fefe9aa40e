//! BERT and ModernBERT on candle, in 32-bit floats. This runs the models that our kernels can't.

use std::path::Path;

use candle_core::{DType, Device, IndexOp, Tensor};
use candle_nn::VarBuilder;
use candle_transformers::models::{bert::BertModel, modernbert};

use super::{
    files,
    network::{Architecture, Config, Tokens},
    recipe::Pooling,
};

/// An error of candle or of a file.
type Failure = Box<dyn std::error::Error + Send + Sync>;

pub(super) enum CandleModel {
    Bert(Box<BertModel>),
    ModernBert(Box<modernbert::ModernBert>),
}

impl CandleModel {
    /// Loads the model in `dir`, for inputs of up to `max_tokens`.
    pub(super) fn load(dir: &Path, config: &Config, max_tokens: usize) -> Result<Self, Failure> {
        if !config.suits_candle() {
            let activation = config.activation_name();
            return Err(format!("ModernBERT with {activation} can't be run in this form").into());
        }
        if config.head_size() == 0 {
            return Err(format!("{} gives the attention heads no size", files::CONFIG).into());
        }
        let paths = [dir.join(files::WEIGHTS)];
        #[expect(unsafe_code)]
        // SAFETY: model files are replaced by rename and never written in place.
        let mut weights =
            unsafe { VarBuilder::from_mmaped_safetensors(&paths, DType::F32, &Device::Cpu) }?;
        if config.model_type == Architecture::Bert {
            let model = BertModel::load(weights, &files::read_config(dir)?)?;
            return Ok(Self::Bert(model.into()));
        }
        // candle expects the names of a model with a head, and makes tables for every position.
        if weights.contains_tensor("final_norm.weight") {
            weights = weights.rename_f(|name| name.trim_start_matches("model.").to_owned());
        }
        let mut config: modernbert::Config = files::read_config(dir)?;
        config.max_position_embeddings = max_tokens;
        let model = modernbert::ModernBert::load(weights, &config)?;
        Ok(Self::ModernBert(model.into()))
    }

    /// Returns the sum of the final states of those `tokens` that are pooled.
    pub(super) fn pool(&self, tokens: Tokens<'_>, pooling: Pooling) -> Result<Vec<f32>, Failure> {
        let batch_of = |ids: &[u32]| Tensor::new(ids, &Device::Cpu)?.unsqueeze(0);
        let ids = batch_of(tokens.ids)?;
        let states = match self {
            Self::Bert(model) => model.forward(&ids, &batch_of(tokens.type_ids)?, None)?,
            Self::ModernBert(model) => model.forward(&ids, &ids.ones_like()?)?,
        };
        let pooled = match pooling {
            Pooling::Mean => states.i(0)?.sum(0)?,
            Pooling::FirstToken => states.i((0, 0))?,
        };
        Ok(pooled.to_vec1()?)
    }
}
