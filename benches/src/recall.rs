//! Scores the prompt hook on conversations, and fits the weights of its gate.

use std::path::PathBuf;

use clap::Args;
use engram_loop::{
    Config, Memory, SearchMode,
    plumbing::{Conversation, Cue, INPUTS},
};
use serde::Deserialize;

use crate::{Outcome, files::read_json_lines, setup, statistics::mean, table};

/// The fit takes this many steps of gradient descent, each of this size.
const FIT_STEPS: usize = 1500;
const LEARNING_RATE: f32 = 1.0;
/// Holds the weights of the standardised inputs towards zero.
const L2_PENALTY: f32 = 0.0005;
/// A note that is only acceptable counts as this much of a right one.
const ACCEPTABLE_TARGET: f32 = 0.6;

#[derive(Args)]
pub(crate) struct Recall {
    /// Folders, each with `notes` and `prompts.jsonl`
    #[arg(required = true)]
    sets: Vec<PathBuf>,
    /// Recall by text alone, as without a model
    #[arg(long)]
    text: bool,
    /// The embedder, as embedding.model takes it
    #[arg(long)]
    model: Option<String>,
    /// Keep indexes and vectors here, for the next run
    #[arg(long)]
    home: Option<PathBuf>,
    /// Also print the weights that fit these sets best
    #[arg(long)]
    fit: bool,
}

/// One line of `prompts.jsonl`.
#[derive(Deserialize)]
struct Exchange {
    /// The prompts that were sent first, in the same session.
    #[serde(default)]
    before: Vec<String>,
    #[serde(alias = "query")]
    prompt: String,
    relevant: Vec<String>,
    #[serde(default)]
    acceptable: Vec<String>,
}

/// Each list holds a 1 for each success and a 0 for each failure.
#[derive(Default)]
struct Scores {
    arrival: Vec<f64>,
    precision: Vec<f64>,
    silence: Vec<f64>,
}

/// One judged hit, as the fit sees it.
struct Sample {
    inputs: [f32; INPUTS],
    target: f32,
    /// Each set weighs the same, whatever its size.
    weight: f32,
}

impl Recall {
    pub(crate) fn run(self) -> Outcome {
        let scratch = tempfile::tempdir()?;
        let home = self.home.as_deref().unwrap_or(scratch.path());
        let mode = if self.text {
            SearchMode::Text
        } else {
            SearchMode::Hybrid
        };
        table::print_header(&["Set", "Arrival", "Precision", "Silence"]);
        let mut samples = Vec::new();
        for set in &self.sets {
            let options = setup::options(&set.join("notes"), home)?;
            Config::update(&options.home, false, |config| {
                config.set("embedding.model", self.model.as_deref().unwrap_or_default())
            })?;
            let memory = Memory::open(options)?;
            memory.sync(&[], self.text)?;
            let exchanges: Vec<Exchange> = read_json_lines(&set.join("prompts.jsonl"))?;
            let mut scores = Scores::default();
            for exchange in &exchanges {
                let weight = 1.0 / exchanges.len() as f32;
                samples.extend(scores.add(&memory, mode, exchange, weight)?);
            }
            let name = set.file_name().unwrap_or_default().to_string_lossy();
            let [arrival, precision, silence] = [scores.arrival, scores.precision, scores.silence]
                .map(|scores| format!("{:.3}", mean(&scores)));
            table::print_row(&[name.into_owned(), arrival, precision, silence]);
        }
        if self.fit {
            println!("\n{:.2?}", fit(&samples));
        }
        Ok(())
    }
}

impl Scores {
    /// Holds one conversation, and returns the hits that were judged for its last prompt.
    fn add(
        &mut self,
        memory: &Memory,
        mode: SearchMode,
        exchange: &Exchange,
        weight: f32,
    ) -> Outcome<Vec<Sample>> {
        let mut conversation = Conversation::default();
        let mut earlier = Vec::new();
        for prompt in &exchange.before {
            let recalled = memory.recall_for(Cue::Prompt(prompt), mode, &mut conversation)?;
            earlier.extend(recalled.found.hits.into_iter().map(|hit| hit.path));
        }
        let recalled = memory.recall_for(Cue::Prompt(&exchange.prompt), mode, &mut conversation)?;
        // The hook offers a note once in a session.
        let offered = recalled.found.hits.into_iter().map(|hit| hit.path);
        let offered: Vec<String> = offered.filter(|path| !earlier.contains(path)).collect();

        let is_relevant = |path: &String| exchange.relevant.contains(path);
        let is_acceptable = |path: &String| exchange.acceptable.contains(path);
        if !exchange.relevant.is_empty() {
            self.arrival
                .push(f64::from(earlier.iter().chain(&offered).any(is_relevant)));
        } else if exchange.acceptable.is_empty() {
            self.silence.push(f64::from(offered.is_empty()));
        }
        let right = offered
            .iter()
            .map(|path| is_relevant(path) || is_acceptable(path));
        self.precision.extend(right.map(f64::from));

        let sample = |(path, inputs): (String, [f32; INPUTS])| Sample {
            inputs,
            target: f32::from(is_relevant(&path))
                .max(ACCEPTABLE_TARGET * f32::from(is_acceptable(&path))),
            weight,
        };
        Ok(recalled.judged.into_iter().map(sample).collect())
    }
}

/// Returns the weights of a logistic regression. The first input is the constant 1.
fn fit(samples: &[Sample]) -> [f32; INPUTS] {
    let total: f32 = samples.iter().map(|sample| sample.weight).sum();
    let average = |value: &dyn Fn(&Sample) -> f32| {
        samples
            .iter()
            .map(|sample| sample.weight * value(sample))
            .sum::<f32>()
            / total
    };
    let mut centres = [0.0; INPUTS];
    let mut spreads = [1.0; INPUTS];
    for input in 1..INPUTS {
        centres[input] = average(&|sample| sample.inputs[input]);
        let variance = average(&|sample| (sample.inputs[input] - centres[input]).powi(2));
        spreads[input] = variance.sqrt().max(f32::EPSILON);
    }
    let standardised: Vec<[f32; INPUTS]> = samples
        .iter()
        .map(|sample| {
            std::array::from_fn(|input| (sample.inputs[input] - centres[input]) / spreads[input])
        })
        .collect();

    let mut weights = [0.0_f32; INPUTS];
    for _ in 0..FIT_STEPS {
        let mut gradient = weights.map(|weight| L2_PENALTY * weight);
        gradient[0] = 0.0;
        for (sample, inputs) in samples.iter().zip(&standardised) {
            let logit: f32 = weights
                .iter()
                .zip(inputs)
                .map(|(weight, input)| weight * input)
                .sum();
            let error = 1.0 / (1.0 + (-logit).exp()) - sample.target;
            for (slope, input) in gradient.iter_mut().zip(inputs) {
                *slope += error * input * sample.weight / total;
            }
        }
        for (weight, slope) in weights.iter_mut().zip(gradient) {
            *weight -= LEARNING_RATE * slope;
        }
    }
    let mut raw: [f32; INPUTS] = std::array::from_fn(|input| weights[input] / spreads[input]);
    raw[0] -= raw
        .iter()
        .zip(centres)
        .map(|(weight, centre)| weight * centre)
        .sum::<f32>();
    raw
}
