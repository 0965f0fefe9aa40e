use std::{
    fs,
    io::{BufRead, BufReader, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::Arc,
    time::{Duration, Instant},
};

use clap::Args;
use engram_index::{Download, Model};
use engram_loop::{Memory, NewEngram};
use serde_json::json;

use crate::{Outcome, corpus, median};

#[derive(Args)]
pub(crate) struct Speed {
    /// A folder of markdown to draw sentences from
    #[arg(long, default_value = "docs")]
    text: PathBuf,
    /// How many notes
    #[arg(long, default_value_t = 10_000)]
    notes: usize,
    /// Embed with the real model, which takes minutes, in place of made-up vectors
    #[arg(long)]
    real_vectors: bool,
    /// Make this many single writes at the end, and show what they do to the cache and to search
    #[arg(long, default_value_t = 0)]
    writes: usize,
    /// The engram binary; else it is built in release mode
    #[arg(long)]
    engram: Option<PathBuf>,
}

struct Bench {
    engram: PathBuf,
    root: PathBuf,
    home: PathBuf,
    models: PathBuf,
    sentences: Vec<String>,
    /// The time that ripgrep takes to read the folder.
    unit: f64,
}

impl Speed {
    pub(crate) fn run(self) -> Outcome {
        if self.engram.is_none()
            && !Command::new("cargo")
                .args(["build", "--release", "--workspace"])
                .status()?
                .success()
        {
            return Err("the build failed".into());
        }
        let engram = self.engram.map_or_else(
            || std::env::current_exe().map(|own| own.with_file_name("engram")),
            Ok,
        )?;
        let scratch = tempfile::tempdir()?;
        let (root, home, sentences) = (
            scratch.path().join("notes"),
            scratch.path().join("home"),
            corpus::sentences(&self.text)?,
        );
        corpus::write(&root, &sentences, self.notes)?;
        let mut options = crate::options(&root, &home)?;
        Download::new(options.hub.as_deref()).fetch(
            &Model::DEFAULT,
            &options.home.models,
            &mut |_, _| (),
        )?;
        let mut bench = Bench {
            engram,
            root,
            home,
            models: options.home.models.clone(),
            sentences,
            unit: 0.0,
        };
        let ripgrep = |_| {
            let started = Instant::now();
            Command::new("rg")
                .args(["-c", "zzzz"])
                .arg(&bench.root)
                .output()
                .map_err(|error| format!("rg, the baseline: {error}"))?;
            Ok(started.elapsed().as_secs_f64())
        };
        bench.unit = median((0..9).map(ripgrep).collect::<Outcome<_>>()?);
        println!(
            "{} notes; R = {:.3} s\n\n| work | seconds | R | target at 10,000 | peak MB |\n|---|---|---|---|---|",
            self.notes, bench.unit
        );

        bench.row("first text index", "20 R", 3, |_| {
            _ = fs::remove_dir_all(&bench.home);
            Ok(bench.command(&["sync", "--text-only"]))
        })?;
        options.embedder = (!self.real_vectors).then(|| Arc::new(corpus::Synthetic) as _);
        Memory::open(options.clone())?.sync(&[], false)?;
        let search = |mode, run| bench.command(&["search", &bench.query(run), "--mode", mode]);
        for (mode, target) in [("text", "1.2 R"), ("hybrid", "2.5 R")] {
            bench.row(&format!("{mode} search, cold process"), target, 15, |run| {
                Ok(search(mode, run))
            })?;
        }
        bench.row("hook prompt, cold process", "2.5 R", 15, |run| {
            let payload = scratch.path().join("payload");
            fs::write(
                &payload,
                json!({ "session_id": run.to_string(), "prompt": bench.query(run) }).to_string(),
            )?;
            let mut command = bench.command(&["hook", "prompt"]);
            command.stdin(fs::File::open(payload)?);
            Ok(command)
        })?;
        bench.server()?;
        bench.row("full sweep", "10 R", 3, |_| {
            Ok(bench.command(&["evolve", "--json"]))
        })?;
        for mode in ["text", "hybrid"] {
            bench.row(
                &format!("{mode} search after an outside edit"),
                "",
                7,
                |run| {
                    writeln!(
                        fs::File::options()
                            .append(true)
                            .open(bench.root.join(corpus::path(run)))?,
                        "- [fact] {mode}"
                    )?;
                    Ok(search(mode, run))
                },
            )?;
        }
        bench.row("one write, vectors included", "0.4 s", 7, |run| {
            Ok(bench.command(&[
                "write",
                "notes",
                &format!("New {run}"),
                "--content",
                &bench.query(run),
            ]))
        })?;
        if self.writes > 0 {
            options.embedder = None;
            let (memory, before) = (Memory::open(options)?, size(&bench.home.join("cache")));
            for n in 0..self.writes {
                memory.writer().write(
                    "notes",
                    &NewEngram::new(
                        format!("Later {n}"),
                        &bench.sentences[n % bench.sentences.len()],
                    ),
                )?;
            }
            bench.row(
                &format!("text search after {} writes", self.writes),
                "",
                15,
                |run| Ok(search("text", run)),
            )?;
            println!(
                "\nThe cache grew from {} MB to {} MB.",
                before >> 20,
                size(&bench.home.join("cache")) >> 20
            );
        }
        Ok(())
    }
}

impl Bench {
    fn query(&self, run: usize) -> String {
        self.sentences[run * 104_729 % self.sentences.len()]
            .split(' ')
            .take(10)
            .collect::<Vec<_>>()
            .join(" ")
    }

    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.engram);
        command
            .arg("--root")
            .arg(&self.root)
            .args(args)
            .env("ENGRAM_HOME", &self.home)
            .env("ENGRAM_MODELS", &self.models);
        command.stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    /// The median of `runs` runs. Memory is watched in one more, so that watching costs no time.
    fn row(
        &self,
        work: &str,
        target: &str,
        runs: usize,
        prepare: impl Fn(usize) -> Outcome<Command>,
    ) -> Outcome {
        let (mut child, mut peak) = (prepare(runs)?.spawn()?, 0);
        while child.try_wait()?.is_none() {
            peak = peak.max(peak_megabytes(child.id()));
            std::thread::sleep(Duration::from_millis(1));
        }
        let time = |run| {
            let (mut command, started) = (prepare(run)?, Instant::now());
            if command.status()?.success() {
                Ok(started.elapsed().as_secs_f64())
            } else {
                Err(format!("{command:?} failed").into())
            }
        };
        self.print(
            work,
            target,
            median((0..runs).map(time).collect::<Outcome<_>>()?),
            peak,
        );
        Ok(())
    }

    fn print(&self, work: &str, target: &str, seconds: f64, peak: u64) {
        println!(
            "| {work} | {seconds:.3} | {:.2} | {target} | {peak} |",
            seconds / self.unit
        );
    }

    fn server(&self) -> Outcome {
        let mut child = self
            .command(&["mcp"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (mut input, output) = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .ok_or("no pipes")?;
        let mut replies = BufReader::new(output).lines();
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "bench", "version": "1" } });
        writeln!(
            input,
            "{}",
            json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello })
        )?;
        replies.next();
        writeln!(
            input,
            "{}",
            json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })
        )?;
        let mut times = Vec::new();
        for run in 1..=41 {
            let call =
                json!({ "name": "search_engrams", "arguments": { "query": self.query(run) } });
            let started = Instant::now();
            input.write_all(
                format!(
                    "{}\n",
                    json!({ "jsonrpc": "2.0", "id": run, "method": "tools/call", "params": call })
                )
                .as_bytes(),
            )?;
            let reply = replies.next().ok_or("the server ended")??;
            times.extend(
                reply
                    .contains(r#"\"mode\":\"hybrid\""#)
                    .then(|| started.elapsed().as_secs_f64()),
            );
        }
        self.print(
            "hybrid search, running MCP server",
            "0.9 R",
            median(times),
            peak_megabytes(child.id()),
        );
        drop(input);
        Ok(child.wait().map(drop)?)
    }
}

/// Known on Linux only; 0 elsewhere.
fn peak_megabytes(process: u32) -> u64 {
    let status = fs::read_to_string(format!("/proc/{process}/status")).unwrap_or_default();
    status
        .lines()
        .find_map(|line| {
            line.strip_prefix("VmHWM:")?
                .split_whitespace()
                .next()?
                .parse::<u64>()
                .ok()
        })
        .unwrap_or(0)
        >> 10
}

fn size(path: &Path) -> u64 {
    fs::read_dir(path).map_or_else(
        |_| path.metadata().map_or(0, |file| file.len()),
        |entries| entries.flatten().map(|entry| size(&entry.path())).sum(),
    )
}
