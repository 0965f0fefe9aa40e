use std::{path::PathBuf, time::Instant};

use clap::Args;
use engram_index::{Download, Embedder, LocalEmbedder, Model, Role};
use engram_loop::Options;

use crate::{Outcome, corpus};

#[derive(Args)]
pub(crate) struct Embed {
    /// A folder of markdown to draw sentences from
    #[arg(long, default_value = "docs")]
    text: PathBuf,
    /// Write the token ids here, for onnx_baseline.py to time the same work
    #[arg(long)]
    tokens: Option<PathBuf>,
}

impl Embed {
    pub(crate) fn run(self) -> Outcome {
        let options = Options::from_env()?;
        Download::new(options.hub.as_deref()).fetch(
            &Model::DEFAULT,
            &options.home.models,
            &mut |_, _| (),
        )?;
        let (embedder, sentences) = (
            LocalEmbedder::new(&Model::DEFAULT, &options.home.models),
            corpus::sentences(&self.text)?,
        );
        let started = Instant::now();
        embedder.load()?;
        let loading = started.elapsed();
        let passages: Vec<_> = sentences
            .chunks(4)
            .cycle()
            .take(384)
            .map(|four| four.join(" "))
            .collect();
        let tokens = passages
            .iter()
            .map(|passage| embedder.tokens(passage))
            .collect::<Result<Vec<_>, _>>()?;
        let started = Instant::now();
        for batch in passages.chunks(64) {
            embedder.embed(
                &batch.iter().map(String::as_str).collect::<Vec<_>>(),
                Role::Passage,
            )?;
        }
        println!(
            "engram: {:.0} tokens a second, loaded in {loading:.0?}",
            tokens.concat().len() as f64 / started.elapsed().as_secs_f64()
        );
        self.tokens
            .map(|path| std::fs::write(path, serde_json::json!(tokens).to_string()))
            .transpose()?;
        Ok(())
    }
}
