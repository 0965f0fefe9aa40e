//! What each right gives to a coding agent's hooks and to a runner.

use engram_web::Right::{Curate, Read, Write};
use serde_json::json;

use super::role::{Role, assert_vault_seems_absent};

pub(super) fn check(role: &Role) {
    let greeting = json!({
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": { "name": "test", "version": "1" },
    });
    role.expect_served(role.agent.mcp("initialize", greeting));
    check_hooks(role);
    role.expect_served_from(Write, role.agent.start_run("evolve", "kb"));
    role.expect_served_from(Write, role.agent.start_run("learn", "kb"));
    check_reflect_run(role);
    assert_vault_seems_absent(|domain| role.agent.start_run("evolve", domain));
}

fn check_hooks(role: &Role) {
    for moment in ["start", "prompt", "stop"] {
        let event = json!({ "session_id": "s", "prompt": "what fires at cone six" });
        let reply = role.agent.post_json(&format!("/api/hooks/{moment}"), event);
        let reply = role.expect_served(reply);
        let should_name_domain = role.has(Read) && moment != "stop";
        assert_eq!(reply.text.contains("kb"), should_name_domain, "{reply:?}");
    }
}

fn check_reflect_run(role: &Role) {
    let started = role.expect_served_from(Curate, role.agent.start_run("reflect", "kb"));
    let id = if started.is_served() {
        started.json()["agent"]["id"].as_str().unwrap().to_owned()
    } else {
        "none".to_owned()
    };
    // No other account can touch the run, not even an administrator's.
    assert_eq!(role.site.agent("keeper").renew_run(&id).status, 410);
    role.expect_served_from(Curate, role.agent.renew_run(&id));
    role.expect_served_from(Curate, role.agent.finish_run(&id));
}
