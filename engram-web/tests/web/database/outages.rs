//! A server that is cut off from its database, or paused.

use std::time::Duration;

use engram_store::StoreError;

use super::{append, read_plum, unserved_site};
use crate::support::{
    Cable, CableState, RunningServer, Site, assert_contains, assert_lacks, eventually,
};

/// Starts a further server, whose way to the database the test can break.
fn server_on_a_cable(site: &Site, grace: Duration) -> (RunningServer, Cable) {
    let cable = Cable::to(site.database());
    let server = RunningServer::start(site.machine("cabled", &cable.url), |options| {
        options.database_grace = grace
    });
    (server, cable)
}

const LONG_GRACE: Duration = Duration::from_hours(1);

#[test]
#[ignore = "needs PostgreSQL"]
fn with_the_database_away_reads_go_on_and_writes_fail_clearly() {
    let site = unserved_site().serve();
    let (server, cable) = server_on_a_cable(&site, LONG_GRACE);
    let agent = site.agent("keeper").at(&server.url);
    let person = site.person("keeper").at(&server.url);
    person.get("/").assert_served();
    for fault in [CableState::Cut, CableState::Stalled] {
        cable.set(fault);

        read_plum(&agent).assert_served();
        person.get("/engrams/kb/plum").assert_served();
        assert_contains(&append(&agent, "Quince").text, "the database can't be used");
        let refused_form = site.edit_guide(&person, "My only copy");
        assert_eq!(refused_form.status, 503);
        assert_contains(&refused_form.text, "My only copy");
        assert_eq!(agent.get("/ready").status, 503);
        assert_contains(&agent.get("/metrics").text, "engram_copy_age_seconds");

        cable.set(CableState::Whole);
        eventually("the server is ready again", || {
            agent.get("/ready").status == 200
        });
    }
    append(&agent, "Medlar").assert_served();
    assert_lacks(&site.read("kb/plum.md"), "Quince");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn reads_end_once_the_rights_can_no_longer_be_trusted() {
    let site = unserved_site().serve();
    let (server, cable) = server_on_a_cable(&site, Duration::from_secs(2));
    let person = site.person("keeper").at(&server.url);
    let agent = site.agent("keeper").at(&server.url);

    cable.set(CableState::Cut);

    eventually("reads are refused", || read_plum(&agent).status == 503);
    assert_eq!(person.get("/engrams/kb/plum").status, 503);
    cable.set(CableState::Whole);
    read_plum(&agent).assert_served();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_commit_whose_answer_is_lost_is_saved_once_and_acknowledged() {
    let site = unserved_site().serve();
    let (server, cable) = server_on_a_cable(&site, LONG_GRACE);
    let agent = site.agent("keeper").at(&server.url);
    let text = format!("Quince {}", "and so on ".repeat(300));
    cable.set(CableState::LosingAnAnswer {
        after_bytes: text.len(),
    });

    append(&agent, &text).assert_served();

    assert!(cable.is_whole(), "no answer was lost");
    assert_eq!(site.read("kb/plum.md").matches("Quince").count(), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_paused_holder_of_a_lock_that_wakes_up_can_not_write() {
    let site = unserved_site().serve();
    let cable = Cable::to(site.database());
    let paused = site.machine("paused", &cable.url).home.data_dir();
    let awake = site.options().home.data_dir();
    let _lock = paused.lock(&paused.root().join("work.lock")).unwrap();
    cable.set(CableState::Stalled);

    let _taken_over = awake.lock(&awake.root().join("work.lock")).unwrap();
    cable.set(CableState::Whole);

    eventually("the paused one is back", || {
        paused.replica().unwrap().catch_up().is_ok()
    });
    let outcome = paused.replace(&paused.root().join("result"), b"stale");
    assert!(matches!(outcome, Err(StoreError::LeaseLost)), "{outcome:?}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_run_whose_server_was_paused_is_taken_over_and_writes_no_more() {
    let site = unserved_site().serve();
    let (server, cable) = server_on_a_cable(&site, LONG_GRACE);
    site.edit_guide(&site.person("keeper"), "Edited.")
        .assert_served();
    let stale_run = site
        .agent("keeper")
        .at(&server.url)
        .start_run("reflect", "kb")
        .json();
    let stale_agent = site
        .stranger()
        .at(&server.url)
        .with_token(stale_run["agent"]["token"].as_str().unwrap());
    cable.set(CableState::Stalled);

    eventually("another run starts", || {
        site.agent("keeper").start_run("reflect", "kb").json()["agent"].is_object()
    });
    cable.set(CableState::Whole);

    eventually("the server is ready again", || {
        stale_agent.get("/ready").status == 200
    });
    append(&stale_agent, "Quince").assert_refused();
    assert_lacks(&site.read("kb/plum.md"), "Quince");
    assert_contains(
        &site.person("keeper").get("/maintenance").text,
        "the runner died",
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn pruning_a_ledger_keeps_what_another_server_appends_meanwhile() {
    let site = unserved_site().serve();
    let first = site.machine("slow", &site.database().url).home.data_dir();
    let second = site.options().home.data_dir();
    let ledger = first.ledger::<serde_json::Value>(&first.costs());
    ledger
        .append(&[serde_json::json!({ "old": true })])
        .unwrap();

    // The append lands between the reading and the saving of the pruned ledger.
    let mut late = Some(serde_json::json!({ "old": false }));
    let keep = |event: &serde_json::Value| {
        if let Some(late) = late.take() {
            second.ledger(&second.costs()).append(&[late]).unwrap();
        }
        event["old"] == false
    };
    ledger.retain(keep).unwrap();

    let events = ledger.read().unwrap();
    assert_eq!(events.len(), 1);
    assert_eq!(events[0]["old"], false);
}
