//! `engram hook` as a harness calls it, and the handover from one session to the next.

use std::{fs, net::TcpListener};

use serde_json::{Value, json};

use crate::{Sandbox, assert_contains, assert_lacks, mcp::Client};

const VENTS: (&str, &str) = (
    "vents.md",
    "# Kiln vents\n- [gotcha] Open the kiln vents before firing",
);
/// A prompt on which the engram about the vents bears.
const VENTS_QUESTION: &str = "should the kiln vents be open?";
const JOURNAL_REQUIRED: (&str, &str) = ("MANIFEST.md", "---\njournal: required\n---\n");

/// How often a prompt is tried with a real model. The hook gives up after a second, which a machine
/// that is busy with other tests can take.
const PROMPT_ATTEMPTS: usize = 20;

/// Runs `engram hook` with the arguments in `line`, and returns its answer.
fn hook(sandbox: &Sandbox, line: &str, payload: &Value) -> String {
    let run = sandbox.run(&format!("hook {line}"), &payload.to_string());
    assert_eq!(run.code, 0, "{}", run.err);
    run.out
}

fn prompt(sandbox: &Sandbox, session: &str, text: &str) -> String {
    let payload = json!({ "session_id": session, "prompt": text });
    hook(sandbox, "prompt", &payload)
}

fn stop_payload(session: &str) -> Value {
    json!({ "session_id": session, "stop_hook_active": false, "transcript_path": "missing.jsonl" })
}

/// Ends a turn.
fn stop(sandbox: &Sandbox, session: &str) -> String {
    hook(sandbox, "stop", &stop_payload(session))
}

/// Ends a turn that a stop hook has already prolonged.
fn stop_prolonged_turn(sandbox: &Sandbox, session: &str) -> String {
    let mut payload = stop_payload(session);
    payload["stop_hook_active"] = true.into();
    hook(sandbox, "stop", &payload)
}

/// Returns a sandbox with the engram about the vents, whose index is ready for a prompt hook.
fn indexed_sandbox() -> Sandbox {
    let sandbox = Sandbox::new(&[VENTS]);
    sandbox.ok("sync --text-only");
    sandbox
}

fn offers_vents(sandbox: &Sandbox, session: &str) -> bool {
    prompt(sandbox, session, VENTS_QUESTION).contains("engram://kb/vents")
}

/// What one harness sends to a hook, and where in the answer it looks.
struct Harness {
    name: &'static str,
    payload: Value,
    /// The JSON pointer to the text that is added to the agent's context.
    context_pointer: &'static str,
    /// The JSON pointer to the reason for which the agent goes on.
    reason_pointer: &'static str,
}

impl Harness {
    /// Returns every harness, each in its own session, with the user asking `question`.
    fn all(sandbox: &Sandbox, question: &str) -> [Self; 5] {
        let edit = json!({ "type": "tool_use", "name": "Edit", "input": {} });
        sandbox.put("long.jsonl", &format!("{edit}\n").repeat(3));
        let cwd = sandbox.path("");
        let like_claude_code = |name: &'static str, event: &str| Self {
            name,
            payload: json!({
                "session_id": name,
                "transcript_path": "long.jsonl",
                "cwd": cwd,
                "hook_event_name": event,
                "source": "startup",
                "prompt": question,
                "stop_hook_active": false,
            }),
            context_pointer: "/hookSpecificOutput/additionalContext",
            reason_pointer: "/reason",
        };

