//! A project's own domain, in its checkout, its worktrees and its clones.

use serde_json::json;

use super::{each, project, repository};
use crate::{Sandbox, assert_contains, assert_lacks, mcp::Client};

/// Has an agent that works in `folder` write a note into the domain `app`.
fn agent_writes(sandbox: &Sandbox, folder: &str) -> Result<serde_json::Value, String> {
    let mut client = Client::start(sandbox, &format!("mcp --project {folder}"));
    let note = json!({ "domain": "app", "title": "Shelves", "content": "They warp." });
    client.call("write_engram", note)
}

#[test]
fn init_makes_the_domain_at_the_top_and_names_it_for_the_repository() {
    let sandbox = repository();

    let first = sandbox.json_in("app/src", "init");
    let second = sandbox.json_in("app", "init");

    assert_eq!(first["name"], "app");
    assert_contains(&sandbox.get("app/engrams/MANIFEST.md"), "project: on\n");
    assert_eq!(second["root"], first["root"]);
}

#[test]
fn init_outside_a_repository_asks_for_a_folder() {
    assert_contains(&Sandbox::empty().error_of("init"), "`engram init notes`");
}

#[test]
fn a_worktree_reads_and_writes_its_own_copy() {
    let sandbox = project();
    sandbox.run_git("-C app worktree add --quiet ../work");

    agent_writes(&sandbox, "work/src").unwrap();

    assert!(sandbox.path("work/engrams/shelves.md").exists());
    assert_lacks(&sandbox.ok_in("app", "search warp"), "Shelves");
    assert_contains(&sandbox.ok_in("work", "search warp"), "Shelves");
    assert_eq!(
        each(&sandbox.json("domain list")["domains"], "name"),
        ["app"]
    );
}

#[test]
fn a_change_in_a_worktree_is_undone_there() {
    let sandbox = project();
    sandbox.run_git("-C app worktree add --quiet ../work");
    sandbox.ok_in("work", "delete firing");

    sandbox.ok_in("work", "undo");

    assert_eq!(sandbox.run_git("-C work status --porcelain"), "");
}

#[test]
fn a_branch_without_the_domain_never_writes_into_another() {
    let sandbox = project();
    sandbox.run_git("-C app worktree add --quiet --detach ../old HEAD~1");

    assert!(agent_writes(&sandbox, "old").is_err());
    assert_contains(
        &sandbox.run_in("old", "search kiln").err,
        "branch does not have it",
    );
}

#[test]
fn a_domain_that_was_made_in_a_worktree_outlasts_it() {
    let sandbox = repository();
    sandbox.run_git("-C app worktree add --quiet ../work");
    sandbox.ok_in("work", "init");
    agent_writes(&sandbox, "work").unwrap();
    sandbox.commit("work");

    sandbox.run_git("-C app merge --quiet work");
    sandbox.run_git("-C app worktree remove --force ../work");

    assert_contains(&sandbox.ok_in("app", "search warp"), "Shelves");
    assert_eq!(
        each(&sandbox.json("domain list")["domains"], "name"),
        ["app"]
    );
}

#[test]
fn another_projects_domain_stays_out_of_the_way() {
    let sandbox = project();
    sandbox.ok("init personal");
    sandbox.run_git("init --quiet other/app");
    assert_eq!(sandbox.json_in("other/app", "init")["name"], "app-2");

    let briefing = sandbox.ok_in("other/app", "briefing");

    assert_contains(
        &briefing,
        "- app-2: Any work on the code of app-2\n- personal\n",
    );
    assert_lacks(&briefing, "- app:");
    assert!(agent_writes(&sandbox, "other/app").is_err());
    assert_lacks(&sandbox.ok_in("other/app", "search firing"), "Firing");
    assert_contains(
        &sandbox.ok_in("other/app", "search firing --domain app"),
        "Firing",
    );
}

#[test]
fn a_clone_is_used_only_once_its_user_has_accepted_it() {
    let sandbox = project();
    sandbox.ok_in("app", "pin firing");
    sandbox.commit("app");
    sandbox.run_git("clone --quiet app clone");
    // The same holds for a teammate, and for the owner's second clone.
    for home in ["--home ../teammate", ""] {
        let before = sandbox.ok_in("clone", &format!("briefing {home}"));
        assert_lacks(&before, "12 hours");
        assert_contains(&before, "engram domain add");

        sandbox.ok_in("clone", &format!("init {home}"));

        assert_contains(
            &sandbox.ok_in("clone", &format!("briefing {home}")),
            "12 hours",
        );
    }
    agent_writes(&sandbox, "clone").unwrap();
    assert!(sandbox.path("clone/engrams/shelves.md").exists());
    assert_contains(&sandbox.ok_in("app", "briefing"), "12 hours");
}

#[test]
fn a_second_clone_never_writes_into_the_first() {
    let sandbox = project();
    sandbox.run_git("clone --quiet app clone");

    let run = sandbox.run_in("clone", "write app Shelves --content Warp");

    assert_contains(&run.err, "accept that with `engram init`");
    assert!(!sandbox.path("app/engrams/shelves.md").exists());
}

#[test]
fn init_finds_the_domain_again_in_a_checkout_that_has_moved() {
    let sandbox = project();
    std::fs::rename(sandbox.path("app"), sandbox.path("moved")).unwrap();

    sandbox.ok_in("moved", "init");

    assert_contains(&sandbox.ok("search firing"), "engram://app/firing");
}
