//! Tests the merge of two versions of a note, and the settling of its conflicts.

use engram_model::{Conflict, Engram, Keep, MergeError, ProblemKind, merge};
use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use crate::parse;

fn merged(base: &str, ours: &str, theirs: &str) -> Engram {
    let merged = merge(base.as_bytes(), ours.as_bytes(), theirs.as_bytes()).unwrap();
    Engram::parse("n.md", &merged.bytes)
}

/// Merges two texts that were added to the end of `base`, and returns what was added in all.
fn merged_additions(base: &str, ours: &str, theirs: &str) -> String {
    let note = merged(base, &format!("{base}{ours}"), &format!("{base}{theirs}"));
    note.text().strip_prefix(base).unwrap().to_owned()
}

fn merged_fields(base: &str, ours: &str, theirs: &str) -> Engram {
    let note = |fields: &str| format!("---\n{fields}\n---\n");
    merged(&note(base), &note(ours), &note(theirs))
}

#[test]
fn a_bullet_that_both_added_is_kept_once() {
    let added = merged_additions("- a\n", "- same\n- ours\n", "- theirs\n- same\n");
    assert_eq!(added, "- theirs\n- same\n- ours\n");
}

#[test]
fn added_bullets_stay_under_their_own_headings() {
    let ours = "- ours\n\n## Relations\n\n- part_of [[A]]\n";
    let theirs = "\n## Relations\n\n- part_of [[B]]\n";
    let expected = "- ours\n\n## Relations\n\n- part_of [[B]]\n- part_of [[A]]\n";
    assert_eq!(merged_additions("- a\n", ours, theirs), expected);
}

#[test]
fn journal_entries_stay_whole_and_in_the_order_of_their_times() {
    let early = "\n## 09:00 tool/1\n\n- Did: one\n- Next: rest\n";
    let rival = "\n## 09:00 tool/1\n\n- Did: two\n- Next: rest\n";
    let late = "\n## 17:00 tool/2\n\n- Did: three\n- Next: rest\n";
    let added = merged_additions("# Day\n", early, &format!("{rival}{late}"));
    assert_eq!(added, format!("{rival}{early}{late}"));
}

#[test]
fn thread_messages_stay_whole() {
    let message =
        |text: &str| format!("\n<!-- t:1 r:2 person -->\n**A**\n> {text}\n<!-- end -->\n");
    let added = merged_additions(&message("first"), &message("ours"), &message("theirs"));
    assert_eq!(added, message("theirs") + &message("ours"));
}

#[test]
fn code_blocks_are_not_mixed() {
    let code = |line: &str| format!("\n```sh\n# set up\n\n{line}\n```\n");
    assert_eq!(
        merged_additions("Text\n", &code("a"), &code("b")),
        code("b") + &code("a")
    );
}

#[test]
fn edits_of_neighbouring_lines_are_no_conflict() {
    let note = merged(
        "- red clay\n- blue glaze\n",
        "- new line\n- red clay, wet\n- blue glaze\n",
        "- red clay\n- blue glaze, thin\n- last line\n",
    );
    assert_eq!(
        note.text(),
        "- new line\n- red clay, wet\n- blue glaze, thin\n- last line\n"
    );
}

#[test]
fn different_fields_merge_and_keep_their_layout() {
    let note = merged_fields(
        "a: 1\nb: 1",
        "# why\na: '2'  # ours\nb: 1",
        "a: 1\nb: 2\nc: 3",
    );
    assert_eq!(note.text(), "---\na: '2'  # ours\nb: 2\nc: 3\n# why\n---\n");
}

#[test]
fn a_list_keeps_both_sides_additions_and_removals() {
    let note = merged_fields(
        "tags: a, b",
        "tags: [b, ours]",
        "tags:\n  - a\n  - b\n  - theirs",
    );
    assert_eq!(
        note.text(),
        "---\ntags:\n  - b\n  - theirs\n  - ours\n---\n"
    );
}