        let mut claude_code = like_claude_code("claude-code", "UserPromptSubmit");
        claude_code.reason_pointer = claude_code.context_pointer;
        let gemini = like_claude_code("gemini", "BeforeAgent");
        let mut codex = like_claude_code("codex", "UserPromptSubmit");
        codex.payload["turn_id"] = "t1".into();
        codex.payload["model"] = "m".into();
        let copilot = Self {
            name: "copilot",
            payload: json!({
                "sessionId": "copilot",
                "timestamp": 1,
                "cwd": cwd,
                "transcriptPath": "long.jsonl",
                "prompt": question,
            }),
            context_pointer: "/additionalContext",
            reason_pointer: "/reason",
        };
        let cursor = Self {
            name: "cursor",
            payload: json!({
                "conversation_id": "cursor",
                "workspace_roots": [cwd],
                "transcript_path": "long.jsonl",
                "loop_count": 0,
            }),
            context_pointer: "/additional_context",
            reason_pointer: "/followup_message",
        };
        [claude_code, codex, gemini, copilot, cursor]
    }

    /// Runs the hook for `moment`, and returns the text that this harness takes from the answer.
    fn hear(&self, sandbox: &Sandbox, moment: &str) -> String {
        let line = format!("{moment} --agent {}", self.name);
        let answer = hook(sandbox, &line, &self.payload);
        let answer: Value = serde_json::from_str(&answer).unwrap_or_default();
        let pointer = match moment {
            "stop" => self.reason_pointer,
            _ => self.context_pointer,
        };
        let text = answer.pointer(pointer).and_then(Value::as_str);
        text.unwrap_or_default().to_owned()
    }
}

#[test]
fn what_one_session_captures_the_next_gets_back_in_every_harness() {
    let mut sandbox = Sandbox::new(&[]);
    sandbox.online = true;
    sandbox.ok("sync");
    let mut agent = Client::start(&sandbox, "mcp");
    let gotcha = json!({
        "domain": "kb",
        "title": "Thumbnail expiry",
        "content": "- [gotcha] Thumbnails expire from the CDN after 7 days, \
                    so old images stop loading",
    });
    agent.call("write_engram", gotcha).unwrap();
    agent.close();

    for harness in Harness::all(&sandbox, "why do pictures in older albums not show up?") {
        let name = harness.name;
        let briefing = harness.hear(&sandbox, "start");
        assert!(briefing.contains("- kb\n"), "{name}: {briefing}");

        // Cursor has no prompt hook.
        if name != "cursor" {
            let is_recalled = (0..PROMPT_ATTEMPTS).any(|_| {
                let offer = harness.hear(&sandbox, "prompt");
                offer.contains("engram://kb/thumbnail-expiry")
            });
            assert!(is_recalled, "{name}");
        }

        let reason = harness.hear(&sandbox, "stop");
        assert!(reason.contains("propose"), "{name}: {reason}");
    }
}

#[test]
fn the_reminder_comes_once_and_only_after_real_work() {
    let sandbox = Sandbox::new(&[VENTS]);
    assert_eq!(stop(&sandbox, "s1"), "");

    for text in [
        "hi",
        "thnaks",
        "go on",
        "tell me a joke",
        "what time is it?",
    ] {
        prompt(&sandbox, "s1", text);
    }
    assert_eq!(stop(&sandbox, "s1"), "");

    prompt(&sandbox, "s1", "make the kiln a bit hotter");
    for tool in ["Edit", "Bash"] {
        let call =
            json!({ "session_id": "s1", "tool_name": tool, "tool_input": { "command": "make" } });
        hook(&sandbox, "tool", &call);
    }

    assert_eq!(stop_prolonged_turn(&sandbox, "s1"), "");
    assert_contains(&stop(&sandbox, "s1"), "Before finishing");
    assert_eq!(stop(&sandbox, "s1"), "");
}

#[test]
fn a_briefing_that_a_harness_puts_before_the_prompt_is_not_searched_for() {
    let sandbox = indexed_sandbox();
    let briefing = format!(
        "<hook_context>{}</hook_context>\n\n",
        sandbox.ok("briefing")
    );

    assert_eq!(prompt(&sandbox, "s1", &format!("{briefing}hi")), "");
    assert_contains(
        &prompt(&sandbox, "s1", &format!("{briefing}{VENTS_QUESTION}")),
        "kb/vents",
    );
}

#[test]
fn an_offer_says_that_its_engram_was_contradicted() {
    let sandbox = Sandbox::new(&[(
        "vents.md",
        &format!("---\ntype: decision\n---\n{}", VENTS.1),
    )]);
    sandbox.ok("learn init");
    sandbox.ok("learn contradicted vents");
    sandbox.ok("sync --text-only");

    assert_contains(
        &prompt(&sandbox, "s1", VENTS_QUESTION),
        "contradicted by an earlier session",
    );
}

