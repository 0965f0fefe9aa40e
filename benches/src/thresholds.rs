//! Carries the thresholds that were tuned on one model over to the others.
//!
//! Each model has its own scale of cosines. A threshold means the same in two models if the same
//! share of some pairs of texts lies above it.

use std::path::PathBuf;

use clap::Args;
use engram_index::{Embedder, LocalEmbedder, Model, Role};

use crate::{Outcome, corpus, files::read_text, setup, statistics::mean, table};

/// The model on which the thresholds were tuned.
const REFERENCE: Model = Model::MINILM;
/// Engineering lines, in pairs that agree, disagree or only share a subject.
const LINE_PAIRS: &str = include_str!("../data/contradictions.tsv");
const PASSAGES: usize = 150;
const SENTENCES_PER_PASSAGE: usize = 3;

#[derive(Args)]
pub(crate) struct Calibrate {
    /// A folder of markdown to draw passages from
    notes: PathBuf,
    /// Prompts that have nothing to do with those notes, one a line
    prompts: PathBuf,
}

/// The cosines that one model gives to the same pairs, each list sorted.
struct Cosines {
    of_prompts_and_passages: Vec<f64>,
    of_lines: Vec<f64>,
}

impl Calibrate {
    pub(crate) fn run(self) -> Outcome {
        let sentences = corpus::sentences(&self.notes)?;
        let stride = (sentences.len() / SENTENCES_PER_PASSAGE).div_ceil(PASSAGES);
        let chunks = sentences.chunks(SENTENCES_PER_PASSAGE).step_by(stride);
        let passages: Vec<String> = chunks.map(|sentences| sentences.join(" ")).collect();
        let passages: Vec<&str> = passages.iter().map(String::as_str).collect();
        let prompts = read_text(&self.prompts)?;
        let prompts: Vec<&str> = prompts.lines().collect();

        let embedder = setup::embedder(Some(REFERENCE.name()), None)?;
        let tuned = embedder
            .thresholds()
            .ok_or("the reference has no thresholds")?;
        let reference = Cosines::of(&embedder, &prompts, &passages)?;
        table::print_header(&["model", "unrelated", "relevant", "same", "twin"]);
        for model in Model::EMBEDDERS {
            let embedder = setup::embedder(Some(model.name()), None)?;
            let own = Cosines::of(&embedder, &prompts, &passages)?;
            let for_lines = |cosine| carried_over(cosine, &reference.of_lines, &own.of_lines);
            println!(
                "| {} | {:.3} | {:.3} | {:.3} | {:.3} |",
                model.name(),
                mean(&own.of_prompts_and_passages),
                carried_over(
                    tuned.relevant,
                    &reference.of_prompts_and_passages,
                    &own.of_prompts_and_passages
                ),
                for_lines(tuned.same),
                for_lines(tuned.twin),
            );
        }
        Ok(())
    }
}

impl Cosines {
    fn of(embedder: &LocalEmbedder, prompts: &[&str], passages: &[&str]) -> Outcome<Self> {
        let rows = LINE_PAIRS.lines().skip(1);
        let lines: Vec<&str> = rows.flat_map(|row| row.rsplit('\t').take(2)).collect();
        let lines = embedder.embed(&lines, Role::Passage)?;
        let passages = embedder.embed(passages, Role::Passage)?;

        let mut of_prompts_and_passages = Vec::new();
        for prompt in embedder.embed(prompts, Role::Query)? {
            of_prompts_and_passages.extend(passages.iter().map(|passage| dot(&prompt, passage)));
        }
        let mut of_lines = Vec::new();
        for (position, line) in lines.iter().enumerate() {
            of_lines.extend(lines[..position].iter().map(|other| dot(line, other)));
        }
        of_prompts_and_passages.sort_by(f64::total_cmp);
        of_lines.sort_by(f64::total_cmp);
        Ok(Self {
            of_prompts_and_passages,
            of_lines,
        })
    }
}

/// Returns the cosine that has the rank among `own` which `threshold` has among `reference`.
fn carried_over(threshold: f32, reference: &[f64], own: &[f64]) -> f64 {
    let rank = reference.partition_point(|&cosine| cosine < f64::from(threshold));
    own[rank.min(own.len() - 1)]
}

fn dot(left: &[f32], right: &[f32]) -> f64 {
    let products = left.iter().zip(right).map(|(left, right)| left * right);
    f64::from(products.sum::<f32>())
}
