//! The benchmark's own arithmetic and converters, on data small enough to score by hand.

use std::{fs, process::Command};

#[test]
fn a_converted_beir_set_is_scored() {
    let dir = tempfile::tempdir().unwrap();
    let corpus = "{\"_id\":\"1\",\"title\":\"A\",\"text\":\"kiln vents\"}\n{\"_id\":\"2\",\"title\":\"B\",\"text\":\"kiln\"}\n";
    for (name, text) in [
        ("corpus", corpus),
        ("queries", "{\"_id\":\"q\",\"text\":\"kiln vents\"}\n"),
        ("qrels", "query-id\tcorpus-id\tscore\nq\t2\t1\n"),
    ] {
        fs::write(dir.path().join(name), text).unwrap();
    }
    let run = |line: &str| {
        Command::new(env!("CARGO_BIN_EXE_engram-bench"))
            .args(line.split(' '))
            .current_dir(dir.path())
            .output()
            .unwrap()
    };
    assert!(
        run("convert beir corpus queries out --qrels qrels")
            .status
            .success()
    );
    let scored = run("rank out/notes out/queries.jsonl --modes text --at-least 0.9");
    assert!(
        String::from_utf8(scored.stdout)
            .unwrap()
            .contains("| text | 1.000 | 0.631 | 0.500 |")
            && !scored.status.success()
    );
}
