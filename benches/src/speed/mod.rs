//! Times one or two engram binaries on a seeded corpus, in units of ripgrep's time.

mod rows;
mod runner;

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    process::Command,
    time::Instant,
};

use clap::Args;
use engram_index::Model;

use self::{
    rows::{AFTER_WRITES, ColdWork, ROWS, Row, Work},
    runner::Runner,
};
use crate::{
    Outcome,
    corpus::Corpus,
    files::total_size,
    harness::{Binaries, Instance, give_synthetic_vectors},
    setup,
    statistics::median,
    table,
};

/// How many runs of ripgrep the unit R is the median of.
const RIPGREP_RUNS: usize = 9;
const BYTES_PER_MEGABYTE: u64 = 1 << 20;

#[derive(Args)]
pub(crate) struct Speed {
    /// A folder of markdown to draw sentences from
    #[arg(long, default_value = "docs")]
    text: PathBuf,
    /// How many notes
    #[arg(long, default_value = "10000")]
    notes: NonZeroUsize,
    /// Only the rows whose name has one of these words or phrases
    #[arg(long, value_delimiter = ',', value_name = "WORD,WORD")]
    only: Vec<String>,
    /// How many runs each row is the median of [default: 3 to 41, by row]
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroUsize>,
    /// Embed with the real model, which takes minutes, in place of made-up vectors
    #[arg(long)]
    real_vectors: bool,
    /// Make this many single writes at the end, and show what they do to the cache and to search
    #[arg(long, default_value_t = 0)]
    writes: usize,
    #[command(flatten)]
    binaries: Binaries,
}

impl Speed {
    pub(crate) fn run(self) -> Outcome {
        let rows = table::select(ROWS, &self.only)?;
        let scratch = tempfile::tempdir()?;
        let runner = self.prepare(scratch.path())?;
        let unit = ripgrep_seconds(&runner.instances[0].root)?;
        println!("{} notes; R = {unit:.3} s\n", self.notes);
        let mut columns = vec!["work", "target", "seconds", "R", "peak MB"];
        if runner.instances.len() > 1 {
            columns.extend(["beside: seconds", "R", "peak MB", "times as fast"]);
        }
        table::print_header(&columns);

        // Measuring the first index empties each home, so the vectors come after it.
        let (first_index, other_rows): (Vec<Row>, Vec<Row>) = rows
            .iter()
            .partition(|row| row.work == Work::Cold(ColdWork::FirstIndex));
        for row in &first_index {
            self.print_row(&runner, row, unit)?;
        }
        if !other_rows.is_empty() || self.writes > 0 {
            self.add_vectors(&runner.instances)?;
        }
        for row in &other_rows {
            self.print_row(&runner, row, unit)?;
        }
        if self.writes > 0 {
            self.measure_many_writes(&runner, unit)?;
        }
        Ok(())
    }

    /// Writes a copy of the corpus for each binary under `scratch`.
    fn prepare(&self, scratch: &Path) -> Outcome<Runner> {
        let programs = self.binaries.programs()?;
        let corpus = Corpus::new(&self.text, self.notes.get())?;
        let models = setup::fetch(&Model::DEFAULT)?;
        let instances = Instance::one_for_each(&programs, scratch, Some(&models))?;
        for instance in &instances {
            corpus.write(&instance.root)?;
        }
        Ok(Runner { corpus, instances })
    }

    fn add_vectors(&self, instances: &[Instance]) -> Outcome {
        if !self.real_vectors {
            return give_synthetic_vectors(instances);
        }
        for instance in instances {
            instance.run(&["sync"])?;
        }
        Ok(())
    }

    /// Measures a row and prints it. `unit` is R in seconds.
    fn print_row(&self, runner: &Runner, row: &Row, unit: f64) -> Outcome {
        let runs = self.runs.map_or(row.runs, NonZeroUsize::get);
        let measurements = runner
            .measure(row.work, runs)
            .map_err(|error| format!("{row}: {error}"))?;
        let mut cells = vec![row.name.to_owned(), row.target.to_owned()];
        for measurement in &measurements {
            cells.push(format!("{:.4}", measurement.seconds));
            cells.push(format!("{:.3}", measurement.seconds / unit));
            cells.push(measurement.peak_megabytes.to_string());
        }
        if let [measured, beside] = &measurements[..] {
            cells.push(format!("{:.2}", beside.seconds / measured.seconds));
        }
        table::print_row(&cells);
        Ok(())
    }

    /// Shows what many single writes do to the time of a search and to the size of the cache.
    fn measure_many_writes(&self, runner: &Runner, unit: f64) -> Outcome {
        let mut growth = Vec::new();
        for instance in &runner.instances {
            let cache = instance.home.join("cache");
            let before = total_size(&cache)? / BYTES_PER_MEGABYTE;
            runner.write_many(instance, self.writes)?;
            let after = total_size(&cache)? / BYTES_PER_MEGABYTE;
            growth.push(format!("from {before} MB to {after} MB"));
        }
        self.print_row(runner, &AFTER_WRITES, unit)?;
        let growth = growth.join(", and that of the binary beside it ");
        println!("\nOver {} writes the cache grew {growth}.", self.writes);
        Ok(())
    }
}

/// Returns the median time that ripgrep takes to read every file under `folder`.
fn ripgrep_seconds(folder: &Path) -> Outcome<f64> {
    let mut times = Vec::new();
    for _ in 0..RIPGREP_RUNS {
        let started = Instant::now();
        Command::new("rg")
            .args(["-c", "zzzz"])
            .arg(folder)
            .output()
            .map_err(|error| format!("rg, the baseline: {error}"))?;
        times.push(started.elapsed().as_secs_f64());
    }
    Ok(median(&times))
}
