//! Checks that what users stored with a release opens whole in every later one.
//!
//! Nothing under `fixtures/stored` is ever written anew. A later format gets a folder of its own
//! there, and tests of its own here.

use std::{fs, path::Path};

use engram_model::Checksum;
use serde_json::{Value, json};

use crate::{Sandbox, released::server::Server, repository};

/// Where the fixture's domain was when it was written.
const STORED_ROOT: &str = "/srv/engram/kb";

const ACCOUNTS_FILE: &str = "home/data/accounts.json";

/// The token behind the fixture's digest is lost, so a test puts in the digest of this one.
const TOKEN: &str = "engram_stored_token";
const TOKEN_DIGEST: &str = "3dbf9b67b40e38d0ccdf60e333539a76c51ee29e79445c6ff290450253069ab3";

/// The password of `demo` is lost too. The release stored this hash for "correct horse".
const PASSWORD_HASH: &str = "$argon2id$v=19$m=19456,t=2,p=1$\
    7D/rR86XEaJcvuE+KoTkKg$oJGfjBTMs4LpT4REoIi3A37a39JtNrfzL8ub2qTkLFA";

/// The day on which the fixture's last events happened.
const STORED_DAY: &str = "2026-11-23";

/// Returns a sandbox with the domain and the home of `fixtures/stored/1`.
pub(crate) fn version_1() -> Sandbox {
    let sandbox = Sandbox::new(&[]);
    let root = domain_root(&sandbox);
    // Only what the release stored may be there when the binary first looks.
    fs::remove_dir_all(sandbox.path("home")).unwrap();
    let fixture = repository().join("fixtures/stored/1");
    restore(&fixture, &sandbox.path(""), &root);
    sandbox
}

fn domain_root(sandbox: &Sandbox) -> String {
    let domains = sandbox.json("domain list");
    domains["domains"][0]["root"].as_str().unwrap().to_owned()
}

/// Copies the fixture as if it had been written for a domain at `root`.
/// Some files hold that path, and some folders are named by its checksum.
fn restore(from: &Path, to: &Path, root: &str) {
    fs::create_dir_all(to).unwrap();
    let stored_checksum = Checksum::of(STORED_ROOT).to_string();
    let checksum = Checksum::of(root).to_string();
    for entry in fs::read_dir(from).unwrap() {
        let entry = entry.unwrap();
        let name = entry.file_name().into_string().unwrap();
        let target = to.join(name.replace(&stored_checksum, &checksum));
        if entry.path().is_dir() {
            restore(&entry.path(), &target, root);
        } else {
            let text = fs::read_to_string(entry.path()).unwrap();
            let text = text.replace(&json!(STORED_ROOT).to_string(), &json!(root).to_string());
            fs::write(target, text).unwrap();
        }
    }
}

/// Returns the fixture's history records, the latest first, as the log lists them.
fn stored_changes() -> Vec<Value> {
    let folder = repository().join("fixtures/stored/1/home/data/history");
    let mut changes: Vec<Value> = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let text = fs::read_to_string(entry.unwrap().path()).unwrap();
        changes.push(serde_json::from_str(&text).unwrap());
    }
    changes.sort_by_key(|change| change["at"].to_string());
    changes.reverse();
    changes
}

/// Returns one field of each object in a list.
fn column(list: &Value, field: &str) -> Value {
    let items = list.as_array().unwrap();
    items.iter().map(|item| item[field].clone()).collect()
}

fn stored_accounts(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.get(ACCOUNTS_FILE)).unwrap()
}

fn learning(sandbox: &Sandbox) -> Value {
    sandbox.json("learn")["domains"][0].take()
}

fn assert_contains(text: &str, expected: &str) {
    assert!(text.contains(expected), "`{expected}` is not in: {text}");
}

#[test]
fn the_config_keeps_its_domain_and_settings() {
    let sandbox = version_1();
    let domains = sandbox.json("domain list")["domains"].take();
    assert_eq!(column(&domains, "name"), json!(["kb"]));
    assert_eq!(column(&domains, "exists"), json!([true]));
    assert_eq!(sandbox.ok("config get agent.timeout").trim(), "60");
}

