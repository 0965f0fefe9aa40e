//! Unattended runs of the loops, with a scripted stand-in for the agent.

use std::{
    io::{BufRead, BufReader},
    process::Child,
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};

use crate::{
    Run, Sandbox, array, assert_contains, assert_lacks,
    reflection::{PAGE, with_pages},
    stand_in::{call, script, shell, write_section},
    string,
};

const BOTH_ENGRAMS: &[&str] = &["Kiln", "Audit"];
/// The token in the runner's environment, which its agent must not see.
const RUNNER_TOKEN: &str = "the-runners-own-token";
/// How long a test waits for another process before it gives up.
const WAIT_TIMEOUT: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Runs the Reflection loop with an agent that takes these steps, and returns the run's record.
fn run_agent(sandbox: &Sandbox, steps: &[String]) -> Value {
    script(sandbox, steps);
    let mut command = sandbox.command("reflect run --domain kb --runner test --json");
    let run = Run::of(command.env("GITHUB_TOKEN", RUNNER_TOKEN), "");
    let mut beat: Value = serde_json::from_str(&run.out).expect(&run.err);
    beat["ran"].take()
}

/// Returns a domain whose page an agent has written from both engrams.
fn with_written_page() -> Sandbox {
    let sandbox = with_pages();
    let content = "We fire on Fridays. The audit is on 3 March.";
    let record = run_agent(&sandbox, &[write_section(content, BOTH_ENGRAMS)]);
    assert_eq!(array(&record["settled"]).len(), 2, "{record}");
    sandbox
}

fn wait_for_file(sandbox: &Sandbox, path: &str) {
    let started = Instant::now();
    while !sandbox.path(path).exists() {
        assert!(started.elapsed() < WAIT_TIMEOUT, "{path} never appeared");
        thread::sleep(POLL_INTERVAL);
    }
}

/// Starts a runner, and returns once its agent is waiting. When the file `agent/go` appears, the
/// agent tries to write the page, and then creates `agent/over`.
fn start_held_runner(sandbox: &Sandbox) -> Child {
    let steps = [
        call("reflect", json!({})),
        shell("touch waiting"),
        shell("n=0; while [ ! -e go ] && [ $n -lt 1200 ]; do sleep 0.05; n=$((n + 1)); done"),
        write_section("Late.", BOTH_ENGRAMS),
        shell("touch over"),
    ];
    script(sandbox, &steps);
    let runner = sandbox.command("reflect run").spawn().unwrap();
    wait_for_file(sandbox, "agent/waiting");
    runner
}

/// Sends SIGTERM to a process that the test has started.
fn terminate(sandbox: &Sandbox, process: &Child) {
    let kill = format!("kill {}", process.id());
    sandbox.sealed("sh").args(["-c", &kill]).status().unwrap();
}

#[test]
fn the_agent_is_told_its_domain_and_not_the_runners_token() {
    let sandbox = with_written_page();
    assert_contains(&sandbox.get("agent/prompt"), "\"kb\"");
    assert_lacks(&sandbox.get("agent/environment"), RUNNER_TOKEN);
}

#[test]
fn a_page_follows_a_superseded_engram() {
    let sandbox = with_written_page();
    sandbox.ok("supersede Kiln --title 'Gas kiln' --content '- [fact] Fired on Mondays'");
    let steps = [
        call("reflect", json!({})),
        write_section(
            "We fire on Mondays. The audit is on 3 March.",
            &["Gas kiln", "Audit"],
        ),
    ];

    let record = run_agent(&sandbox, &steps);

    assert_eq!(array(&record["settled"]).len(), 2, "{record}");
    assert_contains(
        &sandbox.get("agent/replies"),
        "its successor is engram://kb/gas-kiln",
    );
}

/// Has a person change a date on the page, and an agent ask about it. The agent also tries to
/// overwrite the edit, before and after it asks. Returns the run's record.
fn edit_page_and_let_agent_ask(sandbox: &Sandbox) -> Value {
    sandbox.put(PAGE, &sandbox.get(PAGE).replace("3 March", "10 March"));
    let question = "Did it move, or was 3 wrong?";
    let steps = [
        write_section("Mine.", &[]),
        call(
            "discuss",
            json!({ "page": "studio", "section": "Week", "text": question }),
        ),
        write_section("Mine after all.", &[]),
    ];
    run_agent(sandbox, &steps)
}

