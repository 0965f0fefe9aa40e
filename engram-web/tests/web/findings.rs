//! Settling the sweep's findings in a browser.

use std::process::Command;

use engram_web::Right;

use crate::support::{Site, assert_contains, assert_lacks};

const CONFLICTED: &str = "\
---
merge_conflicts:
  - in: line
    first: Fire at six
    second: Fire at ten
---
Fire at six
Fire at ten
";

fn site() -> Site {
    with_accounts(Site::new())
}

fn with_accounts(site: Site) -> Site {
    site.with_account("writer", &[("kb", Right::Write)])
        .with_account("reader", &[("kb", Right::Read)])
}

fn commit_all(site: &Site) {
    let identity = [
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=false",
    ];
    for arguments in [
        &["init", "--quiet"][..],
        &["add", "--all"],
        &["commit", "--quiet", "--message", "Change"],
    ] {
        let status = Command::new("git")
            .current_dir(site.path("kb"))
            .args(identity)
            .args(arguments)
            .status();
        assert!(status.unwrap().success());
    }
}

#[test]
fn a_conflict_is_shown_side_by_side_and_settled_with_one_button() {
    let site = site().serve();
    site.write("kb/cone.md", CONFLICTED);
    let person = site.person("writer");
    let queue = person.get("/maintenance");
    assert_contains(queue.content(), "<p class=\"source\">Fire at six</p>");
    assert_contains(queue.content(), "<p class=\"source\">Fire at ten</p>");
    let version = site.version_of("kb/cone.md");
    assert_contains(queue.content(), &version);

    let fields = [
        ("action", "keep-second"),
        ("version", &version),
        ("back", "/maintenance#list-kb-0"),
    ];
    let reply = person.post("/change/kb/cone", &fields);

    assert_eq!(reply.header("location"), "/maintenance#list-kb-0");
    assert_eq!(site.read("kb/cone.md"), "Fire at ten\n");
}

#[test]
fn drifted_code_is_shown_beside_its_line_to_those_who_can_settle_it() {
    let site = with_accounts(Site::on_files());
    site.write(
        "kb/src/kiln.py",
        "def preheat_kiln(minutes):\n    return minutes\n",
    );
    site.write(
        "kb/heat.md",
        "# Heating\n- [fact] Call `preheat_kiln` before any firing\n",
    );
    commit_all(&site);
    site.write(
        "kb/src/kiln.py",
        "def warm_chamber(minutes):\n    return minutes\n",
    );
    commit_all(&site);
    let site = site.serve();
    let person = site.person("writer");
    assert_contains(person.get("/maintenance").content(), "/drift/kb/heat");

    let page = person.get("/drift/kb/heat");

    assert_contains(page.content(), "before any firing");
    assert_contains(page.content(), "<mark>warm_chamber(minutes):</mark></ins>");
    assert_eq!(site.person("reader").get("/drift/kb/heat").status, 403);
    person.submit(
        "/change/kb/heat",
        &[("action", "verify"), ("version", &page.field("version"))],
    );
    assert_lacks(person.get("/maintenance").content(), "code-drift");
}

#[test]
fn the_loops_queues_are_counted_on_request() {
    let site = site().serve();
    let person = site.person("reader");
    assert_contains(person.get("/domains/kb").content(), "href=\"?due=yes\"");
    assert_contains(person.get("/domains/kb?due=yes").content(), "0 parked");
}

#[test]
fn two_spellings_of_a_tag_are_merged() {
    let site = site().serve();
    site.write("kb/one.md", "---\ntags: [glazes]\n---\nOne");
    let person = site.person("writer");
    person.submit("/domains/kb/tags", &[("old", "glazes"), ("new", "glaze")]);
    assert_contains(&site.read("kb/one.md"), "[glaze]");
}
