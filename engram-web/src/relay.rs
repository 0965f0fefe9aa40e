//! Passes the requests of a remote run to the server that holds the run.
//!
//! A run is a thread of one server, and may have a git worktree there, while a balancer sends its
//! runner and its agent to any server. Such a request goes onto the board, where the holder takes it
//! and leaves the answer. So the servers need no way to reach each other.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use axum::{
    Router,
    body::{Body, to_bytes},
    http::{HeaderMap, Request, StatusCode, header, request::Parts},
    response::Response,
};
use engram_store::plumbing::Board;
use serde::{Deserialize, Serialize};
use tower::ServiceExt;

use crate::{
    app::App, guard::ask_for_token, refusal::Refusal, runs::run_is_over, secret, sync::lock,
    turns::run_at_once,
};

/// How often the holder looks for requests, and the other server for the answer.
const POLL_INTERVAL: Duration = Duration::from_millis(25);
/// How often a server says again which runs it holds.
const ANNOUNCEMENT_INTERVAL: Duration = Duration::from_secs(2);
/// How long that is believed, and how long a request or an answer waits to be taken.
const LIFETIME: Duration = Duration::from_secs(10);
/// How long a server waits for the answer of a holder that is still there.
const REPLY_TIMEOUT: Duration = Duration::from_mins(2);

/// This server's end of the relay.
pub(crate) struct Relay {
    board: Board,
    /// The name under which this server gets its requests.
    address: String,
    last_announcement: Mutex<Option<Instant>>,
}

/// The way to the server that holds one run.
pub(crate) struct Route {
    /// The key of the holder's announcement.
    run_key: String,
    address: String,
    token_digest: String,
}

/// Marks a request that another server has passed on. It stands in for the token, which must not
/// get into the database.
#[derive(Clone)]
pub(crate) struct Relayed {
    pub(crate) token_digest: String,
}

/// A request on the board.
#[derive(Serialize, Deserialize)]
struct PassedRequest {
    id: String,
    token_digest: String,
    method: String,
    path: String,
    headers: Vec<(String, String)>,
    body: String,
}

#[derive(Serialize, Deserialize)]
struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: String,
}

impl Relay {
    pub(crate) fn new(board: Board) -> Self {
        Self {
            board,
            address: secret::random(),
            last_announcement: Mutex::default(),
        }
    }

    /// Tells the other servers that this one holds the runs that go by `names`.
    pub(crate) fn announce(&self, names: &[String]) -> Result<(), Refusal> {
        for name in names {
            self.board.put(&run_key(name), &self.address, LIFETIME)?;
            *lock(&self.last_announcement) = Some(Instant::now());
        }
        Ok(())
    }

    /// Returns the way to the run that goes by `name`, if another server holds it.
    pub(crate) fn route_to(
        &self,
        name: &str,
        token_digest: &str,
    ) -> Result<Option<Route>, Refusal> {
        let run_key = run_key(name);
        let address = self
            .board
            .get::<String>(&run_key)?
            .filter(|address| *address != self.address);
        Ok(address.map(|address| Route {
            run_key,
            address,
            token_digest: token_digest.to_owned(),
        }))
    }

    /// Returns for how long this server has announced no run, unless nobody believes that any more.
    fn time_since_announcement(&self) -> Option<Duration> {
        lock(&self.last_announcement)
            .map(|time| time.elapsed())
            .filter(|elapsed| *elapsed < LIFETIME)
    }

    /// Renews the announcements if they are due, and takes the requests that wait for this server.
    fn collect(&self, app: &App) -> Result<Vec<PassedRequest>, Refusal> {
        if self
            .time_since_announcement()
            .is_none_or(|elapsed| elapsed > ANNOUNCEMENT_INTERVAL)
        {
            self.announce(&app.runs.names())?;
        }
        let mut requests = Vec::new();
        for (key, _) in self
            .board
            .list::<PassedRequest>(&format!("request/{}/", self.address))?
        {
            // A failure must not lose the requests that have been taken already.
            requests.extend(self.board.take(&key).ok().flatten());
        }
        Ok(requests)
    }
}

