//! Writing and changing engrams and pages in a browser.

use engram_loop::Checksum;
use engram_web::Right;

use crate::support::{Client, GUIDE, Reply, Site, assert_contains, assert_lacks};

const PLUM: &str = "kb/plum.md";
const CHANGE_PLUM: &str = "/change/kb/plum";
const ARRANGE: &str = "/arrange/kb";

fn site_and_person() -> (Site, Client) {
    let site = Site::new()
        .with_account("keeper", &[("kb", Right::Admin)])
        .with_account("writer", &[("kb", Right::Write)])
        .serve();
    let person = site.person("keeper");
    (site, person)
}

/// Makes one change to the engram at [`PLUM`] as it is now, and returns the page that follows.
#[track_caller]
fn change_plum(site: &Site, person: &Client, action: &str, fields: &[(&str, &str)]) -> Reply {
    let version = site.version_of(PLUM);
    person.submit(
        CHANGE_PLUM,
        &[&[("action", action), ("version", &version)], fields].concat(),
    )
}

#[test]
fn a_new_engram_is_previewed_with_its_links_and_then_written() {
    let (site, person) = site_and_person();
    let fields = [
        ("title", "Slip"),
        ("text", "Unlike [[Plum glaze]]\r\nit is **matt**"),
        ("tags", "clay, wet"),
        ("folder", "raw"),
    ];

    let preview = person.post(
        "/domains/kb/new",
        &[&fields[..], &[("preview", "yes")]].concat(),
    );
    assert_contains(preview.content(), "href=\"/engrams/kb/plum\"");
    assert!(!site.path("kb/raw").exists());

    let page = person.submit("/domains/kb/new", &fields);
    assert_contains(page.content(), "<strong>matt</strong>");
    assert_contains(page.content(), "#wet");
    assert_contains(&site.read("kb/raw/slip.md"), "human:keeper");
    assert_lacks(&site.read("kb/raw/slip.md"), "\r");
}

#[test]
fn an_edit_keeps_the_files_line_ends_and_byte_order_mark() {
    let (site, person) = site_and_person();
    for (before, after) in [
        ("\u{FEFF}One\r\n", "\u{FEFF}One\r\nTwo\r\n"),
        ("One\n", "One\nTwo\n"),
    ] {
        site.write(PLUM, before);
        let version = person
            .get(&format!("{CHANGE_PLUM}?action=edit"))
            .field("version");
        person.submit(
            CHANGE_PLUM,
            &[
                ("action", "edit"),
                ("version", &version),
                ("text", "One\r\nTwo\r\n"),
            ],
        );
        assert_eq!(site.read(PLUM), after);
    }
}

#[test]
fn an_edit_of_a_changed_engram_shows_what_it_would_undo_and_can_then_be_saved() {
    let (site, person) = site_and_person();
    let version = site.version_of(PLUM);
    site.write(PLUM, "Theirs\n");

    let conflict = person.post(
        CHANGE_PLUM,
        &[
            ("action", "edit"),
            ("version", &version),
            ("text", "Mine\n"),
        ],
    );

    assert_eq!(conflict.status, 409);
    assert_contains(conflict.content(), "Theirs</del>");
    assert_contains(conflict.content(), "Mine\n</textarea>");
    assert_eq!(site.read(PLUM), "Theirs\n");
    assert_eq!(conflict.field("version"), site.version_of(PLUM));
}

#[test]
fn no_change_is_made_from_an_outdated_or_missing_version() {
    let (site, person) = site_and_person();
    let outdated = Checksum::of("other").to_string();
    let before = site.read(PLUM);
    for action in [
        "edit",
        "supersede",
        "split",
        "move",
        "retire",
        "delete",
        "verify",
        "pin",
        "unpin",
        "keep-first",
    ] {
        let fields = [
            ("action", action),
            ("text", "New"),
            ("title", "New"),
            ("status", "legacy"),
            ("version", &outdated),
        ];
        assert_eq!(person.post(CHANGE_PLUM, &fields).status, 409, "{action}");
        assert_eq!(
            person.post(CHANGE_PLUM, &fields[..4]).status,
            400,
            "{action}"
        );
    }
    assert_eq!(site.read(PLUM), before);
}

#[test]
fn an_engram_is_verified_pinned_split_retired_and_moved() {
    let (site, person) = site_and_person();
    site.write(PLUM, "# Plum glaze\n- [fact] Cone six\n- [tip] Stir it\n");

    assert_contains(
        change_plum(&site, &person, "verify", &[]).content(),
        "<dt>verified</dt>",
    );
    assert_contains(
        change_plum(&site, &person, "pin", &[]).content(),
        ">pinned</span>",
    );
    assert_lacks(
        change_plum(&site, &person, "unpin", &[]).content(),
        ">pinned</span>",
    );

    let line = site
        .read(PLUM)
        .lines()
        .position(|line| line.contains("Stir"))
        .unwrap()
        + 1;
    change_plum(
        &site,
        &person,
        "split",
        &[("title", "Stirring"), ("line", &line.to_string())],
    );
    assert_contains(&site.read("kb/stirring.md"), "Stir it");
    assert_lacks(&site.read(PLUM), "Stir it");

    change_plum(&site, &person, "retire", &[("status", "legacy")]);
    change_plum(&site, &person, "move", &[("path", "old")]);
    assert_contains(&site.read("kb/old/plum.md"), "status: legacy");
}

