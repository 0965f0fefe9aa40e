//! The exchange with git, which whichever server has the lock makes from a clone of its own.

use std::{fs, time::Duration};

use engram_loop::Memory;
use serde_json::json;

use super::{append, undo, unserved_site};
use crate::{
    git::{git, push_from_elsewhere, tracked},
    support::{RunningServer, Site, assert_contains, assert_lacks, eventually},
};

/// Has a machine with an empty disk make one exchange.
fn exchange_on(site: &Site, machine: &str) {
    Memory::open(site.machine(machine, &site.database().url))
        .unwrap()
        .exchange("kb")
        .unwrap();
}

#[test]
#[ignore = "needs PostgreSQL"]
fn two_servers_push_each_change_once_and_take_in_notes_and_pictures() {
    let quick =
        |options: &mut engram_web::ServeOptions| options.git_interval = Duration::from_millis(100);
    let site = tracked(Site::in_database());
    push_from_elsewhere(&site, "kiln.png", "Picture");
    push_from_elsewhere(&site, "new.md", "Theirs");
    let site = site.serve_with(quick);
    let other = RunningServer::start(site.machine("other", &site.database().url), quick);

    for (url, word) in [(&site.url, "Quince"), (&other.url, "Medlar")] {
        append(&site.agent("writer").at(url), word).assert_served();
        eventually("it is pushed", || {
            git(&site, "origin", "show main:plum.md").contains(word)
        });
    }

    assert_eq!(
        git(&site, "origin", "log").matches("Engram-Change").count(),
        2
    );
    assert_eq!(
        git(&site, "origin", "show main:plum.md"),
        site.read("kb/plum.md")
    );
    assert_eq!(site.read("kb/new.md"), "Theirs");
    assert_eq!(site.read("kb/kiln.png"), "Picture");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_change_that_is_taken_back_after_a_push_whose_server_died_stays_taken_back() {
    let site = tracked(Site::in_database()).serve();
    let record = site.options().home.data_dir().exchange(
        engram_store::plumbing::DomainId::parse(
            site.path("kb").file_name().unwrap().to_str().unwrap(),
        )
        .unwrap(),
    );
    let mut origin: serde_json::Value =
        serde_json::from_slice(&fs::read(&record).unwrap()).unwrap();
    let edit = append(&site.agent("writer"), "Quince");
    exchange_on(&site, "dying");
    // This is the record as it is between the push and the next commit to the database.
    origin["pushed"] = json!(git(&site, "origin", "rev-parse main").trim());
    site.memory()
        .home()
        .data_dir()
        .replace(&record, origin.to_string().as_bytes())
        .unwrap();

    undo(&site.agent("writer"), &edit).assert_served();
    exchange_on(&site, "next");

    assert_lacks(&site.read("kb/plum.md"), "Quince");
    assert_lacks(&git(&site, "origin", "show main:plum.md"), "Quince");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_deletion_goes_both_ways_and_an_ignored_note_stays_here() {
    let site = tracked(Site::in_database());
    push_from_elsewhere(&site, ".gitignore", "private.md\n");
    push_from_elsewhere(&site, "old.md", "Old");
    git(&site, "kb", "pull");
    site.write("kb/private.md", "Private");
    site.write("kb/.git/info/exclude", "mine.md\n");
    site.write("kb/mine.md", "Mine");
    git(&site, "elsewhere", "rm old.md");
    push_from_elsewhere(&site, "new.md", "New");
    let site = site.serve();
    site.memory().writer().delete("plum", false).unwrap();

    exchange_on(&site, "other");

    let files = git(&site, "origin", "ls-tree --name-only main");
    assert_eq!(files, ".gitignore\nMANIFEST.md\nnew.md\nreflections\n");
    assert!(!site.path("kb/old.md").exists());
    assert_eq!(site.read("kb/private.md"), "Private");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn all_servers_add_to_one_branch_for_review() {
    let site = tracked(Site::in_database());
    push_from_elsewhere(&site, "MANIFEST.md", "---\nsharing: pull-request\n---\n");
    let site = site.serve();

    for (machine, word) in [("one", "Quince"), ("two", "Medlar")] {
        append(&site.agent("writer"), word).assert_served();
        let memory = Memory::open(site.machine(machine, &site.database().url)).unwrap();
        assert_contains(
            &memory.exchange("kb").unwrap_err().to_string(),
            "opened no pull request",
        );
    }

    let branches = git(
        &site,
        "origin",
        "branch --format=%(refname) --list engram/*",
    );
    let proposed = git(
        &site,
        "origin",
        &format!("show {}:plum.md", branches.trim()),
    );
    assert_eq!(proposed, site.read("kb/plum.md"));
    assert_lacks(&git(&site, "origin", "show main:plum.md"), "Quince");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_domain_in_a_folder_of_a_repository_leaves_the_rest_alone() {
    let mut site = Site::in_database();
    site.roots = vec!["code/notes"];
    site.write("code/notes/plum.md", "# Plum\n");
    site.write("code/README.md", "# Code\n");
    git(&site, "", "init --bare --initial-branch=trunk origin");
    for step in [
        "init --initial-branch=trunk",
        "add .",
        "commit -m start",
        "remote add origin ../origin",
        "push -u origin trunk",
    ] {
        git(&site, "code", step);
    }
    let site = site
        .with_account("writer", &[("notes", engram_web::Right::Write)])
        .serve();

    append(&site.agent("writer"), "Quince").assert_served();
    site.memory().exchange("notes").unwrap();

    assert_contains(&git(&site, "origin", "show trunk:notes/plum.md"), "Quince");
    assert_eq!(
        git(&site, "origin", "ls-tree -r --name-only trunk"),
        "README.md\nnotes/plum.md\n"
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_domains_own_rules_keep_a_note_from_a_new_remote() {
    let site = unserved_site();
    site.write("kb/.gitignore", "private/\n");
    site.write("kb/private/pay.md", "Private");
    git(&site, "", "init --bare --initial-branch=main origin");
    site.configure(&[("domains.kb.remote", site.path("origin").to_str().unwrap())]);
    let site = site.serve();

    exchange_on(&site, "other");

    let pushed = git(&site, "origin", "log --all --name-only");
    assert_contains(&pushed, "plum.md");
    assert_lacks(&pushed, "pay.md");
}
