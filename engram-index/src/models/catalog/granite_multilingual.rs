//! The model `ibm-granite/granite-embedding-97m-multilingual-r2`.

use super::{CONFIG, Model, ModelFile, Pooling, TOKENIZER, Thresholds, WEIGHTS};

impl Model {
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
}
