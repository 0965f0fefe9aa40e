//! Measures how many tokens a second the built-in embedder takes.

use std::{fs, path::PathBuf, time::Instant};

use clap::Args;
use engram_index::{Embedder, Role};

use crate::{Outcome, corpus, setup};

const PASSAGES: usize = 384;
const SENTENCES_PER_PASSAGE: usize = 4;
const BATCH_SIZE: usize = 64;

#[derive(Args)]
pub(crate) struct Embed {
    /// A folder of markdown to draw sentences from
    #[arg(long, default_value = "docs")]
    text: PathBuf,
    /// A known model; else the default one
    #[arg(long)]
    model: Option<String>,
    /// The instructions to multiply with, such as avx2, or candle for 32-bit floats; else the best
    #[arg(long)]
    on: Option<String>,
    /// Write the token ids here, for onnx_baseline.py to time the same work
    #[arg(long)]
    tokens: Option<PathBuf>,
}

impl Embed {
    pub(crate) fn run(self) -> Outcome {
        let embedder = setup::embedder(self.model.as_deref(), self.on.as_deref())?;
        let passages: Vec<String> = corpus::sentences(&self.text)?
            .chunks(SENTENCES_PER_PASSAGE)
            .cycle()
            .take(PASSAGES)
            .map(|sentences| sentences.join(" "))
            .collect();
        let passages: Vec<&str> = passages.iter().map(String::as_str).collect();

        let started = Instant::now();
        embedder.load()?;
        let load_time = started.elapsed();

        let mut token_ids = Vec::new();
        for passage in &passages {
            token_ids.push(embedder.tokens(passage)?);
        }
        let token_count: usize = token_ids.iter().map(Vec::len).sum();

        let started = Instant::now();
        for batch in passages.chunks(BATCH_SIZE) {
            embedder.embed(batch, Role::Passage)?;
        }
        let rate = token_count as f64 / started.elapsed().as_secs_f64();
        println!("engram: {rate:.0} tokens a second, loaded in {load_time:.0?}");

        if let Some(path) = self.tokens {
            fs::write(path, serde_json::to_string(&token_ids)?)?;
        }
        Ok(())
    }
}
