//! Observes the MCP tools: what their schemas mean, and the fields of their replies.

use serde_json::{Value, json};

use super::{
    process::Process,
    recording::assert_keeps_releases,
    studio::{studio, text_at},
    surface::Surface,
};
use crate::Sandbox;

/// This many lines are more than one page of a reply, and their links more than a whole reply.
const LONG_NOTE_LINES: usize = 1000;

/// This many journal lines are more than one page of a list.
const LONG_LIST: usize = 70;

/// The first release gave these hints, which promised less than the tools can do.
const CORRECTED_HINTS: [(&str, &str); 4] = [
    ("mcp evolve_engrams", "destructiveHint false"),
    ("mcp journal", "destructiveHint false"),
    ("mcp reflect", "idempotentHint true"),
    ("mcp reflect", "readOnlyHint true"),
];

#[test]
fn every_released_tool_and_argument_is_offered() {
    let manifest = "---\njournal: on\nreflection: on\nlearn: on\n---\n";
    let sandbox = Sandbox::new(&[("MANIFEST.md", manifest)]);
    let mut surface = Surface::default();
    for line in ["mcp", "mcp --read-only"] {
        let list = Client::start(&sandbox, line).request("tools/list", json!({}));
        for tool in list["tools"].as_array().unwrap() {
            let subject = format!("{line} {}", text_at(tool, "/name"));
            add_schema(&mut surface, &subject, &tool["inputSchema"]);
            for (hint, value) in tool["annotations"].as_object().unwrap() {
                surface.add(&subject, &format!("{hint} {value}"));
            }
        }
    }
    for (subject, hint) in CORRECTED_HINTS {
        surface.add(subject, hint);
    }
    assert_keeps_releases("tools.txt", &surface);
}

/// Adds what a schema accepts, and leaves out how it is worded.
fn add_schema(surface: &mut Surface, subject: &str, schema: &Value) {
    for name in one_or_many(&schema["type"]) {
        surface.add(subject, name.as_str().unwrap());
    }
    for value in one_or_many(&schema["enum"]) {
        surface.require(subject, "a listed value");
        surface.add(subject, &format!("can be {value}"));
    }
    for name in one_or_many(&schema["required"]) {
        surface.require(subject, name.as_str().unwrap());
    }
    if let Some(items) = schema.get("items") {
        add_schema(surface, &format!("{subject}[]"), items);
    }
    if let Some(properties) = schema["properties"].as_object() {
        for (name, property) in properties {
            add_schema(surface, &format!("{subject}.{name}"), property);
        }
    }
}

fn one_or_many(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        single => std::slice::from_ref(single),
    }
}

#[test]
fn a_derived_schema_means_the_same_as_a_plain_one() {
    let plain = json!({ "type": "integer" });
    let derived = json!({ "type": ["integer", "null"], "format": "uint", "minimum": 0 });
    let mut released = Surface::default();
    let mut current = Surface::default();

    add_schema(&mut released, "limit", &plain);
    add_schema(&mut current, "limit", &derived);

    assert_eq!(current.breaks(&released), Vec::<String>::new());
}

#[test]
fn tools_keep_the_fields_of_their_replies() {
    let sandbox = studio();
    let mut client = Client::start(&sandbox, "mcp");
    read_engrams(&mut client);
    learn(&mut client);
    reflect(&mut client);
    change_engrams(&mut client);
    read_in_pages(&mut client, &sandbox);
    assert_keeps_releases("tool-replies.txt", &client.surface);
}

fn read_engrams(client: &mut Client) {
    client.call("list_domains", json!({}));
    client.call("search_engrams", json!({ "query": "cone" }));
    for id in ["Gas kiln", "Electric kiln", "broken.md"] {
        client.call("read_engram", json!({ "id": id }));
    }
    client.call("build_context", json!({ "id": "Gas kiln" }));
    client.call("evolve_engrams", json!({}));
    client.call("evolve_engrams", json!({ "rules": ["unresolved-link"] }));
}

