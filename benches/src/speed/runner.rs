//! Does the work of one row with each binary in turn, and measures it.

use std::{
    fs::{self, File},
    io::Write,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use super::rows::{ColdWork, ServedWork, Work};
use crate::{
    Outcome,
    corpus::{Corpus, first_words},
    harness::{Instance, Limits, McpServer, Measurement, Process, turn_order},
    statistics::median,
};

const QUERY_WORDS: usize = 10;
/// A prime step through the sentences, so that successive runs ask unrelated questions.
const QUERY_STRIDE: usize = 104_729;
/// How long a server may take to load its model, during which it ranks by text alone.
const WARM_UP_TIMEOUT: Duration = Duration::from_secs(300);
const WARM_UP_INTERVAL: Duration = Duration::from_millis(100);

/// The binaries under test, each with its own copy of the corpus. With one shared copy, a write
/// by one binary would be an outside edit for the other, and add to its time.
pub(super) struct Runner {
    pub(super) corpus: Corpus,
    pub(super) instances: Vec<Instance>,
}

impl Runner {
    /// Returns, for each binary, the median time of `runs` runs and the peak memory.
    pub(super) fn measure(&self, work: Work, runs: usize) -> Outcome<Vec<Measurement>> {
        match work {
            Work::Cold(work) => self.alternate(runs, |binary, run| {
                self.run_cold(&self.instances[binary], work, run)
            }),
            Work::Served(work) => {
                let mut servers = Vec::new();
                for instance in &self.instances {
                    servers.push(self.start_warm_server(instance)?);
                }
                self.alternate(runs, |binary, run| {
                    self.call_server(&self.instances[binary], &mut servers[binary], work, run)
                })
            }
        }
    }

    /// Has the binary write `count` new engrams through its MCP server.
    pub(super) fn write_many(&self, instance: &Instance, count: usize) -> Outcome {
        let mut server = self.start_warm_server(instance)?;
        for number in 0..count {
            let arguments = self.new_engram(&format!("Later {number}"), number);
            server.call("write_engram", &arguments)?;
        }
        server.process.wait_until_idle();
        Ok(())
    }

    /// Calls `run_once` with the position of a binary and the number of a run, giving the
    /// binaries alternate turns, and sums up each binary's runs.
    fn alternate(
        &self,
        runs: usize,
        mut run_once: impl FnMut(usize, usize) -> Outcome<Measurement>,
    ) -> Outcome<Vec<Measurement>> {
        let count = self.instances.len();
        let mut times = vec![Vec::new(); count];
        let mut summaries = vec![Measurement::default(); count];
        for run in 0..runs {
            for binary in turn_order(count, run) {
                let measurement = run_once(binary, run)
                    .map_err(|error| self.instances[binary].explain(&error.to_string()))?;
                times[binary].push(measurement.seconds);
                let summary = &mut summaries[binary];
                summary.seconds = median(&times[binary]);
                summary.peak_megabytes = summary.peak_megabytes.max(measurement.peak_megabytes);
            }
        }
        Ok(summaries)
    }

    fn run_cold(&self, instance: &Instance, work: ColdWork, run: usize) -> Outcome<Measurement> {
        let command = self.prepare_command(instance, work, run)?;
        // Watching memory costs a little time, so only the first run is watched.
        let outcome = if run == 0 {
            Process::measure(command, Limits::NONE)?
        } else {
            Process::time(command)?
        };
        Ok(outcome.map_err(|stop| stop.to_string())?)
    }

    /// Does what must come before a run, and returns the command to time.
    fn prepare_command(&self, instance: &Instance, work: ColdWork, run: usize) -> Outcome<Command> {
        let query = self.query(run);
        let command = match work {
            ColdWork::FirstIndex => {
                if instance.home.exists() {
                    fs::remove_dir_all(&instance.home)?;
                }
                instance.command(&["sync", "--text-only"])?
            }
            ColdWork::Search { mode } => instance.command(&["search", &query, "--mode", mode])?,
            ColdWork::SearchAfterEdit { mode } => {
                self.edit_from_outside(instance, run, mode)?;
                instance.command(&["search", &query, "--mode", mode])?
            }
            ColdWork::PromptHook => {
                let payload = json!({ "session_id": run.to_string(), "prompt": query });
                let path = instance.home.with_file_name("payload.json");
                fs::write(&path, payload.to_string())?;
                let mut command = instance.command(&["hook", "prompt"])?;
                command.stdin(File::open(path)?);
                command
            }
            ColdWork::Sweep => instance.command(&["evolve", "--json"])?,
            ColdWork::Write => {
                let title = format!("New {run}");
                instance.command(&["write", Instance::DOMAIN, &title, "--content", &query])?
            }
        };
        Ok(command)
    }

    /// Starts an MCP server, and waits until it has loaded its model and is idle.
    fn start_warm_server(&self, instance: &Instance) -> Outcome<McpServer> {
        let mut server = McpServer::start(instance)?;
        let started = Instant::now();
        let search = json!({ "query": "warm up" });
        while server.call("search_engrams", &search)?["mode"] != "hybrid" {
            if started.elapsed() > WARM_UP_TIMEOUT {
                return Err(instance
                    .explain("the server never ranked by meaning")
                    .into());
            }
            thread::sleep(WARM_UP_INTERVAL);
        }
        server.process.wait_until_idle();
        Ok(server)
    }

    /// Times one tool call up to its reply. What the server does afterwards is not counted.
    fn call_server(
        &self,
        instance: &Instance,
        server: &mut McpServer,
        work: ServedWork,
        run: usize,
    ) -> Outcome<Measurement> {
        let query = self.query(run);
        let (tool, arguments) = match work {
            ServedWork::Search => ("search_engrams", json!({ "query": query })),
            ServedWork::SearchAfterEdit => {
                self.edit_from_outside(instance, run, "served")?;
                ("search_engrams", json!({ "query": query }))
            }
            ServedWork::Write => (
                "write_engram",
                self.new_engram(&format!("Served {run}"), run),
            ),
            ServedWork::Edit => {
                let path = Corpus::path(run % self.corpus.notes);
                let line = format!("- [fact] {query}");
                ("edit_engram", json!({ "id": path, "append": line }))
            }
        };
        let started = Instant::now();
        let result = server.call(tool, &arguments)?;
        let seconds = started.elapsed().as_secs_f64();
        if tool == "search_engrams" && result["mode"] != "hybrid" {
            return Err(format!("a search fell back to the mode {}", result["mode"]).into());
        }
        server.process.wait_until_idle();
        Ok(Measurement {
            seconds,
            peak_megabytes: server.process.peak_megabytes(),
        })
    }

    /// Appends a line to a note, as an editor would.
    fn edit_from_outside(&self, instance: &Instance, run: usize, word: &str) -> Outcome {
        let path = instance.root.join(Corpus::path(run % self.corpus.notes));
        let mut file = File::options().append(true).open(path)?;
        Ok(file.write_all(format!("- [fact] {word} {run}\n").as_bytes())?)
    }

    /// Returns the arguments of `write_engram`.
    fn new_engram(&self, title: &str, run: usize) -> Value {
        json!({ "domain": Instance::DOMAIN, "title": title, "content": self.query(run) })
    }

    fn query(&self, run: usize) -> String {
        let sentences = &self.corpus.sentences;
        first_words(
            &sentences[run * QUERY_STRIDE % sentences.len()],
            QUERY_WORDS,
        )
    }
}
