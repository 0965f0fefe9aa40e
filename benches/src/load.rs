//! Many clients on one server, over MCP on loopback.

use std::{
    io::{BufRead, BufReader},
    path::PathBuf,
    process::{Command, Stdio},
    sync::Arc,
    time::{Duration, Instant},
};

use clap::Args;
use engram_loop::Memory;
use serde_json::{Value, json};

use crate::{Outcome, corpus};

#[derive(Args)]
pub(crate) struct Load {
    /// A folder of notes to draw sentences from
    #[arg(long)]
    text: PathBuf,
    #[arg(long, default_value_t = 10_000)]
    notes: usize,
    #[arg(long, default_value_t = 32)]
    clients: usize,
    #[arg(long, default_value_t = 60)]
    seconds: u64,
    /// One call in so many is a write
    #[arg(long, default_value_t = 5)]
    write_every: usize,
}

struct Call {
    /// The mark that it wrote, and the file that must hold it.
    wrote: Option<(String, String)>,
    status: u16,
    is_error: bool,
    seconds: f64,
}

impl Load {
    pub(crate) fn run(self) -> Outcome {
        let (dir, sentences) = (tempfile::tempdir()?, corpus::sentences(&self.text)?);
        let (root, home) = (dir.path().join("notes"), dir.path().join("home"));
        corpus::write(&root, &sentences, self.notes)?;
        std::fs::write(root.join("tally.md"), "# Tally\n")?;
        let mut options = crate::options(&root, &home)?;
        options.embedder = Some(Arc::new(corpus::Synthetic));
        Memory::open(options.clone())?.sync(&[], false)?;
        let program = std::env::current_exe()?.with_file_name("engram");
        let engram = |line: &str| {
            let mut command = Command::new(&program);
            command
                .env("ENGRAM_MODELS", &options.home.models)
                .arg("--home")
                .arg(&home)
                .arg("--root")
                .arg(&root);
            command
                .arg("--json")
                .args(line.split(' '))
                .stdout(Stdio::piped());
            command
        };
        let account: Value =
            serde_json::from_slice(&engram("users add load --agent").output()?.stdout)?;
        engram("users grant load notes write").output()?;
        engram("search warm").output()?;
        let (mut server, mut line) = (engram("serve --listen 127.0.0.1:0").spawn()?, String::new());
        BufReader::new(server.stdout.take().ok_or("no output")?).read_line(&mut line)?;
        let url = format!(
            "{}mcp",
            serde_json::from_str::<Value>(&line)?["link"]
                .as_str()
                .ok_or("no link")?
        );
        let (token, started) = (account["token"].as_str().ok_or("no token")?, Instant::now());
        let calls: Vec<_> = std::thread::scope(|scope| {
            let (this, url, sentences) = (&self, &url, &sentences);
            let clients: Vec<_> = (0..self.clients)
                .map(|n| scope.spawn(move || this.client(n, url, token, sentences)))
                .collect();
            clients
                .into_iter()
                .map(|client| client.join().expect("a client ends"))
                .collect()
        });
        let took = started.elapsed().as_secs_f64();
        // What was acknowledged must outlast a kill.
        server.kill().and_then(|()| server.wait())?;
        let calls: Vec<_> = calls.into_iter().flatten().collect();
        for (name, is_write) in [("searches", false), ("writes", true)] {
            let mut times: Vec<_> = calls
                .iter()
                .filter(|call| call.wrote.is_some() == is_write)
                .map(|call| call.seconds)
                .collect();
            times.sort_by(f64::total_cmp);
            let at = |percent: usize| {
                times
                    .get(times.len() * percent / 100)
                    .copied()
                    .unwrap_or(f64::NAN)
            };
            println!(
                "{} {name} in {took:.0} s: median {:.2} s, 99th percentile {:.2} s",
                times.len(),
                at(50),
                at(99)
            );
        }
        let acknowledged = calls
            .iter()
            .filter(|call| !call.is_error)
            .filter_map(|call| call.wrote.as_ref());
        let lost = acknowledged
            .filter(|(mark, path)| {
                !std::fs::read_to_string(root.join(path)).is_ok_and(|text| text.contains(mark))
            })
            .count();
        let (failed, refused) = (
            calls.iter().filter(|call| call.status != 200).count(),
            calls.iter().filter(|call| call.is_error).count(),
        );
        println!(
            "{lost} acknowledged writes lost, {failed} answers other than 200, {refused} tool errors"
        );
        if lost + failed + refused == 0 {
            Ok(())
        } else {
            Err("the run was not clean".into())
        }
    }

    /// Half of the writes are new engrams, and half append to the same one.
    fn client(&self, client: usize, url: &str, token: &str, sentences: &[String]) -> Vec<Call> {
        let (http, mut random) = (
            engram_loop::plumbing::http_client(Duration::from_secs(120)),
            corpus::Random(client as u64),
        );
        let (started, mut calls) = (Instant::now(), Vec::new());
        while started.elapsed().as_secs() < self.seconds {
            let (mark, sentence) = (
                format!("mark{client}x{}x", calls.len()),
                &sentences[random.below(sentences.len())],
            );
            let (name, arguments, path) = match random.below(2 * self.write_every) {
                0 => (
                    "write_engram",
                    json!({ "domain": "notes", "title": mark, "content": sentence }),
                    Some(format!("{mark}.md")),
                ),
                1 => (
                    "edit_engram",
                    json!({ "id": "tally", "append": format!("- {mark}") }),
                    Some("tally.md".into()),
                ),
                _ => (
                    "search_engrams",
                    json!({ "query": sentence.split(' ').take(8).collect::<Vec<_>>().join(" ") }),
                    None,
                ),
            };
            let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": name, "arguments": arguments } });
            let request = http
                .post(url)
                .header("Authorization", format!("Bearer {token}"))
                .header("Accept", "application/json, text/event-stream");
            let (sent, response) = (
                Instant::now(),
                request
                    .content_type("application/json")
                    .send(body.to_string()),
            );
            let (status, text) = response.map_or((0, String::new()), |mut own| {
                (
                    own.status().as_u16(),
                    own.body_mut().read_to_string().unwrap_or_default(),
                )
            });
            let is_error = !serde_json::from_str::<Value>(&text)
                .is_ok_and(|reply| reply["result"]["isError"] == false);
            calls.push(Call {
                wrote: path.map(|path| (mark, path)),
                status,
                is_error,
                seconds: sent.elapsed().as_secs_f64(),
            });
        }
        calls
    }
}
