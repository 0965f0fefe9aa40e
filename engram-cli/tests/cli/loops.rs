use std::{process::Child, thread::sleep, time::Duration};

use serde_json::{Value, json};

use crate::{Sandbox, reflection::with_pages};

pub(crate) fn call(tool: &str, arguments: Value) -> String {
    json!({ "name": tool, "arguments": arguments }).to_string()
}

pub(crate) fn script(sandbox: &Sandbox, calls: &[String]) {
    sandbox.put("agent/calls", &(calls.join("\n") + "\n"));
    let stand_in = crate::repository().join("engram-cli/tests/cli/stand_in.sh");
    let command = shlex::try_join([
        "sh",
        stand_in.to_str().unwrap(),
        sandbox.path("agent").to_str().unwrap(),
    ])
    .unwrap();
    sandbox.ok(&format!(
        "config set agent.command {}",
        shlex::try_quote(&command).unwrap()
    ));
}

fn run(sandbox: &Sandbox, calls: &[String]) -> Value {
    script(sandbox, calls);
    let output = sandbox
        .command("reflect run --domain kb --runner test --json")
        .env("GITHUB_TOKEN", "ours")
        .output()
        .unwrap();
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["ran"].take()
}

pub(crate) fn write(content: &str, sources: &[&str]) -> String {
    call(
        "write_reflection",
        json!({ "page": "studio", "section": "Week", "content": content, "sources": sources }),
    )
}

fn wait_for(sandbox: &Sandbox, path: &str) {
    assert!(
        (0..3000).any(|_| {
            sleep(Duration::from_millis(20));
            sandbox.path(path).exists()
        }),
        "{path} never appeared"
    );
}

/// A runner whose agent waits for the file `go`, and then writes.
fn held_runner(sandbox: &Sandbox) -> Child {
    let wait = "!touch waiting; n=0; while [ ! -e go ] && [ $n -lt 1200 ]; do sleep 0.05; n=$((n + 1)); done";
    script(
        sandbox,
        &[
            call("reflect", json!({})),
            wait.into(),
            write("Late.", &["Kiln", "Audit"]),
            "!touch over".into(),
        ],
    );
    let runner = sandbox.command("reflect run").spawn().unwrap();
    wait_for(sandbox, "agent/waiting");
    runner
}

#[test]
fn a_page_follows_its_engrams_and_a_persons_edit_flows_back() {
    let (sandbox, page) = (with_pages(), "kb/reflections/studio.md");
    let settled = |calls: &[String]| run(&sandbox, calls)["settled"].as_array().unwrap().len();
    assert_eq!(
        settled(&[write(
            "We fire on Fridays. The audit is on 3 March.",
            &["Kiln", "Audit"]
        )]),
        2
    );
    assert!(
        !sandbox.get("agent/environment").contains("ours")
            && sandbox.get("agent/prompt").contains("\"kb\"")
    );

    sandbox.ok("supersede Kiln --title 'Gas kiln' --content '- [fact] Fired on Mondays'");
    assert_eq!(
        settled(&[
            call("reflect", json!({})),
            write(
                "We fire on Mondays. The audit is on 3 March.",
                &["Gas kiln", "Audit"]
            )
        ]),
        2
    );
    assert!(
        sandbox
            .get("agent/replies")
            .contains("its successor is engram://kb/gas-kiln")
    );

    sandbox.put(page, &sandbox.get(page).replace("3 March", "10 March"));
    let asked = run(
        &sandbox,
        &[
            write("Mine.", &[]),
            call(
                "discuss",
                json!({ "page": "studio", "section": "Week", "text": "Did it move, or was 3 wrong?" }),
            ),
            write("Mine after all.", &[]),
        ],
    );
    assert!(
        asked["outcome"] == "done"
            && asked["needs_person"][0].is_string()
            && sandbox.get(page).contains("10 March")
    );
    assert_eq!(
        (
            sandbox.run("reflect run", "").code,
            sandbox.get("agent/starts").lines().count()
        ),
        (1, 3)
    );

    let threads = "kb/reflections/studio.threads.md";
    sandbox.put(threads, &(sandbox.get(threads) + "> It was a typo.\n"));
    let thread = sandbox.json("reflect")["items"][0]["thread"]["id"].clone();
    let answered = [
        call(
            "edit_engram",
            json!({ "id": "Audit", "replace": "3 March", "with": "10 March" }),
        ),
        call(
            "write_reflection",
            json!({ "page": "studio", "section": "Week", "settle": "current" }),
        ),
        call(
            "discuss",
            json!({ "page": "studio", "thread": thread, "text": "Corrected.", "resolve": true }),
        ),
    ];
    assert_eq!(settled(&answered), 1);
    assert!(
        sandbox.get("kb/audit.md").contains("10 March")
            && sandbox.ok("log Audit").contains("process:reflect-")
    );
    assert_eq!(
        (
            sandbox.ok("reflect run --idle-ok"),
            sandbox.json("reflect")["items"].clone()
        ),
        ("nothing is due\n".into(), json!([]))
    );
}

