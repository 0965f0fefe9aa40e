//! A model with its tokenizer, which are loaded when first used.

use std::{
    panic::AssertUnwindSafe,
    path::{Path, PathBuf},
    sync::{Mutex, OnceLock, PoisonError},
};

use rayon::prelude::*;

use super::{
    Model,
    candle_model::CandleModel,
    download, files,
    network::{self, Config, Instructions, Network, Tokens, Weights},
    prepared,
    recipe::Pooling,
    tensors::{self, TensorFile},
    tokenizer::Tokenizer,
};
use crate::IndexError;

/// A longer input is cut, since the time for attention grows with the square of its length.
const MAX_TOKENS: usize = 256;

/// What the local embedder and the reranker have in common.
pub(super) struct Encoder {
    pub(super) id: String,
    pub(super) dir: PathBuf,
    /// The entry in the catalog, which a model from a folder lacks.
    pub(super) model: Option<Model>,
    /// Where the quantised weights and the tokenizer's tables are kept.
    pub(super) cache: Option<PathBuf>,
    /// What our kernels multiply with, or `None` to run the model on candle.
    pub(super) instructions: Option<Instructions>,
    /// Held while loading, so that threads which start together read the files once.
    loading: Mutex<()>,
    loaded: OnceLock<Loaded>,
}

pub(super) struct Loaded {
    tokenizer: Tokenizer,
    engine: Engine,
}

/// What runs a model.
pub(super) enum Engine {
    Own(Box<Network>),
    /// candle's tensors are only read once they are loaded, so a panic leaves them whole.
    Candle(AssertUnwindSafe<CandleModel>),
}

impl Encoder {
    /// Returns the encoder of a model from the catalog, which is kept under `models`.
    pub(super) fn from_catalog(model: &Model, models: &Path) -> Self {
        Self {
            model: Some(*model),
            cache: Some(model.dir(models)),
            ..Self::new(model.name.to_owned(), model.dir(models))
        }
    }

    pub(super) fn new(id: String, dir: PathBuf) -> Self {
        Self {
            id,
            dir,
            model: None,
            cache: None,
            instructions: Some(Instructions::best()),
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
        let loaded = self.read_files().map_err(|cause| self.error(&cause))?;
        Ok(self.loaded.get_or_init(|| loaded))
    }

    /// Returns what `infer` makes of the tokens of each input, which is a text or a pair of texts.
    ///
    /// Each input has a core to itself, so none is padded to the length of another. A single input
    /// runs on the calling thread.
    pub(super) fn run<T: Send>(
        &self,
        inputs: &[(&str, Option<&str>)],
        infer: impl Fn(&Engine, Tokens<'_>) -> Result<T, String> + Sync,
    ) -> Result<Vec<T>, IndexError> {
        let Loaded { tokenizer, engine } = self.load()?;
        let run_one = |&(text, second): &(&str, Option<&str>)| {
            let encoding = tokenizer.encode(text, second)?;
            if encoding.is_empty() {
                return Err("the tokenizer gave no tokens".into());
            }
            let tokens = Tokens {
                ids: encoding.get_ids(),
                type_ids: encoding.get_type_ids(),
            };
            infer(engine, tokens)
        };
        let outputs: Result<Vec<T>, String> =
            inputs.par_iter().with_max_len(1).map(run_one).collect();
        outputs.map_err(|cause| self.error(&cause))
    }

    pub(super) fn error(&self, cause: &str) -> IndexError {
        let remedy = match self.model {
            Some(_) => "run `engram sync` to fetch it again",
            None => {
                "the folder must hold a whole BERT or ModernBERT model, and no pointers of git LFS"
            }
        };
        IndexError::model(&self.id, format!("{cause}; {remedy}"))
    }

    fn read_files(&self) -> Result<Loaded, String> {
        let _span = tracing::debug_span!("load_model").entered();
        self.verify(files::CONFIG)?;
        let config: Config = files::read_config(&self.dir)?;
        let max_tokens = MAX_TOKENS.min(config.max_position_embeddings);
        let verify = || self.verify(files::TOKENIZER);
        let tokenizer = Tokenizer::load(&self.dir, self.cache.as_deref(), max_tokens, verify)?;
        let engine = match self.instructions {
            Some(instructions) if config.suits_kernels() => Engine::Own(Box::new(Network {
                weights: self.open_weights()?,
                config,
                instructions,
            })),
            _ => {
                let model = CandleModel::load(&self.dir, &config, max_tokens);
                Engine::Candle(AssertUnwindSafe(model.map_err(|error| error.to_string())?))
            }
        };
        Ok(Loaded { tokenizer, engine })
    }

    fn open_weights(&self) -> Result<Weights, String> {
        let path = self.dir.join(files::WEIGHTS);
        let unreadable = |cause: String| format!("{}: {cause}", files::WEIGHTS);
        let map = tensors::map(&path).map_err(|error| unreadable(error.to_string()))?;
        let length = map.len();
        let source = TensorFile::new(map, length).map_err(unreadable)?;
        let packed = prepared::open(&path, self.cache.as_deref(), |writer| {
            self.verify(files::WEIGHTS)?;
            network::pack(&source, writer);
            Ok(())
        })?;
        Ok(Weights { source, packed })
    }

    /// Refuses the file `name` of a known model if its checksum fails.
    fn verify(&self, name: &str) -> Result<(), String> {
        let mut files = self.model.iter().flat_map(|model| &model.files);
        match files.find(|file| file.name == name) {
            Some(file) if !download::is_intact(file, &self.dir) => {
                Err(format!("its file {name} is damaged"))
            }
            _ => Ok(()),
        }
    }
}

impl Engine {
    /// Returns the sum of the final states of those `tokens` that are pooled.
    pub(super) fn pool(&self, tokens: Tokens<'_>, pooling: Pooling) -> Result<Vec<f32>, String> {
        match self {
            Self::Own(network) => network.pool(tokens, pooling),
            Self::Candle(model) => model
                .pool(tokens, pooling)
                .map_err(|error| error.to_string()),
        }
    }

    /// Returns the output of a classification head with one label.
    pub(super) fn logit(&self, tokens: Tokens<'_>) -> Result<f32, String> {
        match self {
            Self::Own(network) => network.logit(tokens),
            Self::Candle(_) => Err("it has no classification head that engram can run".into()),
        }
    }
}
