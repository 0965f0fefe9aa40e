//! The checks on a request's credential, host, origin, form token and size.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use engram_web::Right;
use serde_json::json;

use crate::support::{Client, Site, assert_lacks};

/// The routes of the pages that are not open to strangers, read from the router's source so that a
/// new one can't be left out.
pub(crate) fn page_routes() -> Vec<(&'static str, &'static str)> {
    let source = include_str!("../../src/router.rs");
    let (_, from_pages) = source.split_once("fn page_routes()").unwrap();
    let (pages, _) = from_pages.split_once("fn api_routes()").unwrap();
    let mut routes = Vec::new();
    for call in pages.split(".route(").skip(1) {
        let path = call.split('"').nth(1).unwrap();
        for (method, mark) in [("GET", "get("), ("POST", "post(")] {
            routes.extend(call.contains(mark).then_some((method, path)));
        }
    }
    routes
}

/// Fills the parts of a route with `domain`, and with an engram and a page of it.
pub(crate) fn path_of(route: &str, domain: &str, engram: &str) -> String {
    route
        .replace("{domain}", domain)
        .replace("{*permalink}", engram)
        .replace("{*page}", "guide.md")
}

const API_ROUTES: [(&str, &str); 6] = [
    ("POST", "/mcp"),
    ("GET", "/mcp"),
    ("POST", "/api/hooks/start"),
    ("POST", "/api/runs"),
    ("POST", "/api/runs/x/renew"),
    ("POST", "/api/runs/x/finish"),
];

fn site() -> Site {
    Site::new()
        .with_account("keeper", &[("kb", Right::Admin)])
        .serve_with(|options| options.hosts = vec!["engram.example".into()])
}

/// Asserts that each route turns away a stranger, a wrong token and `other_client`.
#[track_caller]
fn assert_closed(site: &Site, routes: &[(&str, &str)], other_client: Client) {
    let clients = [
        site.stranger(),
        site.stranger().with_token("engram_wrong"),
        other_client,
    ];
    for (method, path) in routes {
        for client in &clients {
            let reply = client.send(method, path, "application/json", String::new());
            assert_eq!(reply.status, 401, "{method} {path}");
        }
    }
}

/// Sends a valid form with one more header, and returns the status.
fn status_with_header(person: &Client, name: &'static str, value: &str) -> u16 {
    let person = person.with_header(name, value);
    person.post("/maintenance", &[("domain", "kb")]).status
}

#[test]
fn pages_take_a_session_and_no_token() {
    let site = site();
    for (method, route) in page_routes() {
        assert_closed(
            &site,
            &[(method, &path_of(route, "kb", "plum"))],
            site.agent("keeper"),
        );
    }
}

#[test]
fn the_api_takes_a_token_and_no_session() {
    let site = site();
    assert_closed(&site, &API_ROUTES, site.person("keeper"));
}

#[test]
fn the_health_check_takes_no_credential() {
    assert_eq!(site().stranger().get("/health").text, "ok\n");
}

#[test]
fn only_a_known_host_is_served() {
    let site = site();
    let person = site.person("keeper");
    for (host, status) in [
        ("evil.example", 403),
        ("localhost.evil.example", 403),
        ("engram.example", 303),
    ] {
        assert_eq!(status_with_header(&person, "Host", host), status, "{host}");
    }
}

#[test]
fn a_form_is_taken_only_from_this_site() {
    let site = site();
    let person = site.person("keeper");
    for (origin, status) in [
        ("https://evil.example", 403),
        ("http://127.0.0.1:1", 403),
        ("null", 403),
        ("https://engram.example", 303),
        (&site.url, 303),
    ] {
        assert_eq!(
            status_with_header(&person, "Origin", origin),
            status,
            "{origin}"
        );
    }
}

#[test]
fn mcp_refuses_a_foreign_origin() {
    let site = site();
    let agent = site
        .agent("keeper")
        .with_header("Origin", "https://evil.example");
    assert_eq!(agent.list_tools().status, 403);
}

#[test]
fn a_form_with_another_sessions_token_is_refused() {
    let site = site();
    let mut person = site.person("keeper");
    person.csrf_token = site.person("keeper").csrf_token;
    assert_eq!(site.edit_guide(&person, "Forged").status, 403);
}

#[test]
fn a_page_escapes_its_query_and_may_load_nothing() {
    let site = site();
    let page = site
        .person("keeper")
        .get("/?q=%22%3E%3Cscript%3E&tag=%22%3E%3Cscript%3E");
    let policy = page.header("content-security-policy");
    assert!(policy.starts_with("default-src 'none'"), "{policy}");
    assert_lacks(&page.text, "<script>");
}

#[test]
fn a_request_just_under_the_size_limit_is_served() {
    let site = site();
    let content = "word ".repeat(830_000);
    let arguments = json!({ "domain": "kb", "title": "Big", "content": content, "dry_run": true });
    site.agent("keeper")
        .call_tool("write_engram", arguments)
        .assert_served();
}

#[test]
fn a_request_over_the_size_limit_is_refused_before_its_body_is_sent() {
    let site = site();
    let mut socket = TcpStream::connect(site.url.strip_prefix("http://").unwrap()).unwrap();
    let length = 4 * 1024 * 1024 + 1;
    write!(
        socket,
        "POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n\r\n"
    )
    .unwrap();
    let mut start = [0; 12];
    socket.read_exact(&mut start).unwrap();
    assert_eq!(&start, b"HTTP/1.1 413");
}
