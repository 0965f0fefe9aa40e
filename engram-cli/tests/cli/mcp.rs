//! `engram mcp` as a client meets it on stdin and stdout.

use std::{
    io::{BufRead, BufReader, Lines, Read, Write},
    net::TcpListener,
    process::{Child, ChildStdout},
};

use serde_json::{Value, json};

use crate::{Sandbox, assert_contains, assert_lacks};

/// The most bytes of a server's instructions that harnesses pass on.
const MAX_INSTRUCTIONS_BYTES: usize = 2000;
/// The most bytes of a tool's reply.
const MAX_REPLY_BYTES: usize = 24_000;
/// The most bytes of the list of all tools, which every session pays for in context.
const MAX_TOOL_LIST_BYTES: usize = 14_000;

pub(crate) const EVERYTHING_ON: (&str, &str) = (
    "MANIFEST.md",
    "---\njournal: on\nreflection: on\nlearn: on\n---\n",
);

/// A client of the older generation of the protocol.
///
/// It takes every line of stdout for the reply to its last request, so a test fails if the server
/// prints anything else there.
pub(crate) struct Client {
    server: Child,
    replies: Lines<BufReader<ChildStdout>>,
    last_id: u32,
}

impl Client {
    /// Starts `engram` with the arguments in `line`, and shakes hands with it.
    pub(crate) fn start(sandbox: &Sandbox, line: &str) -> Self {
        let mut server = sandbox
            .command(line)
            .env("RUST_LOG", "trace")
            .spawn()
            .unwrap();
        let mut client = Self {
            replies: BufReader::new(server.stdout.take().unwrap()).lines(),
            server,
            last_id: 0,
        };
        let params = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": { "name": "tester", "version": "1" },
        });
        let greeting = client.request("initialize", params);
        let length = greeting["instructions"].as_str().unwrap().len();
        assert!(length <= MAX_INSTRUCTIONS_BYTES, "{length} bytes");
        client.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    /// Calls a tool, and returns its reply or the message of its error.
    pub(crate) fn call(&mut self, name: &str, arguments: Value) -> Result<Value, String> {
        let params = json!({ "name": name, "arguments": arguments });
        let result = self.request("tools/call", params);
        let text = result["content"][0]["text"].as_str().unwrap();
        assert!(text.len() <= MAX_REPLY_BYTES, "{} bytes", text.len());
        if result["isError"] == true {
            Err(text.to_owned())
        } else {
            Ok(serde_json::from_str(text).unwrap())
        }
    }

    /// Closes the server's stdin, and checks that it exits cleanly with nothing more to say.
    pub(crate) fn close(mut self) {
        drop(self.server.stdin.take());
        assert_eq!(self.replies.next().map(Result::unwrap), None);
        assert_eq!(self.server.wait().unwrap().code(), Some(0));
    }

    pub(crate) fn tools(&mut self) -> Vec<Value> {
        let list = self.request("tools/list", json!({}));
        list["tools"].as_array().unwrap().clone()
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.last_id += 1;
        let id = self.last_id;
        self.send(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
        let line = self.replies.next().unwrap().unwrap();
        let mut reply: Value = serde_json::from_str(&line).unwrap();
        assert_eq!(reply["id"], id);
        reply["result"].take()
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }
}

/// Returns a note of several pages, whose last line is longer than a page.
fn long_note() -> String {
    "plain filler line\n".repeat(3000) + &"窯".repeat(9000)
}

#[test]
fn the_tool_list_follows_the_manifest_without_a_restart() {
    let sandbox = Sandbox::new(&[]);
    let mut client = Client::start(&sandbox, "mcp");
    assert_eq!(client.tools().len(), 12);

    let (_, manifest) = EVERYTHING_ON;
    sandbox.put("kb/MANIFEST.md", manifest);

    assert_eq!(client.tools()[12]["name"], "journal");
    client.close();
}

#[test]
fn the_tool_list_is_small_and_has_no_references_or_unions() {
    let sandbox = Sandbox::new(&[EVERYTHING_ON]);
    let mut client = Client::start(&sandbox, "mcp");

    let list = client.request("tools/list", json!({})).to_string();

    assert!(list.len() < MAX_TOOL_LIST_BYTES, "{} bytes", list.len());
    for keyword in [
        "$schema",
        "$ref",
        "$defs",
        "anyOf",
        "oneOf",
        "allOf",
        "\"format\"",
    ] {
        assert!(!list.contains(keyword), "{keyword} in {list}");
    }
    client.close();
}