#[test]
fn status_reports_the_interrupted_change() {
    let problems = version_1().json("status")["problems"].to_string();
    assert_contains(&problems, "interrupted");
}

#[test]
fn the_next_write_rolls_the_interrupted_change_back() {
    let sandbox = version_1();

    let written = sandbox.json("write kb New --content x");

    assert_contains(&written["warnings"].to_string(), "rolled back");
    assert!(!sandbox.path("kb/half.md").exists());
    assert_contains(&sandbox.get("kb/shelves.md"), "Shelves are cordierite");
    sandbox.ok("undo");
}

#[test]
fn the_log_lists_every_stored_change_in_full() {
    let log = version_1().json("log --limit 100")["changes"].take();
    let stored = stored_changes();

    assert_eq!(column(&log, "change"), column(&json!(stored), "id"));
    for (entry, change) in log.as_array().unwrap().iter().zip(&stored) {
        for field in ["at", "actor", "reason"] {
            assert_eq!(entry[field], change[field]);
        }
        for field in ["domain", "path", "diff"] {
            let expected = column(&change["files"], field);
            assert_eq!(column(&entry["files"], field), expected);
        }
    }
}

#[test]
fn the_log_of_an_engram_follows_its_stored_move() {
    let log = version_1().json("log 'Air vents'");
    let expected = json!([
        "move Vents",
        "verify Vents",
        "acknowledge unresolved-link on Vents",
        "write Vents",
    ]);
    assert_eq!(column(&log["changes"], "reason"), expected);
}

#[test]
fn a_stored_change_can_be_undone_out_of_order() {
    let sandbox = version_1();
    let log = sandbox.json("log 'Gas kiln'");

    sandbox.ok(&format!("undo {}", log["changes"][0]["change"]));

    assert!(!sandbox.path("kb/gas-kiln.md").exists());
}

#[test]
fn undoing_every_stored_change_leaves_only_the_first_manifest() {
    let sandbox = version_1();

    for change in stored_changes() {
        sandbox.ok(&format!("undo {}", change["id"]));
    }

    assert_eq!(sandbox.get("kb/MANIFEST.md"), "---\njournal: on\n---\n");
    assert_eq!(sandbox.json("status")["domains"][0]["engrams"], 0);
    assert!(!sandbox.path("kb/reflections/guide.md").exists());
}

#[test]
fn a_superseded_engram_leads_to_its_successor() {
    let found = version_1().json("search cone --as-of 2026-02");
    assert_eq!(found["hits"][0]["superseded_by"], "engram://kb/gas-kiln");
}

#[test]
fn an_acknowledged_finding_stays_silent() {
    let report = version_1().json("evolve --rule unresolved-link");
    assert_eq!(report["acknowledged"], 1);
}

#[test]
fn wake_reads_the_journal() {
    assert_contains(&version_1().ok("wake"), "Unload the kiln shelves");
}

#[test]
fn the_reflected_page_and_pact_are_current_and_a_thread_waits() {
    let queue = version_1().json("reflect");
    let kinds = column(&queue["items"], "kind");
    let mut kinds = kinds.as_array().unwrap().clone();
    kinds.dedup();
    assert_eq!(kinds, ["thread", "uncovered"]);
}

#[test]
fn a_thread_keeps_its_section_quote_and_message() {
    let thread = version_1().json("reflect show guide")["threads"][0].take();
    assert_eq!(thread["id"], "66adcf36");
    assert_eq!(thread["section"], "af592314");
    assert_eq!(thread["quote"], "the vents");
    assert_eq!(column(&thread["messages"], "text"), json!(["Why first?\n"]));
    assert_eq!(column(&thread["messages"], "by_person"), json!([true]));
}

#[test]
fn an_edit_of_a_page_is_compared_with_its_stored_copy() {
    let sandbox = version_1();
    let page = "kb/reflections/guide.md";
    sandbox.put(page, &sandbox.get(page).replace("first", "last"));

    let item = sandbox.json("reflect")["items"][0].take();

    assert_eq!(item["kind"], "edit");
    assert_contains(item["diff"].as_str().unwrap(), "-Open the vents first.");
}