#[test]
fn of_two_runners_one_runs_and_a_killed_one_frees_the_lease() {
    let sandbox = with_pages();
    let mut first = held_runner(&sandbox);
    assert_eq!(
        sandbox.run("reflect run", "").out,
        "another run holds the lease\n"
    );
    first.kill().and_then(|()| first.wait()).unwrap();
    sandbox.put("agent/go", "");
    wait_for(&sandbox, "agent/over");
    assert!(
        sandbox.get("agent/replies").contains("is over")
            && !sandbox.path("kb/reflections/studio.md").exists()
    );
    assert_eq!(
        run(&sandbox, &[write("Now.", &["Kiln", "Audit"])])["outcome"],
        "done"
    );
    assert!(sandbox.get("agent/prompt").contains("the runner died"));
}

#[test]
fn sigterm_records_the_run() {
    let sandbox = with_pages();
    let mut runner = held_runner(&sandbox);
    sandbox
        .sealed("sh")
        .args(["-c", &format!("kill {}", runner.id())])
        .status()
        .unwrap();
    runner.wait().unwrap();
    let status = sandbox.json("reflect status");
    assert!(
        status["last"]["error"].as_str().unwrap().contains("signal")
            && status["running"] == false
            && status["due"] == 2
    );
}

#[test]
fn an_agents_word_counts_for_nothing_and_its_scope_holds() {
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
    let record = run(&sandbox, &forbidden);
    assert!(
        record["outcome"] == "failed"
            && record["failed"][1].is_string()
            && sandbox.path("kb/kiln.md").exists()
    );
    assert_eq!(
        sandbox
            .get("agent/replies")
            .matches("\"isError\":true")
            .count(),
        3
    );
    assert_eq!(sandbox.json("reflect status")["parked"], 2);

    sandbox.ok("reflect resume");
    assert_eq!(
        run(
            &sandbox,
            &[call(
                "reflect",
                json!({ "hypothesis": "The pact is too wide" })
            )]
        )["outcome"],
        "only-notes"
    );
    sandbox.ok("edit Kiln --append '- [tip] New'");
    assert!(
        sandbox.json("reflect status")["due"] == 1
            && sandbox
                .ok("reflect prompt")
                .contains("The pact is too wide")
    );
}

#[test]
fn a_hanging_agent_backs_off_and_then_pauses_the_loop() {
    let sandbox = with_pages();
    sandbox.ok("config set agent.timeout 1");
    let pause_file = sandbox.json("reflect status")["pause_file"]
        .as_str()
        .unwrap()
        .to_owned();
    for _ in 0..3 {
        assert_eq!(
            run(&sandbox, &["!sleep 60".into()])["outcome"],
            "out-of-time"
        );
        assert!(
            sandbox.json("reflect status")["retry_at"].is_string()
                && sandbox.run("reflect run", "").code == 1
        );
        let (history, ended) = (
            pause_file.replace("/pause", "/history.jsonl"),
            sandbox.json("reflect status")["last"]["ended_at"].clone(),
        );
        sandbox.put(
            &history,
            &sandbox
                .get(&history)
                .replace(ended.as_str().unwrap(), "2020-01-01T00:00:00Z"),
        );
    }
    assert!(
        sandbox
            .run("reflect run", "")
            .out
            .starts_with("paused: three runs in a row")
    );
}

#[test]
fn the_evolve_run_fixes_up_to_its_cap_and_parks_judgment() {
    let sandbox = Sandbox::new(&[
        ("a.md", "- summarizes [[b]]\n- summarizes [[c]]\n\n[[Gone]]"),
        ("b.md", ""),
        ("c.md", ""),
    ]);
    let [first, second] =
        [0, 1].map(|_| sandbox.json("evolve run --domain kb --max-items 1")["ran"].take());
    assert!(
        first["outcome"] == "capped"
            && first["needs_person"][0].as_str().unwrap().contains("Gone")
            && second["outcome"] == "done"
    );
    assert_eq!(
        (sandbox.run("evolve run", "").code, sandbox.get("kb/c.md")),
        (1, "- summarized_by [[a]]\n".into())
    );
}

#[test]
fn an_item_that_only_changes_is_not_settled() {
    let sandbox = with_pages();
    let record = run(
        &sandbox,
        &[call(
            "edit_engram",
            json!({ "id": "Kiln", "append": "- [tip] Busy" }),
        )],
    );
    assert_eq!(
        (&record["settled"], &sandbox.json("reflect status")["due"]),
        (&json!([]), &json!(0))
    );
}
