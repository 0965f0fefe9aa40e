//! Checks that a merge keeps each line that a side wrote, and that its conflicts can be settled.
//!
//! The input is the base, our version and theirs, with [`SEPARATOR`] between them.
#![no_main]

use std::collections::HashSet;

use engram_model::{Engram, Keep, merge, text::split_lines};

const SEPARATOR: u8 = 1;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(bytes));

fn check(bytes: &[u8]) {
    let mut parts = bytes.splitn(3, |&byte| byte == SEPARATOR);
    let [base, ours, theirs] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let Ok(merged) = merge(base, ours, theirs) else {
        return;
    };
    let mut note = Engram::parse("note.md", &merged.bytes);
    let old = lines_of(Engram::parse("note.md", base).text());
    let kept = lines_of(note.text());
    for side in [ours, theirs] {
        for line in lines_of(Engram::parse("note.md", side).body()) {
            assert!(
                old.contains(&line) || kept.contains(&line),
                "{line:?} is lost"
            );
        }
    }

    let open = note.conflicts().len();
    if let Ok(Some(_)) = note.settle_conflict(Keep::AsIs) {
        assert_eq!(note.conflicts().len(), open - 1);
    }
}

fn lines_of(text: &str) -> HashSet<String> {
    let lines = split_lines(text).map(|line| line.replace('\u{FEFF}', "").trim().to_owned());
    lines.filter(|line| !line.is_empty()).collect()
}
