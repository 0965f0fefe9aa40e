//! What users stored with a release opens in every later one. Nothing under fixtures/stored is ever written anew;
//! a new format gets a new folder there, and a test of its own here.

use std::{fs, path::Path};

use engram_model::Checksum;
use serde_json::json;

use crate::{Sandbox, repository};

/// Where the fixture's domain was when it was written.
const ROOT: &str = "/srv/engram/kb";

/// Copies the fixture as if it had been written at `root`. The names of some folders are a checksum of that.
fn restore(from: &Path, to: &Path, root: &str) {
    fs::create_dir_all(to).unwrap();
    let ours = |text: &str| {
        text.replace(
            &Checksum::of(ROOT).to_string(),
            &Checksum::of(root).to_string(),
        )
    };
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(ours(entry.file_name().to_str().unwrap()));
        match entry.path().is_dir() {
            true => restore(&entry.path(), &target, root),
            false => fs::write(
                target,
                fs::read_to_string(entry.path())
                    .unwrap()
                    .replace(&format!("\"{ROOT}\""), &json!(root).to_string()),
            )
            .unwrap(),
        }
    }
}

fn version_1() -> Sandbox {
    let sandbox = Sandbox::new(&[]);
    let root = sandbox.json("status")["domains"][0]["root"]
        .as_str()
        .unwrap()
        .to_owned();
    restore(
        &repository().join("fixtures/stored/1"),
        sandbox.dir.path(),
        &root,
    );
    sandbox
}

#[test]
fn version_1_opens_whole() {
    let sandbox = version_1();
    assert_eq!(sandbox.ok("config get agent.timeout").trim(), "60");
    assert!(
        sandbox.json("status")["problems"]
            .to_string()
            .contains("interrupted")
    );
    assert!(
        sandbox.json("write kb New --content x")["warnings"]
            .to_string()
            .contains("rolled back")
    );
    assert!(!sandbox.path("kb/half.md").exists());
    sandbox.ok("undo");

    assert_eq!(
        sandbox.json("search cone --as-of 2026-02")["hits"][0]["superseded_by"],
        "engram://kb/gas-kiln"
    );
    assert_eq!(
        sandbox.json("evolve --rule unresolved-link")["acknowledged"],
        1
    );
    assert!(sandbox.ok("wake").contains("Unload the kiln shelves"));
    let kinds: Vec<_> = sandbox.json("reflect")["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| item["kind"].clone())
        .collect();
    assert!(
        kinds[0] == "thread" && !kinds.contains(&json!("stale")) && !kinds.contains(&json!("edit")),
        "{kinds:?}"
    );

    let status = sandbox.json("evolve status");
    assert_eq!(
        (
            &status["last"]["runner"],
            &status["due"],
            status["parked"].as_u64() > Some(0)
        ),
        (&json!("cron"), &json!(0), true)
    );
    let strength = sandbox.json("read 'Air vents'")["strength"].take();
    assert_eq!(
        (
            &strength["helped"],
            &strength["contradicted"],
            &strength["weakened"]
        ),
        (&json!(1), &json!(0), &json!(false))
    );
    assert_eq!(
        sandbox
            .json("learn helped 'Air vents' --query vents --today 2026-11-23 --actor human:demo")["helped"],
        1
    );
    assert!(
        sandbox
            .ok("learn activity")
            .contains("air-vents.md  returned")
    );
    let learned = sandbox.json("learn")["domains"][0].take();
    assert_eq!(learned["rules"][0]["text"], "Start with the point.");
    assert_eq!(
        (
            &learned["keep_rates"][0]["kept"],
            &learned["edit_rates"][0]["edited"]
        ),
        (&json!(1), &json!(5))
    );
    sandbox.ok(&format!("learn revert {}", learned["changes"][0]["id"]));
    assert!(
        !sandbox
            .path("kb")
            .join(learned["changes"][0]["path"].as_str().unwrap())
            .exists()
    );

    let accounts = sandbox.json("users list");
    assert_eq!(
        (
            &accounts["accounts"][1]["rights"]["kb"],
            &accounts["shared"]["kb"]
        ),
        (&json!("curate"), &json!("comment"))
    );
    let log = sandbox.json("log 'Gas kiln'");
    sandbox.ok(&format!("undo {}", log["changes"][0]["change"]));
    assert!(!sandbox.path("kb/gas-kiln.md").exists());
}

#[test]
fn a_newer_version_is_refused_and_left_alone() {
    for (file, command) in [
        ("config.toml", "config set actor x"),
        ("data/accounts.json", "users add x --agent"),
        ("data/learn/*/events.jsonl", "learn helped 'Air vents'"),
        ("data/runs/*/evolve/history.jsonl", "evolve run"),
    ] {
        let sandbox = version_1();
        let root = sandbox.json("status")["domains"][0]["root"]
            .as_str()
            .unwrap()
            .to_owned();
        let path = format!(
            "home/{}",
            file.replace('*', &Checksum::of(root).to_string())
        );
        let newer = sandbox
            .get(&path)
            .replace("\"version\":1,", "\"version\":99,")
            .replace("version = 1", "version = 99");
        sandbox.put(&path, &newer);
        let run = sandbox.run(command, "");
        assert!(
            run.code == 2 && run.err.contains("upgrade") && sandbox.get(&path) == newer,
            "{file}: {}",
            run.err
        );
    }
}

#[test]
fn pruning_forgets_the_past_and_keeps_what_was_learned_and_parked() {
    let sandbox = version_1();
    let before = ["learn", "evolve status"].map(|command| sandbox.json(command));
    assert!(sandbox.json("log --prune-before 2999-01-01")["pruned"].as_u64() > Some(5));
    assert!(
        sandbox.json("log")["changes"] == json!([])
            && !sandbox.ok("learn activity").contains("returned")
    );
    assert_eq!(
        ["learn", "evolve status"].map(|command| sandbox.json(command)),
        before
    );
}
