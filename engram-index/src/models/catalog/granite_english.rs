//! The model `ibm-granite/granite-embedding-small-english-r2`.

use super::{CONFIG, Model, ModelFile, Pooling, TOKENIZER, Thresholds, WEIGHTS};

impl Model {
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
}
