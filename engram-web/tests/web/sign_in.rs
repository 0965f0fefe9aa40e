//! Signing in, and how credentials are kept and ended.

use engram_web::{Right, ServeOptions, Server};

use crate::support::{PASSWORD, Reply, Site, assert_contains, assert_lacks};

fn site_with_accounts() -> Site {
    Site::new()
        .with_account("keeper", &[("kb", Right::Read)])
        .with_account("other", &[])
        .serve()
}

fn sign_in(site: &Site, name: &str, password: &str) -> Reply {
    let fields = [("name", name), ("password", password)];
    site.stranger().post("/sign-in", &fields)
}

#[test]
fn the_link_of_a_server_with_no_accounts_signs_in_once() {
    let site = Site::new().serve();
    let stranger = site.stranger();
    let link = site.link.strip_prefix(&site.url).unwrap();
    assert_eq!(stranger.get("/sign-in?code=guess").status, 401);

    let owner = stranger.with_session_from(&stranger.get(link));

    assert_contains(&owner.get("/?q=zebra").text, "Zebra kiln");
    assert_eq!(stranger.get(link).status, 401);
}

#[test]
fn a_server_with_no_accounts_listens_only_on_loopback() {
    let site = Site::new();
    let mut options = ServeOptions::new(site.options());
    options.listen = "0.0.0.0:0".parse().unwrap();
    assert_contains(&Server::bind(options).unwrap_err().to_string(), "loopback");
}

#[test]
fn passwords_and_tokens_are_stored_only_as_hashes() {
    let site = Site::new().with_account("keeper", &[]);
    let stored = site.read("home/data/accounts.json");
    assert_contains(&stored, "$argon2id$");
    assert_lacks(&stored, PASSWORD);
    assert_lacks(
        &stored,
        site.tokens["keeper"].strip_prefix("engram_").unwrap(),
    );
}

#[test]
fn five_wrong_passwords_block_that_name_in_any_spelling_and_no_other() {
    let site = site_with_accounts();
    for _ in 0..5 {
        assert_eq!(sign_in(&site, "other", "wrong").status, 401);
    }
    assert_eq!(sign_in(&site, "Other", PASSWORD).status, 429);
    assert_eq!(sign_in(&site, "keeper", PASSWORD).status, 303);
}

#[test]
fn signing_in_never_leads_to_another_site() {
    let site = site_with_accounts();
    let fields = [
        ("name", "keeper"),
        ("password", PASSWORD),
        ("next", "//evil.example"),
    ];
    assert_eq!(
        site.stranger().post("/sign-in", &fields).header("location"),
        "/"
    );
}

#[test]
fn a_new_password_ends_the_accounts_sessions() {
    let site = site_with_accounts();
    let person = site.person("keeper");
    site.update_accounts(|accounts, _| accounts.set_password("keeper", "another password"));
    assert_eq!(person.get("/").status, 401);
}

#[test]
fn a_revoked_token_is_refused_at_once() {
    let site = site_with_accounts();
    let agent = site.agent("keeper");
    agent.list_tools().assert_served();
    site.update_accounts(|accounts, _| accounts.revoke_token("keeper"));
    assert_eq!(agent.list_tools().status, 401);
}
