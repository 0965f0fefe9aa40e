//! The model `cross-encoder/ms-marco-MiniLM-L6-v2`.

use super::{CONFIG, Model, ModelFile, Pooling, TOKENIZER, WEIGHTS};

impl Model {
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
}