#[test]
fn claude_codes_project_stays_when_its_working_folder_moves() {
    let sandbox = Sandbox::new(&[VENTS]);
    sandbox.put("client/src/main.rs", "");
    sandbox.ok("config set domains.kb.projects client");
    sandbox.put("payload", &json!({ "cwd": sandbox.path("kb") }).to_string());

    let output = sandbox
        .sealed(env!("CARGO_BIN_EXE_engram"))
        .args(["hook", "start"])
        .env("CLAUDE_PROJECT_DIR", sandbox.path("client"))
        .stdin(fs::File::open(sandbox.path("payload")).unwrap())
        .output()
        .unwrap();

    assert_contains(&String::from_utf8_lossy(&output.stdout), "- kb");
}

#[test]
fn a_proxy_gets_nothing_that_is_meant_for_this_machine() {
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = TcpListener::bind("127.0.0.1:0").unwrap();
    let url_of = |listener: &TcpListener| format!("http://{}", listener.local_addr().unwrap());
    let sandbox = indexed_sandbox();
    sandbox.ok(&format!("config set embedding.url {}", url_of(&endpoint)));
    sandbox.ok("config set embedding.model small");
    sandbox.ok("config set embedding.hooks true");
    sandbox.put(
        "payload",
        &json!({ "session_id": "s", "prompt": VENTS_QUESTION }).to_string(),
    );
    proxy.set_nonblocking(true).unwrap();
    endpoint.set_nonblocking(true).unwrap();

    for options in [vec![], vec!["--remote".to_owned(), url_of(&endpoint)]] {
        let mut command = sandbox.sealed(env!("CARGO_BIN_EXE_engram"));
        command.args(["hook", "prompt"]).args(options);
        command
            .env("ALL_PROXY", url_of(&proxy))
            .env("ENGRAM_REMOTE_TOKEN", "made-up");
        command.env_remove("NO_PROXY").env_remove("no_proxy");
        command
            .stdin(fs::File::open(sandbox.path("payload")).unwrap())
            .output()
            .unwrap();

        assert!(endpoint.accept().is_ok());
        assert!(proxy.accept().is_err());
    }
}

#[test]
fn a_hook_that_is_called_wrongly_succeeds_in_silence() {
    let sandbox = Sandbox::new(&[VENTS]);
    for line in [
        "hook stop",
        "hook stop --new-flag",
        "hook later",
        "hook start --root gone",
        "hook",
    ] {
        let run = sandbox.run(line, "");

        assert_eq!(run.code, 0, "{line}");
        assert_eq!(run.out, "", "{line}");
    }
}

#[test]
fn a_hook_that_cannot_write_its_cache_is_silent() {
    let sandbox = indexed_sandbox();
    fs::remove_dir_all(sandbox.path("home/cache")).unwrap();
    sandbox.put("home/cache", "");

    assert_eq!(prompt(&sandbox, "s1", VENTS_QUESTION), "");
}

#[test]
fn the_briefing_shrinks_as_domains_grow() {
    let sandbox = Sandbox::new(&[]);
    let manifest = format!("## When to Use\n- {}", "topic ".repeat(50));
    let mut line = "start".to_owned();
    for number in 0..200 {
        sandbox.put(&format!("d{number}/MANIFEST.md"), &manifest);
        line += &format!(" --root d{number}");
    }

    let answer = hook(&sandbox, &line, &json!({ "session_id": "s" }));

    assert!(answer.len() < 8200, "{} bytes", answer.len());
    assert!(answer.find("Domains:").unwrap() < 1800, "{answer}");
    assert_contains(&answer, "more domains are left out here; list_domains");
}

#[test]
fn an_engram_is_offered_once_in_each_session() {
    let sandbox = indexed_sandbox();

    assert!(offers_vents(&sandbox, "s1"));
    assert!(!offers_vents(&sandbox, "s1"));
    assert!(offers_vents(&sandbox, "s2"));
}

#[test]
fn an_engram_is_offered_again_after_a_compaction() {
    let sandbox = indexed_sandbox();
    assert!(offers_vents(&sandbox, "s1"));

    let compaction = json!({ "session_id": "s1", "source": "compact" });
    hook(&sandbox, "start", &compaction);

    assert!(offers_vents(&sandbox, "s1"));
}

