//! How a repository's collaborators become rights, and how those end.

use std::time::Duration;

use engram_web::Right;
use serde_json::json;

use super::{Team, mock::GitHub};
use crate::support::{assert_contains, eventually};

#[test]
fn each_role_on_github_gives_its_right_in_that_domain_alone() {
    let team = Team::start(&[]).with_bot("bot", 7);
    for (role, right) in [
        ("read", Right::Read),
        ("write", Right::Curate),
        ("triage", Right::Read),
        ("admin", Right::Admin),
        ("maintain", Right::Curate),
    ] {
        team.github.grant("notes", 7, Some(role));
        team.wait_for_right("bot", Some(right));
    }
    assert_eq!(team.right("bot", "vault"), None);
    assert_contains(
        &team.site.person("keeper").get("/people").text,
        "curate, from GitHub",
    );
}

#[test]
fn a_local_grant_adds_to_github_and_outlasts_it() {
    let team = Team::start(&[]).with_bot("bot", 7);
    team.site.update_accounts(|accounts, memory| {
        accounts.grant("bot", memory.root("kb")?, Some(Right::Comment))
    });
    assert_eq!(team.right("bot", "kb"), Some(Right::Curate));
    team.github.grant("notes", 7, None);
    team.wait_for_right("bot", Some(Right::Comment));
}

#[test]
fn a_right_that_is_taken_away_ends_for_a_token_and_a_running_agent() {
    let team = Team::start(&[]).with_bot("bot", 7);
    let site = &team.site;
    site.edit_guide(&site.person("keeper"), "Edited.")
        .assert_served();
    let run = site.agent("bot").start_run("reflect", "kb").json()["agent"].clone();
    let agent = site.stranger().with_token(run["token"].as_str().unwrap());
    agent
        .call_tool("read_engram", json!({ "id": "plum" }))
        .assert_served();

    team.github.grant("notes", 7, None);
    team.wait_for_right("bot", None);

    for client in [agent, site.agent("bot")] {
        client
            .call_tool("read_engram", json!({ "id": "plum" }))
            .assert_refused();
    }
    site.agent("bot")
        .renew_run(run["id"].as_str().unwrap())
        .assert_refused();
}

#[test]
fn a_run_reads_no_domain_that_a_collaborator_without_an_account_may_not() {
    let team = Team::start(&[("domains.vault.rights_from", "acme/vault")]).with_bot("bot", 7);
    team.github.grant("vault", 7, Some("read"));
    eventually("the bot may read the vault", || {
        team.right("bot", "vault").is_some()
    });
    let site = &team.site;
    site.edit_guide(&site.person("keeper"), "Edited.")
        .assert_served();
    let run = site.agent("bot").start_run("reflect", "kb").json();
    let agent = site
        .stranger()
        .with_token(run["agent"]["token"].as_str().unwrap());
    let reads_vault = || {
        agent
            .call_tool("read_engram", json!({ "id": "zebra" }))
            .is_served()
    };
    assert!(reads_vault());

    team.github.grant("notes", 8, Some("read"));

    eventually("the vault is closed to the run", || !reads_vault());
}

#[test]
fn rights_outlast_a_failure_for_the_stated_time_and_then_fail_closed() {
    let team = Team::start(&[]).with_bot("bot", 7);
    team.github.world().failure = Some((502, Vec::new()));
    team.wait_for_trouble("The rights from GitHub end at");
    assert_eq!(team.right("bot", "kb"), Some(Right::Curate));

    team.site.configure(&[("github.rights_timeout", "2")]);
    team.github.grant("notes", 7, Some("admin"));
    team.github.world().failure = None;
    team.wait_for_right("bot", Some(Right::Admin));
    team.github.grant("notes", 7, Some("read"));
    team.wait_for_right("bot", Some(Right::Read));
    team.github.world().failure = Some((404, Vec::new()));

    team.wait_for_right("bot", None);
    team.wait_for_trouble("Nobody has a right from GitHub");
    assert_eq!(team.right("keeper", "kb"), Some(Right::Admin));
}

