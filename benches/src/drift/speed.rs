//! Times the sweep for drift on a seeded project, as a multiple of ripgrep reading its code.

use std::{
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use clap::Args;

use super::{NOTES_FOLDER, commit_all, git};
use crate::{Outcome, files::total_size, random::Random, statistics::median, table};

const FUNCTIONS_PER_FILE: usize = 25;
const FILES_PER_FOLDER: usize = 50;
/// The notes are written, and the code is changed, over this many commits.
const COMMITS: usize = 20;
/// Over all commits, about one file in this many is changed.
const FILES_PER_CHANGE: usize = 5;
/// git compares a file by its content for as long as it is no older than the index.
const INDEX_SETTLING_TIME: Duration = Duration::from_millis(1100);
const WORDS: [&str; 12] = [
    "kiln", "glaze", "shelf", "batch", "order", "clay", "vent", "cone", "stock", "label", "crate",
    "wheel",
];

#[derive(Args)]
pub(crate) struct Time {
    /// The engram binary
    #[arg(long, default_value = "target/release/engram")]
    binary: PathBuf,
    /// How many notes there are
    #[arg(long, default_value_t = 1000)]
    notes: usize,
    /// How many source files there are
    #[arg(long, default_value_t = 5000)]
    files: usize,
    /// How often each row is timed
    #[arg(long, default_value_t = 9)]
    runs: usize,
    /// Keep the project in this folder
    #[arg(long)]
    keep: Option<PathBuf>,
}

/// A generated repository, and the home of the engram that sweeps it.
struct Project {
    top: PathBuf,
    home: PathBuf,
    random: Random,
}

impl Time {
    pub(super) fn run(self) -> Outcome {
        let scratch = tempfile::tempdir()?;
        let folder = std::path::absolute(self.keep.as_deref().unwrap_or(scratch.path()))?;
        let mut project = self.generate(&folder)?;
        let megabytes = total_size(&project.top.join("src"))? as f64 / 1e6;
        println!(
            "{} notes, {} files, {megabytes:.0} MB of code",
            self.notes, self.files
        );

        let sweep = ["evolve", "--rule", "code-drift", "--json"];
        let search = ["search", "--mode", "text", "kiln", "--json"];
        let ripgrep = self.median_of(|| {
            let mut command = Command::new("rg");
            time(
                command
                    .args(["--count", "return"])
                    .arg(project.top.join("src")),
            )
        })?;
        table::print_header(&["Row", "Milliseconds", "Times ripgrep"]);
        let print = |row: &str, milliseconds: f64| {
            let ratio = format!("{:.1}", milliseconds / ripgrep);
            table::print_row(&[row.to_owned(), format!("{milliseconds:.0}"), ratio]);
        };
        print("ripgrep", ripgrep);
        let first = self.median_of(|| {
            if project.home.exists() {
                fs::remove_dir_all(&project.home)?;
            }
            self.time_engram(&project, &sweep)
        })?;
        print("first sweep", first);
        print(
            "cached sweep",
            self.median_of(|| self.time_engram(&project, &sweep))?,
        );
        print(
            "cached search",
            self.median_of(|| self.time_engram(&project, &search))?,
        );
        for (row, arguments) in [
            ("sweep after a commit", &sweep[..]),
            ("search after a commit", &search),
        ] {
            let after_commit = self.median_of(|| {
                project.change_files(self.files, 3)?;
                commit_all(&project.top)?;
                self.time_engram(&project, arguments)
            })?;
            print(row, after_commit);
        }
        let affected = ["affected", "HEAD~1", "--json"];
        print(
            "affected",
            self.median_of(|| self.time_engram(&project, &affected))?,
        );
        Ok(())
    }

    fn generate(&self, folder: &Path) -> Outcome<Project> {
        let mut project = Project {
            top: folder.join("project"),
            home: folder.join("home"),
            random: Random::new(1),
        };
        for file in 0..self.files {
            write(
                &project.top.join(path_of(file)),
                &source(file, &mut project.random),
            )?;
        }
        for commit in 0..COMMITS {
            for note in (commit..self.notes).step_by(COMMITS) {
                let text = note_about(project.random.below(self.files), note);
                write(
                    &project.top.join(format!("{NOTES_FOLDER}/{note}.md")),
                    &text,
                )?;
            }
            commit_all(&project.top)?;
            project.change_files(self.files, self.files / FILES_PER_CHANGE / COMMITS)?;
        }
        commit_all(&project.top)?;
        git(&project.top, &["gc", "--quiet"])?;
        std::thread::sleep(INDEX_SETTLING_TIME);
        git(&project.top, &["update-index", "--refresh"])?;
        Ok(project)
    }

    fn time_engram(&self, project: &Project, arguments: &[&str]) -> Outcome<f64> {
        let mut command = Command::new(&self.binary);
        command
            .env("ENGRAM_HOME", &project.home)
            .env("ENGRAM_OFFLINE", "1");
        time(
            command
                .arg("--root")
                .arg(project.top.join(NOTES_FOLDER))
                .args(arguments),
        )
    }

    fn median_of(&self, mut measure: impl FnMut() -> Outcome<f64>) -> Outcome<f64> {
        let times: Outcome<Vec<f64>> = (0..self.runs).map(|_| measure()).collect();
        Ok(median(&times?))
    }
}

impl Project {
    /// In each of `count` files, renames the first function, changes its limit, or adds a line.
    fn change_files(&mut self, files: usize, count: usize) -> Outcome {
        for _ in 0..count {
            let file = self.random.below(files);
            let path = self.top.join(path_of(file));
            let text = fs::read_to_string(&path)?;
            let changed = match self.random.below(3) {
                0 => text.replace(&name_of(file, 0), &format!("renamed_{file}")),
                1 => text.replacen("limit=30", "limit=60", 1),
                _ => text.clone(),
            };
            fs::write(path, changed + "# This line was added.\n")?;
        }
        Ok(())
    }
}

fn path_of(file: usize) -> String {
    format!("src/part_{}/module_{file}.py", file / FILES_PER_FOLDER)
}

fn name_of(file: usize, function: usize) -> String {
    format!(
        "load_{}_{file}_{function}",
        WORDS[(file + function) % WORDS.len()]
    )
}

fn source(file: usize, random: &mut Random) -> String {
    let mut text = String::new();
    for function in 0..FUNCTIONS_PER_FILE {
        let name = name_of(file, function);
        let helper = name_of(
            random.below(file + 1),
            1 + random.below(FUNCTIONS_PER_FILE - 1),
        );
        let item = random.pick(&WORDS);
        let owner = random.pick(&WORDS);
        // Writing to a string can't fail.
        let _ = write!(
            text,
            "def {name}({owner}, limit=30):\n    \
             \"\"\"Returns each {item} of the {owner} that is within the limit.\"\"\"\n    \
             found = []\n    \
             for {item}_entry in {helper}({owner}.entries):\n        \
             # An entry with no size is still being made.\n        \
             if {item}_entry.size and {item}_entry.size < limit:\n            \
             found.append({item}_entry.describe(verbose=False))\n    \
             return sorted(found)\n\n\n"
        );
    }
    text
}

fn note_about(file: usize, number: usize) -> String {
    let subject = WORDS[number % WORDS.len()];
    format!(
        "---\ntitle: Note {number} on the {subject}\n---\n\
         - [fact] `{}` in {} has a `limit` of 30, and returns its entries sorted.\n\
         - [gotcha] {} skips each {subject} that has no size.\n",
        name_of(file, 0),
        path_of(file),
        name_of(file, 1 + number % (FUNCTIONS_PER_FILE - 1))
    )
}

fn write(path: &Path, text: &str) -> Outcome {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(fs::write(path, text)?)
}

/// Returns the milliseconds that `command` takes.
fn time(command: &mut Command) -> Outcome<f64> {
    let program = command.get_program().display().to_string();
    let started = Instant::now();
    let status = command.stdout(Stdio::null()).status();
    if !status
        .map_err(|error| format!("can't run {program}: {error}"))?
        .success()
    {
        return Err(format!("{program} failed").into());
    }
    Ok(started.elapsed().as_secs_f64() * 1000.0)
}
