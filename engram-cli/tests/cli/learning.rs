//! The learning loop, and who may decide on what it proposes.

use serde_json::{Value, json};

use crate::{Sandbox, array, assert_contains, assert_lacks, mcp::Client};

/// These are enough lessons to trip the canary if they all recur.
const LESSONS: [&str; 7] = [
    "Glaze cracks when cooled quickly",
    "Wedge clay twice for bowls",
    "Couriers need a phone number",
    "Cobalt stains every sponge",
    "Plaster moulds must dry overnight",
    "Wax resist burns off early",
    "Handles attach at leather hardness",
];

/// Returns a domain that learns, with one decision, and with these lessons in three days' journals.
fn with_recurring(lessons: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new(&[
        ("MANIFEST.md", "---\njournal: on\n---\n"),
        ("vents.md", "---\ntype: decision\n---\nOpen them first.\n"),
    ]);
    sandbox.ok("learn init");
    let mut journal = String::new();
    for lesson in lessons {
        journal += &format!("## 09:00 tool/1\n\n- Learned: {lesson}\n\n");
    }
    for day in 20..23 {
        sandbox.put(&format!("kb/journal/2026-11-{day}.md"), &journal);
    }
    sandbox
}

/// Returns a domain whose loop the canary has just paused.
fn with_tripped_canary() -> Sandbox {
    let sandbox = with_recurring(&LESSONS);
    assert_contains(&sandbox.ok("learn run"), "canary");
    sandbox
}

/// Returns a domain in which a drafted lesson, a review, and a proposed rule for each of these
/// kinds of draft are waiting.
fn with_decisions_waiting(draft_kinds: &[&str]) -> Sandbox {
    let sandbox = with_recurring(&LESSONS[..1]);
    for kind in draft_kinds {
        for order in 0..5 {
            sandbox.put(
                "draft",
                &format!("Dear valued customer, order {order} is ready."),
            );
            sandbox.put("final", &format!("Order {order} is ready."));
            sandbox.ok(&format!("learn approve {kind} draft final"));
        }
    }
    sandbox.ok("learn run");
    sandbox
}

/// Returns what the `learn` tool tells an agent is waiting.
fn waiting(client: &mut Client) -> Value {
    client.call("learn", json!({})).unwrap()["domains"][0].take()
}

#[test]
fn a_flood_writes_nothing_and_shows_as_a_pause() {
    let sandbox = with_tripped_canary();
    assert!(!sandbox.path("kb/lessons").exists());
    assert_contains(&sandbox.ok("learn status"), "paused: the canary");
    assert_contains(&sandbox.json("status")["problems"].to_string(), "canary");
}

#[test]
fn neither_resuming_nor_an_agent_ends_the_canarys_pause() {
    let sandbox = with_tripped_canary();
    assert_eq!(sandbox.exit_code_of("learn run"), 1);
    assert_eq!(sandbox.exit_code_of("learn resume"), 2);
    assert_eq!(sandbox.exit_code_of("learn clear apply --actor tool/1"), 2);
}

#[test]
fn a_person_applies_or_discards_what_the_canary_held_back() {
    for (how, drafts) in [("apply", LESSONS.len()), ("discard", 0)] {
        let sandbox = with_tripped_canary();

        sandbox.ok(&format!("learn clear {how}"));
        sandbox.ok("learn run");

        let overview = sandbox.json("learn");
        assert_eq!(
            array(&overview["domains"][0]["changes"]).len(),
            drafts,
            "{how}"
        );
        assert_eq!(sandbox.exit_code_of("learn run"), 1, "{how}");
    }
}

#[test]
fn a_person_works_through_what_waits_and_the_briefing_follows() {
    let sandbox = with_decisions_waiting(&["email", "offer"]);
    let answers = [
        "what",               // This is no choice, so the question is repeated.
        "k",                  // Keep the lesson.
        "e",                  // Edit the first proposal.
        "Skip the greeting.", // This is its new wording.
        "",                   // Skip the second proposal.
        "Vents come first",   // Answer the review.
        "pass",               // Grade that answer.
    ];

    let run = sandbox.run("learn --ask", &(answers.join("\n") + "\n"));

    assert_contains(&run.out, "revert: The draft is removed");
    assert_contains(&run.out, "next review in 2 days");
    let lesson = sandbox.get("kb/lessons/glaze-cracks-when-cooled-quickly.md");
    assert_contains(&lesson, "status: stable");
    let briefing = sandbox.ok("briefing");
    let parts_in_order = [
        "How it is used",
        "House rules",
        "Skip the greeting.",
        "Learned preferences, not approved",
        "valued customer",
    ];
    let positions = parts_in_order.map(|part| briefing.find(part).unwrap());
    assert!(positions.is_sorted(), "{positions:?} in:\n{briefing}");
}

