//! Times each page for people beside a search, on many notes with a long queue of findings.

use std::{
    fs,
    num::NonZeroUsize,
    path::PathBuf,
    time::{Duration, Instant},
};

use clap::Args;
use engram_index::Model;

use crate::{
    Outcome,
    corpus::{Corpus, first_words, sentences},
    harness::{Binaries, HttpServer, Instance, give_synthetic_vectors, http_client},
    setup,
    statistics::median,
    table,
};

/// How often each page is asked for. The first time is reported apart from the median of the others.
const RUNS: usize = 21;
/// One note in so many is overdue for a review, and so a finding.
const NOTES_PER_FINDING: usize = 3;
/// How many changes the history holds.
const CHANGES: usize = 60;
/// How many sections the one reflection has.
const SECTIONS: usize = 10;
const QUERY_WORDS: usize = 8;
const TIMEOUT: Duration = Duration::from_secs(120);

/// The name of each page that is timed, and its path.
const PAGES: [(&str, &str); 14] = [
    ("the list of domains", "/domains"),
    ("a domain's home", "/domains/notes"),
    ("browsing", "/domains/notes/browse?list=engrams&page=20"),
    (
        "browsing, newest first",
        "/domains/notes/browse?order=recent",
    ),
    ("link completion", "/domains/notes/titles?q=the"),
    ("history", "/domains/notes/history"),
    ("an engram", "/engrams/notes/edited"),
    ("the editor", "/change/notes/edited?action=edit"),
    (
        "an attachment, found by its name",
        "/files/notes?name=chart.png",
    ),
    ("the inbox", "/inbox"),
    ("maintenance", "/maintenance"),
    ("learning", "/learning"),
    ("the list of pages", "/pages"),
    ("a reflection", "/pages/notes/guide.md"),
];

#[derive(Args)]
pub(crate) struct Pages {
    /// A folder of notes to draw sentences from
    #[arg(long, default_value = "docs")]
    text: PathBuf,
    /// How many notes
    #[arg(long, default_value = "10000")]
    notes: NonZeroUsize,
    #[command(flatten)]
    binaries: Binaries,
}

impl Pages {
    pub(crate) fn run(self) -> Outcome {
        let models = setup::fetch(&Model::DEFAULT)?;
        let scratch = tempfile::tempdir()?;
        let instances = Instance::one_for_each(
            &self.binaries.programs()?[..1],
            scratch.path(),
            Some(&models),
        )?;
        let instance = &instances[0];
        self.fill(instance)?;
        give_synthetic_vectors(&instances)?;
        let findings = instance.run(&["evolve", "--limit", "1"])?["total"].take();

        let server = HttpServer::start(instance)?;
        let client = http_client(TIMEOUT);
        let cookie = server.sign_in(&client)?;
        let time = |path: &str| -> Outcome<f64> {
            let started = Instant::now();
            let mut response = client
                .get(server.url(path))
                .header("cookie", &cookie)
                .call()?;
            response.body_mut().read_to_vec()?;
            if !response.status().is_success() {
                return Err(format!("{path} answered {}", response.status()).into());
            }
            Ok(started.elapsed().as_secs_f64())
        };
        time("/?q=warm")?;
        server.process.wait_until_idle();

        let mut searches = Vec::new();
        for sentence in sentences(&self.text)?.iter().take(RUNS) {
            let words = first_words(sentence, QUERY_WORDS)
                .replace(|letter: char| !letter.is_ascii_alphabetic(), "+");
            searches.push(time(&format!("/?q={words}"))?);
        }
        let search = median(&searches);
        println!(
            "{} notes, {findings} findings; a search takes {search:.3} s\n",
            self.notes
        );
        table::print_header(&["Page", "First", "Then", "Beside a search"]);
        let print_row = |name: &str, seconds: &[f64]| {
            let usual = median(&seconds[1..]);
            table::print_row(&[
                name.to_owned(),
                format!("{:.3} s", seconds[0]),
                format!("{usual:.3} s"),
                format!("{:.1}", usual / search),
            ]);
        };
        for (name, path) in PAGES {
            let seconds = (0..RUNS)
                .map(|_| time(path))
                .collect::<Outcome<Vec<f64>>>()?;
            print_row(name, &seconds);
        }

        let mut after_changes = Vec::new();
        for run in 0..RUNS {
            fs::write(instance.root.join("changed.md"), format!("Number {run}"))?;
            after_changes.push(time("/maintenance")?);
        }
        print_row("maintenance, each time after a change", &after_changes);
        Ok(())
    }

    /// Writes the notes, an attachment, an engram that has a history, and a reflection.
    fn fill(&self, instance: &Instance) -> Outcome {
        Corpus::new(&self.text, self.notes.get())?.write(&instance.root)?;
        for note in (0..self.notes.get()).step_by(NOTES_PER_FINDING) {
            let file = instance.root.join(Corpus::path(note));
            let text =
                fs::read_to_string(&file)?.replacen("---\n", "---\nstale_after: 2020-01-01\n", 1);
            fs::write(file, text)?;
        }
        let last_note = instance.root.join(Corpus::path(self.notes.get() - 1));
        fs::write(last_note.with_file_name("chart.png"), "picture")?;
        instance.run(&[
            "write",
            Instance::DOMAIN,
            "Edited",
            "--content",
            "- [fact] First",
        ])?;
        for number in 1..CHANGES {
            instance.run(&[
                "edit",
                "edited",
                "--append",
                &format!("- [fact] Number {number}"),
            ])?;
        }
        instance.run(&["learn", "init"])?;
        instance.run(&["reflect", "init"])?;
        for number in 0..SECTIONS {
            let heading = format!("Part {number}");
            instance.run(&[
                "reflect",
                "write",
                "guide",
                &heading,
                "--source",
                "edited",
                "--content",
                "See [[Edited]].",
            ])?;
        }
        Ok(())
    }
}
