//! The embedder that runs a model on this machine.

use std::path::Path;

use super::{
    Model,
    encoder::Encoder,
    files,
    network::Instructions,
    recipe::{Pooling, Prefixes, Recipe},
};
use crate::{Embedder, IndexError, Role, Thresholds, hash::hash};

/// Keeps a vector of zeros from being divided by zero.
const MIN_NORM: f32 = 1e-12;

/// A BERT or ModernBERT sentence embedder that runs on this machine. It loads when first used.
pub struct LocalEmbedder {
    encoder: Encoder,
    /// The id of the weights and their pooling, with the prefixes if they are not the usual ones.
    id: String,
    /// How the model is used, or why its folder can't be followed.
    recipe: Result<Recipe, String>,
}

impl LocalEmbedder {
    /// Returns the embedder for one of the known models, which is kept under `models`.
    pub fn new(model: &Model, models: &Path) -> Self {
        Self::of(Encoder::from_catalog(model, models), Ok(model.recipe()))
    }

    /// Returns the embedder for the model in `dir`, which must hold `config.json`, `tokenizer.json`
    /// and `model.safetensors`. Its pooling and prefixes are those that sentence-transformers has
    /// saved there.
    pub fn from_folder(dir: &Path) -> Self {
        let recipe = Recipe::read(dir);
        let mut id = folder_id(dir);
        if recipe
            .as_ref()
            .is_ok_and(|recipe| recipe.pooling == Pooling::FirstToken)
        {
            id += "#cls";
        }
        Self::of(Encoder::new(id, dir.to_owned()), recipe)
    }

    /// Keeps the quantised weights of a model from a folder under `models`, so that the next process
    /// need not make them again. Nothing is ever written to the model's own folder.
    #[must_use]
    pub fn cached_under(mut self, models: &Path) -> Self {
        let folder = self.encoder.dir.as_os_str().as_encoded_bytes();
        let cache = models.join(format!("folder-{:016x}", hash(folder)));
        self.encoder.cache.get_or_insert(cache);
        self
    }

    /// Puts these texts before each question and each passage, in place of the model's own.
    #[must_use]
    pub fn with_prefixes(self, query: Option<&str>, passage: Option<&str>) -> Self {
        let recipe = self.recipe.map(|Recipe { pooling, prefixes }| Recipe {
            pooling,
            prefixes: Prefixes {
                query: query.map_or(prefixes.query, str::to_owned),
                passage: passage.map_or(prefixes.passage, str::to_owned),
            },
        });
        Self::of(self.encoder, recipe)
    }

    /// Has the model run with these `instructions`, or in 32-bit floats on candle for `None`.
    #[doc(hidden)]
    #[must_use]
    pub fn running_on(mut self, instructions: Option<Instructions>) -> Self {
        self.encoder.instructions = instructions;
        self
    }

    /// Returns the ids of the tokens that the model reads for `text`, special ones included. A long
    /// text is cut as it is for embedding. No query or passage prefix is added.
    pub fn tokens(&self, text: &str) -> Result<Vec<u32>, IndexError> {
        let ids = self
            .encoder
            .run(&[(text, None)], |_, tokens| Ok(tokens.ids.to_vec()))?;
        Ok(ids.concat())
    }

    fn of(encoder: Encoder, recipe: Result<Recipe, String>) -> Self {
        let usual = encoder
            .model
            .map(|model| model.recipe())
            .unwrap_or_default();
        let prefixes = &recipe.as_ref().unwrap_or(&usual).prefixes;
        Self {
            id: prefixes.id_for(&encoder.id, &usual.prefixes),
            encoder,
            recipe,
        }
    }

    fn recipe(&self) -> Result<&Recipe, IndexError> {
        self.recipe
            .as_ref()
            .map_err(|cause| IndexError::model(&self.id, format!("{cause}; choose another model")))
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
        &self.id
    }

    fn embed(&self, texts: &[&str], role: Role) -> Result<Vec<Vec<f32>>, IndexError> {
        let Recipe { pooling, prefixes } = self.recipe()?;
        let texts: Vec<String> = texts
            .iter()
            .map(|text| prefixes.put_before(text, role))
            .collect();
        let inputs: Vec<_> = texts.iter().map(|text| (text.as_str(), None)).collect();
        self.encoder.run(&inputs, |engine, tokens| {
            engine.pool(tokens, *pooling).map(at_length_one)
        })
    }

    fn load(&self) -> Result<(), IndexError> {
        self.recipe()?;
        self.encoder.load()?;
        Ok(())
    }

    fn thresholds(&self) -> Option<Thresholds> {
        // Other prefixes give other cosines.
        self.encoder
            .model
            .filter(|model| model.name == self.id)?
            .thresholds
    }
}

fn at_length_one(vector: Vec<f32>) -> Vec<f32> {
    let squares = vector.iter().map(|value| value * value);
    let norm = squares.sum::<f32>().sqrt().max(MIN_NORM);
    vector.into_iter().map(|value| value / norm).collect()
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
