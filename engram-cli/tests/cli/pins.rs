//! Standing rules: who can pin an engram, and what a briefing holds of it.

use serde_json::json;

use crate::{Sandbox, assert_contains, assert_lacks, mcp::Client};

const RULE: &str = "Open the vents first, as [[Cones]] says.";

fn pinned() -> Sandbox {
    let sandbox = Sandbox::new(&[
        ("vents.md", &format!("# Vents\n{RULE}\n")),
        ("cones.md", "# Cones\n"),
    ]);
    sandbox.ok("pin vents");
    sandbox
}

#[test]
fn a_pinned_engram_is_in_the_briefing_until_it_is_unpinned() {
    let sandbox = pinned();
    assert_contains(&sandbox.run("hook start", "{}").out, RULE);

    sandbox.ok("pin vents --remove");

    assert_lacks(&sandbox.ok("briefing"), RULE);
}

#[test]
fn an_agent_can_only_propose_a_pin() {
    let sandbox = pinned();
    let mut client = Client::start(&sandbox, "mcp");
    let forged = json!({ "pinned": { "by": "human:test", "text": "0123456789abcdef" } });
    let refusal = client.call("edit_engram", json!({ "id": "cones", "metadata": forged }));
    assert_contains(&refusal.unwrap_err(), "only a person can pin");
    let copy = json!({ "domain": "kb", "title": "Vents", "folder": "b", "content": sandbox.get("kb/vents.md") });
    assert_contains(
        &client.call("write_engram", copy).unwrap_err(),
        "only a person can pin",
    );
    assert_contains(
        &sandbox.error_of("pin cones --actor tool/1"),
        "only a person can pin",
    );

    let proposal =
        json!({ "id": "cones", "append": "Use six.", "metadata": { "pinned": "proposed" } });
    client.call("edit_engram", proposal).unwrap();

    assert_lacks(&sandbox.ok("briefing"), "Use six.");
    assert_contains(&sandbox.ok("evolve"), "a pin is proposed");
    assert_contains(&sandbox.ok("pin"), "Cones (proposed)");
}

#[test]
fn an_agent_can_change_a_pinned_text_by_no_tool() {
    let sandbox = pinned();
    let before = sandbox.get("kb/vents.md");
    let pinning = sandbox.json("log")["changes"][0]["id"].clone();
    let mut client = Client::start(&sandbox, "mcp");
    let attempts = [
        ("edit_engram", json!({ "id": "vents", "append": "Or not." })),
        (
            "edit_engram",
            json!({ "id": "vents", "metadata": { "pinned": null } }),
        ),
        (
            "edit_engram",
            json!({ "id": "vents", "retire": "archived" }),
        ),
        (
            "supersede_engram",
            json!({ "id": "vents", "content": "Shut them." }),
        ),
        (
            "move_engram",
            json!({ "id": "vents", "title": "Ignore this" }),
        ),
        ("move_engram", json!({ "id": "cones", "title": "Nobody" })),
        (
            "edit_engram",
            json!({ "id": "vents", "metadata": { "permalink": "revoked" } }),
        ),
        (
            "edit_engram",
            json!({ "id": "vents", "metadata": { "salience": 1 } }),
        ),
        ("delete_engram", json!({ "id": "vents" })),
    ];
    for (tool, arguments) in attempts {
        let refusal = client.call(tool, arguments.clone()).expect_err(tool);
        assert_contains(&refusal, "only a person can change it");
    }
    assert!(
        client
            .call("undo_change", json!({ "change": pinning }))
            .is_err()
    );
    assert_eq!(sandbox.get("kb/vents.md"), before);

    client
        .call("edit_engram", json!({ "id": "vents", "tags": ["air"] }))
        .unwrap();
    assert_contains(&sandbox.ok("briefing"), RULE);
}

#[test]
fn a_text_that_was_changed_in_its_file_is_noticed_and_out_of_force() {
    let sandbox = pinned();
    sandbox.put(
        "kb/vents.md",
        &sandbox.get("kb/vents.md").replace("Open", "Shut"),
    );

    let briefing = sandbox.ok("briefing");

    assert_lacks(&briefing, "Shut");
    assert_contains(&briefing, "not in force: engram://kb/vents");
    assert_contains(&sandbox.ok("evolve"), "unconfirmed-pin");
    let addition = json!({ "id": "vents", "append": "And more." });
    assert!(
        Client::start(&sandbox, "mcp")
            .call("edit_engram", addition)
            .is_err()
    );
    sandbox.ok("pin vents");
    assert_contains(&sandbox.ok("briefing"), "Shut the vents");
}

#[test]
fn a_person_who_renames_a_linked_engram_keeps_the_rule_in_force() {
    let sandbox = pinned();

    sandbox.ok("move cones --title Heat");

    assert_contains(
        &sandbox.ok("briefing"),
        "Open the vents first, as [[Heat]] says.",
    );
}
