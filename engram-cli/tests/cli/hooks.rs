use serde_json::{Value, json};

use crate::{Sandbox, mcp::Client};

const VENTS: (&str, &str) = (
    "vents.md",
    "# Kiln vents\n- [gotcha] Open the kiln vents before firing",
);

fn hook(sandbox: &Sandbox, line: &str, payload: &Value) -> String {
    let run = sandbox.run(&format!("hook {line}"), &payload.to_string());
    assert_eq!(run.code, 0);
    run.out
}

fn prompt(sandbox: &Sandbox, session: &str, text: &str) -> String {
    hook(
        sandbox,
        "prompt",
        &json!({ "session_id": session, "prompt": text }),
    )
}

fn stop(sandbox: &Sandbox, session: &str, active: bool) -> String {
    hook(
        sandbox,
        "stop",
        &json!({ "session_id": session, "stop_hook_active": active, "transcript_path": "missing.jsonl" }),
    )
}

#[test]
fn what_one_session_captures_the_next_gets_back_in_every_harness() {
    let sandbox = Sandbox {
        online: true,
        ..Sandbox::new(&[])
    };
    sandbox.ok("sync");
    let mut agent = Client::start(&sandbox, "mcp");
    let gotcha = json!({ "domain": "kb", "title": "Thumbnail expiry", "content": "- [gotcha] Thumbnails expire from the CDN after 7 days, so old images stop loading" });
    agent.call("write_engram", gotcha).unwrap();
    agent.close();
    sandbox.put("long.jsonl", &"{\"type\":\"assistant\"}\n".repeat(50));
    let (question, nested, cwd) = (
        "why do pictures in older albums not show up?",
        "/hookSpecificOutput/additionalContext",
        sandbox.path(""),
    );
    let snake = |event: &str| json!({ "session_id": event.len().to_string(), "transcript_path": "long.jsonl", "cwd": cwd, "hook_event_name": event, "source": "startup", "prompt": question, "stop_hook_active": false });
    let mut codex = snake("UserPromptSubmit");
    (codex["session_id"], codex["turn_id"], codex["model"]) =
        ("codex".into(), "t1".into(), "m".into());
    let harnesses = [
        ("claude-code", snake("UserPromptSubmit"), nested, "/reason"),
        ("codex", codex, nested, "/reason"),
        ("gemini", snake("BeforeAgent"), nested, "/reason"),
        (
            "copilot",
            json!({ "sessionId": "cp", "timestamp": 1, "cwd": cwd, "transcriptPath": "long.jsonl", "prompt": question }),
            "/additionalContext",
            "/reason",
        ),
        (
            "cursor",
            json!({ "conversation_id": "cu", "workspace_roots": [cwd], "transcript_path": "long.jsonl", "loop_count": 0 }),
            "/additional_context",
            "/followup_message",
        ),
    ];
    for (name, payload, context, reason) in harnesses {
        let said = |moment: &str, at: &str| {
            let answer: Value = serde_json::from_str(&hook(
                &sandbox,
                &format!("{moment} --agent {name}"),
                &payload,
            ))
            .unwrap_or_default();
            answer
                .pointer(at)
                .and_then(Value::as_str)
                .unwrap_or_default()
                .to_owned()
        };
        assert!(said("start", context).contains("- kb\n"), "{name}");
        // The hook gives up after a second, which a machine that is busy with other tests can take.
        assert!(
            name == "cursor"
                || (0..20)
                    .any(|_| said("prompt", context).contains("engram://kb/thumbnail-expiry")),
            "{name}"
        );
        assert!(said("stop", reason).contains("propose"), "{name}");
    }
}

#[test]
fn h1_the_nudge_comes_once_and_only_after_real_work() {
    let sandbox = Sandbox::new(&[VENTS]);
    assert_eq!(stop(&sandbox, "s1", false), "");
    (0..3).for_each(|_| _ = prompt(&sandbox, "s1", "go on"));
    assert_eq!(
        [true, false, false].map(|active| stop(&sandbox, "s1", active).is_empty()),
        [true, false, true]
    );
    for line in [
        "hook stop",
        "hook stop --new-flag",
        "hook later",
        "hook start --root gone",
        "hook",
    ] {
        let run = sandbox.run(line, "");
        assert_eq!((run.code, &*run.out), (0, ""), "{line}");
    }
    std::fs::remove_dir_all(sandbox.path("home/cache")).unwrap();
    sandbox.put("home/cache", "");
    assert_eq!(prompt(&sandbox, "s2", "should the kiln vents be open?"), "");
}

#[test]
fn h2_the_briefing_shrinks_as_domains_grow() {
    let sandbox = Sandbox::new(&[]);
    (0..200).for_each(|n| {
        sandbox.put(
            &format!("d{n}/MANIFEST.md"),
            &format!("## When to Use\n- {}", "topic ".repeat(50)),
        )
    });
    let said = hook(
        &sandbox,
        &(0..200).fold("start".to_owned(), |line, n| format!("{line} --root d{n}")),
        &json!({ "session_id": "s" }),
    );
    assert!(
        said.len() < 8200
            && said.find("Domains:").unwrap() < 1800
            && said.contains("more domains are left out here; list_domains")
    );
}

