//! A failure changes nothing, and one damaged file costs only itself.

use std::{
    fs,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

#[cfg(unix)]
use serde_json::json;

#[cfg(unix)]
use crate::mcp::Client;
use crate::{Sandbox, array, assert_contains, assert_lacks, string};

const KILN: (&str, &str) = ("kiln.md", "# Kiln\n\nIt fires at cone 6.\n");
/// So many notes link to the one that is moved that the move can be killed halfway.
const BACKLINKS: usize = 1500;

/// Returns the files under `folder` at any depth, in the order of their paths.
fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_under(&path));
        } else {
            files.push(path);
        }
    }
    files.sort();
    files
}

fn cut_short(file: &Path) {
    let file = fs::File::options().write(true).open(file).unwrap();
    file.set_len(file.metadata().unwrap().len() * 3 / 4)
        .unwrap();
}

fn index_files(sandbox: &Sandbox, extension: &str) -> Vec<PathBuf> {
    let mut files = files_under(&sandbox.path("home/cache"));
    files.retain(|file| file.extension().is_some_and(|own| own == extension));
    assert!(!files.is_empty());
    files
}

/// Returns a sandbox in which `kiln` was edited, and a move was then killed halfway.
fn with_interrupted_move() -> Sandbox {
    loop {
        let sandbox = Sandbox::new(&[KILN, ("hub.md", "# Hub\n")]);
        for number in 0..BACKLINKS {
            sandbox.put(&format!("kb/n{number:04}.md"), "[[Hub]]\n");
        }
        sandbox.ok("edit kiln --append Edited");
        let mut child = sandbox.command("move hub --title Centre").spawn().unwrap();
        while sandbox.get("kb/n0000.md") == "[[Hub]]\n" {
            thread::sleep(Duration::from_micros(200));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        // On a busy machine the move may get through before the kill.
        if sandbox.path("kb/hub.md").exists() {
            return sandbox;
        }
    }
}

#[test]
fn a_write_that_cannot_be_recorded_changes_nothing() {
    let sandbox = Sandbox::new(&[KILN]);
    sandbox.put("home/data/history", "a file where the folder should be");

    sandbox.error_of("edit kiln --append Edited");

    assert_eq!(sandbox.get("kb/kiln.md"), KILN.1);
}

#[test]
fn an_interrupted_move_is_reported_to_readers_and_is_what_undo_takes_back() {
    let sandbox = with_interrupted_move();
    for line in [
        "search kiln",
        "read kiln",
        "context kiln",
        "evolve",
        "status",
    ] {
        let run = sandbox.run(line, "");
        assert_contains(&(run.out + &run.err), "a change was interrupted");
    }

    assert_contains(&sandbox.run("undo", "").err, "(move Hub) was rolled back");

    assert_eq!(sandbox.get("kb/n0000.md"), "[[Hub]]\n");
    assert_contains(&sandbox.get("kb/kiln.md"), "Edited");
}

#[test]
fn a_torn_history_record_costs_only_itself() {
    let sandbox = Sandbox::new(&[KILN, ("glaze.md", "# Glaze\n")]);
    let first = sandbox.json("edit glaze --append Shiny");
    sandbox.ok("edit kiln --append Confidential");
    let history = sandbox.path("home/data/history");
    cut_short(files_under(&history).last().unwrap());

    let log = sandbox.json("log");
    assert_contains(string(&log["changes"][0]["reason"]), "damaged");
    assert_eq!(log["changes"][1]["change"], first["change"]);
    assert_contains(&sandbox.error_of("undo"), "name a change");
    sandbox.ok(&format!("undo {}", string(&first["change"])));

    sandbox.ok("delete kiln --purge");
    for record in files_under(&history) {
        assert_lacks(&fs::read_to_string(record).unwrap(), "Confidential");
    }
}

#[test]
fn two_domains_that_claim_one_name_go_by_their_registered_names() {
    let sandbox = Sandbox::new(&[KILN]);
    sandbox.ok("init other");
    sandbox.put("other/MANIFEST.md", "---\ndomain_name: kb\n---\n");

    sandbox.ok("write other Glaze --content Shiny");

    let run = sandbox.run("search kiln", "");
    assert_contains(&run.out, "engram://kb/kiln");
    assert_contains(&run.err, "`other` keeps its registered name");
}

#[test]
fn a_flipped_byte_in_the_index_is_noticed() {
    let sandbox = Sandbox::new(&[KILN]);
    let expected = sandbox.json("search cone");
    for extension in ["store", "term", "idx", "fast"] {
        for file in index_files(&sandbox, extension) {
            let mut bytes = fs::read(&file).unwrap();
            let position = bytes.len() / 4;
            bytes[position] ^= 1;
            fs::write(&file, bytes).unwrap();

            assert_eq!(sandbox.json("search cone"), expected);
            assert!(!file.exists(), "{extension} was not rebuilt");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_server_survives_an_index_that_is_emptied_under_it() {
    let sandbox = Sandbox::new(&[KILN]);
    let mut client = Client::start(&sandbox, "mcp");
    let search = || json!({ "query": "cone" });
    let expected = client.call("search_engrams", search());
    for extension in ["store", "term", "idx"] {
        for file in index_files(&sandbox, extension) {
            fs::write(file, "").unwrap();
        }
    }

    assert_eq!(client.call("search_engrams", search()), expected);
}

#[test]
fn an_unknown_value_leaves_a_switch_off_and_is_reported() {
    let sandbox = Sandbox::new(&[("MANIFEST.md", "---\njournal: disabled\n---\n")]);

    assert_contains(&sandbox.error_of("wake"), "the journal is off");
    assert_contains(&sandbox.ok("status"), "`disabled` is unknown");
}

#[test]
fn a_sarif_log_keeps_the_worst_findings_and_counts_the_rest() {
    let links = |note: usize| -> String {
        (0..10)
            .map(|link| format!("[[Gone {note}-{link}]]\n"))
            .collect()
    };
    let sandbox = Sandbox::new(&[
        ("zz.md", "---\nvalid_to: never ever\n---\n"),
        (
            "MANIFEST.md",
            "---\nrules:\n  unresolved-link: error\n---\n",
        ),
    ]);
    for note in 0..510 {
        sandbox.put(&format!("kb/n{note}.md"), &links(note));
    }

    let run = sandbox.run("check --format sarif", "");

    let log: serde_json::Value = serde_json::from_str(&run.out).unwrap();
    let results = array(&log["runs"][0]["results"]);
    assert_eq!(results.len(), 5000);
    assert_eq!(results[0]["ruleId"], "malformed");
    assert_contains(&run.err, "leaves out");
}
