//! The models that engram knows by name.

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

    /// An embedder for English and code, 100 MB.
    pub const GRANITE_ENGLISH: Self = Self {
        name: "ibm-granite/granite-embedding-small-english-r2",
        commit: "2ab6fa8ea2d674564defd37171ae19079b864b33",
        files: [
            ModelFile {
                name: CONFIG,
                size: 1_315,
                sha256: "154518e6452854eb11123ce433d165f2773437aa0f36935d2204249b2c327198",
            },
            ModelFile {
                name: TOKENIZER,
                size: 3_583_228,
                sha256: "6c8aaa9a542084f2457eab775d4eeb51f92a70c0fd9de28d5edb0ddec3c08d30",
            },
            ModelFile {
                name: WEIGHTS,
                size: 95_332_048,
                sha256: "dcbfaf2ee50d358763cbc0c08e5b045ecbf6aeb02dc0e86ffb910029bf9ebb5f",
            },
        ],
        thresholds: Some(Thresholds {
            unrelated: 0.74,
            relevant: 0.825,
            same: 0.91,
            twin: 0.96,
        }),
        pooling: Pooling::FirstToken,
        query_prefix: "",
        passage_prefix: "",
    };

    /// An embedder for many languages and code, 220 MB.
    pub const GRANITE_MULTILINGUAL: Self = Self {
        name: "ibm-granite/granite-embedding-97m-multilingual-r2",
        commit: "d0638e6c9b1f30388df3fd3187951b547c422883",
        files: [
            ModelFile {
                name: CONFIG,
                size: 1_216,
                sha256: "de948b0bdc6f356afad7a84b276d8dd7e7fe10fb9add1bb5e610621c28e41ebc",
            },
            ModelFile {
                name: TOKENIZER,
                size: 25_301_672,
                sha256: "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f",
            },
            ModelFile {
                name: WEIGHTS,
                size: 194_889_568,
                sha256: "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be",
            },
        ],
        thresholds: Some(Thresholds {
            unrelated: 0.73,
            relevant: 0.82,
            same: 0.9,
            twin: 0.96,
        }),
        pooling: Pooling::FirstToken,
        query_prefix: "",
        passage_prefix: "",
    };

    /// The fastest embedder, and the default of the first release: English, 90 MB.
    pub const MINILM: Self = Self {
        name: "sentence-transformers/all-MiniLM-L6-v2",
        commit: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        files: [
            ModelFile {
                name: CONFIG,
                size: 612,
                sha256: "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
            },
            ModelFile {
                name: TOKENIZER,
                size: 466_247,
                sha256: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
            },
            ModelFile {
                name: WEIGHTS,
                size: 90_868_376,
                sha256: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
            },
        ],
        thresholds: Some(Thresholds {
            unrelated: 0.0,
            relevant: 0.35,
            same: 0.66,
            twin: 0.85,
        }),
        pooling: Pooling::Mean,
        query_prefix: "",
        passage_prefix: "",
    };

    /// An embedder for some fifty languages, 480 MB.
    pub const MULTILINGUAL: Self = Self {
        name: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        commit: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        files: [
            ModelFile {
                name: CONFIG,
                size: 645,
                sha256: "6300193cb75e01cf80c96decef7187dfb33094d97cc1490b7ead6ff134476e4e",
            },
            ModelFile {
                name: TOKENIZER,
                size: 9_081_518,
                sha256: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
            },
            ModelFile {
                name: WEIGHTS,
                size: 470_641_600,
                sha256: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
            },
        ],
        thresholds: Some(Thresholds {
            unrelated: 0.12,
            relevant: 0.42,
            same: 0.6,
            twin: 0.88,
        }),
        pooling: Pooling::Mean,
        query_prefix: "",
        passage_prefix: "",
    };

    /// An English embedder that reads questions and passages differently, 135 MB.
    pub const E5: Self = Self {
        name: "intfloat/e5-small-v2",
        commit: "ffb93f3bd4047442299a41ebb6fa998a38507c52",
        files: [
            ModelFile {
                name: CONFIG,
                size: 615,
                sha256: "5dfb0363cd0243be179c03bcaafd1542d0fbb95e8cbcf575fff3e229342adc2f",
            },
            ModelFile {
                name: TOKENIZER,
                size: 711_396,
                sha256: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
            },
            ModelFile {
                name: WEIGHTS,
                size: 133_466_304,
                sha256: "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1",
            },
        ],
        thresholds: Some(Thresholds {
            unrelated: 0.78,
            relevant: 0.83,
            same: 0.89,
            twin: 0.96,
        }),
        pooling: Pooling::Mean,
        query_prefix: "query: ",
        passage_prefix: "passage: ",
    };

    /// The model behind [`Reranker`](crate::Reranker), 90 MB.
    pub const RERANKER: Self = Self {
        name: "cross-encoder/ms-marco-MiniLM-L6-v2",
        commit: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
        files: [
            ModelFile {
                name: CONFIG,
                size: 794,
                sha256: "380e02c93f431831be65d99a4e7e5f67c133985bf2e77d9d4eba46847190bacc",
            },
            ModelFile {
                name: TOKENIZER,
                size: 711_396,
                sha256: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66",
            },
            ModelFile {
                name: WEIGHTS,
                size: 90_870_598,
                sha256: "821d1aa69520101d6e0737f78a042ae25b19e5cb9160701909d10434f4aeb0ae",
            },
        ],
        thresholds: None,
        pooling: Pooling::Mean,
        query_prefix: "",
        passage_prefix: "",
    };

    /// The model behind [`Nli`](crate::Nli), 290 MB.
    pub const NLI: Self = Self {
        name: "cross-encoder/nli-deberta-v3-xsmall",
        commit: "a150876415327c80daeff35ca6f68f5ed8cf5c24",
        files: [
            ModelFile {
                name: CONFIG,
                size: 1_053,
                sha256: "8d9f07bf7ba54a6fc3b1962483056f94c39dcf188db4cf61843e1c88f94b2342",
            },
            ModelFile {
                name: TOKENIZER,
                size: 8_656_624,
                sha256: "5124ef2ead1a10a717703bc436de7f353da76d6340e4587719b42b1693707964",
            },
            ModelFile {
                name: WEIGHTS,
                size: 283_353_172,
                sha256: "4e4fc4977f8d29d2a164255c8f69b9d6c158deeb309bb5e70445b94666ccd9e9",
            },
        ],
        thresholds: None,
        pooling: Pooling::Mean,
        query_prefix: "",
        passage_prefix: "",
    };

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
