//! Many clients on one server, over MCP on loopback.

use std::{
    fs,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use clap::{Args, value_parser};
use engram_index::Model;
use serde_json::{Value, json};

use crate::{
    Outcome,
    corpus::{Corpus, first_words},
    harness::{
        Binaries, HttpServer, Instance, give_synthetic_vectors, http_client, tool_call, tool_result,
    },
    random::Random,
    setup,
    statistics::{median, percentile},
    table,
};

/// The engram that half of all writes append to, so that they contend for one file.
const TALLY_FILE: &str = "tally.md";
const QUERY_WORDS: usize = 8;
/// How long a client waits for one answer.
const CALL_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Args)]
pub(crate) struct Load {
    /// A folder of notes to draw sentences from
    #[arg(long, default_value = "docs")]
    text: PathBuf,
    /// How many notes
    #[arg(long, default_value = "10000")]
    notes: NonZeroUsize,
    /// How many clients call at once, each with no pause
    #[arg(long, default_value_t = 32, value_parser = value_parser!(u64).range(1..=512))]
    clients: u64,
    /// How long each server is called
    #[arg(long, default_value_t = 60, value_parser = value_parser!(u64).range(1..=3600))]
    seconds: u64,
    /// One call in so many is a write
    #[arg(long, default_value = "5")]
    write_every: NonZeroUsize,
    #[command(flatten)]
    binaries: Binaries,
}

/// Where the clients send their calls.
struct Endpoint {
    url: String,
    token: String,
}

/// A tool call that a client is about to make.
struct Request {
    tool: &'static str,
    arguments: Value,
    /// What the call leaves behind, if it is a write.
    trace: Option<Trace>,
}

/// A unique word that a write adds, and the file that must hold it afterwards.
struct Trace {
    mark: String,
    file: String,
}

/// A call that has been made.
struct Call {
    trace: Option<Trace>,
    answer: Answer,
    seconds: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Acknowledged,
    ToolError,
    /// A status other than 200, or no answer at all.
    HttpError,
}

/// How one server did.
struct Report {
    calls: Vec<Call>,
    seconds: f64,
    lost_writes: usize,
    peak_megabytes: u64,
}

/// One line of the table, for one server.
struct Figure {
    name: &'static str,
    value: f64,
    decimals: usize,
}

impl Load {
    pub(crate) fn run(self) -> Outcome {
        let programs = self.binaries.programs()?;
        let corpus = Corpus::new(&self.text, self.notes.get())?;
        let models = setup::fetch(&Model::DEFAULT)?;
        let scratch = tempfile::tempdir()?;
        let instances = Instance::one_for_each(&programs, scratch.path(), Some(&models))?;
        for instance in &instances {
            corpus.write(&instance.root)?;
            fs::write(instance.root.join(TALLY_FILE), "# Tally\n")?;
        }
        give_synthetic_vectors(&instances)?;

        let mut reports = Vec::new();
        for instance in &instances {
            reports.push(self.load_one_server(instance, &corpus)?);
        }
        println!(
            "{} notes, {} clients, {} s\n",
            self.notes, self.clients, self.seconds
        );
        print_table(&reports);
        if !reports.iter().all(Report::is_clean) {
            return Err("the run was not clean".into());
        }
        Ok(())
    }

    fn load_one_server(&self, instance: &Instance, corpus: &Corpus) -> Outcome<Report> {
        let account = instance.run(&["users", "add", "load", "--agent"])?;
        let token = account["token"]
            .as_str()
            .ok_or("the account has no token")?;
        instance.run(&["users", "grant", "load", Instance::DOMAIN, "write"])?;
        instance.run(&["search", "warm"])?;
        let mut server = HttpServer::start(instance)?;
        let endpoint = &Endpoint {
            url: server.url("/mcp"),
            token: token.to_owned(),
        };
        server.process.wait_until_idle();

        let started = Instant::now();
        let mut calls = Vec::new();
        thread::scope(|scope| {
            let clients: Vec<_> = (0..self.clients)
                .map(|client| scope.spawn(move || self.run_client(client, endpoint, corpus)))
                .collect();
            for client in clients {
                calls.extend(client.join().expect("a client does not panic"));
            }
        });
        let seconds = started.elapsed().as_secs_f64();
        let peak_megabytes = server.process.peak_megabytes();

        // A write that was acknowledged must outlast a kill.
        server.process.kill()?;
        let lost_writes = calls
            .iter()
            .filter(|call| call.is_lost(&instance.root))
            .count();
        Ok(Report {
            calls,
            seconds,
            lost_writes,
            peak_megabytes,
        })
    }

    /// Makes one call after another until the time is up.
    fn run_client(&self, client: u64, endpoint: &Endpoint, corpus: &Corpus) -> Vec<Call> {
        let http = http_client(CALL_TIMEOUT);
        let mut random = Random::new(client);
        let mut calls = Vec::new();
        let started = Instant::now();
        while started.elapsed().as_secs() < self.seconds {
            let mark = format!("mark{client}x{}x", calls.len());
            let request = self.draw_request(mark, corpus, &mut random);
            let sent = Instant::now();
            let answer = endpoint.send(&http, &request);
            calls.push(Call {
                trace: request.trace,
                answer,
                seconds: sent.elapsed().as_secs_f64(),
            });
        }
        calls
    }

