//! Scores the whole `possible-contradiction` rule on labelled pairs of sentences.

use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::Args;
use engram_loop::{Config, Date, Evolve, Finding, Memory, Rule};

use crate::{Outcome, files::read_text, setup};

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

struct Pair {
    sentences: [String; 2],
    is_contradiction: bool,
}

impl Contradictions {
    pub(crate) fn run(self) -> Outcome {
        let pairs = self.read_pairs()?;
        let scratch = tempfile::tempdir()?;
        let root = scratch.path().join("notes");
        write_notes(&root, &pairs)?;
        let findings = sweep(&root, &scratch.path().join("home"))?;

        let mut contradictions = 0;
        let mut true_positives = 0;
        for (number, pair) in pairs.iter().enumerate() {
            let prefix = format!("{number}-");
            let is_found = findings
                .iter()
                .any(|finding| finding.path.starts_with(&prefix));
            if pair.is_contradiction {
                contradictions += 1;
            }
            if pair.is_contradiction && is_found {
                true_positives += 1;
            }
            if self.errors && pair.is_contradiction != is_found {
                let mistake = if is_found { "false alarm" } else { "missed" };
                println!("{mistake}: {}", pair.sentences.join(" | "));
            }
        }
        let precision = f64::from(true_positives) / findings.len() as f64;
        let recall = f64::from(true_positives) / f64::from(contradictions);
        println!(
            "{} pairs, {contradictions} contradictions: precision {precision:.2}, \
             recall {recall:.2}",
            pairs.len()
        );
        Ok(())
    }

    fn read_pairs(&self) -> Outcome<Vec<Pair>> {
        let text = read_text(&self.pairs)?;
        let mut rows = text
            .lines()
            .map(|line| line.split('\t').collect::<Vec<_>>());
        let header = rows.next().unwrap_or_default();
        let first = find_column(&header, "a", "sentence_A")?;
        let second = find_column(&header, "b", "sentence_B")?;
        let label = find_column(&header, "label", "entailment_judgment")?;

        let mut pairs = Vec::new();
        for row in rows {
            let is_in_split = self.split.as_ref().is_none_or(|split| row[0] == split);
            if row.len() == header.len() && is_in_split {
                pairs.push(Pair {
                    sentences: [row[first].to_owned(), row[second].to_owned()],
                    is_contradiction: row[label].eq_ignore_ascii_case("contradiction"),
                });
            }
        }
        if let Some(limit) = self.limit {
            pairs.truncate(limit);
        }
        Ok(pairs)
    }
}

/// Returns the position of a column, which has our own name or the one that SICK gives it.
fn find_column(header: &[&str], name: &str, name_in_sick: &str) -> Outcome<usize> {
    let position = header
        .iter()
        .position(|&column| column == name || column == name_in_sick);
    Ok(position.ok_or_else(|| format!("there is no column {name}"))?)
}

/// Writes two notes for each pair. They hold on a day of their own, so that the rule compares
/// them with each other and with no other note.
fn write_notes(root: &Path, pairs: &[Pair]) -> Outcome {
    fs::create_dir(root)?;
    let manifest = "---\nrules: { possible-contradiction: warning }\n---\n";
    fs::write(root.join("MANIFEST.md"), manifest)?;
    let first_day: Date = "2000-01-01".parse()?;
    for (number, pair) in pairs.iter().enumerate() {
        let day = first_day.plus_days(number as i32);
        for (side, sentence) in (1..).zip(&pair.sentences) {
            let text =
                format!("---\nvalid_from: {day}\nvalid_to: {day}\n---\n- [fact] {sentence}\n");
            fs::write(root.join(format!("{number}-{side}.md")), text)?;
        }
    }
    Ok(())
}

/// Returns the rule's findings. One sweep judges only so many pairs, so it may take several.
fn sweep(root: &Path, home: &Path) -> Outcome<Vec<Finding>> {
    let options = setup::options(root, home)?;
    Config::update(&options.home, false, |config| {
        config.set("models.contradiction", "true")
    })?;
    let memory = Memory::open(options)?;
    let mut evolve = Evolve::default();
    evolve.rules = vec![Rule::named("possible-contradiction").ok_or("the rule is missing")?];
    loop {
        let evolved = memory.evolve(&evolve)?;
        match evolved.notices.first() {
            Some(notice) if notice.ends_with("sweep again") => {}
            Some(notice) => return Err(notice.as_str().into()),
            None => return Ok(evolved.report.findings),
        }
    }
}
