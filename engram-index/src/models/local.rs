//! The embedder that runs a BERT model on this machine.

use std::{fs, path::Path};

use super::{Model, bert::Pooling, encoder::Encoder, files};
use crate::{Embedder, IndexError, Role, Thresholds, hash::hash};

/// A BERT sentence embedder that runs on this machine. It loads when first used.
pub struct LocalEmbedder {
    encoder: Encoder,
    /// The entry in the catalog, which a model from a folder lacks.
    model: Option<Model>,
    pooling: Pooling,
}

impl LocalEmbedder {
    /// Returns the embedder for one of the known models, which is kept under `models`.
    pub fn new(model: &Model, models: &Path) -> Self {
        Self {
            encoder: Encoder::from_catalog(model, models),
            model: Some(*model),
            pooling: Pooling::Mean,
        }
    }

    /// Returns the embedder for the BERT model in `dir`, which must hold `config.json`,
    /// `tokenizer.json` and `model.safetensors`.
    pub fn from_folder(dir: &Path) -> Self {
        let remedy = "the folder must hold a BERT model with 32-bit weights";
        Self {
            encoder: Encoder::new(folder_id(dir), dir.to_owned(), remedy),
            model: None,
            pooling: folder_pooling(dir),
        }
    }

    /// Returns the ids of the tokens that the model reads for `text`, special ones included. A long
    /// text is cut as it is for embedding. No query or passage prefix is added.
    pub fn tokens(&self, text: &str) -> Result<Vec<u32>, IndexError> {
        let inputs = vec![text.into()];
        let ids = self
            .encoder
            .run(inputs, |_, tokens| Ok(tokens.ids.to_vec()))?;
        Ok(ids.concat())
    }
}

impl std::fmt::Debug for LocalEmbedder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("LocalEmbedder")
            .finish_non_exhaustive()
    }
}

impl Embedder for LocalEmbedder {
    fn id(&self) -> &str {
        &self.encoder.id
    }

    fn embed(&self, texts: &[&str], role: Role) -> Result<Vec<Vec<f32>>, IndexError> {
        let prefix = self.model.map_or("", |model| model.prefix(role));
        let inputs = texts.iter().map(|text| format!("{prefix}{text}").into());
        self.encoder.run(inputs.collect(), |bert, tokens| {
            bert.embed(tokens, self.pooling)
        })
    }

    fn load(&self) -> Result<(), IndexError> {
        self.encoder.load()?;
        Ok(())
    }

    fn thresholds(&self) -> Option<Thresholds> {
        self.model?.thresholds
    }
}

/// Returns an id that changes with the weights in `dir`, so that they never meet older vectors.
///
/// Stored vectors are found by this id, so the text that is hashed must stay as it is.
fn folder_id(dir: &Path) -> String {
    let metadata = dir.join(files::WEIGHTS).metadata().ok();
    let version = metadata.map(|file| (file.len(), file.modified().ok()));
    let fingerprint = hash(format!("{version:?}")) as u32;
    format!("{}#{fingerprint:08x}", dir.display())
}

/// Returns the pooling that a sentence-transformers folder asks for, or else the mean.
fn folder_pooling(dir: &Path) -> Pooling {
    let Ok(bytes) = fs::read(dir.join("1_Pooling/config.json")) else {
        return Pooling::Mean;
    };
    match serde_json::from_slice::<serde_json::Value>(&bytes) {
        Ok(config) if config["pooling_mode_cls_token"] == true => Pooling::FirstToken,
        Ok(_) => Pooling::Mean,
        Err(error) => {
            tracing::debug!(%error, "the model's pooling can't be read, so the mean is used");
            Pooling::Mean
        }
    }
}
