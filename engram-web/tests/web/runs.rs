//! Runs whose agent is on a remote runner.

use std::time::Duration;

use engram_web::Right;
use serde_json::json;

use crate::support::{Client, Site, assert_contains, eventually};

/// A lease that outlasts any test.
const LONG_LEASE: Duration = Duration::from_secs(600);

/// A reflect run in `kb` that waits for its agent. Its runner may also read `vault`.
struct Run {
    site: Site,
    id: String,
    /// A client with the token of the run's agent.
    agent: Client,
}

impl Run {
    fn start(lease: Duration) -> Self {
        let site = Site::new()
            .with_account("runner", &[("kb", Right::Curate), ("vault", Right::Read)])
            .serve_with(|options| options.lease = lease);
        site.edit_guide(&site.person("runner"), "Edited.")
            .assert_served();
        let step = site.agent("runner").start_run("reflect", "kb").json();
        let assignment = &step["agent"];
        Self {
            id: assignment["id"].as_str().unwrap().to_owned(),
            agent: site
                .stranger()
                .with_token(assignment["token"].as_str().unwrap()),
            site,
        }
    }
}

#[test]
fn a_run_reads_only_what_every_reader_of_its_pages_may_read() {
    let run = Run::start(LONG_LEASE);
    let read_vault = || run.agent.call_tool("read_engram", json!({ "id": "zebra" }));
    run.site.agent("runner").renew_run(&run.id).assert_served();
    read_vault().assert_served();

    run.site.update_accounts(|accounts, memory| {
        accounts.add("guest", None)?;
        accounts.grant("guest", memory.root("kb")?, Some(Right::Comment))
    });

    read_vault().assert_refused();
}

#[test]
fn a_runs_token_starts_no_run_and_deletes_nothing() {
    let run = Run::start(LONG_LEASE);
    assert_eq!(run.agent.start_run("evolve", "kb").status, 401);
    run.agent
        .call_tool("delete_engram", json!({ "id": "plum" }))
        .assert_refused();
}

#[test]
fn a_second_run_does_not_start_while_the_first_holds_the_lease() {
    let run = Run::start(LONG_LEASE);
    let second = run.site.agent("runner").start_run("reflect", "kb");
    assert_contains(&second.text, "holds the lease");
}

#[test]
fn a_runs_changes_are_signed_by_its_runners_account() {
    let run = Run::start(LONG_LEASE);
    let edit = json!({ "id": "plum", "append": "More" });
    run.agent.call_tool("edit_engram", edit).assert_served();
    let changes = run.site.memory().log(&[], None, 1).unwrap();
    assert_eq!(changes[0].actor, "process:runner");
}

#[test]
fn a_lease_that_is_not_renewed_ends_the_token_and_the_run() {
    let run = Run::start(Duration::from_millis(200));
    eventually("the lease expires", || run.agent.list_tools().status == 401);
    let person = run.site.person("runner");
    eventually("the run is recorded", || {
        person.get("/maintenance").text.contains("stopped renewing")
    });
}
