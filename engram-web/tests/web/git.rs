//! How a shared instance commits and shares a domain that git tracks.

use std::{fs, process::Command, time::Duration};

use engram_web::Right;
use serde_json::json;

use crate::support::{Site, assert_contains, eventually};

/// Runs git in a folder of the site, and returns what it printed.
pub(crate) fn git(site: &Site, folder: &str, arguments: &str) -> String {
    let output = Command::new("git")
        .current_dir(site.path(folder))
        .args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
        .args(["-c", "commit.gpgsign=false"])
        .args(arguments.split(' '))
        .output()
        .unwrap();
    assert!(output.status.success(), "git {arguments}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Has the site's `kb` push to the repository `origin`. `elsewhere` is another clone.
pub(crate) fn tracked(site: Site) -> Site {
    let site = site.with_account("writer", &[("kb", Right::Write)]);
    git(&site, "", "init --bare --initial-branch=main origin");
    git(&site, "kb", "init --initial-branch=main");
    git(&site, "kb", "add .");
    git(&site, "kb", "commit -m start");
    git(&site, "kb", "remote add origin ../origin");
    git(&site, "kb", "push -u origin main");
    git(&site, "", "clone origin elsewhere");
    site
}

fn serve(site: Site) -> Site {
    site.serve_with(|options| options.git_interval = Duration::from_millis(100))
}

pub(crate) fn push_from_elsewhere(site: &Site, file: &str, text: &str) {
    site.write(&format!("elsewhere/{file}"), text);
    git(site, "elsewhere", "add .");
    git(site, "elsewhere", "commit -m theirs");
    git(site, "elsewhere", "push");
}

fn append_to_plum(site: &Site, text: &str) {
    let edit = json!({ "id": "plum", "append": text });
    site.agent("writer")
        .call_tool("edit_engram", edit)
        .assert_served();
}

#[test]
fn a_write_is_committed_merged_and_pushed() {
    let site = tracked(Site::new());
    push_from_elsewhere(&site, "new.md", "Theirs");
    let site = serve(site);

    assert_eq!(site.edit_guide(&site.person("writer"), "Ours.").status, 303);

    eventually("it is pushed", || {
        git(&site, "origin", "log").contains("Engram-Actor: human:writer")
    });
    assert_eq!(site.read("kb/new.md"), "Theirs");
}

#[test]
fn a_commit_that_failed_is_made_later() {
    let site = serve(tracked(Site::on_files()));
    // While this file is there, git commits nothing.
    site.write("kb/.git/index.lock", "");
    append_to_plum(&site, "Late");

    fs::remove_file(site.path("kb/.git/index.lock")).unwrap();

    eventually("it is pushed", || {
        git(&site, "origin", "show main:plum.md").contains("Late")
    });
}

#[test]
fn a_write_is_refused_during_a_rebase() {
    let site = serve(tracked(Site::on_files()));
    fs::create_dir(site.path("kb/.git/rebase-merge")).unwrap();
    let reply = site.edit_guide(&site.person("writer"), "During.");
    assert_eq!(reply.status, 503);
    assert_contains(&reply.text, "under way");
}

#[test]
fn a_conflict_is_shown_and_loses_nothing() {
    let site = tracked(Site::new());
    push_from_elsewhere(
        &site,
        "plum.md",
        &site.read("kb/plum.md").replace("cone six", "cone seven"),
    );
    // Keep the server from fetching until it has made its own change.
    fs::rename(site.path("origin"), site.path("away")).unwrap();
    fs::create_dir(site.path("origin")).unwrap();
    let mut site = serve(site);
    let edit = json!({ "id": "plum", "replace": "cone six", "with": "cone eight" });
    site.agent("writer")
        .call_tool("edit_engram", edit)
        .assert_served();

    fs::rename(site.path("away"), site.path("origin")).unwrap();

    let person = site.person("writer");
    eventually("the conflict is shown", || {
        let page = person.get("/maintenance").text;
        page.contains("both sides changed")
    });
    eventually("it is pushed", || {
        git(&site, "origin", "show main:plum.md").contains("cone eight")
    });
    site.stop();
    let plum = site.read("kb/plum.md");
    assert_contains(&plum, "cone seven");
    assert_contains(&plum, "cone eight");
    assert_eq!(git(&site, "origin", "show main:plum.md"), plum);
}
