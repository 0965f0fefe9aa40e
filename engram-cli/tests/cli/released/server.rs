//! Starts `engram serve` on loopback, and sends it requests.

use serde_json::Value;
use ureq::{Agent, http::Request};

use super::process::Process;
use crate::Sandbox;

/// A running server and one visitor of it.
pub(crate) struct Server {
    /// The link that the server printed. Without accounts, it signs a person in.
    pub(crate) link: String,
    origin: String,
    /// The session cookie, once a reply has set one.
    cookie: Option<String>,
    _process: Process,
}

pub(crate) struct Reply {
    pub(crate) status: u16,
    /// Where a redirect leads, or else the empty string.
    pub(crate) location: String,
    pub(crate) body: String,
}

impl Server {
    pub(crate) fn start(sandbox: &Sandbox) -> Self {
        let mut process = Process::start(sandbox, "serve --listen 127.0.0.1:0 --json");
        let started = process.read_json();
        Self {
            link: started["link"].as_str().unwrap().to_owned(),
            origin: format!("http://{}", started["listen"].as_str().unwrap()),
            cookie: None,
            _process: process,
        }
    }

    pub(crate) fn get(&mut self, path: &str) -> Reply {
        self.send("GET", path, &[], "")
    }

    /// Posts a form whose fields are URL-encoded already.
    pub(crate) fn post_form(&mut self, path: &str, fields: &str) -> Reply {
        let headers = [("Content-Type", "application/x-www-form-urlencoded")];
        self.send("POST", path, &headers, fields)
    }

    pub(crate) fn post_json(&mut self, path: &str, token: &str, body: &Value) -> Reply {
        let authorization = format!("Bearer {token}");
        let headers = [
            ("Authorization", authorization.as_str()),
            ("Content-Type", "application/json"),
            ("Accept", "application/json, text/event-stream"),
        ];
        self.send("POST", path, &headers, &body.to_string())
    }

    fn send(&mut self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Reply {
        let url = format!("{}{path}", self.origin);
        let mut request = Request::builder().method(method).uri(url);
        for (name, value) in headers {
            request = request.header(*name, *value);
        }
        if let Some(cookie) = &self.cookie {
            request = request.header("Cookie", cookie);
        }
        let agent = Agent::config_builder()
            .proxy(None)
            .max_redirects(0)
            .http_status_as_error(false)
            .build()
            .new_agent();
        let mut response = agent.run(request.body(body).unwrap()).unwrap();

        let header = |name| response.headers().get(name)?.to_str().ok();
        if let Some(cookie) = header("Set-Cookie") {
            self.cookie = cookie.split(';').next().map(str::to_owned);
        }
        Reply {
            status: response.status().as_u16(),
            location: header("Location").unwrap_or_default().to_owned(),
            body: response.body_mut().read_to_string().unwrap(),
        }
    }
}