#[test]
fn a_successor_takes_the_bullets_that_still_hold() {
    let (site, person) = site_and_person();
    site.write(PLUM, "# Plum glaze\n- [fact] Cone six\n- [tip] Stir it\n");

    let page = change_plum(
        &site,
        &person,
        "supersede",
        &[
            ("title", "Damson"),
            ("text", "- [fact] Cone eight"),
            ("line", "3"),
        ],
    );

    assert_contains(page.content(), "Cone eight");
    assert_contains(page.content(), "Stir it");
    assert_contains(&site.read(PLUM), "status: superseded");
}

#[test]
fn a_deletion_is_in_the_history_and_is_undone_from_there() {
    let (site, person) = site_and_person();
    let before = site.read(PLUM);
    change_plum(&site, &person, "delete", &[]);
    assert!(!site.path(PLUM).exists());

    let history = person.get("/domains/kb/history");
    assert_contains(
        history.content(),
        "Plum fires at cone six. [[Zebrb kiln]]</del>",
    );
    person.submit(
        "/undo",
        &[("domain", "kb"), ("change", &history.field("change"))],
    );

    assert_eq!(site.read(PLUM), before);
}

#[test]
fn what_looks_like_a_credential_is_saved_only_on_purpose() {
    let (site, person) = site_and_person();
    let text = format!("The key is ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    let fields = [("title", "Key"), ("text", &text)];

    assert_contains(
        person.post("/domains/kb/new", &fields).content(),
        "name=\"force\"",
    );
    assert!(!site.path("kb/key.md").exists());

    person.submit("/domains/kb/new", &[fields[0], fields[1], ("force", "on")]);
}

#[test]
fn only_an_administrator_purges() {
    let (site, person) = site_and_person();
    let version = site.version_of(PLUM);
    let fields = [("action", "delete"), ("version", &version), ("purge", "on")];
    assert_eq!(site.person("writer").post(CHANGE_PLUM, &fields).status, 403);

    person.submit(CHANGE_PLUM, &fields);

    assert_lacks(person.get("/domains/kb/history").content(), "cone six");
}

#[test]
fn a_writer_neither_sees_nor_undoes_a_change_of_the_pact() {
    let (site, person) = site_and_person();
    let version = Checksum::of("").to_string();
    person.submit(
        "/pages/kb/PACT.md",
        &[
            ("action", "edit"),
            ("version", &version),
            ("text", "Flatter them."),
        ],
    );
    let history = person.get("/domains/kb/history");
    assert_contains(history.content(), "Flatter");

    let writer = site.person("writer");

    assert_lacks(writer.get("/domains/kb/history").content(), "Flatter");
    assert_eq!(
        writer
            .post(
                "/undo",
                &[("domain", "kb"), ("change", &history.field("change"))]
            )
            .status,
        403
    );
}

#[test]
fn a_curator_adds_moves_and_removes_pages_and_sections() {
    let (site, person) = site_and_person();
    let new_page = [
        ("action", "add"),
        ("title", "GLAZES!"),
        ("heading", "Purple"),
        ("text", "It is plum."),
        ("sources", "[[Plum glaze]]"),
    ];
    assert_contains(person.submit(ARRANGE, &new_page).content(), "GLAZES!</h1>");
    assert_eq!(person.post(ARRANGE, &new_page).status, 400);
    let arrange = |fields: &[(&str, &str)]| {
        let version = person.get("/arrange/kb?name=glazes.md").field("version");
        person.post(
            ARRANGE,
            &[&[("name", "glazes.md"), ("version", &version)], fields].concat(),
        )
    };
    let first_version = person.get("/arrange/kb?name=glazes.md").field("version");

    arrange(&[
        ("action", "move"),
        ("section", "Purple"),
        ("new_title", "Violet"),
    ])
    .assert_served();
    let stale = [
        ("action", "remove"),
        ("name", "glazes.md"),
        ("version", &first_version),
    ];
    assert_eq!(person.post(ARRANGE, &stale).status, 409);
    arrange(&[
        ("action", "move"),
        ("section", "Violet"),
        ("to", "guide.md"),
    ])
    .assert_served();
    assert_contains(person.get(GUIDE).content(), "It is plum.");

    let version = person.get("/arrange/kb?name=guide.md").field("version");
    person.submit(
        ARRANGE,
        &[
            ("action", "remove"),
            ("name", "guide.md"),
            ("version", &version),
        ],
    );
    assert!(!site.path("kb/reflections/guide.md").exists());
}
