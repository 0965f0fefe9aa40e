use std::{
    io::{BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout},
};

use serde_json::{Value, json};

use crate::Sandbox;

/// A client of the older generation, which holds every line of stdout to be a reply to its last request.
pub(crate) struct Client {
    server: Child,
    replies: Lines<BufReader<ChildStdout>>,
    id: u32,
}

impl Client {
    pub(crate) fn start(sandbox: &Sandbox, line: &str) -> Self {
        let mut server = sandbox
            .command(line)
            .env("RUST_LOG", "trace")
            .spawn()
            .unwrap();
        let mut client = Self {
            replies: BufReader::new(server.stdout.take().unwrap()).lines(),
            server,
            id: 0,
        };
        let hello = client.request("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "tester", "version": "1" } }));
        assert!(hello["instructions"].as_str().unwrap().len() <= 2000);
        client.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.id += 1;
        self.send(json!({ "jsonrpc": "2.0", "id": self.id, "method": method, "params": params }));
        let mut reply: Value =
            serde_json::from_str(&self.replies.next().unwrap().unwrap()).unwrap();
        assert_eq!(reply["id"], self.id);
        reply["result"].take()
    }

    pub(crate) fn call(&mut self, name: &str, arguments: Value) -> Result<Value, String> {
        let result = self.request(
            "tools/call",
            json!({ "name": name, "arguments": arguments }),
        );
        let text = result["content"][0]["text"].as_str().unwrap();
        assert!(text.len() <= 24_000);
        if result["isError"] == true {
            Err(text.to_owned())
        } else {
            Ok(serde_json::from_str(text).unwrap())
        }
    }

    pub(crate) fn close(mut self) {
        drop(self.server.stdin.take());
        assert!(self.replies.next().is_none() && self.server.wait().unwrap().success());
    }
}

#[test]
fn m2_schemas_are_flat_and_small() {
    let sandbox = Sandbox::new(&[]);
    let mut client = Client::start(&sandbox, "mcp");
    assert_eq!(
        client.request("tools/list", json!({}))["tools"]
            .as_array()
            .unwrap()
            .len(),
        12
    );
    sandbox.put(
        "kb/MANIFEST.md",
        "---\njournal: on\nreflection: on\nlearn: on\n---\n",
    );
    let list = client.request("tools/list", json!({}));
    assert!(list.to_string().len() < 12_000 && list["tools"][12]["name"] == "journal");
    [
        "$schema",
        "$ref",
        "$defs",
        "anyOf",
        "oneOf",
        "allOf",
        "\"format\"",
    ]
    .iter()
    .for_each(|word| assert!(!list.to_string().contains(word)));
    for tool in list["tools"].as_array().unwrap() {
        assert!(
            tool["inputSchema"]["type"] == "object"
                && tool["annotations"].as_object().unwrap().len() == 4
        );
        let mut properties = tool["inputSchema"]["properties"]
            .as_object()
            .unwrap()
            .values();
        assert!(properties.all(|property| property["type"].is_string()
            && (property["type"] != "array" || property["items"].is_object())));
    }
    let mut reader = Client::start(&sandbox, "mcp --read-only");
    assert_eq!(
        reader.request("tools/list", json!({}))["tools"]
            .as_array()
            .unwrap()
            .len(),
        6
    );
    assert!(
        reader.call("delete_engram", json!({ "id": "x" })).is_err()
            && reader
                .call("evolve_engrams", json!({ "fix": true }))
                .is_err()
    );
    [client, reader].into_iter().for_each(Client::close);
}

#[test]
fn m1_stringified_arguments_are_understood() {
    let sandbox = Sandbox::new(&[]);
    let mut client = Client::start(&sandbox, "mcp");
    for (title, tags) in [
        ("A", json!("[\"clay\",\"glaze\"]")),
        ("B", json!("clay, glaze")),
        ("C", json!(null)),
        ("D", json!("")),
    ] {
        let arguments = json!({ "domain": "kb", "title": title, "content": "[1, 2]", "tags": tags, "dry_run": "false", "metadata": "{\"salience\":7}" });
        client.call("write_engram", arguments).unwrap();
        let text = sandbox.get(&format!("kb/{}.md", title.to_lowercase()));
        assert!(
            text.contains("salience: 7\n")
                && text.contains("by: tester/1")
                && text.ends_with("\n[1, 2]\n")
        );
        assert_eq!(text.contains("tags: [clay, glaze]"), title < "C");
    }
    assert_eq!(
        client
            .call("search_engrams", json!({ "limit": "3" }))
            .unwrap()["hits"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
    assert!(
        client
            .call("search_engrams", json!({ "limit": "many" }))
            .unwrap_err()
            .contains("`limit`")
    );
    assert!(
        client
            .call("search_engrams", json!({ "domian": "small" }))
            .unwrap_err()
            .contains("`domian`")
    );
    client.close();
}

#[test]
fn m3_m4_a_long_note_comes_in_pages() {
    let long = "plain filler line\n".repeat(3000) + &"窯".repeat(9000);
    let sandbox = Sandbox::new(&[("b.md", "---\ntags: [open\n---\nlantern\n")]);
    let mut client = Client::start(&sandbox, "mcp");
    assert_eq!(
        client
            .call("search_engrams", json!({ "query": "lantern" }))
            .unwrap()["hits"][0]["path"],
        "b.md"
    );
    sandbox.put("kb/long.md", &long);
    let (mut joined, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let page = client
            .call("read_engram", json!({ "id": "long", "offset": offset }))
            .unwrap();
        joined += page["content"].as_str().unwrap();
        offset = page["next_offset"].clone();
    }
    assert_eq!(joined, long);
    assert!(
        client
            .call("delete_engram", json!({ "id": "long" }))
            .unwrap()["cut"]
            .is_string()
    );
    client.close();
}

/// The stand-in for a model that never loads is a hub that never answers.
#[test]
fn f1_f2_neither_start_nor_exit_waits_for_the_model() {
    let (sandbox, hub) = (
        Sandbox::new(&[]),
        std::net::TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    (0..500).for_each(|n| sandbox.put(&format!("kb/{n}.md"), "amber"));
    let sandbox = Sandbox {
        hub: Some(format!("http://{}", hub.local_addr().unwrap())),
        ..sandbox
    };
    let mut client = Client::start(&sandbox, "mcp");
    let found = client
        .call("search_engrams", json!({ "query": "amber" }))
        .unwrap();
    assert!(
        found["mode"] == "text"
            && found["hits"][4].is_object()
            && found["notices"].to_string().contains("not ready")
    );
    client.close();
}
