use std::{fs, path::PathBuf};

use clap::Args;
use engram_loop::{Config, Date, Evolve, Memory, Rule};

use crate::{Outcome, read};

#[derive(Args)]
pub(crate) struct Contradictions {
    /// Tab-separated, with the columns a, b and label, or SICK's
    #[arg(default_value = "benches/data/contradictions.tsv")]
    pairs: PathBuf,
    /// Only the rows whose first column is this
    #[arg(long)]
    split: Option<String>,
    /// Only the first rows
    #[arg(long)]
    limit: Option<usize>,
    /// List the pairs that were judged wrongly
    #[arg(long)]
    errors: bool,
}

impl Contradictions {
    /// Runs the whole rule. Each pair is two notes, with a one-day window that keeps it from the others.
    pub(crate) fn run(self) -> Outcome {
        let text = read(&self.pairs)?;
        let mut rows = text
            .lines()
            .map(|line| line.split('\t').collect::<Vec<_>>());
        let header = rows.next().unwrap_or_default();
        let column = |names: [&str; 2]| {
            header
                .iter()
                .position(|name| names.contains(name))
                .ok_or(format!("there is no column {}", names[0]))
        };
        let (a, b, label) = (
            column(["a", "sentence_A"])?,
            column(["b", "sentence_B"])?,
            column(["label", "entailment_judgment"])?,
        );
        let wanted = rows.filter(|row| {
            row.len() == header.len() && self.split.as_ref().is_none_or(|split| row[0] == split)
        });
        let rows: Vec<_> = wanted.take(self.limit.unwrap_or(usize::MAX)).collect();
        let scratch = tempfile::tempdir()?;
        let root = scratch.path().join("notes");
        fs::create_dir(&root)?;
        fs::write(
            root.join("MANIFEST.md"),
            "---\nrules: { possible-contradiction: warning }\n---\n",
        )?;
        for (number, row) in rows.iter().enumerate() {
            let day = "2000-01-01".parse::<Date>()?.plus_days(number as i32);
            for side in [a, b] {
                fs::write(
                    root.join(format!("{number}-{side}.md")),
                    format!(
                        "---\nvalid_from: {day}\nvalid_to: {day}\n---\n- [fact] {}\n",
                        row[side]
                    ),
                )?;
            }
        }
        let options = crate::options(&root, &scratch.path().join("home"))?;
        Config::update(&options.home, false, |config| {
            config.set("models.contradiction", "true")
        })?;
        let (memory, mut evolve) = (Memory::open(options)?, Evolve::default());
        evolve.rules.extend(Rule::named("possible-contradiction"));
        let findings = loop {
            let evolved = memory.evolve(&evolve)?;
            match evolved.notices.first() {
                Some(notice) if notice.ends_with("sweep again") => {}
                Some(notice) => return Err(notice.as_str().into()),
                None => break evolved.report.findings,
            }
        };
        let (mut right, mut real) = (0.0, 0.0);
        for (number, row) in rows.iter().enumerate() {
            let is_real = row[label].eq_ignore_ascii_case("contradiction");
            let is_found = findings
                .iter()
                .any(|finding| finding.path.starts_with(&format!("{number}-")));
            (right, real) = (
                right + f64::from(is_real && is_found),
                real + f64::from(is_real),
            );
            if self.errors && is_real != is_found {
                println!(
                    "{}: {} | {}",
                    if is_real { "missed" } else { "false alarm" },
                    row[a],
                    row[b]
                );
            }
        }
        println!(
            "{} pairs, {real} contradictions: precision {:.2}, recall {:.2}",
            rows.len(),
            right / findings.len() as f64,
            right / real
        );
        Ok(())
    }
}
