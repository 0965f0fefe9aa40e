//! A client whose requests go to one server after another.

use serde_json::json;

use super::{append, read_plum, undo, unserved_site};
use crate::support::{GUIDE, PASSWORD, assert_contains, assert_lacks, eventually};

#[test]
#[ignore = "needs PostgreSQL"]
fn a_client_sees_its_write_on_the_next_server() {
    let site = unserved_site().serve();
    let other = site.another_server("other");
    let clients = [site.agent("keeper"), site.agent("keeper").at(&other.url)];
    for round in 0..10 {
        let word = format!("quince{round}x");
        append(&clients[round % 2], &word).assert_served();
        let found = clients[1 - round % 2].call_tool("search_engrams", json!({ "query": word }));
        assert_contains(&found.text, "Plum glaze");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn writers_on_two_servers_lose_and_double_nothing() {
    let site = unserved_site().serve();
    let other = site.another_server("other");
    std::thread::scope(|scope| {
        for (writer, url) in [&site.url, &other.url, &site.url, &other.url]
            .into_iter()
            .enumerate()
        {
            let client = site.agent("keeper").at(url);
            scope.spawn(move || {
                (0..10).for_each(|line| {
                    append(&client, &format!("- mark{writer}x{line}")).assert_served()
                })
            });
        }
    });
    let plum = site.read("kb/plum.md");
    let marks: Vec<&str> = plum
        .lines()
        .filter(|line| line.starts_with("- mark"))
        .collect();
    assert_eq!(marks.len(), 40);
    assert_eq!(
        std::collections::HashSet::<&&str>::from_iter(&marks).len(),
        40
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_change_is_undone_on_another_server() {
    let site = unserved_site().serve();
    let other = site.another_server("other");
    let edit = append(&site.agent("keeper"), "Quince");
    undo(&site.agent("keeper").at(&other.url), &edit).assert_served();
    assert_lacks(&read_plum(&site.agent("keeper")).text, "Quince");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_sign_in_and_a_revocation_hold_on_every_server_at_once() {
    let site = unserved_site().serve();
    let other = site.another_server("other");
    let person = site.person("keeper");
    person.at(&other.url).post("/sign-out", &[]).assert_served();
    assert_eq!(person.get("/").status, 401);

    site.update_accounts(|accounts, _| accounts.revoke_token("keeper"));
    assert_eq!(site.agent("keeper").at(&other.url).list_tools().status, 401);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_new_token_is_shown_by_the_next_server_and_is_never_in_the_database() {
    let site = unserved_site().serve();
    let other = site.another_server("other");
    let person = site.person("keeper");
    person
        .post("/account", &[("action", "make-token"), ("token", "laptop")])
        .assert_served();
    let notices = site
        .database()
        .sql("SELECT encode(value, 'escape') FROM engram.notices");

    let page = person.at(&other.url).get("/account");

    assert_lacks(&notices, page.secret());
    site.stranger()
        .with_token(page.secret())
        .list_tools()
        .assert_served();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_form_that_is_sent_to_two_servers_acts_once() {
    let site = unserved_site().serve();
    let other = site.another_server("other");
    let person = site.person("keeper");
    let form = [
        ("action", "comment"),
        ("section", &site.guide_section().id),
        ("text", "Quince?"),
        ("once", "1"),
    ];
    person.submit(GUIDE, &form);
    let page = person.at(&other.url).submit(GUIDE, &form);
    assert_contains(&page.text, "had been sent before");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn guesses_at_a_password_add_up_over_the_servers() {
    let site = unserved_site().serve();
    let other = site.another_server("other");
    for _ in 0..5 {
        site.stranger()
            .post("/sign-in", &[("name", "keeper"), ("password", "guess")]);
    }
    let reply = site
        .stranger()
        .at(&other.url)
        .post("/sign-in", &[("name", "keeper"), ("password", PASSWORD)]);
    assert_eq!(reply.status, 429);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_hook_does_not_repeat_what_another_server_has_offered() {
    let site = unserved_site().serve();
    let other = site.another_server("other");
    let prompt =
        json!({ "session_id": "one", "prompt": "At which cone does the plum glaze fire?" });
    let ask = |url: &str| {
        site.agent("keeper")
            .at(url)
            .post_json("/api/hooks/prompt", prompt.clone())
            .text
    };
    assert_contains(&ask(&site.url), "Plum glaze");
    assert_lacks(&ask(&other.url), "Plum glaze");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_run_goes_on_through_a_server_that_does_not_hold_it() {
    let site = unserved_site().serve();
    let other = site.another_server("other");
    site.edit_guide(&site.person("keeper"), "Edited.")
        .assert_served();
    let run = site.agent("keeper").start_run("reflect", "kb").json()["agent"].clone();
    let id = run["id"].as_str().unwrap();
    let runner = site.agent("keeper").at(&other.url);
    let agent = site
        .stranger()
        .at(&other.url)
        .with_token(run["token"].as_str().unwrap());

    assert_contains(&runner.start_run("reflect", "kb").text, "holds the lease");
    runner.renew_run(id).assert_served();
    append(&agent, "Quince").assert_served();
    agent
        .call_tool("delete_engram", json!({ "id": "plum" }))
        .assert_refused();
    assert_contains(&runner.finish_run(id).text, id);

    assert_contains(&site.read("kb/plum.md"), "Quince");
    eventually("the run's token ends", || agent.list_tools().status == 401);
}
