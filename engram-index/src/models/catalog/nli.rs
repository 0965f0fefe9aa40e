//! The model `cross-encoder/nli-deberta-v3-xsmall`.

use super::{CONFIG, Model, ModelFile, Pooling, TOKENIZER, WEIGHTS};

impl Model {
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
}
