use serde_json::json;

use crate::{Sandbox, mcp::Client};

const LESSONS: [&str; 7] = [
    "Glaze cracks when cooled quickly",
    "Wedge clay twice for bowls",
    "Couriers need a phone number",
    "Cobalt stains every sponge",
    "Plaster moulds must dry overnight",
    "Wax resist burns off early",
    "Handles attach at leather hardness",
];

fn studio(lessons: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new(&[
        ("MANIFEST.md", "---\njournal: on\n---\n"),
        ("vents.md", "---\ntype: decision\n---\nOpen them first.\n"),
    ]);
    sandbox.ok("learn init");
    for day in 20..23 {
        let entries = lessons
            .iter()
            .map(|line| format!("## 09:00 tool/1\n\n- Learned: {line}\n\n"));
        sandbox.put(
            &format!("kb/journal/2026-11-{day}.md"),
            &entries.collect::<String>(),
        );
    }
    sandbox
}

fn correct_five_times(sandbox: &Sandbox, kind: &str) {
    for n in 0..5 {
        sandbox.put(
            "draft",
            &format!("Dear valued customer, order {n} is ready."),
        );
        sandbox.put("final", &format!("Order {n} is ready."));
        sandbox.ok(&format!("learn approve {kind} draft final"));
    }
}

#[test]
fn a_flood_pauses_the_loop_until_a_person_clears_it() {
    for (how, drafts) in [("apply", 7), ("discard", 0)] {
        let sandbox = studio(&LESSONS);
        assert!(sandbox.ok("learn run").contains("canary") && !sandbox.path("kb/lessons").exists());
        assert!(
            sandbox.ok("learn status").contains("paused: the canary")
                && sandbox.json("status")["problems"]
                    .to_string()
                    .contains("canary")
        );
        assert_eq!(
            [
                "learn run",
                "learn resume",
                "learn clear apply --actor tool/1"
            ]
            .map(|line| sandbox.run(line, "").code),
            [1, 2, 2]
        );
        sandbox.ok(&format!("learn clear {how}"));
        sandbox.ok("learn run");
        assert_eq!(
            sandbox.json("learn")["domains"][0]["changes"]
                .as_array()
                .unwrap()
                .len(),
            drafts
        );
        assert_eq!(sandbox.run("learn run", "").code, 1);
    }
}

#[test]
fn a_person_works_through_what_waits_and_the_briefing_follows() {
    let sandbox = studio(&LESSONS[..1]);
    ["email", "offer"]
        .iter()
        .for_each(|kind| correct_five_times(&sandbox, kind));
    sandbox.ok("learn run");
    let run = sandbox.run(
        "learn --ask",
        "what\nk\ne\nSkip the greeting.\n\nVents come first\npass\n",
    );
    assert!(
        run.out.contains("revert: The draft is removed")
            && run.out.contains("next review in 2 days"),
        "{}{}",
        run.out,
        run.err
    );
    assert!(
        sandbox
            .get("kb/lessons/glaze-cracks-when-cooled-quickly.md")
            .contains("status: stable")
    );
    let briefing = sandbox.ok("briefing");
    let places = [
        "How it is used",
        "House rules",
        "Skip the greeting.",
        "Learned preferences, not approved",
        "valued customer",
    ];
    assert!(
        places.map(|text| briefing.find(text).unwrap()).is_sorted(),
        "{briefing}"
    );
}

#[test]
fn the_tool_reports_and_words_and_never_decides() {
    let sandbox = studio(&LESSONS[..1]);
    correct_five_times(&sandbox, "email");
    sandbox.ok("learn run");
    let mut client = Client::start(&sandbox, "mcp");
    let waiting = client.call("learn", json!({})).unwrap()["domains"][0].take();
    assert!(!waiting["reviews"].to_string().contains("Open them"));
    for id in [&waiting["changes"][0]["id"], &waiting["proposals"][0]["id"]] {
        for action in ["keep", "revert", "accept", "approve", "reject", "clear"] {
            assert!(
                client
                    .call("learn", json!({ "action": action, "id": id }))
                    .unwrap_err()
                    .contains("only a person")
            );
        }
    }
    client
        .call(
            "learn",
            json!({ "action": "word", "id": waiting["proposals"][0]["id"], "text": "No flattery." }),
        )
        .unwrap();
    assert_eq!(
        sandbox.json("learn")["domains"][0]["proposals"][0]["text"],
        "No flattery."
    );
    (0..3).for_each(|_| {
        assert_eq!(
            client
                .call("learn", json!({ "action": "helped", "id": "vents" }))
                .unwrap()["helped"],
            1
        )
    });
    assert_eq!(
        client
            .call("read_engram", json!({ "id": "vents" }))
            .unwrap()["strength"]["helped"],
        1
    );
    client.close();
}

#[cfg(unix)]
#[test]
fn the_run_starts_an_agent_only_if_asked_and_that_agent_cannot_write() {
    let sandbox = studio(&[]);
    let script = crate::repository().join("engram-cli/tests/cli/stand_in.sh");
    sandbox.ok(&format!(
        "config set agent.command 'sh {} {}'",
        script.display(),
        sandbox.path("agent").display()
    ));
    let calls = [
        json!({ "name": "learn", "arguments": { "action": "answer", "id": "vents", "text": "Open them" } }),
        json!({ "name": "learn", "arguments": { "action": "pass", "id": "vents" } }),
        json!({ "name": "write_engram", "arguments": { "domain": "kb", "title": "Mine", "content": "x" } }),
    ];
    sandbox.put(
        "agent/calls",
        &calls.map(|call| format!("{call}\n")).concat(),
    );
    assert!(
        sandbox.ok("learn run").contains("review engram://kb/vents")
            && !sandbox.path("agent/starts").exists()
    );
    sandbox.ok("config set agent.learn true");
    sandbox.ok("learn run --today 2026-12-02");
    assert_eq!(
        sandbox.json("learn --today 2026-12-03")["domains"][0]["reviews"],
        json!([]),
        "{}",
        sandbox.get("agent/replies")
    );
    assert!(!sandbox.path("kb/mine.md").exists());
}