#[test]
fn a_section_goes_stale_when_its_stored_source_changes() {
    let sandbox = version_1();
    sandbox.ok("edit 'Air vents' --append '- [fact] Close them at night'");
    let kinds = column(&sandbox.json("reflect")["items"], "kind");
    assert_contains(&kinds.to_string(), "stale");
}

#[test]
fn the_last_run_of_each_loop_is_read_in_full() {
    let sandbox = version_1();
    for name in ["evolve", "learn"] {
        let path = format!(
            "fixtures/stored/1/home/data/runs/{}/{name}/history.jsonl",
            Checksum::of(STORED_ROOT)
        );
        let line = fs::read_to_string(repository().join(path)).unwrap();
        let stored: Value = serde_json::from_str(&line).unwrap();

        let status = sandbox.json(&format!("{name} status"));

        for (field, value) in stored["run"].as_object().unwrap() {
            assert_eq!(&status["last"][field], value, "{name} {field}");
        }
    }
}

#[test]
fn a_parked_finding_stays_parked() {
    let sandbox = version_1();
    // The finding is in the engram that the interrupted change was splitting.
    sandbox.ok("write kb New --content x");
    sandbox.ok("undo");

    let status = sandbox.json("evolve status");

    assert_eq!(status["due"], 0);
    assert_eq!(status["parked"], 1);
}

#[test]
fn feedback_follows_a_move_and_a_verification_clears_the_contradiction() {
    let strength = version_1().json("read 'Air vents'")["strength"].take();
    assert_eq!(strength["helped"], 1);
    assert_eq!(strength["contradicted"], 0);
    assert_eq!(strength["weakened"], false);
}

#[test]
fn a_stored_report_is_not_counted_a_second_time() {
    let report = "learn helped 'Air vents' --query vents --actor human:demo";
    let strength = version_1().json(&format!("{report} --today {STORED_DAY}"));
    assert_eq!(strength["helped"], 1);
}

#[test]
fn a_graded_review_is_not_due_again_on_the_same_day() {
    let sandbox = version_1();
    let that_day = sandbox.json(&format!("learn --today {STORED_DAY}"));
    assert_eq!(that_day["domains"][0]["reviews"], json!([]));
    let later = learning(&sandbox);
    assert_eq!(column(&later["reviews"], "title"), json!(["Air vents"]));
}

#[test]
fn activity_lists_the_stored_retrieval_and_report() {
    let activity = version_1().ok("learn activity");
    assert_contains(&activity, "air-vents.md  returned");
    assert_contains(&activity, "They were shut");
}

#[test]
fn the_house_rule_keeps_its_wording_and_evidence() {
    let rule = learning(&version_1())["rules"][0].take();
    assert_eq!(rule["text"], "Start with the point.");
    assert_eq!(rule["kind"], "email");
    let removed = column(&rule["evidence"], "removed");
    assert_eq!(removed, json!(vec!["Dear valued customer,"; 5]));
}

#[test]
fn the_rates_count_the_stored_decisions_and_drafts() {
    let learned = learning(&version_1());
    assert_eq!(learned["keep_rates"][0]["kept"], 1);
    assert_eq!(learned["edit_rates"][0]["edited"], 5);
}

#[test]
fn consumed_journal_lines_are_not_taken_in_again() {
    let pass = version_1().json("learn consolidate --dry-run");
    assert_eq!(pass["ingested"], 0);
    assert_eq!(pass["candidates"], json!([]));
}

#[test]
fn the_waiting_promotion_can_be_reverted() {
    let sandbox = version_1();
    let lesson = "lessons/couriers-need-a-phone-number.md";
    let changes = learning(&sandbox)["changes"].take();
    assert_eq!(column(&changes, "path"), json!([lesson]));

    sandbox.ok(&format!("learn revert {}", changes[0]["id"]));

    assert!(!sandbox.path("kb").join(lesson).exists());
}

