//! The model `sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2`.

use super::{CONFIG, Model, ModelFile, Pooling, TOKENIZER, Thresholds, WEIGHTS};

impl Model {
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
}