#[test]
fn the_tool_does_not_give_a_reviews_answer_away() {
    let sandbox = with_decisions_waiting(&[]);
    let mut client = Client::start(&sandbox, "mcp");
    let reviews = waiting(&mut client)["reviews"].to_string();
    assert_contains(&reviews, "vents");
    assert_lacks(&reviews, "Open them");
    client.close();
}

#[test]
fn the_tool_never_decides() {
    let sandbox = with_decisions_waiting(&["email"]);
    let mut client = Client::start(&sandbox, "mcp");
    let waiting = waiting(&mut client);
    for id in [&waiting["changes"][0]["id"], &waiting["proposals"][0]["id"]] {
        for action in ["keep", "revert", "accept", "approve", "reject", "clear"] {
            let refusal = client
                .call("learn", json!({ "action": action, "id": id }))
                .unwrap_err();
            assert_contains(&refusal, "only a person");
        }
    }
    client.close();
}

#[test]
fn the_tool_can_reword_a_proposal() {
    let sandbox = with_decisions_waiting(&["email"]);
    let mut client = Client::start(&sandbox, "mcp");
    let id = waiting(&mut client)["proposals"][0]["id"].take();

    client
        .call(
            "learn",
            json!({ "action": "word", "id": id, "text": "No flattery." }),
        )
        .unwrap();

    assert_eq!(
        sandbox.json("learn")["domains"][0]["proposals"][0]["text"],
        "No flattery."
    );
    client.close();
}

#[test]
fn repeated_reports_from_one_session_count_once() {
    let sandbox = with_recurring(&[]);
    let mut client = Client::start(&sandbox, "mcp");
    for _ in 0..3 {
        let strength = client
            .call("learn", json!({ "action": "helped", "id": "vents" }))
            .unwrap();
        assert_eq!(strength["helped"], 1);
    }
    let reading = client
        .call("read_engram", json!({ "id": "vents" }))
        .unwrap();
    assert_eq!(reading["strength"]["helped"], 1);
    client.close();
}

#[cfg(unix)]
#[test]
fn the_run_starts_an_agent_only_if_asked_and_that_agent_cannot_write() {
    use crate::stand_in::{call, script};

    let sandbox = with_recurring(&[]);
    let steps = [
        call(
            "learn",
            json!({ "action": "answer", "id": "vents", "text": "Open them" }),
        ),
        call("learn", json!({ "action": "pass", "id": "vents" })),
        call(
            "write_engram",
            json!({ "domain": "kb", "title": "Mine", "content": "x" }),
        ),
    ];
    script(&sandbox, &steps);
    assert_contains(&sandbox.ok("learn run"), "review engram://kb/vents");
    assert!(!sandbox.path("agent/starts").exists());

    sandbox.ok("config set agent.learn true");
    sandbox.ok("learn run --today 2026-12-02");

    let overview = sandbox.json("learn --today 2026-12-03");
    let replies = sandbox.get("agent/replies");
    assert_eq!(overview["domains"][0]["reviews"], json!([]), "{replies}");
    assert!(!sandbox.path("kb/mine.md").exists());
}

#[test]
fn a_pass_that_cannot_write_keeps_its_lessons_for_the_next() {
    let sandbox = with_recurring(&LESSONS[..1]);
    sandbox.run_git("-C kb init --quiet");
    sandbox.run_git("-C kb add .");
    sandbox.run_git("-C kb commit --quiet -m start");
    sandbox.run_git("-C kb bisect start");

    let run = sandbox.run("learn run", "");
    assert_contains(&(run.out + &run.err), "under way");
    sandbox.run_git("-C kb bisect reset");
    sandbox.ok("learn resume");
    sandbox.ok("learn run");

    assert_contains(&sandbox.ok("search glaze"), "engram://kb/lessons/");
}

#[test]
fn after_init_a_written_engram_takes_feedback_and_is_marked_wherever_it_is_shown() {
    let sandbox = Sandbox::new(&[("kiln.md", "See [[Vents]].")]);
    sandbox.ok("learn init");
    sandbox.ok("write kb Vents --content '- [lesson] Open the vents first'");

    sandbox.ok("learn contradicted Vents");

    assert_contains(&sandbox.ok("briefing"), "\"Vents\" (contradicted)");
    sandbox.ok("journal init");
    sandbox.ok("pin Vents");
    for line in [
        "search vents",
        "list",
        "read Vents",
        "context kiln",
        "context Vents",
        "pin",
        "wake",
    ] {
        let run = sandbox.run(line, "");
        assert_contains(&(run.out + &run.err), "reported as contradicted");
    }
    sandbox.ok("verify Vents");
    assert!(!sandbox.ok("list").contains("contradicted"));
}
