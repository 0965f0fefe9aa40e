//! The model `sentence-transformers/all-MiniLM-L6-v2`.

use super::{CONFIG, Model, ModelFile, Pooling, TOKENIZER, Thresholds, WEIGHTS};

impl Model {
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
}