fn learn(client: &mut Client) {
    let overview = client.call("learn", json!({}));
    let proposal = text_at(&overview, "/domains/0/proposals/0/id");
    let activity = client.call("learn", json!({ "action": "activity" }));
    let cited = text_at(&activity, "/activity/0/id");
    let calls = [
        json!({ "action": "word", "id": proposal, "text": "No flattery." }),
        json!({ "action": "suggest", "text": "Warm the kiln slowly", "cites": [cited] }),
        json!({ "action": "helped", "id": "Vents" }),
        json!({ "action": "unhelpful", "id": "Vents" }),
        json!({ "action": "contradicted", "id": "Gas kiln" }),
        json!({ "action": "answer", "id": "Vents", "text": "Open them" }),
        json!({ "action": "pass", "id": "Vents" }),
        json!({}),
    ];
    for arguments in calls {
        client.call("learn", arguments);
    }
}

fn reflect(client: &mut Client) {
    client.call("reflect", json!({}));
    let question = json!({ "page": "guide", "section": "Stacking", "text": "Which wash?" });
    client.call("discuss", question);
    client.call("reflect", json!({ "page": "guide" }));
    let section = json!({
        "page": "guide",
        "section": "Firing",
        "content": "We fire hot.",
        "sources": ["Gas kiln"],
    });
    client.call("write_reflection", section);
}

fn change_engrams(client: &mut Client) {
    let similar = json!({ "domain": "kb", "title": "Tenmoku", "content": "It needs more iron" });
    client.call("write_engram", similar);
    let content = "- [fact] Celadon needs iron\n- relates_to [[Nowhere]]";
    let changes = [
        (
            "write_engram",
            json!({ "domain": "kb", "title": "Celadon", "content": content }),
        ),
        (
            "edit_engram",
            json!({ "id": "Celadon", "append": "- [tip] Sieve it twice" }),
        ),
        (
            "split_engram",
            json!({ "id": "Celadon", "title": "Sieving", "lines": ["Sieve"] }),
        ),
        (
            "supersede_engram",
            json!({ "id": "Sieving", "title": "Blending", "content": "- [tip] Blend it" }),
        ),
        (
            "move_engram",
            json!({ "id": "Blending", "title": "Mixing" }),
        ),
        ("evolve_engrams", json!({ "fix": true })),
        ("journal", json!({ "next": "Unload the kiln shelves" })),
        ("journal", json!({ "settle": "Buy clay", "as": "lesson" })),
    ];
    for (tool, arguments) in changes {
        let mut dry_run = arguments.clone();
        dry_run["dry_run"] = json!(true);
        client.call(tool, dry_run);
        client.call(tool, arguments);
    }
    let deleted = client.call("delete_engram", json!({ "id": "Mixing" }));
    client.call("undo_change", json!({ "change": deleted["change"] }));
}

/// Draws out the fields that only a reply with more to come has.
fn read_in_pages(client: &mut Client, sandbox: &Sandbox) {
    let long_note = "- relates_to [[Vents]]\n".repeat(LONG_NOTE_LINES);
    sandbox.put("kb/long.md", &long_note);
    sandbox.put("kb/reflections/long.md", &long_note);
    let mut journal = String::new();
    for number in 0..LONG_LIST {
        journal += &format!("## 09:00 tool/1\n\n- Learned: Shelf {number} is warped\n\n");
    }
    sandbox.put("kb/journal/2026-11-30.md", &journal);

    // A fresh server is sure to see the files that were just written.
    client.process = Client::start(sandbox, "mcp").process;
    client.call("read_engram", json!({ "id": "long.md" }));
    client.call("reflect", json!({ "page": "long" }));
    client.call("learn", json!({ "action": "activity" }));
}

/// Calls tools over stdio, and gathers their replies.
struct Client {
    process: Process,
    surface: Surface,
}

impl Client {
    fn start(sandbox: &Sandbox, line: &str) -> Self {
        let mut client = Self {
            process: Process::start(sandbox, line),
            surface: Surface::default(),
        };
        let hello = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": {},
            "clientInfo": { "name": "tester", "version": "1" },
        });
        client.request("initialize", hello);
        let initialized = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
        client.process.write_json(&initialized);
        client
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        let request = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        self.process.write_json(&request);
        self.process.read_json()["result"].take()
    }

    /// Calls a tool, and files its reply under its name and its action, if it has one.
    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let source = match arguments["action"].as_str() {
            Some(action) => format!("{tool} {action}"),
            None => tool.to_owned(),
        };
        let result = self.request(
            "tools/call",
            json!({ "name": tool, "arguments": arguments }),
        );
        let text = text_at(&result, "/content/0/text");
        let Ok(reply) = serde_json::from_str(&text) else {
            panic!("{tool} refuses {arguments}: {text}");
        };
        self.surface.add_json(&source, &reply);
        reply
    }
}