    /// Draws the next call. Half of the writes make a new engram, and half append to the tally.
    fn draw_request(&self, mark: String, corpus: &Corpus, random: &mut Random) -> Request {
        let sentence = random.pick(&corpus.sentences);
        match random.below(2 * self.write_every.get()) {
            0 => {
                let file = format!("{mark}.md");
                let domain = Instance::DOMAIN;
                Request {
                    tool: "write_engram",
                    arguments: json!({ "domain": domain, "title": mark, "content": sentence }),
                    trace: Some(Trace { mark, file }),
                }
            }
            1 => {
                let file = TALLY_FILE.to_owned();
                Request {
                    tool: "edit_engram",
                    arguments: json!({ "id": "tally", "append": format!("- {mark}") }),
                    trace: Some(Trace { mark, file }),
                }
            }
            _ => Request {
                tool: "search_engrams",
                arguments: json!({ "query": first_words(sentence, QUERY_WORDS) }),
                trace: None,
            },
        }
    }
}

impl Endpoint {
    fn send(&self, http: &ureq::Agent, request: &Request) -> Answer {
        let response = http
            .post(&self.url)
            .header("Authorization", format!("Bearer {}", self.token))
            .header("Accept", "application/json, text/event-stream")
            .content_type("application/json")
            .send(tool_call(1, request.tool, &request.arguments).to_string());
        let Ok(mut response) = response else {
            return Answer::HttpError;
        };
        let reply = response.body_mut().read_to_string().unwrap_or_default();
        if response.status() != 200 {
            Answer::HttpError
        } else if tool_result(&reply).is_ok() {
            Answer::Acknowledged
        } else {
            Answer::ToolError
        }
    }
}

impl Call {
    /// Returns whether this is an acknowledged write that is missing from the notes under `root`.
    fn is_lost(&self, root: &Path) -> bool {
        match &self.trace {
            Some(trace) if self.answer == Answer::Acknowledged => {
                let text = fs::read_to_string(root.join(&trace.file)).unwrap_or_default();
                !text.contains(&trace.mark)
            }
            _ => false,
        }
    }
}

impl Report {
    fn count(&self, answer: Answer) -> usize {
        self.calls
            .iter()
            .filter(|call| call.answer == answer)
            .count()
    }

    fn is_clean(&self) -> bool {
        self.lost_writes == 0 && self.count(Answer::Acknowledged) == self.calls.len()
    }

    fn figures(&self) -> Vec<Figure> {
        let mut searches = Vec::new();
        let mut writes = Vec::new();
        for call in &self.calls {
            match call.trace {
                Some(_) => writes.push(call.seconds),
                None => searches.push(call.seconds),
            }
        }
        // A refusal is quick, so only the calls that succeeded count towards the rate.
        let rate = self.count(Answer::Acknowledged) as f64 / self.seconds;
        vec![
            Figure::new("calls a second", rate, 1),
            Figure::count("searches", searches.len()),
            Figure::new("search, median seconds", median(&searches), 3),
            Figure::new("search, 99th percentile", percentile(&searches, 99), 3),
            Figure::count("writes", writes.len()),
            Figure::new("write, median seconds", median(&writes), 3),
            Figure::new("write, 99th percentile", percentile(&writes, 99), 3),
            Figure::count("acknowledged writes lost", self.lost_writes),
            Figure::count("answers other than 200", self.count(Answer::HttpError)),
            Figure::count("tool errors", self.count(Answer::ToolError)),
            Figure::new("peak MB", self.peak_megabytes as f64, 0),
        ]
    }
}

impl Figure {
    fn new(name: &'static str, value: f64, decimals: usize) -> Self {
        Self {
            name,
            value,
            decimals,
        }
    }

    fn count(name: &'static str, count: usize) -> Self {
        Self::new(name, count as f64, 0)
    }

    fn cell(&self) -> String {
        format!("{:.*}", self.decimals, self.value)
    }
}

/// Prints a column for each report. With two of them, the ratio is the first over the second.
fn print_table(reports: &[Report]) {
    let measured = reports[0].figures();
    let Some(beside) = reports.get(1) else {
        table::print_header(&["figure", "engram"]);
        for figure in measured {
            table::print_row(&[figure.name.to_owned(), figure.cell()]);
        }
        return;
    };
    table::print_header(&["figure", "engram", "beside", "ratio"]);
    for (figure, other) in measured.iter().zip(beside.figures()) {
        let ratio = if other.value > 0.0 {
            format!("{:.2}", figure.value / other.value)
        } else {
            String::new()
        };
        table::print_row(&[figure.name.to_owned(), figure.cell(), other.cell(), ratio]);
    }
}
