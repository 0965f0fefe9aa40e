//! The rule `code-drift`: its evidence, its baselines, and the marks on what is read.

use std::fs;

use serde_json::json;

use super::{FIRING, each, project, repository};
use crate::{Sandbox, array, assert_contains, assert_lacks, mcp::Client};

const SWEEP: &str = "evolve --rule code-drift";
const NONE: [&str; 0] = [];

/// Returns the paths that the sweep flags. It must find the same with no cache.
#[track_caller]
fn drifted(sandbox: &Sandbox) -> Vec<String> {
    let swept = sandbox.json(SWEEP);
    fs::rename(sandbox.path("home/cache"), sandbox.path("home/kept")).unwrap();
    assert_eq!(sandbox.json(SWEEP)["findings"], swept["findings"]);
    fs::remove_dir_all(sandbox.path("home/cache")).unwrap();
    fs::rename(sandbox.path("home/kept"), sandbox.path("home/cache")).unwrap();
    each(&swept["findings"], "path")
        .into_iter()
        .map(String::from)
        .collect()
}

fn drifted_project() -> Sandbox {
    let sandbox = project();
    assert_eq!(drifted(&sandbox), NONE);
    sandbox.change_code("hours=12", "hours=20");
    assert_eq!(drifted(&sandbox), ["firing.md"]);
    sandbox
}

/// Returns a sandbox whose domain `kb` lies outside of the repository that it describes.
fn outside_domain() -> Sandbox {
    let sandbox = repository();
    sandbox.ok("init kb");
    sandbox.ok("config set domains.kb.projects app");
    sandbox
}

#[test]
fn the_evidence_names_the_line_the_anchor_the_commit_and_the_new_name() {
    let sandbox = project();
    sandbox.change_code("= 6", "= 7");
    let commit = sandbox.change_code("fire_kiln", "bake");
    sandbox.change_code("= 7", "= 8");

    let findings = &sandbox.json(SWEEP)["findings"];

    let evidence = format!(
        "line 3: `fire_kiln` is gone from src/kiln.py since commit {commit}, and is now `bake`"
    );
    assert_eq!(each(findings, "evidence"), [evidence]);
    assert_eq!(findings[0]["class"], "judgment");
    assert_eq!(findings[0]["line"], 3);
}

#[test]
fn a_moved_file_is_followed() {
    let sandbox = project();
    sandbox.run_git("-C app mv src/kiln.py src/oven.py");
    sandbox.commit("app");

    let findings = &sandbox.json(SWEEP)["findings"];

    assert_eq!(each(findings, "path"), ["cooling.md"]);
    assert_contains(each(findings, "evidence")[0], "and is now `src/oven.py`");
}

#[test]
fn an_uncommitted_change_raises_nothing() {
    let sandbox = project();
    sandbox.change_code("= 6", "= 7");
    sandbox.replace_in("app/src/kiln.py", "fire_kiln", "bake");

    assert_eq!(drifted(&sandbox), NONE);
}

#[test]
fn a_move_a_tag_or_another_line_does_not_renew_a_claim() {
    let sandbox = drifted_project();

    sandbox.ok("edit firing --tag heat --append '- [fact] `cool_kiln` comes next'");
    sandbox.ok("move firing --title Baking --to deep");
    assert_eq!(drifted(&sandbox), ["deep/baking.md"]);

    sandbox.commit("app");
    fs::remove_dir_all(sandbox.path("home/data/baselines")).unwrap();
    assert_eq!(drifted(&sandbox), ["deep/baking.md"]);
}

#[test]
fn moving_the_domains_folder_renews_nothing() {
    let sandbox = drifted_project();
    sandbox.run_git("-C app mv engrams notes");
    sandbox.commit("app");

    let swept = sandbox.json(&format!("{SWEEP} --root app/notes"));

    assert_eq!(each(&swept["findings"], "path"), ["firing.md"]);
}

#[test]
fn each_remedy_clears_it_and_an_undo_brings_it_back() {
    let sandbox = drifted_project();
    let remedies = [
        "verify firing",
        "edit firing --replace 12 --with 20",
        "supersede firing --content '- [fact] `fire_kiln` took 12 hours and takes 20'",
        "ack firing code-drift",
    ];
    for remedy in remedies {
        sandbox.ok(remedy);
        assert_eq!(drifted(&sandbox), NONE, "{remedy}");
        assert_lacks(&sandbox.ok("search firing --json"), "drift");
        sandbox.ok("undo");
        assert_eq!(drifted(&sandbox), ["firing.md"], "{remedy}");
    }
}

#[test]
fn a_verified_note_drifts_again_with_the_next_change() {
    let sandbox = drifted_project();
    sandbox.ok("verify firing");

    sandbox.change_code("fire_kiln", "bake");

    assert_eq!(drifted(&sandbox), ["firing.md"]);
}

#[test]
fn a_note_about_uncommitted_work_starts_where_that_lands() {
    let sandbox = project();
    sandbox.replace_in("app/src/kiln.py", "check_vents", "open_vents");
    sandbox.ok("write app Vents --content '`open_vents` replaces `check_vents`'");
    sandbox.run_git("-C app commit --quiet --allow-empty --message=Other");
    sandbox.commit("app");
    assert_eq!(drifted(&sandbox), NONE);

    sandbox.change_code("open_vents", "air");

    assert_eq!(drifted(&sandbox), ["vents.md"]);
}