#[test]
fn h3_h5_recall_is_quiet_and_leaves_no_litter() {
    let (sandbox, question) = (Sandbox::new(&[VENTS]), "should the kiln vents be open?");
    sandbox.ok("sync --text-only");
    let is_named = |session| prompt(&sandbox, session, question).contains("engram://kb/vents");
    assert_eq!(["s1", "s1", "s2"].map(is_named), [true, false, true]);
    hook(
        &sandbox,
        "start",
        &json!({ "session_id": "s1", "source": "compact" }),
    );
    assert!(is_named("s1"));
    ["ok thanks", "yes, go on", "what is the capital of Peru?"]
        .iter()
        .for_each(|text| assert_eq!(prompt(&sandbox, "s3", text), ""));
    assert_eq!(
        ["", "kb"].map(|dir| sandbox.path(dir).read_dir().unwrap().count()),
        [2, 1]
    );
    let mut markers = sandbox.path("home/cache/hooks").read_dir().unwrap();
    assert!(markers.all(|marker| {
        !std::fs::read_to_string(marker.unwrap().path())
            .unwrap()
            .contains("kiln")
    }));
}

#[test]
fn a_domain_is_offered_only_under_its_projects() {
    let sandbox = Sandbox::new(&[VENTS]);
    sandbox.put("client/src/main.rs", "");
    sandbox.ok("config set domains.kb.projects client");
    let is_offered = |dir| {
        hook(
            &sandbox,
            "start",
            &json!({ "session_id": "s", "cwd": sandbox.path(dir) }),
        )
        .contains("- kb")
    };
    assert_eq!(["client/src", "kb"].map(is_offered), [true, false]);
    let mut elsewhere = Client::start(&sandbox, "mcp");
    assert_eq!(
        elsewhere.call("list_domains", json!({})).unwrap()["total"],
        0
    );
    assert!(
        elsewhere
            .call("read_engram", json!({ "id": "vents" }))
            .is_err()
    );
    elsewhere.close();
}

#[test]
fn a_hook_sends_no_prompt_to_a_remote_embedder_unasked() {
    let (sandbox, endpoint) = (
        Sandbox::new(&[VENTS]),
        std::net::TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    endpoint.set_nonblocking(true).unwrap();
    sandbox.ok(&format!(
        "config set embedding.url http://{}",
        endpoint.local_addr().unwrap()
    ));
    sandbox.ok("config set embedding.model small");
    assert!(
        prompt(&sandbox, "s1", "should the kiln vents be open?").contains("vents")
            && endpoint.accept().is_err()
    );
    sandbox.ok("config set embedding.hooks true");
    assert!(
        prompt(&sandbox, "s2", "should the kiln vents be open?").is_empty()
            && endpoint.accept().is_ok()
    );
}

#[test]
fn a_required_journal_holds_each_session_until_it_has_written() {
    let state = "- [stated ana 2026-11-30] We ship on Tuesdays\n- [observed 2026-12-01] The export is failing\n";
    let sandbox = Sandbox::new(&[
        ("MANIFEST.md", "---\njournal: required\n---\n"),
        ("STATE.md", state),
    ]);
    assert!(
        sandbox
            .run("journal --next 'continue the work from earlier'", "")
            .err
            .contains("no context")
    );
    sandbox.ok("journal --did 'Read the logs' --next 'Rerun the invoice export with --verbose'");
    hook(&sandbox, "start", &json!({ "session_id": "s1" }));
    assert_eq!(
        [false, true, false].map(|active| stop(&sandbox, "s1", active).contains("journal entry")),
        [true, false, true]
    );
    sandbox.ok("journal --session someone-else --next 'Ask billing about invoice 17'");
    assert!(!stop(&sandbox, "s1", false).is_empty());
    sandbox.ok(
        "journal --learned 'Exports need the VPN' --next 'Connect the VPN and export invoices'",
    );
    assert_eq!(stop(&sandbox, "s1", false), "");
    assert!((0..9).any(|_| stop(&sandbox, "stubborn", false).is_empty()));

    sandbox.ok("settle Tuesdays --as decision");
    sandbox.ok("config set domains.kb.check 'echo disk is fine'");
    let wake = sandbox.ok("wake");
    assert!(
        wake.starts_with("Next (from 2026-12-01): Connect the VPN")
            && !sandbox.get("kb/STATE.md").contains("Tuesdays")
    );
    [
        "passed\ndisk is fine",
        "The export is failing",
        "Did: Read the logs",
        "We ship on Tuesdays (ana, 2026-11-30",
    ]
    .iter()
    .for_each(|part| assert!(wake.contains(part), "{wake}"));
    assert!(
        sandbox.ok("wake --budget 300").len() <= 300
            && sandbox.ok("briefing").contains("Connect the VPN")
    );
    assert!(
        sandbox
            .ok("journal --week")
            .contains("Learned:\n- 2026-12-01: Exports need the VPN")
    );
}

#[test]
fn a_wrapped_next_is_read_whole() {
    let entry = "## 09:00 me\n- **Next:** Rotate the key,\n  but not before Monday\n";
    let sandbox = Sandbox::new(&[
        ("MANIFEST.md", "---\njournal: on\n---\n"),
        ("journal/2026-11-30.md", entry),
    ]);
    assert!(
        sandbox
            .ok("wake")
            .starts_with("Next (from 2026-11-30): Rotate the key, but not before Monday\n")
    );
}