#[test]
fn a_note_that_both_created_keeps_the_earlier_stamp() {
    let note = |day: u8| format!("---\ngenerated: {{ by: a, at: 2026-01-0{day} }}\n---\n- {day}\n");
    assert_eq!(
        merged("", &note(1), &note(2)).text(),
        note(1).replace("- 1", "- 2\n- 1")
    );
}

#[test]
fn either_value_of_a_field_that_both_changed_can_be_kept() {
    for (keep, status) in [(Keep::First, "archived"), (Keep::Second, "draft")] {
        let mut note = merged_fields("status: stable", "status: draft", "status: archived");
        assert!(note.summary().has_conflict);

        note.settle_conflict(keep).unwrap();

        assert_eq!(note.text(), format!("---\nstatus: {status}\n---\n"));
    }
}

#[test]
fn a_line_that_one_side_removed_and_the_other_edited_is_a_conflict() {
    let mut note = merged(
        "# A\n- it is red\n",
        "# A\n",
        "# A\n- it is \"blue\": yes\n",
    );
    assert!(matches!(
        note.conflicts()[..],
        [Conflict::Line { second: None, .. }]
    ));
    assert!(note.body().contains("blue"));

    note.settle_conflict(Keep::Second).unwrap();

    assert_eq!(note.text(), "# A\n");
}

#[test]
fn settling_removes_the_line_of_the_conflict_and_not_its_twin() {
    let note = |state: &str| format!("## Backup\n- state: done\n## Deploy\n- state: {state}\n");
    let mut merged = merged(&note("open"), &note("blocked"), &note("done"));

    merged.settle_conflict(Keep::Second).unwrap();

    assert_eq!(merged.text(), note("blocked"));
}

#[test]
fn a_change_of_line_ends_or_encoding_is_no_edit() {
    let ours = "\u{FEFF}- a\r\n- ours";
    let merged = merge(b"- a\n", ours.as_bytes(), b"- a, edited\n").unwrap();
    assert_eq!(merged.bytes, "\u{FEFF}- a, edited\r\n- ours\r\n".as_bytes());
}

#[test]
fn bytes_that_are_no_text_are_not_merged() {
    let damaged = ["ééé".as_bytes(), b"\xff"].concat();
    assert_eq!(merge(b"a", &damaged, b"b"), Err(MergeError::NotText));
}

#[test]
fn a_merge_is_refused_if_its_lines_would_read_as_another_encoding() {
    let windows_1252_line: &[u8] = b"- caf\xe9\n";
    let base = [b"- a\n", windows_1252_line].concat();
    let ours = [&base, "- thé\n".as_bytes()].concat();
    assert_eq!(merge(&base, &ours, b"- a\n"), Err(MergeError::NotText));
}

#[test]
fn conflict_markers_are_a_problem_unless_they_are_in_code() {
    let markers = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> side\n";
    let kinds = |text: &str| Vec::from_iter(parse(text).problems().iter().map(|found| found.kind));
    assert_eq!(kinds(markers), [ProblemKind::ConflictMarkers]);
    assert_eq!(kinds(&format!("```\n{markers}```\n")), []);
}

const LINES: &[&str] = &[
    "",
    "# Title",
    "## Part",
    "- red clay",
    "- red clay, wet",
    "- blue glaze",
    "  - nested",
    "Prose",
    "```",
    "| a | b |",
    "> quote",
    "## 09:00 tool",
    "- thin blue glaze",
];

fn any_body() -> impl Strategy<Value = String> {
    let lines = prop::collection::vec(select(LINES), 0..10);
    lines.prop_map(|lines| lines.iter().flat_map(|line| [line, "\n"]).collect())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_line_that_a_side_wrote_is_lost(base in any_body(), ours in any_body(), theirs in any_body()) {
        let note = merged(&base, &ours, &theirs);
        for line in ours.lines().chain(theirs.lines()).filter(|line| !line.is_empty()) {
            let is_new = base.lines().all(|old| old != line);
            prop_assert!(!is_new || note.body().lines().any(|kept| kept == line), "{line}");
        }
    }
}
