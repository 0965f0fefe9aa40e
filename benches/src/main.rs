//! Ranking and speed benchmarks. docs/benchmarks.md has the method and the figures.
#![allow(clippy::print_stdout, clippy::print_stderr)]

mod contradictions;
mod convert;
mod corpus;
mod drift;
mod embedding;
mod files;
mod harness;
mod learning;
mod load;
mod pages;
mod random;
mod ranking;
mod recall;
mod setup;
mod shapes;
mod speed;
mod statistics;
mod table;
mod thresholds;

use std::process::ExitCode;

use clap::Parser;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The result of any step of a benchmark. An error is only ever printed.
type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Ranking and speed benchmarks for engram.
#[derive(Parser)]
enum Command {
    /// Score any folder against a file of queries and their relevant notes
    Rank(ranking::Rank),
    /// Score the prompt hook on conversations, and fit its gate
    Recall(recall::Recall),
    /// Turn a public data set into a folder and a file of queries
    #[command(subcommand)]
    Convert(convert::Convert),
    /// Time the engram binary on a seeded corpus, beside ripgrep
    Speed(speed::Speed),
    /// Measure how time and memory grow on awkward shapes of knowledge
    Shapes(shapes::Shapes),
    /// Measure the embedder in tokens a second
    Embed(embedding::Embed),
    /// Work out the cosine thresholds of each known model
    Thresholds(thresholds::Calibrate),
    /// Score possible-contradiction on labelled pairs
    Contradictions(contradictions::Contradictions),
    /// Score code-drift on labelled notes, or time it beside ripgrep
    #[command(subcommand)]
    Drift(drift::Drift),
    /// Simulate 90 days of learning from use
    Simulate(learning::Simulate),
    /// Have many clients search and write, on one server or on three that share a database
    Load(load::Load),
    /// Time each page for people beside a search
    Pages(pages::Pages),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Rank(command) => command.run(),
        Command::Recall(command) => command.run(),
        Command::Convert(command) => command.run(),
        Command::Speed(command) => command.run(),
        Command::Shapes(command) => command.run(),
        Command::Drift(command) => command.run(),
        Command::Simulate(command) => command.run(),
        Command::Load(command) => command.run(),
        Command::Pages(command) => command.run(),
        Command::Thresholds(command) => command.run(),
        Command::Embed(command) => command.run(),
        Command::Contradictions(command) => command.run(),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