#[test]
fn small_talk_and_other_topics_bring_no_offer() {
    let sandbox = indexed_sandbox();

    for text in ["ok thanks", "yes, go on", "what is the capital of Peru?"] {
        assert_eq!(prompt(&sandbox, "s1", text), "", "{text}");
    }
}

#[test]
fn hooks_leave_no_file_outside_the_home_and_store_no_prompt() {
    let sandbox = indexed_sandbox();

    hook(&sandbox, "start", &json!({ "session_id": "s1" }));
    assert!(offers_vents(&sandbox, "s1"));

    // The sandbox holds the domain and the home, and the domain holds its one engram.
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 2);
    assert_eq!(sandbox.path("kb").read_dir().unwrap().count(), 1);
    for file in sandbox.path("home/cache/hooks").read_dir().unwrap() {
        let record = fs::read_to_string(file.unwrap().path()).unwrap();
        assert!(!record.contains("kiln"), "{record}");
    }
}

#[test]
fn a_hook_is_logged_without_its_prompt_or_the_notes() {
    let sandbox = indexed_sandbox();
    let payload = json!({ "session_id": "s1", "prompt": VENTS_QUESTION });

    let run = sandbox.run("hook prompt -vvv", &payload.to_string());

    assert_eq!(run.err.matches("hook=\"prompt\" outcome=").count(), 1);
    assert_lacks(&run.err.to_lowercase(), "kiln");
}

#[test]
fn a_hook_that_fails_in_silence_logs_the_kind_of_its_error() {
    let run = Sandbox::new(&[]).run("hook stop -v", "not JSON");

    assert_eq!(run.out, "");
    assert_contains(&run.err, "outcome=InvalidInput milliseconds=");
}

#[test]
fn a_hook_names_a_domain_only_under_its_projects() {
    let sandbox = Sandbox::new(&[VENTS]);
    sandbox.put("client/src/main.rs", "");
    sandbox.ok("config set domains.kb.projects client");

    for (folder, is_named) in [("client/src", true), ("kb", false)] {
        let payload = json!({ "session_id": "s", "cwd": sandbox.path(folder) });
        let answer = hook(&sandbox, "start", &payload);
        assert_eq!(answer.contains("- kb"), is_named, "{folder}: {answer}");
    }
}

#[test]
fn tools_cannot_reach_a_domain_outside_its_projects() {
    let sandbox = Sandbox::new(&[VENTS]);
    sandbox.put("client/src/main.rs", "");
    sandbox.ok("config set domains.kb.projects client");
    let mut client = Client::start(&sandbox, "mcp");

    let domains = client.call("list_domains", json!({}));
    let reading = client.call("read_engram", json!({ "id": "vents" }));

    assert_eq!(domains.unwrap()["total"], 0);
    assert!(reading.is_err(), "{reading:?}");
    client.close();
}

#[test]
fn a_hook_sends_no_prompt_to_a_remote_embedder_unasked() {
    let endpoint = TcpListener::bind("127.0.0.1:0").unwrap();
    endpoint.set_nonblocking(true).unwrap();
    let address = endpoint.local_addr().unwrap();
    let sandbox = Sandbox::new(&[VENTS]);
    sandbox.ok(&format!("config set embedding.url http://{address}"));
    sandbox.ok("config set embedding.model small");

    assert_contains(&prompt(&sandbox, "s1", VENTS_QUESTION), "vents");
    assert!(endpoint.accept().is_err());

    sandbox.ok("config set embedding.hooks true");

    // The endpoint never answers, so the hook runs out of time.
    assert_eq!(prompt(&sandbox, "s2", VENTS_QUESTION), "");
    assert!(endpoint.accept().is_ok());
}

#[test]
fn a_required_journal_holds_a_session_once_in_each_turn() {
    let sandbox = Sandbox::new(&[JOURNAL_REQUIRED]);
    sandbox.ok("journal --did 'Read the logs' --next 'Rerun the invoice export with --verbose'");
    hook(&sandbox, "start", &json!({ "session_id": "s1" }));

    assert_contains(&stop(&sandbox, "s1"), "journal entry");
    assert_eq!(stop_prolonged_turn(&sandbox, "s1"), "");
    assert_contains(&stop(&sandbox, "s1"), "journal entry");
}

