//! What an agent that works alone keeps on disk: its state, its money, its hypotheses and outcomes.

use serde_json::json;

use crate::{Sandbox, array, assert_contains, assert_lacks, mcp::Client, string};

const FAILURE: &str =
    "journal --outcome failed --cause 'FTP timed out' --next 'Upload invoice 7 by FTP'";

fn with_handover() -> Sandbox {
    let sandbox = Sandbox::new(&[]);
    sandbox.ok("journal init");
    sandbox
}

fn rules_of_findings(sandbox: &Sandbox, options: &str) -> Vec<String> {
    let evolved = sandbox.json(&format!("evolve {options}"));
    let findings = array(&evolved["findings"]).iter();
    findings
        .map(|finding| string(&finding["rule"]).to_owned())
        .collect()
}

#[test]
fn setting_up_twice_changes_nothing_and_leaves_no_finding() {
    let sandbox = Sandbox::new(&[]);
    sandbox.ok("journal init --required");

    assert_contains(&sandbox.ok("journal init"), "nothing to change");
    assert_eq!(sandbox.get("kb/STATE.md"), "# State\n");
    assert_eq!(rules_of_findings(&sandbox, ""), [""; 0]);
}

#[test]
fn an_agent_adds_changes_and_settles_a_line_of_the_state() {
    let sandbox = with_handover();
    let mut client = Client::start(&sandbox, "mcp");
    let mut journal = |arguments| client.call("journal", arguments).unwrap();

    journal(json!({ "state": "We fire on Mondays" }));
    journal(json!({ "state": "[observed] The kiln is cold" }));
    journal(json!({ "replaces": "Mondays", "state": "[stated ada] We fire on Fridays" }));
    journal(
        json!({ "settle": "Fridays", "as": "decision", "on": "2026-11-30", "reference": "mail 12" }),
    );

    assert_eq!(
        sandbox.get("kb/STATE.md"),
        "# State\n\n- [observed 2026-12-01] The kiln is cold\n"
    );
    assert_contains(
        &sandbox.ok("wake"),
        "We fire on Fridays (ref: mail 12) (ada, 2026-11-30",
    );
}

#[test]
fn a_mistake_is_reversed_by_a_new_row_and_no_agent_can_rewrite_one() {
    let sandbox = with_handover();
    sandbox.ok("journal --amount '1.000,00 €' --purpose Grant");
    sandbox.ok("journal --amount '-12.50 USD' --purpose Domain --reference inv-1");
    let mut client = Client::start(&sandbox, "mcp");

    let rewrite = json!({ "id": "LEDGER.md", "replace": "-12.50", "with": "-1.25" });
    assert_contains(
        &client.call("edit_engram", rewrite).unwrap_err(),
        "can only add",
    );
    assert!(
        client
            .call("delete_engram", json!({ "id": "LEDGER.md" }))
            .is_err()
    );
    assert!(
        client
            .call("move_engram", json!({ "id": "LEDGER.md", "to": "old" }))
            .is_err()
    );
    client
        .call("journal", json!({ "reverses": "inv-1" }))
        .unwrap();

    assert_contains(
        &sandbox.get("kb/LEDGER.md"),
        "| 12.50 | USD | Reverses row 2: Domain | inv-1 |",
    );
    assert_contains(&sandbox.ok("wake"), "Balance:\n- 1000.00 EUR\n- 0.00 USD\n");
}

#[test]
fn a_refused_part_keeps_the_whole_handover_from_landing() {
    let sandbox = with_handover();

    let error = sandbox.error_of("journal --state Paid --amount '-1,200 USD' --purpose Rent");

    assert_contains(&error, "thousands or decimals");
    assert_lacks(&sandbox.get("kb/STATE.md"), "Paid");
}

#[test]
fn the_sweep_finds_a_bad_row_and_a_wrong_balance_and_wake_warns() {
    let sandbox = with_handover();
    let rows = "| 2026-11-01 | 10 | EUR | Gift | |\n| 2026-11-02 | $5 | | Clay | |\n";
    sandbox.put("kb/LEDGER.md", &(sandbox.get("kb/LEDGER.md") + rows));
    sandbox.ok("journal --state 'The balance is 12 EUR'");

    assert_eq!(
        rules_of_findings(&sandbox, ""),
        ["ledger-row", "ledger-balance"]
    );
    assert_contains(
        &sandbox.ok("wake"),
        "Without 1 row that can't be read, as at LEDGER.md:8",
    );
    let erasure =
        json!({ "id": "LEDGER.md", "replace": "| 2026-11-02 | $5 | | Clay | |", "with": "" });
    assert!(
        Client::start(&sandbox, "mcp")
            .call("edit_engram", erasure)
            .is_err()
    );
}

#[test]
fn a_hypothesis_is_shown_while_it_is_open_and_is_a_finding_after_two_weeks() {
    let sandbox = with_handover();
    sandbox.ok("journal --hypothesis 'It is the index' --test 'Time the export'");
    assert_contains(
        &sandbox.ok("wake"),
        "H1 (2026-12-01): It is the index; test: Time the export",
    );
    assert_eq!(rules_of_findings(&sandbox, "--today 2026-12-15"), [""; 0]);
    assert_eq!(
        rules_of_findings(&sandbox, "--today 2026-12-16"),
        ["hypothesis-overdue"]
    );

    sandbox.ok("journal --hypothesis H1 --falsified 'Still 41 s'");

    assert_lacks(&sandbox.ok("wake"), "It is the index");
    assert_eq!(rules_of_findings(&sandbox, "--today 2026-12-16"), [""; 0]);
}

#[test]
fn after_three_alike_failures_the_same_next_is_refused() {
    let sandbox = with_handover();
    for _ in 0..3 {
        assert_lacks(&sandbox.ok("wake"), "change the approach");
        sandbox.ok(FAILURE);
    }

    let woken = sandbox.ok("wake");
    assert!(
        woken.starts_with("3 cycles have failed alike, so change the approach"),
        "{woken}"
    );
    assert_contains(
        &woken,
        "): FTP timed out\n- Outcomes, newest first: failed, failed, failed\n",
    );
    assert_contains(&sandbox.error_of(FAILURE), "change the approach");
    sandbox.ok("journal --outcome scout --next 'Send invoice 7 by mail'");
}

#[test]
fn a_repeated_next_that_is_typed_into_the_journal_does_not_pass_the_gate() {
    let sandbox = with_handover();
    sandbox.ok("journal init --required");
    (0..3).for_each(|_| drop(sandbox.ok(FAILURE)));
    let payload = r#"{"session_id":"s","stop_hook_active":false}"#;
    sandbox.run("hook start", payload);
    let day = "kb/journal/2026-12-01.md";

    sandbox.put(
        day,
        &(sandbox.get(day) + "\n## Later\n- Next: Upload invoice 7 by FTP\n"),
    );

    assert_contains(
        &sandbox.run("hook stop", payload).out,
        "needs a journal entry",
    );
}

#[test]
fn wake_exits_with_3_while_the_pause_file_is_there() {
    let sandbox = with_handover();
    let paused = sandbox.json("journal pause --reason holiday");

    let woken = sandbox.run("wake", "");

    assert_eq!(woken.code, 3);
    assert!(
        woken
            .out
            .starts_with("Paused, so no new cycle is to start: holiday")
    );
    std::fs::remove_file(string(&paused["pause_file"])).unwrap();
    assert_eq!(sandbox.exit_code_of("wake"), 0);
}