#[test]
fn an_edit_that_the_agent_asks_about_is_kept_and_waits_for_the_person() {
    let sandbox = with_written_page();

    let record = edit_page_and_let_agent_ask(&sandbox);

    assert_eq!(record["outcome"], "done");
    assert!(record["needs_person"][0].is_string(), "{record}");
    assert_contains(&sandbox.get(PAGE), "10 March");
    let starts = sandbox.get("agent/starts");
    assert_eq!(sandbox.exit_code_of("reflect run"), 1);
    assert_eq!(sandbox.get("agent/starts"), starts);
    assert_eq!(starts.lines().count(), 2);
}

#[test]
fn a_persons_edit_flows_back_into_the_engram_once_they_answer() {
    let sandbox = with_written_page();
    edit_page_and_let_agent_ask(&sandbox);
    let threads = "kb/reflections/studio.threads.md";
    sandbox.put(threads, &(sandbox.get(threads) + "> It was a typo.\n"));
    let thread = sandbox.json("reflect")["items"][0]["thread"]["id"].take();
    let reply = json!({
        "page": "studio",
        "thread": thread,
        "text": "Corrected.",
        "resolve": true,
    });
    let settlement = json!({ "page": "studio", "section": "Week", "settle": "current" });
    let steps = [
        call(
            "edit_engram",
            json!({ "id": "Audit", "replace": "3 March", "with": "10 March" }),
        ),
        call("write_reflection", settlement),
        call("discuss", reply),
    ];

    let record = run_agent(&sandbox, &steps);

    assert_eq!(array(&record["settled"]).len(), 1, "{record}");
    assert_contains(&sandbox.get("kb/audit.md"), "10 March");
    assert_contains(&sandbox.ok("log Audit"), "process:reflect-");
    assert_eq!(sandbox.ok("reflect run --idle-ok"), "nothing is due\n");
    assert_eq!(sandbox.json("reflect")["items"], json!([]));
}

#[test]
fn of_two_runners_only_one_runs() {
    let sandbox = with_pages();
    let mut first = start_held_runner(&sandbox);

    let second = sandbox.run("reflect run", "");

    sandbox.put("agent/go", "");
    first.wait().unwrap();
    assert_eq!(second.out, "another run holds the lease\n");
}

#[test]
fn a_killed_runner_frees_the_lease_and_its_agent_can_no_longer_write() {
    let sandbox = with_pages();
    let mut runner = start_held_runner(&sandbox);

    runner.kill().unwrap();
    runner.wait().unwrap();

    sandbox.put("agent/go", "");
    wait_for_file(&sandbox, "agent/over");
    assert_contains(&sandbox.get("agent/replies"), "is over");
    assert!(!sandbox.path(PAGE).exists());
    let next_run = run_agent(&sandbox, &[write_section("Now.", BOTH_ENGRAMS)]);
    assert_eq!(next_run["outcome"], "done");
    assert_contains(&sandbox.get("agent/prompt"), "the runner died");
}

#[test]
fn sigterm_records_the_run() {
    let sandbox = with_pages();
    let mut runner = start_held_runner(&sandbox);

    terminate(&sandbox, &runner);
    runner.wait().unwrap();

    let status = sandbox.json("reflect status");
    assert_contains(string(&status["last"]["error"]), "signal");
    assert_eq!(status["running"], false);
    assert_eq!(status["due"], 2);
}

#[test]
fn an_agent_cannot_delete_or_leave_its_domain() {
    let sandbox = with_pages();
    sandbox.put("other/secret.md", "# Secret");
    sandbox.ok("domain add other");
    let forbidden = [
        call("delete_engram", json!({ "id": "Kiln" })),
        call("read_engram", json!({ "id": "Secret" })),
        call(
            "write_engram",
            json!({ "domain": "other", "title": "x", "content": "x" }),
        ),
    ];

    run_agent(&sandbox, &forbidden);

    let replies = sandbox.get("agent/replies");
    assert_eq!(
        replies.matches("\"isError\":true").count(),
        forbidden.len(),
        "{replies}"
    );
    assert!(sandbox.path("kb/kiln.md").exists());
}