#[test]
fn every_page_is_read_and_unchanged_pages_cost_nothing() {
    let team = Team::start(&[]).with_bot("bot", 250);
    team.github
        .world()
        .repositories
        .insert("notes", (1..=250).map(|id| (id, "read")).collect());
    team.wait_for_right("bot", Some(Right::Read));
    let paid = team.github.world().paid_requests;
    let asked = team.github.world().list_requests;

    eventually("the pages are asked for again", || {
        team.github.world().list_requests >= asked + 6
    });

    assert_eq!(team.github.world().paid_requests, paid);
    assert_eq!(team.right("bot", "kb"), Some(Right::Read));
}

#[test]
fn a_collaborator_who_starts_a_new_page_is_seen() {
    let team = Team::start(&[]).with_bot("last", 100).with_bot("new", 101);
    team.github
        .world()
        .repositories
        .insert("notes", (1..=100).map(|id| (id, "read")).collect());
    team.wait_for_right("last", Some(Right::Read));
    team.github.grant("notes", 101, Some("read"));
    team.wait_for_right("new", Some(Right::Read));
}

#[test]
fn a_renamed_repository_is_followed() {
    let team = Team::start(&[("domains.kb.rights_from", "acme/old-notes")]).with_bot("bot", 7);
    assert_eq!(team.right("bot", "kb"), Some(Right::Curate));
}

#[test]
fn another_repository_or_none_ends_the_old_rights_without_asking_github() {
    let team = Team::start(&[]).with_bot("bot", 7);
    for repository in ["acme/missing", ""] {
        team.site
            .configure(&[("domains.kb.rights_from", repository)]);
        team.wait_for_right("bot", None);
        team.site
            .configure(&[("domains.kb.rights_from", "acme/notes")]);
        team.wait_for_right("bot", Some(Right::Curate));
    }
}

#[test]
fn the_token_follows_no_redirect_and_no_next_page_to_another_host() {
    let other = GitHub::start();
    let redirected = Team::start(&[]);
    let location = format!("{}/api/v3/repos/acme/notes/collaborators", other.url);
    redirected.github.world().failure = Some((301, vec![("location", location)]));
    let paged = Team::start(&[]);
    paged.github.world().next_origin = Some(other.url.clone());
    paged
        .github
        .world()
        .repositories
        .insert("notes", (1..=101).map(|id| (id, "read")).collect());

    redirected.wait_for_trouble("another host");
    paged.wait_for_trouble("another host");

    assert_eq!(other.world().list_requests, 0);
}

#[test]
fn nothing_is_asked_until_a_rate_limit_ends() {
    let in_an_hour = (jiff::Timestamp::now().as_second() + 3600).to_string();
    for failure in [
        (
            403,
            vec![
                ("x-ratelimit-remaining", "0".into()),
                ("x-ratelimit-reset", in_an_hour),
            ],
        ),
        (429, vec![("retry-after", "600".into())]),
    ] {
        let team = Team::start(&[]).with_bot("bot", 7);
        team.github.world().failure = Some(failure);
        team.wait_for_trouble("the rate limit is reached");
        let asked = team.github.world().list_requests;

        std::thread::sleep(Duration::from_millis(500));

        assert_eq!(team.github.world().list_requests, asked);
        assert_eq!(team.right("bot", "kb"), Some(Right::Curate));
    }
}

#[test]
fn an_administrator_by_github_can_not_make_that_right_their_own() {
    let mut team = Team::start(&[]);
    team.site = team.site.with_account("visitor", &[]);
    team.link("visitor", 7).unwrap();
    team.github.grant("notes", 7, Some("admin"));
    team.wait_for_right("visitor", Some(Right::Admin));

    let grant = [("domain", "kb"), ("name", "visitor"), ("right", "admin")];
    assert_eq!(
        team.site.person("visitor").post("/people", &grant).status,
        403
    );

    team.github.grant("notes", 7, None);
    team.wait_for_right("visitor", None);
}

#[test]
fn a_link_to_another_user_ends_the_tokens_of_the_first() {
    let team = Team::start(&[]).with_bot("bot", 7);
    team.link("bot", 8).unwrap();
    assert_eq!(team.site.agent("bot").list_tools().status, 401);
}