#[test]
fn every_tool_has_all_annotations_and_one_type_for_each_argument() {
    let sandbox = Sandbox::new(&[EVERYTHING_ON]);
    let mut client = Client::start(&sandbox, "mcp");

    for tool in client.tools() {
        assert_eq!(tool["annotations"].as_object().unwrap().len(), 4, "{tool}");
        let schema = &tool["inputSchema"];
        assert_eq!(schema["type"], "object", "{tool}");
        for property in schema["properties"].as_object().unwrap().values() {
            assert!(property["type"].is_string(), "{tool}");
            if property["type"] == "array" {
                assert!(property["items"].is_object(), "{tool}");
            }
        }
    }
    client.close();
}

#[test]
fn a_read_only_server_neither_lists_nor_runs_what_writes() {
    let sandbox = Sandbox::new(&[EVERYTHING_ON]);
    let mut client = Client::start(&sandbox, "mcp --read-only");

    assert_eq!(client.tools().len(), 6);
    let deleted = client.call("delete_engram", json!({ "id": "x" }));
    assert!(deleted.is_err(), "{deleted:?}");
    let fixed = client.call("evolve_engrams", json!({ "fix": true }));
    assert!(fixed.is_err(), "{fixed:?}");
    client.close();
}

#[test]
fn a_write_understands_arguments_that_come_as_strings() {
    let sandbox = Sandbox::new(&[]);
    let mut client = Client::start(&sandbox, "mcp");
    for (title, tags, is_tagged) in [
        ("A", json!("[\"clay\",\"glaze\"]"), true),
        ("B", json!("clay, glaze"), true),
        ("C", json!(null), false),
        ("D", json!(""), false),
    ] {
        let arguments = json!({
            "domain": "kb",
            "title": title,
            "content": "[1, 2]",
            "tags": tags,
            "dry_run": "false",
            "metadata": "{\"salience\":7}",
        });

        client.call("write_engram", arguments).unwrap();

        let text = sandbox.get(&format!("kb/{}.md", title.to_lowercase()));
        assert!(text.contains("salience: 7\n"), "{text}");
        assert!(text.contains("by: tester/1"), "{text}");
        assert!(text.ends_with("\n[1, 2]\n"), "{text}");
        assert_eq!(text.contains("tags: [clay, glaze]"), is_tagged, "{text}");
    }
    client.close();
}

#[test]
fn a_search_understands_a_limit_that_comes_as_a_string() {
    let sandbox = Sandbox::new(&[("a.md", "A"), ("b.md", "B"), ("c.md", "C"), ("d.md", "D")]);
    let mut client = Client::start(&sandbox, "mcp");

    let found = client.call("search_engrams", json!({ "limit": "3" }));

    assert_eq!(found.unwrap()["hits"].as_array().unwrap().len(), 3);
    client.close();
}

#[test]
fn the_search_tool_and_the_list_command_page_alike() {
    let sandbox = Sandbox::new(&[
        ("sea/a.md", ""),
        ("sea/b.md", ""),
        ("sea/c.md", ""),
        ("d.md", ""),
    ]);
    let mut client = Client::start(&sandbox, "mcp");

    let arguments = json!({ "folder": "sea", "limit": 1, "offset": 1 });
    let listing = client.call("search_engrams", arguments).unwrap();

    assert_eq!(listing["engrams"][0]["path"], "sea/b.md");
    assert_eq!(listing["next_offset"], 2);
    assert_eq!(
        listing,
        sandbox.json("list --folder sea --limit 1 --offset 1")
    );
    let unsorted = client
        .call("search_engrams", json!({ "limit": 3 }))
        .unwrap();
    assert_eq!(unsorted["next_offset"], 3);
}

#[test]
fn a_bad_argument_is_named_in_the_error() {
    let sandbox = Sandbox::new(&[]);
    let mut client = Client::start(&sandbox, "mcp");

    for (name, value) in [("limit", "many"), ("domian", "small")] {
        let arguments = json!({ name: value });
        let message = client.call("search_engrams", arguments).unwrap_err();
        assert!(message.contains(&format!("`{name}`")), "{message}");
    }
    client.close();
}