impl Route {
    /// Passes a request to the run's server, and waits for as long as that still holds the run.
    pub(crate) fn pass_on(
        &self,
        app: &App,
        head: &Parts,
        body: &[u8],
    ) -> Result<Response, Refusal> {
        let passed = PassedRequest {
            id: secret::random(),
            token_digest: self.token_digest.clone(),
            method: head.method.to_string(),
            path: head.uri.path().to_owned(),
            headers: passed_headers(&head.headers),
            body: String::from_utf8(body.to_vec())
                .map_err(|_| Refusal::invalid("the request is not UTF-8; send JSON"))?,
        };
        app.board.put(
            &format!("request/{}/{}", self.address, passed.id),
            &passed,
            LIFETIME,
        )?;
        let sent = Instant::now();
        loop {
            std::thread::sleep(POLL_INTERVAL);
            let is_held = app.board.get::<String>(&self.run_key)?.is_some();
            if let Some(reply) = app.board.take::<Reply>(&reply_key(&passed.id))? {
                let mut response = Response::builder().status(reply.status);
                for (name, value) in reply.headers {
                    response = response.header(name, value);
                }
                return response.body(reply.body.into()).map_err(Refusal::internal);
            }
            if app.is_stopping() {
                return Err(Refusal::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "this server is stopping; try again",
                ));
            }
            if sent.elapsed() > REPLY_TIMEOUT {
                return Err(Refusal::new(
                    StatusCode::GATEWAY_TIMEOUT,
                    "the server that holds this run gave no answer; look whether the request took effect",
                ));
            }
            if !is_held {
                return match run_id_in(&passed.path) {
                    Some(_) => Err(run_is_over()),
                    None => Ok(ask_for_token(app, head)),
                };
            }
        }
    }
}

/// Answers the requests that other servers pass on, as `site` answers any. It asks the database
/// only while this server has a run.
pub(crate) async fn answer_passed_requests(app: Arc<App>, site: Router) {
    while let Some(relay) = &app.relay {
        tokio::time::sleep(POLL_INTERVAL).await;
        if relay.time_since_announcement().is_none() && app.runs.names().is_empty() {
            continue;
        }
        let worker_app = app.clone();
        let collect = move || {
            worker_app
                .relay
                .as_ref()
                .map_or(Ok(Vec::new()), |relay| relay.collect(&worker_app))
        };
        for passed in run_at_once(collect).await.unwrap_or_default() {
            tokio::spawn(answer(app.clone(), site.clone(), passed));
        }
    }
}

async fn answer(app: Arc<App>, site: Router, passed: PassedRequest) -> Result<(), Refusal> {
    let relayed = Relayed {
        token_digest: passed.token_digest,
    };
    let mut request = Request::builder()
        .method(&*passed.method)
        .uri(passed.path)
        .extension(relayed)
        .header(header::HOST, "localhost");
    for (name, value) in passed.headers {
        request = request.header(name, value);
    }
    let request = request
        .body(Body::from(passed.body))
        .map_err(Refusal::internal)?;
    let Ok(response) = site.oneshot(request).await;
    let (head, body) = response.into_parts();
    let body = to_bytes(body, usize::MAX)
        .await
        .map_err(Refusal::internal)?;
    let reply = Reply {
        status: head.status.as_u16(),
        headers: passed_headers(&head.headers),
        body: String::from_utf8_lossy(&body).into_owned(),
    };
    run_at_once(move || {
        let put = || app.board.put(&reply_key(&passed.id), &reply, LIFETIME);
        let started = Instant::now();
        // The other server waits for this, so it must outlast a restart of the database.
        while put().is_err() && started.elapsed() < LIFETIME {
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    })
    .await
}

/// Returns the id of the run that a runner's request to `path` is about.
pub(crate) fn run_id_in(path: &str) -> Option<&str> {
    Some(path.strip_prefix("/api/runs/")?.split_once('/')?.0)
}

/// Returns the headers that say what a message is, and none that holds a credential.
fn passed_headers(headers: &HeaderMap) -> Vec<(String, String)> {
    let passed = headers.iter().filter(|(name, _)| {
        [header::CONTENT_TYPE, header::ACCEPT].contains(name) || name.as_str().starts_with("mcp-")
    });
    passed
        .filter_map(|(name, value)| Some((name.to_string(), value.to_str().ok()?.to_owned())))
        .collect()
}

fn run_key(name: &str) -> String {
    format!("run/{}", secret::digest(name))
}

fn reply_key(id: &str) -> String {
    format!("reply/{id}")
}
