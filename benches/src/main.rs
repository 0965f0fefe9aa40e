//! Ranking and speed benchmarks. docs/benchmarks.md has the method and the figures.
#![allow(clippy::print_stdout)]

mod contradictions;
mod convert;
mod corpus;
mod embedding;
mod learning;
mod load;
mod ranking;
mod speed;

use std::path::Path;

use clap::Parser;
use engram_loop::{Home, Options};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Ranking and speed benchmarks for engram.
#[derive(Parser)]
enum Command {
    /// Score any folder against a file of queries and their relevant notes
    Rank(ranking::Rank),
    /// Turn a public data set into a folder and a file of queries
    #[command(subcommand)]
    Convert(convert::Convert),
    /// Time the engram binary on a seeded corpus, beside ripgrep
    Speed(speed::Speed),
    /// Measure the embedder in tokens a second
    Embed(embedding::Embed),
    /// Score possible-contradiction on labelled pairs
    Contradictions(contradictions::Contradictions),
    /// Simulate 90 days of learning from use
    Simulate(learning::Simulate),
    /// Have many clients search and write on one server
    Load(load::Load),
}

fn main() -> std::process::ExitCode {
    let outcome = match Command::parse() {
        Command::Rank(command) => command.run(),
        Command::Convert(command) => command.run(),
        Command::Speed(command) => command.run(),
        Command::Simulate(command) => command.run(),
        Command::Load(command) => command.run(),
        Command::Embed(command) => command.run(),
        Command::Contradictions(command) => command.run(),
    };
    #[allow(clippy::print_stderr)]
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            2.into()
        },
        |()| 0.into(),
    )
}

/// Options for `notes` with a home of their own, and the user's models.
fn options(notes: &Path, home: &Path) -> Outcome<Options> {
    let mut options = Options::from_env()?;
    let models = options.home.models;
    options.home = Home::at(home);
    (options.home.models, options.roots) = (models, vec![notes.to_owned()]);
    Ok(options)
}

fn read(path: &Path) -> Outcome<String> {
    let named = |error| format!("{}: {error}", path.display());
    let mut bytes = std::fs::read(path).map_err(named)?;
    if bytes.starts_with(&[0x1F, 0x8B]) {
        let packed = std::mem::take(&mut bytes);
        std::io::Read::read_to_end(&mut flate2::read::GzDecoder::new(&packed[..]), &mut bytes)
            .map_err(named)?;
    }
    Ok(engram_model::text::decode(&bytes))
}

fn read_json_lines<T: serde::de::DeserializeOwned>(path: &Path) -> Outcome<Vec<T>> {
    let text = read(path)?;
    let lines = text
        .lines()
        .zip(1..)
        .filter(|(line, _)| !line.trim().is_empty());
    lines
        .map(|(line, number)| {
            Ok(serde_json::from_str(line)
                .map_err(|error| format!("{}:{number}: {error}", path.display()))?)
        })
        .collect()
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}