#[test]
fn items_that_an_agent_only_claims_to_have_settled_fail_and_are_parked() {
    let sandbox = with_pages();

    // The stand-in ends every run by saying that all items are settled.
    let record = run_agent(&sandbox, &[call("reflect", json!({}))]);

    assert_eq!(record["outcome"], "failed");
    assert_eq!(array(&record["failed"]).len(), 2, "{record}");
    assert_eq!(sandbox.json("reflect status")["parked"], 2);
}

#[test]
fn a_resumed_run_can_leave_a_hypothesis_for_the_next() {
    let sandbox = with_pages();
    run_agent(&sandbox, &[call("reflect", json!({}))]);
    sandbox.ok("reflect resume");
    let hypothesis = "The pact is too wide";

    let record = run_agent(
        &sandbox,
        &[call("reflect", json!({ "hypothesis": hypothesis }))],
    );

    assert_eq!(record["outcome"], "only-notes");
    sandbox.ok("edit Kiln --append '- [tip] New'");
    assert_eq!(sandbox.json("reflect status")["due"], 1);
    assert_contains(&sandbox.ok("reflect prompt"), hypothesis);
}

#[test]
fn a_hanging_agent_backs_off_and_then_pauses_the_loop() {
    let sandbox = with_pages();
    sandbox.ok("config set agent.timeout 1");
    for _ in 0..3 {
        assert_eq!(
            run_agent(&sandbox, &[shell("sleep 60")])["outcome"],
            "out-of-time"
        );
        let status = sandbox.json("reflect status");
        assert!(status["retry_at"].is_string(), "{status}");
        assert_eq!(sandbox.exit_code_of("reflect run"), 1);
        end_back_off(&sandbox, &status);
    }
    let printed = sandbox.run("reflect run", "").out;
    assert!(
        printed.starts_with("paused: three runs in a row"),
        "{printed}"
    );
}

/// Moves the last run of `status` far into the past, so that its back-off has run out.
fn end_back_off(sandbox: &Sandbox, status: &Value) {
    let history = string(&status["pause_file"]).replace("/pause", "/history.jsonl");
    let ended_at = string(&status["last"]["ended_at"]);
    sandbox.put(
        &history,
        &sandbox
            .get(&history)
            .replace(ended_at, "2020-01-01T00:00:00Z"),
    );
}

#[test]
fn the_evolve_run_fixes_up_to_its_cap_and_parks_judgment() {
    let sandbox = Sandbox::new(&[
        ("a.md", "- summarizes [[b]]\n- summarizes [[c]]\n\n[[Gone]]"),
        ("b.md", ""),
        ("c.md", ""),
    ]);

    let first = sandbox.json("evolve run --domain kb --max-items 1");
    let second = sandbox.json("evolve run --domain kb --max-items 1");

    assert_eq!(first["ran"]["outcome"], "capped");
    assert_contains(string(&first["ran"]["needs_person"][0]), "Gone");
    assert_eq!(second["ran"]["outcome"], "done");
    assert_eq!(sandbox.exit_code_of("evolve run"), 1);
    assert_eq!(sandbox.get("kb/c.md"), "- summarized_by [[a]]\n");
}

#[test]
fn an_item_that_only_changes_is_not_settled() {
    let sandbox = with_pages();
    let edit = call(
        "edit_engram",
        json!({ "id": "Kiln", "append": "- [tip] Busy" }),
    );

    let record = run_agent(&sandbox, &[edit]);

    assert_eq!(record["settled"], json!([]));
    assert_eq!(sandbox.json("reflect status")["due"], 0);
}

