//! A BERT model with its tokenizer, which are loaded when first used.

use std::{
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock, PoisonError},
};

use rayon::prelude::*;
use tokenizers::{EncodeInput, Tokenizer};

use super::{
    Model,
    bert::{Bert, Tokens},
    files,
};
use crate::IndexError;

/// A longer input is cut, since the time for attention grows with the square of its length.
const MAX_TOKENS: usize = 256;

/// What the local embedder and the reranker have in common.
pub(super) struct Encoder {
    pub(super) id: String,
    dir: PathBuf,
    /// What an error tells the user to do.
    remedy: &'static str,
    /// Held while loading, so that threads which start together read the files once.
    loading: Mutex<()>,
    loaded: OnceLock<Loaded>,
}

pub(super) struct Loaded {
    tokenizer: Tokenizer,
    bert: Bert,
}

impl Encoder {
    /// Returns the encoder of a model from the catalog, which is kept under `models`.
    pub(super) fn from_catalog(model: &Model, models: &Path) -> Self {
        let remedy = "run `engram sync` to fetch it again";
        Self::new(model.name.to_owned(), model.dir(models), remedy)
    }

    pub(super) fn new(id: String, dir: PathBuf, remedy: &'static str) -> Self {
        Self {
            id,
            dir,
            remedy,
            loading: Mutex::default(),
            loaded: OnceLock::new(),
        }
    }

    /// Loads the model, unless that has been done. A failed load is tried again by the next call.
    pub(super) fn load(&self) -> Result<&Loaded, IndexError> {
        let _loading = self.loading.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(loaded) = self.loaded.get() {
            return Ok(loaded);
        }
        let bert = Bert::load(&self.dir).map_err(|cause| self.error(&cause))?;
        let tokenizer = files::read_tokenizer(&self.dir, MAX_TOKENS.min(bert.max_tokens()))
            .map_err(|cause| self.error(&cause))?;
        Ok(self.loaded.get_or_init(|| Loaded { tokenizer, bert }))
    }

    /// Returns what `infer` makes of the tokens of each input.
    ///
    /// Each input has a core to itself, so none is padded to the length of another. A single input
    /// runs on the calling thread.
    pub(super) fn run<T: Send>(
        &self,
        inputs: Vec<EncodeInput<'_>>,
        infer: impl Fn(&Bert, Tokens<'_>) -> Result<T, String> + Sync,
    ) -> Result<Vec<T>, IndexError> {
        let Loaded { tokenizer, bert } = self.load()?;
        let run_one = |input| {
            let encoding = tokenizer
                .encode_fast(input, true)
                .map_err(|error| error.to_string())?;
            let tokens = Tokens {
                ids: encoding.get_ids(),
                type_ids: encoding.get_type_ids(),
            };
            infer(bert, tokens)
        };
        let outputs: Result<Vec<T>, String> = inputs
            .into_par_iter()
            .with_max_len(1)
            .map(run_one)
            .collect();
        outputs.map_err(|cause| self.error(&cause))
    }

    fn error(&self, cause: &str) -> IndexError {
        IndexError::model(&self.id, format!("{cause}; {}", self.remedy))
    }
}
