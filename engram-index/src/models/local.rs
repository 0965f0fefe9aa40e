use std::{
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock, PoisonError},
};

use rayon::prelude::*;
use tokenizers::{EncodeInput, Tokenizer};

use super::{Model, bert::Bert};
use crate::{Embedder, IndexError, Role, Thresholds, text::hash};

/// A BERT sentence embedder that runs on this machine. It loads when first used.
pub struct LocalEmbedder {
    encoder: Encoder,
    model: Option<Model>,
    pools_first_token: bool,
}

/// Scores how well passages answer a query, by reading each together with it.
pub struct Reranker(Encoder);

struct Encoder {
    id: String,
    dir: PathBuf,
    remedy: &'static str,
    loading: Mutex<()>,
    loaded: OnceLock<(Tokenizer, Bert)>,
}

const MAX_TOKENS: usize = 256;

impl Encoder {
    fn new(id: String, dir: PathBuf, remedy: &'static str) -> Self {
        Self {
            id,
            dir,
            remedy,
            loading: Mutex::default(),
            loaded: OnceLock::new(),
        }
    }

    fn known(model: &Model, models: &Path) -> Self {
        Self::new(
            model.name.to_owned(),
            model.dir(models),
            "run `engram sync` to fetch it again",
        )
    }

    fn load(&self) -> Result<&(Tokenizer, Bert), IndexError> {
        let _once = self.loading.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(loaded) = self.loaded.get() {
            return Ok(loaded);
        }
        let failed = |cause| IndexError::model(&self.id, format!("{cause}; {}", self.remedy));
        let bert = Bert::load(&self.dir).map_err(failed)?;
        let tokenizer =
            super::tokenizer(&self.dir, MAX_TOKENS.min(bert.max_tokens())).map_err(failed)?;
        Ok(self.loaded.get_or_init(|| (tokenizer, bert)))
    }

    /// Runs `read` on the tokens of each input. Each text has a core to itself and no padding but its own.
    fn each<T: Send>(
        &self,
        inputs: Vec<EncodeInput<'_>>,
        read: impl Fn(&Bert, &[u32], &[u32]) -> Result<T, String> + Sync,
    ) -> Result<Vec<T>, IndexError> {
        let (tokenizer, bert) = self.load()?;
        let run = |input| {
            let tokens = tokenizer
                .encode_fast(input, true)
                .map_err(|error| error.to_string())?;
            read(bert, tokens.get_ids(), tokens.get_type_ids())
        };
        let results: Result<_, String> = inputs.into_par_iter().with_max_len(1).map(run).collect();
        results.map_err(|cause| IndexError::model(&self.id, format!("{cause}; {}", self.remedy)))
    }
}

impl LocalEmbedder {
    /// One of the known models, kept under `models`.
    pub fn new(model: &Model, models: &Path) -> Self {
        Self {
            encoder: Encoder::known(model, models),
            model: Some(*model),
            pools_first_token: false,
        }
    }

    /// The BERT model in `dir`: its `config.json`, `tokenizer.json` and `model.safetensors`.
    pub fn from_folder(dir: &Path) -> Self {
        let weights = dir
            .join("model.safetensors")
            .metadata()
            .ok()
            .map(|file| (file.len(), file.modified().ok()));
        let id = format!(
            "{}#{:08x}",
            dir.display(),
            hash(format!("{weights:?}")) as u32
        );
        let pooling = std::fs::read(dir.join("1_Pooling/config.json")).ok();
        let pooling: Option<serde_json::Value> =
            pooling.and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Self {
            encoder: Encoder::new(
                id,
                dir.to_owned(),
                "the folder must hold a BERT model with 32-bit weights",
            ),
            model: None,
            pools_first_token: pooling
                .is_some_and(|pooling| pooling["pooling_mode_cls_token"] == true),
        }
    }

    /// The token ids that the model reads for `text`.
    #[doc(hidden)]
    pub fn tokens(&self, text: &str) -> Result<Vec<u32>, IndexError> {
        Ok(self
            .encoder
            .each(vec![text.into()], |_, ids, _| Ok(ids.to_vec()))?
            .concat())
    }
}

impl Embedder for LocalEmbedder {
    fn id(&self) -> &str {
        &self.encoder.id
    }

    fn embed(&self, texts: &[&str], role: Role) -> Result<Vec<Vec<f32>>, IndexError> {
        let (query, passage) = self.model.map_or(("", ""), |model| model.prefixes);
        let prefix = if role == Role::Query { query } else { passage };
        let inputs = texts
            .iter()
            .map(|text| format!("{prefix}{text}").into())
            .collect();
        self.encoder.each(inputs, |bert, ids, types| {
            bert.pooled(
                ids,
                types,
                if self.pools_first_token { 1 } else { ids.len() },
            )
        })
    }

    fn load(&self) -> Result<(), IndexError> {
        self.encoder.load().map(drop)
    }

    fn thresholds(&self) -> Option<Thresholds> {
        self.model?.thresholds
    }
}

impl Reranker {
    /// [`Model::RERANKER`], kept under `models`.
    pub fn new(models: &Path) -> Self {
        Self(Encoder::known(&Model::RERANKER, models))
    }

    /// One logit for each passage; higher is better.
    pub fn score(&self, query: &str, passages: &[&str]) -> Result<Vec<f32>, IndexError> {
        self.0.each(
            passages
                .iter()
                .map(|&passage| (query, passage).into())
                .collect(),
            Bert::logit,
        )
    }
}
