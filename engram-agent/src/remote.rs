//! The client of a shared instance.

use std::{
    path::Path,
    sync::{
        atomic::{AtomicBool, Ordering},
        mpsc::{RecvTimeoutError, channel},
    },
    time::Duration,
};

use engram_loop::{
    Beat, Config, Error, Home, Loop, RunOptions,
    plumbing::{Ending, http_client},
};
use engram_model::text::{decode, excerpt};
use engram_store::disk;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

/// A server started with `engram serve`, and the token of an account on it.
#[derive(Clone)]
pub struct Remote {
    url: String,
    token: String,
}

/// A runner's request for a run.
#[doc(hidden)]
#[derive(Serialize, Deserialize)]
pub struct Wish {
    #[serde(rename = "loop")]
    pub kind: Loop,
    pub domain: Option<String>,
    pub runner: String,
    pub max_items: usize,
    #[serde(default)]
    pub has_agent: bool,
}

#[doc(hidden)]
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    Agent(Assignment),
    Done(Beat),
}

/// Work for the runner's agent, and a token that opens that run's tools and nothing else.
#[doc(hidden)]
#[derive(Serialize, Deserialize)]
pub struct Assignment {
    pub id: String,
    pub prompt: String,
    pub token: String,
    pub lease_seconds: f32,
}

/// The server may work for this long on a run, before or after its agent.
const RUN_PATIENCE: Duration = Duration::from_secs(900);

impl Remote {
    /// The server at `url`.
    pub fn new(url: &str, token: &str) -> Result<Self, Error> {
        let (url, token) = (url.trim().trim_end_matches('/'), token.trim());
        if !url.starts_with("http://") && !url.starts_with("https://") {
            return Err(Error::Invalid(
                "the server's URL must start with https:// or http://".into(),
            ));
        } else if token.is_empty() || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(Error::Invalid("a server needs its token in ENGRAM_REMOTE_TOKEN, or a file of it in ENGRAM_REMOTE_TOKEN_FILE".into()));
        }
        Ok(Self {
            url: url.into(),
            token: token.into(),
        })
    }

    /// The server at `url`, with the token in `file`.
    pub fn with_token_file(url: &str, file: &Path) -> Result<Self, Error> {
        let missing = || {
            Error::Invalid(format!(
                "the token file {} is not there; create it",
                file.display()
            ))
        };
        Self::new(
            url,
            &decode(&disk::read_if_present(file)?.ok_or_else(missing)?),
        )
    }

    /// A refusal by the server is [`Error::Forbidden`], and any other failure [`Error::Delivery`].
    pub(crate) fn post(
        &self,
        path: &str,
        body: &impl Serialize,
        patience: Duration,
    ) -> Result<String, Error> {
        let failed = |why: ureq::Error| {
            Error::Delivery(format!(
                "can't reach {}: {why}; check the URL, and that the server runs",
                self.url
            ))
        };
        let request = http_client(patience)
            .post(format!("{}{path}", self.url))
            .header("Authorization", format!("Bearer {}", self.token));
        let request = request
            .header("Accept", "application/json, text/event-stream")
            .content_type("application/json");
        let mut response = request.send(json!(body).to_string()).map_err(failed)?;
        let (status, text) = (
            response.status(),
            response.body_mut().read_to_string().map_err(failed)?,
        );
        let why = || format!("{} answered {status}: {}", self.url, excerpt(&text, 500));
        match status.as_u16() {
            200..300 => Ok(text),
            400..500 => Err(Error::Forbidden(why())),
            _ => Err(Error::Delivery(why())),
        }
    }

    fn ask<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
        patience: Duration,
    ) -> Result<T, Error> {
        serde_json::from_str(&self.post(path, body, patience)?).map_err(|why| self.strange(&why))
    }

    fn strange(&self, why: &dyn std::fmt::Display) -> Error {
        Error::Delivery(format!(
            "{} does not answer as an engram server does ({why}); check the URL",
            self.url
        ))
    }

    /// The result of one MCP request.
    pub(crate) fn rpc<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T, Error> {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let mut reply: Value = self.ask(
            "/mcp",
            &request,
            Duration::from_secs(if method == "tools/call" { 300 } else { 8 }),
        )?;
        serde_json::from_value(reply["result"].take()).map_err(|_| self.strange(&reply["error"]))
    }

    /// Has the server run a loop. If that takes an agent, it is the one in the config of `home`, and runs here.
    pub fn run(
        &self,
        kind: Loop,
        domain: Option<&str>,
        home: &Home,
        options: &RunOptions,
    ) -> Result<Beat, Error> {
        let config = Config::load(home)?;
        let has_agent = config.get("agent.learn")?.value.as_deref() == Some("true");
        let wish = Wish {
            kind,
            domain: domain.map(str::to_owned),
            runner: options.runner.clone(),
            max_items: options.max_items,
            has_agent,
        };
        let assignment = match self.ask("/api/runs", &wish, RUN_PATIENCE)? {
            Step::Done(beat) => return Ok(beat),
            Step::Agent(assignment)
                if assignment
                    .id
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric()) =>
            {
                assignment
            }
            Step::Agent(_) => return Err(self.strange(&"an odd id")),
        };
        let log = home
            .data
            .join("runs/remote")
            .join(format!("{}.log", assignment.id));
        let ending = self
            .work(&assignment, &config, &log, options)
            .unwrap_or_else(|why| Ending::Failed(why.to_string()));
        match self.ask(
            &format!("/api/runs/{}/finish", assignment.id),
            &ending,
            RUN_PATIENCE,
        )? {
            Step::Done(Beat::Ran(mut record)) => {
                record.log = Some(log);
                Ok(Beat::Ran(record))
            }
            _ => Err(self.strange(&"no record of the run")),
        }
    }

    /// Runs the agent, and ends it if the server refuses to renew the lease.
    fn work(
        &self,
        assignment: &Assignment,
        config: &Config,
        log: &Path,
        options: &RunOptions,
    ) -> Result<Ending, Error> {
        let token = log.with_extension("token");
        disk::replace(&token, assignment.token.as_bytes())?;
        let server = [
            &options.program.to_string_lossy(),
            "mcp",
            "--remote",
            &self.url,
            "--token-file",
            &token.to_string_lossy(),
        ]
        .map(str::to_owned);
        let (is_lost, (working, ended)) = (&AtomicBool::new(false), channel::<()>());
        let interval = Duration::from_secs_f32((assignment.lease_seconds / 4.0).clamp(0.05, 60.0));
        let ending = std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                    let renewed = self.post(
                        &format!("/api/runs/{}/renew", assignment.id),
                        &(),
                        interval.max(Duration::from_secs(5)),
                    );
                    is_lost.fetch_or(
                        matches!(renewed, Err(Error::Forbidden(_))),
                        Ordering::Relaxed,
                    );
                }
            });
            let _working = working;
            config.run_agent(&assignment.prompt, &server, log, &|| {
                options.stop.load(Ordering::Relaxed) || is_lost.load(Ordering::Relaxed)
            })
        });
        disk::remove_if_present(&token)?;
        ending
    }
}