#[test]
fn accounts_keep_their_kinds_and_rights() {
    let list = version_1().json("users list");
    let accounts = &list["accounts"];
    assert_eq!(column(accounts, "name"), json!(["demo", "runner"]));
    assert_eq!(column(accounts, "agent"), json!([false, true]));
    assert_eq!(column(accounts, "has_token"), json!([false, true]));
    assert_eq!(accounts[1]["rights"]["kb"], "curate");
    assert_eq!(list["shared"]["kb"], "comment");
}

#[test]
fn a_stored_password_signs_in() {
    let sandbox = version_1();
    let mut accounts = stored_accounts(&sandbox);
    accounts["accounts"]["demo"]["password"] = json!(PASSWORD_HASH);
    sandbox.put(ACCOUNTS_FILE, &accounts.to_string());
    let mut server = Server::start(&sandbox);

    let wrong = server.post_form("/sign-in", "name=demo&password=wrong+horse");
    let right = server.post_form("/sign-in", "name=demo&password=correct+horse");

    assert_eq!(wrong.status, 401);
    assert_eq!(right.status, 303);
    assert_eq!(server.get("/pages/kb/guide.md").status, 200);
}

#[test]
fn a_stored_token_opens_the_domain_of_its_account() {
    let sandbox = version_1();
    let mut accounts = stored_accounts(&sandbox);
    accounts["accounts"]["runner"]["token"] = json!(TOKEN_DIGEST);
    sandbox.put(ACCOUNTS_FILE, &accounts.to_string());
    let mut server = Server::start(&sandbox);

    let reply = server.post_json("/api/hooks/start", TOKEN, &json!({}));

    assert_eq!(reply.status, 200);
    assert_contains(&reply.body, "- kb");
}

#[test]
fn a_file_of_a_later_version_is_refused_and_left_alone() {
    for (file, command) in [
        ("config.toml", "config set actor x"),
        ("data/accounts.json", "users add x --agent"),
        ("data/learn/*/events.jsonl", "learn helped 'Air vents'"),
        ("data/runs/*/evolve/history.jsonl", "evolve run"),
    ] {
        let sandbox = version_1();
        let checksum = Checksum::of(domain_root(&sandbox)).to_string();
        let path = format!("home/{}", file.replace('*', &checksum));
        let later = sandbox
            .get(&path)
            .replace("\"version\":1,", "\"version\":99,")
            .replace("version = 1", "version = 99");
        sandbox.put(&path, &later);

        let run = sandbox.run(command, "");

        assert_eq!(run.code, 2, "{file}: {}", run.err);
        assert_contains(&run.err, "upgrade");
        assert_eq!(sandbox.get(&path), later);
    }
}

#[test]
fn pruning_forgets_changes_and_retrievals() {
    let sandbox = version_1();

    let pruned = sandbox.json("log --prune-before 2999-01-01");

    assert_eq!(pruned["pruned"], stored_changes().len());
    assert_eq!(sandbox.json("log")["changes"], json!([]));
    let activity = sandbox.ok("learn activity");
    assert!(!activity.contains("returned"), "{activity}");
}

#[test]
fn pruning_keeps_what_was_learned_and_parked() {
    let sandbox = version_1();
    let learned = sandbox.json("learn");
    let status = sandbox.json("evolve status");

    sandbox.ok("log --prune-before 2999-01-01");

    assert_eq!(sandbox.json("learn"), learned);
    assert_eq!(sandbox.json("evolve status"), status);
}

#[test]
fn the_house_rule_becomes_a_file_once_and_is_in_force_all_along() {
    let sandbox = version_1();
    let is_briefed_once = || {
        sandbox
            .ok("briefing")
            .matches("Start with the point.")
            .count()
            == 1
    };
    assert!(is_briefed_once());

    let path = learning(&sandbox)["rules"][0]["path"].take();

    assert_eq!(path, "house-rules/start-with-the-point-062040f480.md");
    assert!(is_briefed_once());
    assert_eq!(sandbox.run("learn", "").err, "");
    sandbox.ok("undo");
    assert!(is_briefed_once());
}
