//! The schema, each machine's copy of the files, and the vectors that the machines share.

use std::{
    fs,
    sync::{Arc, Mutex},
};

use engram_loop::{Checksum, Embedder, Home, IndexError, Memory, Role, Search};
use serde_json::json;
use url::Url;

use super::{append, read_plum, unserved_site};
use crate::support::{Database, assert_contains, assert_lacks, eventually};

/// An embedder that remembers each passage that it was given.
#[derive(Default)]
struct CountingEmbedder(Mutex<Vec<String>>);

impl Embedder for CountingEmbedder {
    fn id(&self) -> &str {
        "counting"
    }

    fn embed(&self, texts: &[&str], role: Role) -> Result<Vec<Vec<f32>>, IndexError> {
        if role == Role::Passage {
            self.0
                .lock()
                .unwrap()
                .extend(texts.iter().map(|text| (*text).to_owned()));
        }
        let vector_of = |text: &&str| {
            Checksum::of(text)
                .to_string()
                .bytes()
                .map(|digit| f32::from(digit % 16) - 4.0)
                .collect()
        };
        Ok(texts.iter().map(vector_of).collect())
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn machines_that_start_together_embed_each_passage_once_and_rank_alike() {
    let site = unserved_site();
    for number in 0..150 {
        site.write(
            &format!("kb/note-{number}.md"),
            &format!("The glaze number {number} fires at cone {}.", number % 12),
        );
    }
    let site = site.serve();
    let embedder = Arc::new(CountingEmbedder::default());
    let rank_on = |machine: &str| {
        let mut options = site.machine(machine, &site.database().url);
        options.embedder = Some(embedder.clone());
        let memory = Memory::open(options).unwrap();
        memory.sync(&[], false).unwrap();
        json!(memory.search(&Search::new("glaze at cone 6")).unwrap().hits)
    };

    let rankings = std::thread::scope(|scope| {
        ["a", "b", "c"]
            .map(|machine| scope.spawn(move || rank_on(machine)))
            .map(|thread| thread.join().unwrap())
    });

    let mut embedded = embedder.0.lock().unwrap().clone();
    let count = embedded.len();
    embedded.sort();
    embedded.dedup();
    assert!(count > 150);
    assert_eq!(embedded.len(), count);
    assert_eq!(rankings[0], rankings[1]);
    assert_eq!(rankings[0], rankings[2]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_repairs_its_copy_when_it_starts() {
    let site = unserved_site().serve();
    let copy = Memory::open(site.machine("first", &site.database().url))
        .unwrap()
        .root("kb")
        .unwrap()
        .to_owned();
    fs::write(copy.join("plum.md"), "Damaged").unwrap();
    fs::write(copy.join("stray.md"), "Stray").unwrap();

    let site = site.restart();

    assert_contains(&read_plum(&site.agent("keeper")).text, "cone six");
    assert!(!copy.join("stray.md").exists());
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_running_server_outlasts_the_loss_of_its_cache() {
    let site = unserved_site().serve();
    eventually("the cache is deleted", || {
        fs::remove_dir_all(site.path("first/cache")).is_ok()
    });
    eventually("it serves again", || {
        read_plum(&site.agent("keeper")).is_served()
    });
    append(&site.agent("keeper"), "Quince").assert_served();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_goes_back_with_a_database_that_is_restored_from_a_backup() {
    let site = unserved_site().serve();
    let agent = site.agent("keeper");
    let for_each_table = |statement: &str| {
        ["head", "commits", "files"]
            .map(|table| statement.replace("{}", table))
            .concat()
    };
    site.database().sql(&for_each_table(
        "CREATE TABLE backup_{} AS TABLE engram.{};",
    ));
    append(&agent, "Quince").assert_served();
    agent
        .call_tool(
            "write_engram",
            json!({ "domain": "kb", "title": "Medlar", "content": "Later." }),
        )
        .assert_served();

    site.database().sql(&for_each_table(
        "DELETE FROM engram.{}; INSERT INTO engram.{} TABLE backup_{};",
    ));

    assert_lacks(&read_plum(&agent).text, "Quince");
    agent
        .call_tool("read_engram", json!({ "id": "medlar" }))
        .assert_refused();
    append(&agent, "Sloe").assert_served();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_purge_reaches_the_database_and_every_servers_cache() {
    let site = unserved_site().serve();
    let agent = site.agent("keeper");
    agent
        .call_tool(
            "write_engram",
            json!({ "domain": "kb", "title": "Secret", "content": "Medlar" }),
        )
        .assert_served();
    assert_contains(
        &agent
            .call_tool("search_engrams", json!({ "query": "medlar" }))
            .text,
        "Secret",
    );

    site.memory().writer().delete("secret", true).unwrap();

    assert_eq!(
        site.database()
            .sql("SELECT path FROM engram.files WHERE position('Medlar' IN content) > 0"),
        ""
    );
    let caches = site.path("first/cache/domains");
    eventually("the server follows", || {
        fs::read_dir(&caches)
            .unwrap()
            .any(|cache| cache.unwrap().path().join("followed-purge").exists())
    });
}

#[test]
#[ignore = "needs PostgreSQL"]
fn machines_that_start_together_on_an_empty_database_make_one_schema() {
    let database = Database::create();
    let folder = tempfile::tempdir().unwrap();
    let connect = || {
        Home::at(folder.path())
            .in_database(&database.url)
            .unwrap()
            .config
    };
    let configs = std::thread::scope(|scope| {
        [(); 4]
            .map(|()| scope.spawn(connect))
            .map(|thread| thread.join().unwrap())
    });
    assert!(configs.iter().all(|config| *config == configs[0]));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_newer_schema_is_refused_at_the_start_and_by_a_running_server() {
    let site = unserved_site().serve();
    site.database()
        .sql("UPDATE engram.head SET schema_version = 999");

    let error = Home::at(site.path("late"))
        .in_database(&site.database().url)
        .unwrap_err();

    assert_contains(&error.to_string(), "upgrade engram");
    assert_contains(
        &append(&site.agent("keeper"), "Quince").text,
        "upgrade engram",
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_certificate_from_an_unknown_authority_is_refused() {
    let database = Database::create();
    let folder = tempfile::tempdir().unwrap();
    let mut url = Url::parse(&database.url).unwrap();
    url.set_query(Some("sslmode=require"));
    let error = Home::at(folder.path())
        .in_database(url.as_str())
        .unwrap_err();
    assert_contains(&error.to_string(), "TLS");
}
