//! What each right gives over MCP.

use engram_web::Right::{self, Curate, Read, Write};
use serde_json::{Value, json};

use super::role::{Role, assert_vault_seems_absent};
use crate::support::assert_lacks;

/// The engram that was moved out of the private domain.
const MOVED: &str = "engram://kb/moved";

/// A call of a tool, and the least right with which it is served.
struct Call {
    right: Right,
    tool: &'static str,
    arguments: Value,
}

pub(super) fn check(role: &Role) {
    // The vault's last change also touched `kb`.
    let undo = json!({ "change": last_change(role, "vault") });
    assert_lacks(&role.agent.call_tool("undo_change", undo).text, "vault");

    role.expect_served(role.agent.call_tool("list_domains", json!({})));
    let mut tried = vec!["list_domains", "undo_change"];
    for call in calls() {
        tried.push(call.tool);
        check_call(role, call);
    }
    let undo = json!({ "change": last_change(role, "kb") });
    role.expect_served_from(Write, role.agent.call_tool("undo_change", undo));

    check_that_no_tool_was_left_out(role, &tried);
    check_private_domain(role);
}

/// Returns the calls in an order in which each finds the engrams that it names.
fn calls() -> Vec<Call> {
    let call = |right, tool, arguments| Call {
        right,
        tool,
        arguments,
    };
    let kiln = "- [fact] It fires at cone six\n- [tip] Gloves";
    vec![
        call(
            Read,
            "search_engrams",
            json!({ "query": "fires at cone six" }),
        ),
        call(Read, "read_engram", json!({ "id": "plum" })),
        call(Read, "build_context", json!({ "id": "plum" })),
        call(Read, "evolve_engrams", json!({})),
        call(Read, "reflect", json!({ "page": "guide" })),
        call(Curate, "reflect", json!({})),
        call(Write, "evolve_engrams", json!({ "fix": true })),
        call(
            Write,
            "write_engram",
            json!({ "domain": "kb", "title": "Kiln", "content": kiln }),
        ),
        call(
            Write,
            "edit_engram",
            json!({ "id": MOVED, "append": "- [fact] New" }),
        ),
        call(
            Write,
            "split_engram",
            json!({ "id": "Kiln", "title": "Safety", "lines": ["Gloves"] }),
        ),
        call(
            Write,
            "supersede_engram",
            json!({ "id": "Kiln", "title": "Gas", "content": "Cone ten" }),
        ),
        call(
            Write,
            "move_engram",
            json!({ "id": "Gas", "title": "Gas kiln" }),
        ),
        call(
            Write,
            "journal",
            json!({ "next": "Order more cobalt carbonate" }),
        ),
        call(Write, "learn", json!({})),
        call(Write, "learn", json!({ "action": "activity" })),
        call(
            Curate,
            "write_reflection",
            json!({ "page": "more", "section": "New", "content": "Text", "sources": [MOVED] }),
        ),
        call(
            Curate,
            "discuss",
            json!({ "page": "guide", "section": "Firing", "text": "Is that so?" }),
        ),
        call(Write, "delete_engram", json!({ "id": MOVED })),
    ]
}

fn check_call(role: &Role, call: Call) {
    let names_plum = call.arguments.to_string().contains("plum");
    let reply = role.agent.call_tool(call.tool, call.arguments);
    if names_plum && !role.has(Read) {
        // The error may repeat the id that was asked for, which is no leak.
        reply.assert_refused();
    } else {
        role.expect_served_from(call.right, reply);
    }
}

fn check_that_no_tool_was_left_out(role: &Role, tried: &[&str]) {
    let listing = role.expect_served(role.agent.list_tools()).json();
    for tool in listing["result"]["tools"].as_array().unwrap() {
        let name = tool["name"].as_str().unwrap();
        assert!(tried.contains(&name), "no call tries {name}");
    }
}

fn check_private_domain(role: &Role) {
    for (tool, arguments) in [
        ("search_engrams", json!({ "domains": ["DOMAIN"] })),
        ("read_engram", json!({ "id": "engram://DOMAIN/zebra" })),
        ("evolve_engrams", json!({ "domains": ["DOMAIN"] })),
        (
            "write_engram",
            json!({ "domain": "DOMAIN", "title": "T", "content": "c" }),
        ),
        (
            "move_engram",
            json!({ "id": "plum", "to_domain": "DOMAIN" }),
        ),
        ("reflect", json!({ "domain": "DOMAIN", "page": "guide" })),
        ("learn", json!({ "domain": "DOMAIN" })),
    ] {
        assert_vault_seems_absent(|domain| {
            let arguments = arguments.to_string().replace("DOMAIN", domain);
            role.agent
                .call_tool(tool, serde_json::from_str(&arguments).unwrap())
        });
    }

    let file = role.site.path("vault/zebra.md");
    let reply = role.agent.call_tool("read_engram", json!({ "id": file }));
    reply.assert_refused();
    assert_lacks(&reply.text, "Zebra");
}

fn last_change(role: &Role, domain: &str) -> String {
    let changes = role.site.memory().log(&[domain.into()], None, 1);
    changes.unwrap().remove(0).change
}
