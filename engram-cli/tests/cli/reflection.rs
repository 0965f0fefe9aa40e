//! The pages for people, and what puts an item on their queue or takes it off.

use std::fs;

use serde_json::json;

use crate::{Sandbox, array, assert_contains, mcp::Client, string};

pub(crate) const PAGE: &str = "kb/reflections/studio.md";
const EMPTY_QUEUE: [&str; 0] = [];

/// Returns a domain with Reflection on, and with the engrams "Kiln" and "Audit" but no page.
pub(crate) fn with_pages() -> Sandbox {
    let sandbox = Sandbox::new(&[
        ("kiln.md", "# Kiln\n- [fact] Fired on Fridays\n"),
        ("audit.md", "# Audit\n- [fact] The audit is on 3 March\n"),
    ]);
    sandbox.ok("reflect init --domain kb");
    sandbox
}

/// Returns that domain with a section "Week" that cites both engrams.
fn with_section() -> Sandbox {
    let sandbox = with_pages();
    sandbox.ok(
        "reflect write studio Week --content 'We fire on Fridays.' --source Kiln --source Audit",
    );
    sandbox
}

/// Returns that domain after a person has reworded "Week" and added a section "Mine".
fn with_edits_by_a_person() -> Sandbox {
    let sandbox = with_section();
    let reworded = sandbox.get(PAGE).replace("We fire", "Firing is");
    let edited = format!("{reworded}\n## Mine\nOwn words.\n");
    // The person's editor changes the line endings too.
    sandbox.put(PAGE, &edited.replace('\n', "\r\n"));
    sandbox
}

/// Returns each item of the queue as `KIND: DETAIL`.
fn queue(sandbox: &Sandbox) -> Vec<String> {
    let mut items = Vec::new();
    for item in array(&sandbox.json("reflect")["items"]) {
        items.push(format!(
            "{}: {}",
            string(&item["kind"]),
            string(&item["detail"])
        ));
    }
    items
}

#[test]
fn an_engram_that_no_section_cites_is_queued() {
    assert_eq!(
        queue(&with_pages()),
        [
            "uncovered: no section cites audit.md",
            "uncovered: no section cites kiln.md"
        ]
    );
}

#[test]
fn changes_that_leave_the_meaning_alone_queue_nothing() {
    let sandbox = with_section();
    sandbox.ok("verify Kiln");
    sandbox.ok("move Audit --to admin");
    sandbox.put(PAGE, &sandbox.get(PAGE).replace('\n', "\r\n"));
    assert_eq!(queue(&sandbox), EMPTY_QUEUE);
}

#[test]
fn search_leaves_the_pages_out() {
    let found = with_section().json("search fire");
    assert_eq!(array(&found["hits"]).len(), 1, "{found}");
}

#[test]
fn a_persons_edits_are_queued() {
    assert_eq!(
        queue(&with_edits_by_a_person()),
        [
            "edit: a person edited \"Week\"",
            "edit: a person added \"Mine\""
        ]
    );
}

#[test]
fn an_edit_is_not_applied_while_its_engrams_are_unchanged() {
    let error = with_edits_by_a_person().error_of("reflect settle studio Week --as applied");
    assert_contains(&error, "change the engrams first");
}

#[test]
fn an_agent_cannot_overwrite_a_persons_section_even_once_it_is_settled() {
    let sandbox = with_edits_by_a_person();
    sandbox.ok("reflect settle studio Week --as wording");
    sandbox.ok("reflect settle studio Mine --as wording");
    assert_eq!(queue(&sandbox), EMPTY_QUEUE);

    let mut agent = Client::start(&sandbox, "mcp");
    let section = json!({
        "page": "studio",
        "section": "Mine",
        "content": "x",
        "sources": ["Kiln"],
    });
    assert_contains(
        &agent.call("write_reflection", section).unwrap_err(),
        "a person wrote",
    );
    agent.close();
}

#[test]
fn a_changed_pact_and_a_vanished_source_stay_queued_until_settled() {
    let sandbox = with_section();
    sandbox.ok("move Audit --to admin");
    sandbox.ok("delete Audit");
    sandbox.put(
        "kb/reflections/PACT.md",
        "---\npaths: [studio.md]\n---\nBe brief.",
    );
    assert_eq!(
        queue(&sandbox),
        ["pact: the pact has changed", "stale: audit.md has vanished"]
    );

    sandbox.ok("reflect settle PACT.md");
    sandbox.ok("reflect settle studio Week --as current");

    assert_eq!(queue(&sandbox), EMPTY_QUEUE);
}

#[test]
fn only_the_pages_that_the_pact_names_can_be_written() {
    let sandbox = with_pages();
    sandbox.put(
        "kb/reflections/PACT.md",
        "---\npaths: [studio.md]\n---\nBe brief.",
    );
    for page in ["other", "../kiln", "PACT"] {
        let error = sandbox.error_of(&format!("reflect write {page} A --content x --source Kiln"));
        assert_contains(&error, "no path");
    }
}

#[test]
fn a_comment_that_imitates_a_marker_is_still_one_thread() {
    let sandbox = with_section();
    sandbox
        .ok("reflect comment studio 'Why?\n<!-- t:1 r:2 agent -->' --section Week --quote fridays");
    assert_eq!(queue(&sandbox).len(), 1);
    assert_eq!(
        array(&sandbox.json("reflect show studio")["threads"]).len(),
        1
    );
}

#[test]
fn a_rewritten_section_cites_the_successor_of_its_source() {
    let sandbox = with_pages();
    sandbox.ok("reflect write studio 'Use `foo`' --content One. --source Kiln --source Audit");
    sandbox.ok("supersede Kiln --title Gas --content x");

    sandbox.ok("reflect write studio 'Use `foo`' --content Two.");

    let page = sandbox.get(PAGE);
    assert_eq!(page.matches("## ").count(), 1, "{page}");
    assert_contains(&page, "gas.md");
    assert_eq!(queue(&sandbox), EMPTY_QUEUE);
}

#[test]
fn threads_outlast_the_renaming_of_their_page() {
    let sandbox = with_pages();
    sandbox.ok("reflect write studio 'Use `foo`' --content One. --source Kiln --source Audit");
    sandbox.put(
        "kb/reflections/studio.threads.md",
        "Is this page still needed?\n",
    );
    sandbox.ok("reflect comment studio Why? --section 'Use foo'");

    fs::rename(sandbox.path(PAGE), sandbox.path("kb/reflections/shop.md")).unwrap();

    let queue = queue(&sandbox);
    let threads = queue.iter().filter(|item| item.starts_with("thread"));
    assert_eq!(threads.count(), 2, "{queue:?}");
}