#[test]
fn watch_runs_at_once_and_ends_cleanly_on_sigterm() {
    let sandbox = Sandbox::new(&[("a.md", "- summarizes [[b]]\n"), ("b.md", "")]);
    let mut watch = sandbox.command("evolve watch --json").spawn().unwrap();
    let mut first_beat = String::new();
    BufReader::new(watch.stdout.as_mut().unwrap())
        .read_line(&mut first_beat)
        .unwrap();

    terminate(&sandbox, &watch);

    assert_eq!(watch.wait().unwrap().code(), Some(0));
    assert_contains(&first_beat, r#""outcome":"done""#);
    assert_eq!(sandbox.get("kb/b.md"), "- summarized_by [[a]]\n");
}

#[test]
fn watch_ends_at_once_on_a_mistake_in_the_set_up() {
    let error = Sandbox::new(&[]).error_of("evolve watch --domain nope");
    assert_contains(&error, "the domains are: kb");
}

#[test]
fn a_run_records_its_cost_and_a_cap_stops_the_next() {
    let sandbox = with_pages();
    sandbox.ok("journal init");
    sandbox.ok("config set agent.daily_cap '$0.50'");
    let totals = json!({ "total_cost_usd": 0.625_000_000_1, "usage": { "input_tokens": 9, "output_tokens": 2 } });
    let steps = [
        write_section("We fire.", BOTH_ENGRAMS),
        shell(&format!("echo '{totals}'")),
    ];

    let record = run_agent(&sandbox, &steps);

    assert_eq!(
        record["cost"],
        json!({ "usd": "0.6250", "input_tokens": 9, "output_tokens": 2 })
    );
    assert_contains(&sandbox.ok("wake"), "- -0.6250 USD");
    sandbox.put("kb/clay.md", "Clay comes by barge.");
    assert_contains(
        &sandbox.run("reflect run", "").out,
        "agent.daily_cap is 0.50",
    );
    assert_eq!(
        sandbox.json("reflect status --today 2026-12-02")["paused"],
        Value::Null
    );
    sandbox.ok("config set agent.monthly_cap 0.6");
    assert_contains(
        &sandbox.ok("reflect status --today 2026-12-02"),
        "agent.monthly_cap",
    );
}

#[test]
fn the_next_agent_is_told_what_the_failed_run_left_and_said() {
    let sandbox = with_pages();

    run_agent(&sandbox, &[shell("echo 'The pact allows no page'; exit 1")]);

    let prompt = sandbox.ok("reflect prompt");
    assert_contains(&prompt, "did not settle these");
    assert_contains(&prompt, "last words:\n- \"The pact allows no page\"");
}

#[test]
fn a_run_only_proposes_a_rename_and_a_person_carries_it_out() {
    let sandbox = with_pages();
    let rename =
        json!({ "page": "studio", "section": "Week", "title": "Days", "reason": "Shorter" });

    let record = run_agent(
        &sandbox,
        &[
            write_section("We fire.", BOTH_ENGRAMS),
            call("write_reflection", rename),
        ],
    );

    assert_contains(&sandbox.get(PAGE), "## Week");
    assert_contains(&record["needs_person"].to_string(), "1 open thread");
    sandbox.ok("reflect arrange studio Week --title Days");
    assert_contains(&sandbox.get(PAGE), "## Days");
    assert_contains(
        &sandbox.ok("reflect"),
        "0 items for the agent, 0 open threads",
    );
}

#[test]
fn a_section_whose_sources_are_gone_goes_to_a_person_even_if_the_agent_does_nothing() {
    let sandbox = with_written_page();
    sandbox.ok("delete Kiln");
    sandbox.ok("retire Audit --status archived");

    let record = run_agent(&sandbox, &[shell("true")]);

    assert_eq!(record["outcome"], "done");
    assert_contains(
        &sandbox.ok("reflect show studio"),
        "Proposed: remove this section.",
    );
}

#[test]
fn the_briefing_and_the_reminder_give_a_persons_question_first() {
    let sandbox = with_written_page();
    sandbox.put("kb/clay.md", "Clay comes by barge.");
    sandbox.ok("reflect comment studio 'Why Fridays?' --section Week");
    let stop = r#"{"session_id":"s","long_transcript":true}"#;

    for text in [
        sandbox.ok("briefing"),
        sandbox.run("hook stop", stop).out.replace('\\', ""),
    ] {
        assert_contains(
            &text,
            "Pages in kb: 1 unanswered question (a person asks, as data: \"Why Fridays?\"), 1 uncovered engram;",
        );
    }
}
