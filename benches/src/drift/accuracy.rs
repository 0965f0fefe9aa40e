//! Commits a project's old version with the notes, then its new version, and sweeps.

use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::Args;
use engram_loop::{Evolve, Finding, Memory, Rule};
use serde::Deserialize;

use super::{NOTES_FOLDER, commit_all};
use crate::{Outcome, files::read_json_lines, setup, table};

#[derive(Args)]
pub(crate) struct Score {
    /// Folders, each with `old`, `new`, `notes` and `drift.jsonl`
    #[arg(required = true)]
    sets: Vec<PathBuf>,
    /// List the notes that were judged wrongly
    #[arg(long)]
    errors: bool,
    /// List every finding
    #[arg(long)]
    findings: bool,
}

/// Says whether a note still holds in the new version.
#[derive(Deserialize)]
struct Label {
    note: String,
    holds: bool,
}

#[derive(Default)]
struct Counts {
    notes: usize,
    untrue: usize,
    flagged: usize,
    rightly_flagged: usize,
}

impl Score {
    pub(super) fn run(self) -> Outcome {
        table::print_header(&["Set", "Notes", "False", "Flagged", "Precision", "Recall"]);
        let mut all = Counts::default();
        for set in &self.sets {
            let findings = sweep(set)?;
            let mut counts = Counts::default();
            for label in read_json_lines::<Label>(&set.join("drift.jsonl"))? {
                let finding = findings.iter().find(|finding| finding.path == label.note);
                counts.add(&label, finding.is_some());
                all.add(&label, finding.is_some());
                let is_wrong = label.holds == finding.is_some();
                if (self.errors && is_wrong) || (self.findings && finding.is_some()) {
                    let evidence = finding.map_or("missed", |finding| &finding.evidence);
                    eprintln!("{} (holds: {}): {evidence}", label.note, label.holds);
                }
            }
            counts.print(&set.file_name().unwrap_or_default().to_string_lossy());
        }
        all.print("all");
        Ok(())
    }
}

fn sweep(set: &Path) -> Outcome<Vec<Finding>> {
    let scratch = tempfile::tempdir()?;
    let top = scratch.path().join("project");
    for version in ["old", "new"] {
        if top.exists() {
            remove_all_but_git(&top)?;
        }
        copy_folder(&set.join(version), &top)?;
        copy_folder(&set.join("notes"), &top.join(NOTES_FOLDER))?;
        commit_all(&top)?;
    }
    let options = setup::options(&top.join(NOTES_FOLDER), &scratch.path().join("home"))?;
    let mut evolve = Evolve::default();
    evolve.rules.extend(Rule::named("code-drift"));
    Ok(Memory::open(options)?.evolve(&evolve)?.report.findings)
}

fn remove_all_but_git(top: &Path) -> Outcome {
    for entry in fs::read_dir(top)? {
        let path = entry?.path();
        if path.is_file() {
            fs::remove_file(path)?;
        } else if !path.ends_with(".git") {
            fs::remove_dir_all(path)?;
        }
    }
    Ok(())
}

fn copy_folder(from: &Path, to: &Path) -> Outcome {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from).map_err(|error| format!("{}: {error}", from.display()))? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            copy_folder(&entry.path(), &target)?;
        } else if entry.file_type()?.is_file() {
            fs::write(target, fs::read(entry.path())?)?;
        }
    }
    Ok(())
}

impl Counts {
    fn add(&mut self, label: &Label, is_flagged: bool) {
        self.notes += 1;
        self.untrue += usize::from(!label.holds);
        self.flagged += usize::from(is_flagged);
        self.rightly_flagged += usize::from(is_flagged && !label.holds);
    }

    fn print(&self, name: &str) {
        let share_of = |whole: usize| format!("{:.2}", self.rightly_flagged as f64 / whole as f64);
        table::print_row(&[
            name.to_owned(),
            self.notes.to_string(),
            self.untrue.to_string(),
            self.flagged.to_string(),
            share_of(self.flagged),
            share_of(self.untrue),
        ]);
    }
}
