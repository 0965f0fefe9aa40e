//! Moves an instance into a database and out again.

use std::fs;

use engram_loop::{Config, Home, Memory};
use serde_json::json;

use super::{append, read_plum, undo, unserved_site};
#[cfg(unix)]
use crate::support::{Database, assert_lacks};
use crate::support::{RunningServer, Site, assert_contains};

#[test]
#[ignore = "needs PostgreSQL"]
fn notes_rights_and_history_come_back_whole_from_a_round_trip() {
    let site = unserved_site();
    let picture = [0x89, 0, 0xFF, b'\r', b'\n'];
    fs::write(site.path("kb/kiln ü.png"), picture).unwrap();
    let before = site.read("kb/plum.md");
    let site = site.serve();
    let edit = append(&site.agent("keeper"), "Quince");

    let moved = Home::export_database(&site.database().url, &site.path("export")).unwrap();

    assert_eq!(moved.domains.len(), 2);
    assert_eq!(
        fs::read(site.path("export/domains/kb/kiln ü.png")).unwrap(),
        picture
    );
    let options = Site::options_for(Home::at(site.path("export")));
    assert!(
        Memory::open(options.clone())
            .unwrap()
            .log(&["vault".into()], None, 1)
            .unwrap()
            .len()
            == 1
    );
    let server = RunningServer::start(options, |_| {});
    let agent = site.agent("keeper").at(&server.url);
    assert_contains(&read_plum(&agent).text, "Quince");
    agent
        .call_tool("read_engram", json!({ "id": "zebra" }))
        .assert_refused();
    undo(&agent, &edit).assert_served();
    assert_eq!(site.read("export/domains/kb/plum.md"), before);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_database_that_holds_an_instance_takes_no_other() {
    let site = unserved_site().serve();
    let error = Site::on_files()
        .memory()
        .copy_to_database(&site.database().url)
        .unwrap_err();
    assert_contains(&error.to_string(), "holds an instance already");
    read_plum(&site.agent("keeper")).assert_served();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_export_overwrites_nothing() {
    let site = unserved_site().serve();
    let error = Home::export_database(&site.database().url, &site.path("home")).unwrap_err();
    assert_contains(&error.to_string(), "not an empty folder");
}

#[cfg(unix)]
#[test]
#[ignore = "needs PostgreSQL"]
fn what_can_not_move_is_named() {
    let site = Site::on_files();
    std::os::unix::fs::symlink(site.path("vault/zebra.md"), site.path("kb/link.md")).unwrap();
    let database = Database::create();

    let moved = site.memory().copy_to_database(&database.url).unwrap();

    assert_contains(&moved.left_out.concat(), "link.md is a link");
    assert_lacks(&database.sql("SELECT path FROM engram.files"), "link.md");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_domain_that_is_added_later_reaches_a_running_server() {
    let site = unserved_site().serve();
    site.write(
        "orchard/medlar.md",
        "# Medlar\n\nIt is eaten when bletted.\n",
    );

    Config::update(&site.options().home, false, |config| {
        config.add_domain(&site.path("orchard"), None)
    })
    .unwrap();
    fs::remove_dir_all(site.path("orchard")).unwrap();
    site.update_accounts(|accounts, memory| {
        accounts.grant(
            "keeper",
            memory.root("orchard")?,
            Some(engram_web::Right::Read),
        )
    });

    assert_contains(
        &site
            .agent("keeper")
            .call_tool("read_engram", json!({ "id": "medlar" }))
            .text,
        "bletted",
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_torn_line_and_an_empty_append_spoil_no_later_event() {
    let site = unserved_site();
    let ledger = |home: &Home| {
        home.data_dir()
            .ledger::<serde_json::Value>(&home.data.join("events.jsonl"))
    };
    fs::write(ledger(&site.options().home).path(), "{\"torn").unwrap();
    let site = site.serve();
    let ledger = ledger(&site.options().home);

    ledger.append(&[]).unwrap();
    ledger.append(&[json!({ "word": "quince" })]).unwrap();

    assert_eq!(ledger.read().unwrap()[0]["word"], "quince");
}
