//! An HTTP client that acts as a browser, an agent or a runner.

use engram_loop::{PageSection, plumbing::http_client};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use ureq::http::{HeaderMap, Request};

use super::{GIVE_UP_AFTER, GUIDE};

/// A client of one server. It follows no redirect.
#[derive(Clone)]
pub(crate) struct Client {
    url: String,
    headers: Vec<(&'static str, String)>,
    /// The token that goes into each form.
    pub(crate) csrf_token: String,
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) text: String,
    headers: HeaderMap,
}

impl Client {
    pub(crate) fn new(url: &str) -> Self {
        Self {
            url: url.to_owned(),
            headers: Vec::new(),
            csrf_token: String::new(),
        }
    }

    pub(crate) fn with_header(&self, name: &'static str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.push((name, value.into()));
        client
    }

    /// Returns this client as a balancer would send it to the server at `url`.
    pub(crate) fn at(&self, url: &str) -> Self {
        Self {
            url: url.to_owned(),
            ..self.clone()
        }
    }

    pub(crate) fn with_token(&self, token: &str) -> Self {
        self.with_header("Authorization", &format!("Bearer {token}"))
    }

    /// Returns this client's headers as they stand in a request.
    pub(crate) fn header_lines(&self) -> String {
        let lines = self
            .headers
            .iter()
            .map(|(name, value)| format!("{name}: {value}\r\n"));
        lines.collect()
    }

    /// Takes the cookie from the answer to a sign-in, and the forms' token from a page.
    pub(crate) fn with_session_from(&self, sign_in: &Reply) -> Self {
        let mut client = self.with_header("Cookie", sign_in.cookie());
        let page = client.get(GUIDE).text;
        let (_, from_token) = page.split_once("name=\"csrf\" value=\"").unwrap();
        let (token, _) = from_token.split_once('"').unwrap();
        client.csrf_token = token.to_owned();
        client
    }

    pub(crate) fn send(&self, method: &str, path: &str, content_type: &str, body: String) -> Reply {
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url))
            .header("Content-Type", content_type)
            .header("Accept", "application/json, text/event-stream");
        for (name, value) in &self.headers {
            request = request.header(*name, value);
        }
        let request = request.body(body).unwrap();
        let mut response = http_client(&request.uri().to_string(), GIVE_UP_AFTER)
            .run(request)
            .unwrap();
        Reply {
            status: response.status().as_u16(),
            text: response.body_mut().read_to_string().unwrap(),
            headers: response.headers().clone(),
        }
    }

    pub(crate) fn get(&self, path: &str) -> Reply {
        self.send("GET", path, "text/plain", String::new())
    }

    /// Sends a form, with this client's CSRF token added.
    pub(crate) fn post(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        let mut body = format!("csrf={}", self.csrf_token);
        for (name, value) in fields {
            body += &format!("&{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC));
        }
        self.send("POST", path, "application/x-www-form-urlencoded", body)
    }

    /// Sends a form that must be taken, and returns the page that it leads to.
    #[track_caller]
    pub(crate) fn submit(&self, path: &str, fields: &[(&str, &str)]) -> Reply {
        let reply = self.post(path, fields);
        assert_eq!(reply.status, 303, "{}", reply.content());
        self.get(reply.header("location"))
    }

    /// Sends the form that edits a section of [`GUIDE`], based on that version of the section.
    pub(crate) fn edit_section(&self, section: &PageSection, text: &str) -> Reply {
        let version = section.version.to_string();
        let fields = [
            ("action", "edit"),
            ("section", &section.id),
            ("version", &version),
            ("text", text),
        ];
        self.post(GUIDE, &fields)
    }

    pub(crate) fn post_json(&self, path: &str, body: Value) -> Reply {
        self.send("POST", path, "application/json", body.to_string())
    }

    /// Sends one MCP request.
    pub(crate) fn mcp(&self, method: &str, params: Value) -> Reply {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        self.post_json("/mcp", request)
    }

    pub(crate) fn list_tools(&self) -> Reply {
        self.mcp("tools/list", json!({}))
    }

    pub(crate) fn call_tool(&self, name: &str, arguments: Value) -> Reply {
        self.mcp(
            "tools/call",
            json!({ "name": name, "arguments": arguments }),
        )
    }

    pub(crate) fn start_run(&self, kind: &str, domain: &str) -> Reply {
        let wish = json!({ "loop": kind, "domain": domain, "runner": "test", "max_items": 5 });
        self.post_json("/api/runs", wish)
    }

    pub(crate) fn renew_run(&self, id: &str) -> Reply {
        self.post_json(&format!("/api/runs/{id}/renew"), Value::Null)
    }

    pub(crate) fn finish_run(&self, id: &str) -> Reply {
        self.post_json(&format!("/api/runs/{id}/finish"), json!("finished"))
    }
}

impl Reply {
    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    /// Returns the name and the value of the last cookie that the answer sets.
    #[track_caller]
    pub(crate) fn cookie(&self) -> &str {
        let line = self.headers.get_all("set-cookie").iter().next_back();
        let line = line.unwrap_or_else(|| panic!("no cookie is set: {}", self.content()));
        line.to_str().unwrap().split(';').next().unwrap()
    }

    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    /// Returns a page's content without its frame, which differs in each answer.
    pub(crate) fn content(&self) -> &str {
        let from_main = self.text.rsplit("<main").next().unwrap();
        from_main.split("</main>").next().unwrap()
    }

    /// Returns the value of the first field called `name` in the page's content.
    #[track_caller]
    pub(crate) fn field(&self, name: &str) -> String {
        let value = between(self.content(), &format!("name=\"{name}\" value=\""), "\"");
        value.replace("&#38;", "&")
    }

    /// Returns the first token or link that the page's receipt shows.
    #[track_caller]
    pub(crate) fn secret(&self) -> &str {
        between(&self.text, "data-select>", "<")
    }

    /// Returns whether the request was carried out. A tool's error comes with the status 200.
    pub(crate) fn is_served(&self) -> bool {
        self.status < 400 && !self.text.contains("\"isError\":true")
    }

    #[track_caller]
    pub(crate) fn assert_served(&self) {
        assert!(self.is_served(), "{self:?}");
    }

    #[track_caller]
    pub(crate) fn assert_refused(&self) {
        assert!(!self.is_served(), "{self:?}");
    }
}

#[track_caller]
fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    let Some((_, rest)) = text.split_once(start) else {
        panic!("{start} is missing from:\n{text}");
    };
    rest.split(end).next().unwrap()
}