#[test]
fn a_required_journal_lets_a_session_go_once_it_has_written() {
    let sandbox = Sandbox::new(&[JOURNAL_REQUIRED]);
    hook(&sandbox, "start", &json!({ "session_id": "s1" }));

    sandbox.ok("journal --session someone-else --next 'Ask billing about invoice 17'");
    assert_contains(&stop(&sandbox, "s1"), "journal entry");

    sandbox.ok("journal --next 'Connect the VPN and export invoices'");
    assert_eq!(stop(&sandbox, "s1"), "");
}

#[test]
fn a_required_journal_does_not_hold_a_session_for_ever() {
    let sandbox = Sandbox::new(&[JOURNAL_REQUIRED]);

    let holds = (0..9).take_while(|_| !stop(&sandbox, "stubborn").is_empty());

    assert_eq!(holds.count(), 5);
}

#[test]
fn a_next_that_needs_context_is_refused() {
    let sandbox = Sandbox::new(&[JOURNAL_REQUIRED]);

    let run = sandbox.run("journal --next 'continue the work from earlier'", "");

    assert_contains(&run.err, "no context");
}

/// Returns a sandbox with a state of two lines and a journal of two entries.
fn sandbox_with_handover() -> Sandbox {
    let state = "- [stated ana 2026-11-30] We ship on Tuesdays\n\
                 - [observed 2026-12-01] The export is failing\n";
    let sandbox = Sandbox::new(&[JOURNAL_REQUIRED, ("STATE.md", state)]);
    sandbox.ok("journal --did 'Read the logs' --next 'Rerun the invoice export with --verbose'");
    sandbox.ok(
        "journal --learned 'Exports need the VPN' --next 'Connect the VPN and export invoices'",
    );
    sandbox
}

#[test]
fn wake_starts_with_the_last_next_and_gives_the_check_state_and_journal() {
    let sandbox = sandbox_with_handover();
    sandbox.ok("config set domains.kb.check 'echo disk is fine'");

    let wake = sandbox.ok("wake");

    let next = "Next (from 2026-12-01): Connect the VPN";
    assert!(wake.starts_with(next), "{wake}");
    assert_contains(&wake, "passed\ndisk is fine");
    assert_contains(&wake, "The export is failing");
    assert_contains(&wake, "Did: Read the logs");
}

#[test]
fn a_settled_line_leaves_the_state_and_wakes_as_a_decision() {
    let sandbox = sandbox_with_handover();

    sandbox.ok("settle Tuesdays --as decision");

    let state = sandbox.get("kb/STATE.md");
    assert!(!state.contains("Tuesdays"), "{state}");
    assert_contains(&sandbox.ok("wake"), "We ship on Tuesdays (ana, 2026-11-30");
}

#[test]
fn wake_keeps_to_its_budget() {
    let sandbox = sandbox_with_handover();
    sandbox.ok("settle Tuesdays --as decision");
    sandbox.ok("config set domains.kb.check 'echo disk is fine'");

    let wake = sandbox.ok("wake --budget 300");

    assert!(wake.len() <= 300, "{wake}");
}

#[test]
fn the_briefing_holds_the_handover() {
    let briefing = sandbox_with_handover().ok("briefing");

    assert_contains(&briefing, "Connect the VPN");
}

#[test]
fn the_weekly_digest_dates_what_was_learned() {
    let digest = sandbox_with_handover().ok("journal --week");

    assert_contains(&digest, "Learned:\n- 2026-12-01: Exports need the VPN");
}

#[test]
fn a_wrapped_next_is_read_whole() {
    let entry = "## 09:00 me\n- **Next:** Rotate the key,\n  but not before Monday\n";
    let sandbox = Sandbox::new(&[
        ("MANIFEST.md", "---\njournal: on\n---\n"),
        ("journal/2026-11-30.md", entry),
    ]);

    let wake = sandbox.ok("wake");

    let next = "Next (from 2026-11-30): Rotate the key, but not before Monday";
    assert_eq!(wake.lines().next(), Some(next));
}
