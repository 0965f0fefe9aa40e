//! The clients of a load test, and the record of what they were answered.

use std::{
    fs,
    num::NonZeroUsize,
    path::Path,
    thread,
    time::{Duration, Instant},
};

use clap::{Args, value_parser};
use serde_json::{Value, json};

use crate::{
    corpus::{Corpus, first_words},
    harness::{Instance, http_client, tool_call, tool_result},
    random::Random,
};

/// The engram that half of all writes append to, so that they contend for one file.
pub(super) const TALLY_FILE: &str = "tally.md";
const QUERY_WORDS: usize = 8;
/// How long a client waits for one answer.
pub(super) const CALL_TIMEOUT: Duration = Duration::from_secs(120);
/// How long a client waits after a failed call, so that an outage is not one long burst of refusals.
const RETRY_DELAY: Duration = Duration::from_millis(250);

/// How many clients there are, and what they do.
#[derive(Args)]
pub(super) struct Clients {
    /// How many clients call at once, each with no pause
    #[arg(long = "clients", default_value_t = 32, value_parser = value_parser!(u64).range(1..=512))]
    pub(super) count: u64,
    /// How long each server is called
    #[arg(long, default_value_t = 60, value_parser = value_parser!(u64).range(1..=3600))]
    pub(super) seconds: u64,
    /// One call in so many is a write
    #[arg(long, default_value = "5")]
    write_every: NonZeroUsize,
}

/// Where the clients send their calls.
pub(super) struct Endpoint {
    /// The server's URL, without a path.
    pub(super) origin: String,
    pub(super) token: String,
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
pub(super) struct Call {
    trace: Option<Trace>,
    pub(super) answer: Answer,
    pub(super) seconds: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Answer {
    Acknowledged,
    ToolError,
    /// A status other than 200, or no answer at all.
    HttpError,
}

impl Clients {
    /// Has all clients call until the time is up.
    pub(super) fn run(&self, endpoint: &Endpoint, corpus: &Corpus) -> Vec<Call> {
        thread::scope(|scope| {
            let clients: Vec<_> = (0..self.count)
                .map(|client| scope.spawn(move || self.run_client(client, endpoint, corpus)))
                .collect();
            clients
                .into_iter()
                .flat_map(|client| client.join().expect("a client does not panic"))
                .collect()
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
            let answer = endpoint.call_tool(&http, request.tool, &request.arguments);
            calls.push(Call {
                trace: request.trace,
                answer,
                seconds: sent.elapsed().as_secs_f64(),
            });
            if answer != Answer::Acknowledged {
                thread::sleep(RETRY_DELAY);
            }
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
    pub(super) fn call_tool(&self, http: &ureq::Agent, tool: &str, arguments: &Value) -> Answer {
        match self.post(http, "/mcp", &tool_call(1, tool, arguments)) {
            None => Answer::HttpError,
            Some(reply) if tool_result(&reply).is_ok() => Answer::Acknowledged,
            Some(_) => Answer::ToolError,
        }
    }

    /// Returns the body of the answer, if its status is 200.
    pub(super) fn post(&self, http: &ureq::Agent, path: &str, body: &Value) -> Option<String> {
        let mut response = http
            .post(format!("{}{path}", self.origin))
            .header("Authorization", format!("Bearer {}", self.token))
            .header("Accept", "application/json, text/event-stream")
            .content_type("application/json")
            .send(body.to_string())
            .ok()?;
        let reply = response.body_mut().read_to_string().ok()?;
        (response.status() == 200).then_some(reply)
    }
}

impl Call {
    pub(super) fn is_write(&self) -> bool {
        self.trace.is_some()
    }

    /// Returns how often this write is in the notes under `root`.
    pub(super) fn copies_in(&self, root: &Path) -> usize {
        let Some(Trace { mark, file }) = &self.trace else {
            return 0;
        };
        let text = fs::read_to_string(root.join(file)).unwrap_or_default();
        let count = text.matches(mark).count();
        // A new engram has its mark in more than one place, and a second one of its title is refused.
        if file == TALLY_FILE {
            count
        } else {
            count.min(1)
        }
    }
}
