//! What the log holds, and what it never holds.
//!
//! All tests of this binary share one log, so each looks for its own account and its own words.

use std::{
    io::{self, Write},
    sync::{Mutex, Once},
};

use engram_web::Right;
use serde_json::json;
use tracing::Level;
use tracing_subscriber::{filter::Targets, layer::SubscriberExt, util::SubscriberInitExt};

use crate::support::{GUIDE, PASSWORD, Site, assert_contains, assert_lacks};

static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Returns a site, and makes sure that the log takes the events of engram's crates at any level.
fn logged_site() -> Site {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        tracing_subscriber::registry()
            .with(tracing_subscriber::fmt::layer().with_writer(|| LogWriter))
            .with(Targets::new().with_target("engram", Level::TRACE))
            .init();
    });
    Site::new()
}

fn log() -> String {
    String::from_utf8_lossy(&LOG.lock().unwrap()).into_owned()
}

/// Returns the fields of the account's requests, without the time that each took.
fn requests_of(account: &str) -> Vec<String> {
    let mut requests = Vec::new();
    for line in log().lines() {
        if let Some(line) = line.strip_suffix(&format!(" account={account}")) {
            let (_, fields) = line
                .split_once("INFO engram_web::request_log: request ")
                .unwrap();
            let (fields, milliseconds) = fields.split_once(" ms=").unwrap();
            assert!(milliseconds.parse::<u64>().is_ok(), "{line}");
            requests.push(fields.to_owned());
        }
    }
    requests
}

#[test]
fn a_request_is_logged_with_its_method_route_status_and_account() {
    let site = logged_site()
        .with_account("logged", &[("kb", Right::Read)])
        .serve();
    let person = site.person("logged");
    person.get("/engrams/kb/nothing");
    person.post("/maintenance", &[("domain", "kb")]);
    site.agent("logged").list_tools();

    assert_eq!(
        requests_of("logged"),
        [
            "method=POST route=/sign-in status=303",
            "method=GET route=/pages/{domain}/{*page} status=200",
            "method=GET route=/engrams/{domain}/{*permalink} status=404",
            "method=POST route=/maintenance status=403",
            "method=POST route=/mcp status=200",
        ]
    );
}

#[test]
fn a_strangers_request_for_no_route_is_logged_without_its_path() {
    let site = logged_site().serve();
    site.stranger()
        .send("PATCH", "/medlar", "text/plain", String::new());
    assert_contains(
        &requests_of("-").join("\n"),
        "method=PATCH route=- status=404",
    );
    assert_lacks(&log(), "medlar");
}

#[test]
fn the_sign_in_code_is_never_logged() {
    let site = logged_site().serve();
    let link = site.link.strip_prefix(&site.url).unwrap();
    assert_eq!(site.stranger().get(link).status, 303);
    let (_, code) = link.split_once("code=").unwrap();
    assert_lacks(&log(), code);
}

#[test]
fn no_credential_query_prompt_or_note_text_is_logged() {
    let site = logged_site()
        .with_account("discreet", &[("kb", Right::Write)])
        .serve();
    let person = site.person("discreet");
    let agent = site.agent("discreet");
    let note = json!({ "domain": "kb", "title": "Quince", "content": "Quince ripens late" });
    agent.call_tool("write_engram", note).assert_served();
    agent
        .call_tool("search_engrams", json!({ "query": "quince" }))
        .assert_served();
    agent
        .call_tool("read_engram", json!({ "id": "quince jelly" }))
        .assert_refused();
    let prompt = json!({ "session_id": "s", "prompt": "when does quince ripen" });
    agent.post_json("/api/hooks/prompt", prompt).assert_served();
    person.get("/?q=quince").assert_served();
    person.get("/engrams/kb/quince").assert_served();
    person
        .post(GUIDE, &[("section", "Firing"), ("text", "Quince?")])
        .assert_served();
    site.stranger()
        .post("/sign-in", &[("name", "quince"), ("password", "quince")]);
    site.stranger().with_token("engram_quince").list_tools();

    let log = log().to_lowercase();
    assert_contains(&log, "account=discreet");
    let cookie_line = person.header_lines();
    let (_, cookie) = cookie_line.trim().split_once('=').unwrap();
    for secret in [
        "quince",
        PASSWORD,
        &site.tokens["discreet"],
        cookie,
        &person.csrf_token,
    ] {
        assert_lacks(&log, secret);
    }
}
