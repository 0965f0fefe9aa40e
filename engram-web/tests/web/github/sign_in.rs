//! How a GitHub user comes to an account.

use engram_web::Right;

use super::Team;
use crate::support::{Client, Reply, assert_contains};

/// Takes `browser` from the link at `path` to GitHub as `user`. Returns it with the cookie of that
/// errand, and the path to which GitHub sends it back.
fn visit_github(
    team: &Team,
    browser: &Client,
    path: &str,
    user: (u64, &'static str),
) -> (Client, String) {
    team.github.world().user = user;
    let start = browser.get(path);
    let back = Client::new(start.header("location")).get("");
    let callback = back
        .header("location")
        .strip_prefix(&team.site.url)
        .unwrap();
    (
        browser.with_header("Cookie", start.cookie()),
        callback.to_owned(),
    )
}

fn sign_in(team: &Team, user: (u64, &'static str)) -> Reply {
    let (browser, callback) = visit_github(
        team,
        &team.site.stranger(),
        "/sign-in/github?next=/inbox",
        user,
    );
    browser.get(&callback)
}

fn account_page_after(team: &Team, sign_in: &Reply) -> String {
    team.site
        .stranger()
        .with_header("Cookie", sign_in.cookie())
        .get("/account")
        .text
}

fn link_of(person: &Client) -> String {
    let page = person.get("/account").text;
    let start = page.find("/sign-in/github?link=").unwrap();
    page[start..].split('"').next().unwrap().to_owned()
}

#[test]
fn a_collaborator_gets_an_account_and_lands_where_they_were_going() {
    let team = Team::start(&[]);
    assert_contains(
        &team.site.stranger().get("/inbox").text,
        "Sign in with GitHub",
    );

    let reply = sign_in(&team, (7, "Potter"));

    assert_eq!(reply.header("location"), "/inbox");
    assert_contains(&account_page_after(&team, &reply), "<h1>potter</h1>");
    assert_eq!(team.right("potter", "kb"), Some(Right::Curate));
}

#[test]
fn any_other_user_of_github_is_turned_away() {
    let team = Team::start(&[]);
    team.site.update_accounts(|accounts, memory| {
        accounts.share(memory.root("vault")?, Some(Right::Read));
        Ok(())
    });
    assert_eq!(sign_in(&team, (8, "stranger")).status, 403);
    assert_eq!(team.right("stranger", "vault"), None);
}

#[test]
fn an_account_goes_by_the_numeric_id_and_never_by_the_name() {
    let team = Team::start(&[]);
    assert_contains(
        &account_page_after(&team, &sign_in(&team, (7, "keeper"))),
        "<h1>keeper-2</h1>",
    );
    assert_contains(
        &account_page_after(&team, &sign_in(&team, (7, "renamed"))),
        "<h1>keeper-2</h1>",
    );
    assert_eq!(sign_in(&team, (8, "renamed")).status, 403);
}

#[test]
fn who_has_left_every_repository_loses_what_is_shared_with_all() {
    let team = Team::start(&[]);
    sign_in(&team, (7, "potter"));
    team.site.update_accounts(|accounts, memory| {
        accounts.share(memory.root("vault")?, Some(Right::Read));
        Ok(())
    });
    assert_eq!(team.right("potter", "vault"), Some(Right::Read));

    team.github.grant("notes", 7, None);
    team.wait_for_right("potter", None);

    assert_eq!(team.right("potter", "vault"), None);
}

#[test]
fn the_way_back_works_once_and_only_in_the_browser_that_started() {
    let team = Team::start(&[]);
    let stranger = team.site.stranger();
    let (browser, callback) = visit_github(
        &team,
        &stranger,
        "/sign-in/github?next=//thief.example",
        (7, "potter"),
    );
    let (other_browser, _) = visit_github(&team, &stranger, "/sign-in/github", (7, "potter"));

    assert_eq!(stranger.get(&callback).status, 400);
    assert_eq!(other_browser.get(&callback).status, 400);
    assert_eq!(browser.get(&callback).header("location"), "/");
    assert_contains(&browser.get(&callback).text, "bad_verification_code");
}

#[test]
fn a_disabled_account_and_an_agents_do_not_sign_in() {
    let team = Team::start(&[]).with_bot("bot", 9);
    sign_in(&team, (7, "potter"));
    team.site
        .update_accounts(|accounts, _| accounts.set_disabled("potter", true));
    assert_eq!(sign_in(&team, (7, "potter")).status, 403);
    assert_eq!(sign_in(&team, (9, "deploy-bot")).status, 403);
}

#[test]
fn a_person_links_their_account_and_unlinks_it() {
    let team = Team::start(&[]);
    let keeper = team.site.person("keeper");
    let (browser, callback) = visit_github(&team, &keeper, &link_of(&keeper), (8, "kiln-keeper"));
    assert_eq!(browser.get(&callback).header("location"), "/account");
    let through_github = sign_in(&team, (8, "kiln-keeper"));
    assert_contains(
        &account_page_after(&team, &through_github),
        "<h1>keeper</h1>",
    );

    keeper
        .submit("/account", &[("action", "unlink-github")])
        .assert_served();

    assert_contains(
        &account_page_after(&team, &through_github),
        "<h1>Sign in</h1>",
    );
    assert_eq!(sign_in(&team, (8, "kiln-keeper")).status, 403);
}

#[test]
fn a_link_from_another_sign_in_links_nothing() {
    let team = Team::start(&[]);
    let foreign_link = link_of(&team.site.person("keeper"));
    let (browser, callback) = visit_github(
        &team,
        &team.site.person("keeper"),
        &foreign_link,
        (8, "thief"),
    );
    assert_eq!(browser.get(&callback).status, 400);
}

#[test]
fn a_github_user_links_to_one_account_only() {
    let team = Team::start(&[]).with_bot("bot", 7);
    assert_contains(
        &team.link("keeper", 7).unwrap_err().to_string(),
        "linked to the account `bot`",
    );
}

#[test]
fn the_device_flow_waits_while_it_is_pending_and_stops_at_a_refusal() {
    let team = Team::start(&[]);
    team.github.world().device_errors = ["authorization_pending", "access_denied"].into();
    assert_contains(
        &team.link("keeper", 8).unwrap_err().to_string(),
        "access_denied",
    );

    team.github.world().device_errors = ["authorization_pending", "slow_down"].into();
    assert_eq!(team.link("keeper", 8).unwrap(), "deploy-bot");
}
