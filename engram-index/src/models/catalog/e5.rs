//! The model `intfloat/e5-small-v2`.

use super::{CONFIG, Model, ModelFile, Pooling, TOKENIZER, Thresholds, WEIGHTS};

impl Model {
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
}
