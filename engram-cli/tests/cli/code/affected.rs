//! `engram affected`, and the annotations that `check` makes of it.

use serde_json::json;

use super::{each, project};
use crate::{Sandbox, array, assert_contains, mcp::Client};

/// Returns a project on a branch that changes both functions, and makes only one note false.
fn branch() -> Sandbox {
    let sandbox = project();
    sandbox.put("app/engrams/cones.md", "MAX_CONE is 6.");
    sandbox.commit("app");
    sandbox.run_git("-C app switch --quiet --create work");
    sandbox.change_code("wait(pots)", "wait(pots, 2)");
    sandbox.change_code("hours=12", "hours=20");
    sandbox
}

#[test]
fn a_branch_lists_what_it_makes_false_before_what_it_only_touches() {
    let engrams = &branch().json_in("app", "affected main")["engrams"];

    assert_eq!(each(engrams, "path"), ["firing.md", "cooling.md"]);
    assert_eq!(array(&engrams[0]["drift"]).len(), 1);
    assert!(engrams[0]["drift"][0]["commit"].is_string());
    assert_eq!(engrams[1]["drift"], json!([]));
}

#[test]
fn with_no_base_it_takes_the_uncommitted_work() {
    let sandbox = project();
    assert_eq!(sandbox.json_in("app", "affected")["engrams"], json!([]));
    sandbox.replace_in("app/src/kiln.py", "fire_kiln", "bake");

    let printed = sandbox.ok_in("app/src", "affected");

    assert_contains(
        &printed,
        "`fire_kiln` is gone from src/kiln.py, and is now `bake`",
    );
}

#[test]
fn a_note_that_the_branch_has_corrected_is_not_called_false() {
    let sandbox = branch();
    sandbox.replace_in(
        "app/engrams/firing.md",
        "takes 12 hours",
        "went from 12 hours to 20",
    );
    assert_contains(&sandbox.ok_in("app", "affected main"), "0 probably false");

    sandbox.commit("app");

    assert_contains(&sandbox.ok_in("app", "affected main"), "0 probably false");
}

#[test]
fn a_path_lists_what_is_known_about_that_file() {
    let sandbox = project();
    sandbox.put("app/src/shop.py", "def sell(pots):\n    fire_kiln(pots)\n");
    sandbox.put("app/engrams/selling.md", "`sell` is slow.");

    let about =
        |folder, path| sandbox.json_in(folder, &format!("affected {path}"))["engrams"].clone();

    assert_eq!(
        each(&about("app/src", "kiln.py"), "path"),
        ["cooling.md", "firing.md"]
    );
    assert_eq!(
        each(&about("app/engrams", "../src/shop.py"), "path"),
        ["selling.md"]
    );
    assert_eq!(array(&about("app", "src")).len(), 3);
}

#[test]
fn what_is_neither_a_revision_nor_a_file_is_refused() {
    for subject in ["mian", "-- --output=x", "../outside"] {
        let run = project().run_in("app", &format!("affected {subject}"));

        assert_eq!(run.code, 2);
        assert_contains(&run.err, "neither a revision");
    }
}

#[test]
fn mcp_asks_the_same() {
    let sandbox = branch();
    let mut client = Client::start(&sandbox, "mcp --project app");
    let mut ask = |code| {
        client
            .call("search_engrams", json!({ "code": code }))
            .unwrap()
    };

    assert_eq!(
        each(&ask("main")["engrams"], "path"),
        ["firing.md", "cooling.md"]
    );
    assert_eq!(array(&ask("src/kiln.py")["engrams"]).len(), 3);
}

#[test]
fn check_annotates_the_note_and_the_changed_code() {
    let printed = branch().ok_in("app", "check --format github --base main --root engrams");

    assert_contains(
        &printed,
        "::warning file=engrams/firing.md,line=3,title=code-drift::",
    );
    assert_contains(
        &printed,
        "::warning file=src/kiln.py,line=4,title=Probably makes an engram false::",
    );
    assert_contains(
        &printed,
        "::notice file=src/kiln.py,line=9,title=Bears on an engram::",
    );
}
