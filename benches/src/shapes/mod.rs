//! Measures awkward shapes of knowledge at two sizes. Ten times the input should cost at most about
//! ten times the time and memory.

mod shape;
mod trial;

use std::{num::NonZeroUsize, path::PathBuf};

use clap::{Args, value_parser};

use self::{shape::Shape, trial::Trial};
use crate::{
    Outcome,
    harness::{Binaries, Instance, Limits, Measurement, turn_order},
    statistics::median,
    table,
};

/// How many times larger the large size is than the small one.
const SIZE_FACTOR: usize = 10;

#[derive(Args)]
pub(crate) struct Shapes {
    /// How many notes or folders the larger size has; the smaller has a tenth
    #[arg(long, default_value_t = 10_000, value_parser = value_parser!(u32).range(10..))]
    notes: u32,
    /// How many idle connections the larger size has
    #[arg(long, default_value_t = 200, value_parser = value_parser!(u32).range(10..=5000))]
    connections: u32,
    /// How deep the folders of the larger size are nested
    #[arg(long, default_value_t = 1900, value_parser = value_parser!(u32).range(10..=1900))]
    depth: u32,
    /// Only the shapes whose name has one of these words or phrases
    #[arg(long, value_delimiter = ',', value_name = "WORD,WORD")]
    only: Vec<String>,
    /// How many runs each time is the median of; idle connections get one
    #[arg(long, default_value = "3", value_name = "N")]
    runs: NonZeroUsize,
    /// Stop a run after this many seconds; a server closes an idle connection after 30
    #[arg(long, default_value_t = 60, value_parser = value_parser!(u64).range(1..=3600))]
    time_limit: u64,
    /// Stop a run that takes more than this many MB of memory
    #[arg(long, default_value_t = 4000)]
    memory_limit: u64,
    #[command(flatten)]
    binaries: Binaries,
}

impl Shapes {
    pub(crate) fn run(self) -> Outcome {
        let shapes = table::select(Shape::ALL, &self.only)?;
        let programs = self.binaries.programs()?;
        let mut columns = vec!["shape", "sizes", "small", "large", "growth"];
        if programs.len() > 1 {
            columns.extend(["beside: small", "large", "growth"]);
        }
        table::print_header(&columns);

        for shape in shapes {
            let large_size = self.large_size(shape);
            let small_size = large_size / SIZE_FACTOR;
            let small_trials = self.measure(shape, small_size, &programs)?;
            let large_trials = self.measure(shape, large_size, &programs)?;
            let mut cells = vec![shape.to_string(), format!("{small_size}, {large_size}")];
            for (small, large) in small_trials.iter().zip(&large_trials) {
                cells.extend([describe(small), describe(large), growth(small, large)]);
            }
            table::print_row(&cells);
        }
        Ok(())
    }

    fn large_size(&self, shape: Shape) -> usize {
        let size = match shape {
            Shape::IdleConnections => self.connections,
            Shape::DeepFolders => self.depth,
            _ => self.notes,
        };
        size as usize
    }

    /// Returns how each program does on a shape of this size.
    fn measure(&self, shape: Shape, size: usize, programs: &[PathBuf]) -> Outcome<Vec<Trial>> {
        let scratch = tempfile::tempdir()?;
        let instances = Instance::one_for_each(programs, scratch.path(), None)?;
        for instance in &instances {
            shape.write(&instance.root, size)?;
        }
        let limits = Limits {
            seconds: self.time_limit,
            megabytes: self.memory_limit,
        };
        // The time that idle connections stay open is a setting, and does not vary between runs.
        let runs = match shape {
            Shape::IdleConnections => 1,
            _ => self.runs.get(),
        };

        let mut trials: Vec<Vec<Trial>> = vec![Vec::new(); instances.len()];
        for run in 0..runs {
            for binary in turn_order(instances.len(), run) {
                let has_failed = trials[binary].iter().any(Result::is_err);
                if !has_failed {
                    trials[binary].push(trial::run(shape, size, &instances[binary], limits)?);
                }
            }
        }
        for instance in &instances {
            shape.tidy_up(&instance.root, size)?;
        }
        Ok(trials.into_iter().map(summarize).collect())
    }
}

/// Returns the median time and the highest memory of some runs, or else their first failure.
fn summarize(trials: Vec<Trial>) -> Trial {
    let mut times = Vec::new();
    let mut peak_megabytes = 0;
    for trial in trials {
        let measurement = trial?;
        times.push(measurement.seconds);
        peak_megabytes = peak_megabytes.max(measurement.peak_megabytes);
    }
    Ok(Measurement {
        seconds: median(&times),
        peak_megabytes,
    })
}

fn describe(trial: &Trial) -> String {
    match trial {
        Ok(measured) => format!("{:.3} s, {} MB", measured.seconds, measured.peak_megabytes),
        Err(problem) => problem.clone(),
    }
}

/// Says by what factors time and memory grew, if both sizes could be measured.
fn growth(small: &Trial, large: &Trial) -> String {
    let (Ok(small), Ok(large)) = (small, large) else {
        return String::new();
    };
    let time = large.seconds / small.seconds;
    let memory = large.peak_megabytes as f64 / small.peak_megabytes.max(1) as f64;
    format!("time ×{time:.1}, memory ×{memory:.1}")
}
