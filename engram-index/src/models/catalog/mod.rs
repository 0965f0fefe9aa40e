//! The models that engram knows by name. Each has a file here.

mod e5;
mod granite_english;
mod granite_multilingual;
mod minilm;
mod multilingual;
mod nli;
mod reranker;

use std::path::{Path, PathBuf};

use super::{
    files::{CONFIG, TOKENIZER, WEIGHTS},
    recipe::{Pooling, Prefixes, Recipe},
};
use crate::Thresholds;

/// A model that engram can fetch, pinned to one commit and checked file by file.
#[derive(Clone, Copy, Debug)]
pub struct Model {
    pub(super) name: &'static str,
    pub(super) commit: &'static str,
    pub(super) files: [ModelFile; 3],
    pub(super) thresholds: Option<Thresholds>,
    /// The pooling and the prefixes are those of the model's own files and card at that commit.
    pooling: Pooling,
    query_prefix: &'static str,
    passage_prefix: &'static str,
}

/// One file of a model, with its size in bytes and its checksum in hex.
#[derive(Clone, Copy, Debug)]
pub(super) struct ModelFile {
    pub(super) name: &'static str,
    pub(super) size: u64,
    pub(super) sha256: &'static str,
}

impl Model {
    /// The embedder of a home that has no vectors yet.
    pub const DEFAULT: Self = Self::GRANITE_ENGLISH;

    /// The known models that are embedders.
    pub const EMBEDDERS: &[Self] = &[
        Self::GRANITE_MULTILINGUAL,
        Self::GRANITE_ENGLISH,
        Self::MINILM,
        Self::MULTILINGUAL,
        Self::E5,
    ];

    /// Returns the embedder with this name, which may leave out the publisher.
    pub fn embedder(name: &str) -> Option<Self> {
        let name = name.trim();
        Self::EMBEDDERS.iter().copied().find(|model| {
            model.name.eq_ignore_ascii_case(name) || model.short_name().eq_ignore_ascii_case(name)
        })
    }

    /// Returns the model's name on Hugging Face.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Returns the model's folder under `models`.
    pub fn dir(&self, models: &Path) -> PathBuf {
        models.join(self.short_name())
    }

    /// Returns whether all the model's files are under `models`, at their full size.
    pub fn is_present(&self, models: &Path) -> bool {
        let dir = self.dir(models);
        self.files.iter().all(|file| {
            let metadata = dir.join(file.name).metadata();
            metadata.is_ok_and(|metadata| metadata.len() == file.size)
        })
    }

    pub(super) fn recipe(&self) -> Recipe {
        Recipe {
            pooling: self.pooling,
            prefixes: Prefixes {
                query: self.query_prefix.to_owned(),
                passage: self.passage_prefix.to_owned(),
            },
        }
    }

    /// Returns the name without the publisher.
    fn short_name(&self) -> &'static str {
        self.name.rsplit('/').next().unwrap_or(self.name)
    }
}