#[test]
fn each_call_is_logged_without_anything_that_the_client_sent() {
    let sandbox = Sandbox::new(&[("a.md", "# Quince\n\nQuince jam")]);
    let mut client = Client::start(&sandbox, "mcp -vvv");
    let mut stderr = client.server.stderr.take().unwrap();
    // The log is read meanwhile, because a full pipe would block the server.
    let reader = std::thread::spawn(move || {
        let mut log = String::new();
        stderr.read_to_string(&mut log).unwrap();
        log
    });

    let query = json!({ "query": "quince" });
    client.call("search_engrams", query).unwrap();
    for (name, arguments) in [
        ("read_engram", json!({ "id": "quince tart" })),
        ("build_context", json!({ "quince": 1 })),
        ("quince", json!({})),
    ] {
        client.call(name, arguments).unwrap_err();
    }
    client.close();

    let log = reader.join().unwrap();
    assert_contains(&log, "tool=\"search_engrams\" outcome=ok milliseconds=");
    assert_contains(&log, "tool=\"read_engram\" outcome=NotFound");
    assert_contains(&log, "tool=\"build_context\" outcome=InvalidInput");
    assert_contains(&log, "tool=\"unknown\" outcome=NotFound");
    assert_eq!(log.matches("tool call").count(), 4, "{log}");
    assert_lacks(&log.to_lowercase(), "quince");
}

#[test]
fn a_note_with_broken_frontmatter_is_found() {
    let sandbox = Sandbox::new(&[("b.md", "---\ntags: [open\n---\nlantern\n")]);
    let mut client = Client::start(&sandbox, "mcp");

    let found = client.call("search_engrams", json!({ "query": "lantern" }));

    assert_eq!(found.unwrap()["hits"][0]["path"], "b.md");
    client.close();
}

#[test]
fn a_long_note_comes_in_pages() {
    let sandbox = Sandbox::new(&[]);
    let mut client = Client::start(&sandbox, "mcp");
    client.call("search_engrams", json!({})).unwrap();
    sandbox.put("kb/long.md", &long_note());

    let mut joined = String::new();
    let mut offset = json!(0);
    while !offset.is_null() {
        let arguments = json!({ "id": "long", "offset": offset });
        let page = client.call("read_engram", arguments).unwrap();
        joined += page["content"].as_str().unwrap();
        offset = page["next_offset"].clone();
    }

    assert_eq!(joined, long_note());
    client.close();
}

#[test]
fn a_long_diff_is_cut_and_says_so() {
    let sandbox = Sandbox::new(&[("long.md", &long_note())]);
    let mut client = Client::start(&sandbox, "mcp");

    let reply = client.call("delete_engram", json!({ "id": "long" }));

    assert!(reply.unwrap()["cut"].is_string());
    client.close();
}

#[test]
fn neither_start_nor_exit_waits_for_the_model() {
    // A hub that never answers stands in for a model that never loads.
    let hub = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut sandbox = Sandbox::new(&[]);
    sandbox.hub = Some(format!("http://{}", hub.local_addr().unwrap()));
    for number in 0..500 {
        sandbox.put(&format!("kb/{number}.md"), "amber");
    }
    let mut client = Client::start(&sandbox, "mcp");

    let found = client.call("search_engrams", json!({ "query": "amber" }));

    let found = found.unwrap();
    assert_eq!(found["mode"], "text");
    assert_eq!(found["hits"].as_array().unwrap().len(), 5);
    let notices = found["notices"].to_string();
    assert!(notices.contains("not ready"), "{notices}");
    client.close();
}

#[test]
fn a_search_does_not_wait_for_the_reranker_to_download() {
    let sandbox = Sandbox::new(&[("kiln.md", "# Kiln\n")]);
    let mut client = Client::start(&sandbox, "mcp");

    let found = client
        .call("search_engrams", json!({ "query": "kiln", "rerank": true }))
        .unwrap();

    assert_eq!(found["hits"][0]["title"], "Kiln");
    assert_contains(
        &found["notices"].to_string(),
        "`engram search --rerank` there fetches it",
    );
}