#[test]
fn a_domain_elsewhere_names_its_code_by_the_projects_setting() {
    let sandbox = outside_domain();
    sandbox.ok("write kb Firing --content '`fire_kiln` takes 12 hours'");
    sandbox.change_code("hours=12", "hours=20");
    sandbox.ok("write kb Hours --content '`fire_kiln` went from 12 hours to 20'");
    assert_eq!(drifted(&sandbox), ["firing.md"]);

    sandbox.ok("verify firing");

    assert_eq!(drifted(&sandbox), NONE);
}

#[test]
fn a_note_written_by_hand_elsewhere_is_placed_by_its_time() {
    let sandbox = outside_domain();
    sandbox.put("kb/firing.md", FIRING);
    sandbox.change_code("hours=12", "hours=20");
    assert_eq!(drifted(&sandbox), ["firing.md"]);

    sandbox.put("kb/firing.md", &format!("---\ntags: [heat]\n---\n{FIRING}"));
    assert_eq!(drifted(&sandbox), ["firing.md"]);

    sandbox.replace_in("kb/firing.md", "takes 12 hours", "no longer takes 12 hours");
    assert_eq!(drifted(&sandbox), NONE);
}

#[track_caller]
fn assert_one_notice(sandbox: &Sandbox, line: &str, cause: &str) {
    let swept = sandbox.json(line);
    assert_eq!(swept["findings"], json!([]));
    assert_eq!(array(&swept["notices"]).len(), 1, "{swept}");
    assert_contains(&swept["notices"][0].to_string(), cause);
}

#[test]
fn a_shallow_clone_gets_one_notice_until_it_is_deepened() {
    let sandbox = drifted_project();
    let url = format!("file://{}", sandbox.path("app").display());
    sandbox.run_git(&format!("clone --quiet --depth=1 {url} shallow"));
    let sweep = format!("{SWEEP} --root shallow/engrams");
    assert_one_notice(&sandbox, &sweep, "git fetch --unshallow");

    sandbox.run_git("-C shallow fetch --quiet --unshallow");

    assert_eq!(
        each(&sandbox.json(&sweep)["findings"], "path"),
        ["firing.md"]
    );
}

#[test]
fn a_rewritten_history_gets_one_notice() {
    let sandbox = drifted_project();
    sandbox.run_git("-C app checkout --quiet --orphan fresh");
    sandbox.commit("app");
    sandbox.run_git("-C app branch --delete --force main");

    assert_one_notice(&sandbox, SWEEP, "history was rewritten");
}

#[test]
fn a_missing_repository_gets_one_notice() {
    let sandbox = outside_domain();
    sandbox.put("kb/firing.md", FIRING);
    fs::remove_dir_all(sandbox.path("app")).unwrap();

    assert_one_notice(&sandbox, SWEEP, "domains.kb.projects");
}

#[test]
fn search_read_and_the_prompt_hook_mark_it_with_no_sweep_before() {
    let sandbox = project();
    sandbox.ok("sync");
    sandbox.change_code("hours=12", "hours=20");

    let hit = &sandbox.json("search firing")["hits"][0];
    assert_eq!(each(&hit["drift"], "anchor"), ["fire_kiln"]);
    assert_contains(
        &sandbox.run("read firing", "").err,
        "line 3 may no longer hold",
    );
    let payload = json!({
        "session_id": "s",
        "cwd": sandbox.path("app"),
        "prompt": "how many hours does fire_kiln take when firing",
    });
    assert_contains(
        &sandbox.run("hook prompt", &payload.to_string()).out,
        "the code has drifted",
    );
}

#[test]
fn a_running_server_sees_a_commit() {
    let sandbox = project();
    let mut client = Client::start(&sandbox, "mcp --project app");
    let mut total = || {
        client
            .call("evolve_engrams", json!({ "rules": ["code-drift"] }))
            .unwrap()["total"]
            .clone()
    };
    assert_eq!(total(), 0);

    sandbox.change_code("hours=12", "hours=20");

    assert_eq!(total(), 1);
}

#[test]
fn uncommitted_work_on_something_else_leaves_the_baseline_alone() {
    let sandbox = project();
    sandbox.put("app/scratch.py", "cool_kiln([])\n");
    sandbox.replace_in("app/src/kiln.py", "= 6", "= 7");
    sandbox.ok("write app Waiting --content 'Call `cool_kiln` last'");
    fs::remove_file(sandbox.path("app/scratch.py")).unwrap();

    sandbox.change_code("cool_kiln", "rest");

    assert_eq!(drifted(&sandbox), ["cooling.md", "waiting.md"]);
}

#[test]
fn a_cached_verdict_on_a_common_name_follows_its_file() {
    let sandbox = project();
    for number in 0..200 {
        sandbox.put(&format!("app/src/part{number}.py"), "print(hours)\n");
    }
    sandbox.put("app/engrams/hours.md", "`hours` in kiln.py is 12.");
    sandbox.commit("app");
    sandbox.change_code("= 6", "= 7");
    assert_eq!(drifted(&sandbox), NONE);

    sandbox.change_code("hours=12", "hours=20");

    assert_eq!(drifted(&sandbox), ["hours.md", "firing.md"]);
}
