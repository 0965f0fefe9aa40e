//! A stand-in for GitHub's API of pull requests, on loopback.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
    thread,
};

use serde_json::{Value, json};

pub(crate) const REPOSITORY: &str = "o/r";
/// Requests for this repository are redirected to [`REPOSITORY`].
pub(crate) const FORMER_NAME: &str = "o/former";
/// Requests for this repository meet a rate limit that ends in the year 2100.
pub(crate) const RATE_LIMITED: &str = "o/limited";
const RATE_LIMIT_HEADERS: &str = "x-ratelimit-remaining: 0\r\nx-ratelimit-reset: 4102444810";
pub(crate) const TOKEN: &str = "token";
/// What the head of every request must have, in lower case.
const REQUIRED_IN_HEAD: [&str; 4] = [
    " /repos/o/r/pulls",
    "authorization: bearer token",
    "user-agent: ",
    "x-github-api-version: 2022-11-28",
];

/// A server that knows one repository, which has at most one open pull request.
pub(crate) struct GitHub {
    pub(crate) url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    requests_seen: usize,
    pull_request: Option<Value>,
}

struct Request {
    /// The request line and the headers, in lower case.
    head: String,
    body: Value,
}

impl GitHub {
    pub(crate) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State::default()));
        let served_state = Arc::clone(&state);
        thread::spawn(move || {
            for stream in listener.incoming() {
                let stream = stream.unwrap();
                let request = Request::read(&stream);
                let path = request.head.split(' ').nth(1).unwrap();
                if path.contains(FORMER_NAME) {
                    let location = format!("Location: {}", path.replace(FORMER_NAME, REPOSITORY));
                    write_response(&stream, 307, &location, "");
                } else if path.contains(RATE_LIMITED) {
                    write_response(&stream, 403, RATE_LIMIT_HEADERS, "");
                } else {
                    let (status, body) = served_state.lock().unwrap().answer(&request);
                    write_response(&stream, status, "Retry-After: 0", &body.to_string());
                }
            }
        });
        Self { url, state }
    }

    /// Closes the open pull request without merging it, and returns it.
    pub(crate) fn close_pull_request(&self) -> Value {
        self.state.lock().unwrap().pull_request.take().unwrap()
    }
}

impl State {
    /// Returns the status and the body of the response.
    fn answer(&mut self, request: &Request) -> (u16, Value) {
        self.requests_seen += 1;
        if !REQUIRED_IN_HEAD
            .iter()
            .all(|part| request.head.contains(part))
        {
            return (400, json!({}));
        }
        // The first request meets the rate limit, so that every test also covers the retry.
        if self.requests_seen == 1 {
            return (429, json!({}));
        }
        let method = request.head.split(' ').next().unwrap();
        match (method, &mut self.pull_request) {
            ("get", open) => (200, json!(open.as_slice())),
            ("post", Some(_)) => {
                let error = json!({ "message": "A pull request already exists for o" });
                (422, json!({ "errors": [error] }))
            }
            ("post", None) => {
                let opened = json!({
                    "number": 1,
                    "html_url": "https://github.example/1",
                    "head": { "ref": request.body["head"] },
                    "base": request.body["base"],
                    "body": request.body["body"],
                });
                self.pull_request = Some(opened.clone());
                (201, opened)
            }
            (_, Some(open)) => {
                open["body"] = request.body["body"].clone();
                (200, open.clone())
            }
            (_, None) => (404, json!({})),
        }
    }
}

impl Request {
    fn read(stream: &TcpStream) -> Self {
        let mut reader = BufReader::new(stream);
        let mut head = String::new();
        let mut length = 0;
        for line in reader.by_ref().lines() {
            let line = line.unwrap().to_lowercase();
            if line.is_empty() {
                break;
            }
            if let Some(value) = line.strip_prefix("content-length: ") {
                length = value.parse().unwrap();
            }
            head += &line;
            head.push('\n');
        }
        let mut body = vec![0; length];
        reader.read_exact(&mut body).unwrap();
        Self {
            head,
            body: serde_json::from_slice(&body).unwrap_or_default(),
        }
    }
}

fn write_response(mut stream: &TcpStream, status: u16, headers: &str, body: &str) {
    let response = format!(
        "HTTP/1.1 {status} X\r\nConnection: close\r\n{headers}\r\n\
         Content-Length: {}\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(response.as_bytes()).unwrap();
}
