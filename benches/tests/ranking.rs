//! The benchmark's own arithmetic and converters, on data small enough to score by hand.

use std::{
    fs,
    process::{Command, Output},
};

use tempfile::TempDir;

const CORPUS: &str = r#"{"_id":"1","title":"A","text":"kiln vents"}
{"_id":"2","title":"B","text":"kiln"}
"#;
const QUERIES: &str = r#"{"_id":"q","text":"kiln vents"}"#;
/// Only the second document is relevant, and a search ranks it second.
const QRELS: &str = "query-id\tcorpus-id\tscore\nq\t2\t1\n";

fn bench(folder: &TempDir, line: &str) -> Output {
    Command::new(env!("CARGO_BIN_EXE_engram-bench"))
        .args(line.split(' '))
        .current_dir(folder.path())
        .output()
        .unwrap()
}

/// Returns a folder in which the BEIR set has been converted into `out`.
fn converted_set() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("corpus"), CORPUS).unwrap();
    fs::write(folder.path().join("queries"), QUERIES).unwrap();
    fs::write(folder.path().join("qrels"), QRELS).unwrap();
    let converted = bench(&folder, "convert beir corpus queries out --qrels qrels");
    assert!(converted.status.success(), "{converted:?}");
    folder
}

#[test]
fn a_converted_beir_set_is_scored() {
    let scored = bench(
        &converted_set(),
        "rank out/notes out/queries.jsonl --modes text",
    );
    let table = String::from_utf8(scored.stdout).unwrap();
    assert!(
        table.contains("| text | 1.000 | 1.000 | 0.631 | 0.500 |"),
        "{table}"
    );
}

#[test]
fn a_score_below_the_floor_fails_the_run() {
    let line = "rank out/notes out/queries.jsonl --modes text --at-least 0.9";
    let scored = bench(&converted_set(), line);
    let error = String::from_utf8(scored.stderr).unwrap();
    assert_eq!(error, "error: text scores 0.631, below 0.9\n");
    assert_eq!(scored.status.code(), Some(2));
}
