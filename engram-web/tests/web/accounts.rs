//! Managing accounts, rights, sign-ins and tokens in a browser.

use engram_web::Right;

use crate::support::{Client, PASSWORD, Site, assert_contains, assert_lacks};

const NEW_PASSWORD: [(&str, &str); 2] = [
    ("new_password", "a longer phrase"),
    ("repeated_password", "a longer phrase"),
];

fn site_and_administrator() -> (Site, Client) {
    let site = Site::new()
        .with_account("keeper", &[("kb", Right::Admin)])
        .with_account("other", &[("kb", Right::Read)]);
    site.update_accounts(|accounts, _| accounts.set_administrator("keeper", true));
    let site = site.serve();
    let administrator = site.person("keeper");
    (site, administrator)
}

fn sign_in_status(site: &Site, name: &str, password: &str) -> u16 {
    site.stranger()
        .post("/sign-in", &[("name", name), ("password", password)])
        .status
}

#[test]
fn an_invitation_works_once_and_opening_it_does_not_spend_it() {
    let (site, administrator) = site_and_administrator();
    let receipt = administrator.submit("/accounts", &[("action", "add-person"), ("name", "New")]);
    let path = receipt.secret().strip_prefix(&site.url).unwrap();
    let code = site.stranger().get(path).field("code");
    let fields = [&[("code", code.as_str())], &NEW_PASSWORD[..]].concat();
    assert_lacks(&administrator.get("/accounts").text, &code);

    assert_eq!(site.stranger().post("/invitation", &fields).status, 303);

    assert_eq!(site.stranger().post("/invitation", &fields).status, 404);
    assert_eq!(sign_in_status(&site, "new", "a longer phrase"), 303);
    assert_lacks(&site.read("home/data/accounts.json"), &code);
}

#[test]
fn a_disabled_account_opens_by_nothing_and_its_sign_ins_do_not_come_back() {
    let (site, administrator) = site_and_administrator();
    let person = site.person("other");

    administrator.submit("/accounts", &[("action", "disable"), ("name", "other")]);
    assert_eq!(sign_in_status(&site, "other", PASSWORD), 401);
    assert_eq!(site.agent("other").list_tools().status, 401);

    administrator.submit("/accounts", &[("action", "enable"), ("name", "other")]);
    assert_eq!(person.get("/").status, 401);
    site.agent("other").list_tools().assert_served();
}

#[test]
fn an_agent_is_added_with_a_token_and_removed_and_both_are_logged() {
    let (site, administrator) = site_and_administrator();
    let receipt = administrator.submit("/accounts", &[("action", "add-agent"), ("name", "bot")]);
    let agent = site.stranger().with_token(receipt.secret());
    agent.list_tools().assert_served();

    let page = administrator.submit("/accounts", &[("action", "remove"), ("name", "bot")]);

    assert_eq!(agent.list_tools().status, 401);
    assert_contains(
        page.content(),
        "<strong>keeper</strong> added the agent bot",
    );
    assert_contains(page.content(), "<strong>keeper</strong> removed bot");
    assert_lacks(&site.read("home/data/account-log.jsonl"), receipt.secret());
}

#[test]
fn named_tokens_are_made_and_revoked_one_by_one() {
    let (site, _) = site_and_administrator();
    let person = site.person("other");
    let [laptop, desktop] = ["laptop", "desktop"].map(|name| {
        let receipt = person.submit("/account", &[("action", "make-token"), ("token", name)]);
        assert_contains(
            &receipt.text,
            &format!("ENGRAM_REMOTE_URL={} ENGRAM_REMOTE_TOKEN=engram_", site.url),
        );
        site.stranger().with_token(receipt.secret())
    });

    // The form's `name` must not turn this on another account.
    person.submit(
        "/account",
        &[
            ("action", "revoke-token"),
            ("token", "laptop"),
            ("name", "keeper"),
        ],
    );

    assert_eq!(laptop.list_tools().status, 401);
    desktop.list_tools().assert_served();
}

#[test]
fn a_new_password_takes_the_old_one_and_ends_the_other_sign_ins() {
    let (site, _) = site_and_administrator();
    let here = site.person("other");
    let elsewhere = site.person("other");
    let change = |present| {
        here.post(
            "/account",
            &[
                &[("action", "password"), ("password", present)],
                &NEW_PASSWORD[..],
            ]
            .concat(),
        )
    };

    assert_eq!(change("a wrong guess").status, 403);
    assert_eq!(change(PASSWORD).status, 303);

    assert_eq!(here.get("/").status, 200);
    assert_eq!(elsewhere.get("/").status, 401);
    assert_eq!(sign_in_status(&site, "other", "a longer phrase"), 303);
}

#[test]
fn a_person_ends_their_own_sign_ins_and_nobody_elses() {
    let (site, administrator) = site_and_administrator();
    let here = site.person("other");
    let elsewhere = site.person("other");
    let id = here.get("/account").field("id");

    administrator.submit("/account", &[("action", "end-sign-in"), ("id", &id)]);
    assert_eq!(elsewhere.get("/").status, 200);
    here.submit("/account", &[("action", "end-sign-in"), ("id", &id)]);

    assert_eq!(elsewhere.get("/").status, 401);
}

#[test]
fn the_last_administrator_of_a_domain_or_of_the_instance_stays() {
    let (_site, administrator) = site_and_administrator();
    let step_down = [("domain", "kb"), ("name", "keeper"), ("right", "read")];
    assert_eq!(administrator.post("/people", &step_down).status, 400);
    for action in ["demote", "disable", "remove"] {
        assert_eq!(
            administrator
                .post("/accounts", &[("action", action), ("name", "keeper")])
                .status,
            400,
            "{action}"
        );
    }

    administrator.submit(
        "/people",
        &[("domain", "kb"), ("name", "other"), ("right", "admin")],
    );
    assert_eq!(administrator.post("/people", &step_down).status, 303);
}

#[test]
fn the_people_page_saves_every_changed_row_and_shows_the_real_right() {
    let (_site, administrator) = site_and_administrator();
    let rows = [
        ("shown::kb", ""),
        ("right::kb", "write"),
        ("shown:other:kb", "read"),
        ("right:other:kb", "comment"),
    ];

    let page = administrator.submit("/people", &rows);

    assert_contains(page.content(), "Has the right write, as every account does");
    assert_contains(
        page.content(),
        "changed the right of other from read to comment",
    );
    let stale = [("shown:other:kb", "read"), ("right:other:kb", "curate")];
    assert_eq!(administrator.post("/people", &stale).status, 409);
}
