//! Which changes of the code are drift, and which are not.

use crate::{after_edit, drifts};

const NONE: [&str; 0] = [];
const KILN: (&str, &str) = (
    "src/kiln.py",
    "MAX_CONE = 6\n\n\
     def fire(pots, hours=12):\n    check_vents()\n    return heat(pots, mode='slow')\n\n\
     def cool(pots):\n    return wait(pots)\n",
);

#[test]
fn a_changed_default_is_found_in_many_languages() {
    let files = [
        ("a.rs", "pub const MAX_RETRIES: usize = 3;\n"),
        ("a.go", "const (\n\tMAX_RETRIES = 3\n)\n"),
        (
            "A.java",
            "class A {\n  private static final int MAX_RETRIES = 3;\n}\n",
        ),
        (
            "A.cs",
            "class A\n{\n  public const int MAX_RETRIES = 3;\n}\n",
        ),
        ("a.c", "#define MAX_RETRIES 3\n"),
        ("a.rb", "module A\n  MAX_RETRIES = 3\nend\n"),
        ("a.php", "<?php\ndefine('MAX_RETRIES', 3);\n"),
        ("a.sh", "export MAX_RETRIES=3\n"),
        ("a.yml", "env:\r\n  MAX_RETRIES: 3\r\n"),
        ("a.json", "{\n  \"MAX_RETRIES\": 3,\n  \"other\": 4\n}\n"),
        ("Makefile", "MAX_RETRIES ?= 3\n"),
    ];
    for file in files {
        let found = after_edit("MAX_RETRIES is three.", file, "3", "5");
        assert_eq!(
            found,
            [format!("`MAX_RETRIES` in {} no longer has `3`", file.0)]
        );
    }
}

#[test]
fn a_removed_function_is_gone() {
    let found = after_edit("Call `cool` last.", KILN, "def cool", "def rest");
    assert_eq!(found, ["`cool` is gone from src/kiln.py"]);
}

#[test]
fn a_name_that_survives_only_in_comments_tests_and_changelogs_is_gone() {
    let new = [
        (
            "src/kiln.py",
            "# check_vents was removed.\ndef fire():\n    \"\"\"No check_vents.\"\"\"\n",
        ),
        (
            "tests/test_kiln.py",
            "assert not hasattr(kiln, 'check_vents')\n",
        ),
        ("CHANGES.md", "Removed check_vents\n"),
    ];
    let found = drifts("check_vents runs first.", &[KILN], &new);
    assert_eq!(found, ["`check_vents` is gone from src/kiln.py"]);
}

#[test]
fn a_change_that_the_note_does_not_speak_of_is_no_drift() {
    let note = "`fire` in src/kiln.py takes 12 hours, and calls `check_vents`.";
    assert_eq!(after_edit(note, KILN, "wait(pots)", "rest(pots, 2)"), NONE);
    assert_eq!(after_edit(note, KILN, "mode='slow'", "mode='fast'"), NONE);
    assert_eq!(
        after_edit(
            note,
            KILN,
            "(pots, hours=12)",
            "(\n    pots,\n    hours=12,\n)"
        ),
        NONE
    );
}

#[test]
fn a_value_that_leaves_the_definition_is_drift() {
    let found = after_edit("`fire` heats in slow mode.", KILN, "'slow'", "'fast'");
    assert_eq!(found, ["`fire` in src/kiln.py no longer has `slow`"]);
}

#[test]
fn a_value_that_only_moves_into_a_constant_is_no_drift() {
    let new = KILN.1.replace("=12", "=HOURS") + "\nHOURS = 12\n";
    assert_eq!(
        drifts("`fire` takes 12 hours.", &[KILN], &[(KILN.0, &new)]),
        NONE
    );
}

#[test]
fn a_move_to_another_file_counts_only_if_the_note_names_the_file() {
    let new = [
        (KILN.0, "MAX_CONE = 6\n"),
        ("src/cool.py", "def cool(pots):\n    return wait(pots)\n"),
    ];
    assert_eq!(drifts("`cool` waits.", &[KILN], &new), NONE);
    assert_eq!(
        drifts("`cool` is in kiln.py.", &[KILN], &new),
        ["`cool` has left src/kiln.py, and is now in `src/cool.py`"]
    );
}

#[test]
fn a_method_is_told_from_another_types_method_of_the_same_name() {
    let file = (
        "a.rs",
        "impl Kiln {\n    fn open() {}\n}\nimpl Vent {\n    fn open() {}\n}\n",
    );
    let edit = |note| after_edit(note, file, "Kiln {\n    fn open", "Kiln {\n    fn unlock");
    assert_eq!(
        edit("Use `Kiln::open`."),
        ["`Kiln::open` is gone from a.rs"]
    );
    assert_eq!(edit("Use `Vent::open`."), NONE);
}

#[test]
fn a_flag_is_found_under_the_name_of_its_field() {
    let file = (
        "cli.rs",
        "struct Fire {\n    #[arg(long)]\n    dry_run: bool,\n}\n",
    );
    let found = after_edit("Pass --dry-run first.", file, "dry_run", "pretend");
    assert_eq!(found, ["`--dry-run` is gone from cli.rs"]);
}

#[test]
fn a_new_deprecation_is_drift() {
    let found = after_edit(
        "Use `cool`.",
        KILN,
        "def cool",
        "@deprecated('x')\ndef cool",
    );
    assert_eq!(found, ["`cool` in src/kiln.py is deprecated"]);
}

#[test]
fn a_call_that_now_lacks_an_argument_is_drift() {
    let edit = |new| after_edit("Call `cool(pots)`.", KILN, "cool(pots)", new);
    assert_eq!(
        edit("cool(pots, rate)"),
        ["`cool` in src/kiln.py now has `rate`"]
    );
    assert_eq!(edit("cool(pots, rate=2)"), NONE);
}

#[test]
fn a_release_that_the_settings_no_longer_give_is_drift() {
    let file = (
        "package.json",
        "{\n \"version\": \"1.2\",\n \"node\": \">= 14\"\n}\n",
    );
    let found = after_edit("We support Node 14.", file, "14", "20");
    assert_eq!(found, ["`node` in package.json no longer has `14`"]);
    assert_eq!(after_edit("1.2 fixed the vents.", file, "1.2", "1.3"), NONE);
}

#[test]
fn the_code_field_and_the_title_give_a_note_its_subject() {
    let by_field = "---\ncode: [MAX_CONE]\n---\nNever fire above cone 6.";
    let by_title = "---\ntitle: About MAX_CONE\n---\nNever fire above cone 6.";
    for note in [by_field, by_title] {
        let found = after_edit(note, KILN, "= 6", "= 10");
        assert_eq!(found, ["`MAX_CONE` in src/kiln.py no longer has `6`"]);
    }
}

#[test]
fn a_pattern_is_gone_when_nothing_matches_it() {
    let note = "---\ncode: \"src/**/*.py\"\n---\n";
    assert_eq!(drifts(note, &[KILN], &[("src/a/b.py", "")]), NONE);
    assert_eq!(drifts(note, &[KILN], &[("src/kiln.rs", "")]).len(), 1);
}

#[test]
fn a_name_that_the_code_never_had_is_no_anchor() {
    assert_eq!(drifts("Unlike `bake` in lib/oven.py.", &[KILN], &[]), NONE);
}

#[test]
fn a_default_is_found_however_its_call_is_wrapped() {
    let flat = ("cli.py", "add_argument('--port', type=int, default=8080)\n");
    let wrapped = (
        "cli.py",
        "add_argument(\n    '--port',\n    type=int,\n    default=8080,\n)\n",
    );
    let derived = (
        "cli.rs",
        "struct A {\n    #[arg(default_value_t = 8080)]\n    port: u16,\n}\n",
    );
    let note = "`--port` sets `port`, which is 8080.";
    assert_eq!(drifts(note, &[flat], &[wrapped]), NONE);
    for file in [flat, wrapped, derived] {
        assert_eq!(
            after_edit(note, file, "8080", "9090").len(),
            1,
            "{}",
            file.1
        );
    }
}

#[test]
fn commands_and_routes_are_anchors() {
    let cases = [
        (
            "Run `make migrate`.",
            ("Makefile", "migrate:\n\tsh up.sh\n"),
        ),
        (
            "Run `npm run migrate`.",
            ("package.json", "{\n  \"migrate\": \"sh up.sh\"\n}\n"),
        ),
        (
            "Call `POST /migrate`.",
            ("app.js", "app.post('/migrate', run);\n"),
        ),
    ];
    for (note, file) in cases {
        assert_eq!(
            after_edit(note, file, "migrate", "upgrade").len(),
            1,
            "{note}"
        );
    }
}

#[test]
fn a_sentence_is_about_its_heading_its_outer_bullet_and_the_sentence_before() {
    let notes = [
        "# A\n## MAX_CONE\nIt is 6.",
        "- MAX_CONE\n  - is 6",
        "See MAX_CONE. It is 6.",
        "`MAX_CONE`默认为6个",
    ];
    for note in notes {
        let found = after_edit(note, KILN, "= 6", "= 10");
        assert_eq!(
            found,
            ["`MAX_CONE` in src/kiln.py no longer has `6`"],
            "{note}"
        );
    }
}

#[test]
fn a_list_that_the_note_gives_in_full_must_not_grow() {
    let file = ("a.py", "CLAYS = ['red', 'white']\n");
    let edit = |note| after_edit(note, file, "'white'", "'white', 'blue'");
    assert_eq!(
        edit("`CLAYS` is only red and white."),
        ["`CLAYS` in a.py now has `blue`"]
    );
    assert_eq!(edit("`CLAYS` has red and white."), NONE);
}

#[test]
fn a_setting_is_told_by_its_section_in_any_format() {
    let yaml = ("app.yml", "kiln:\n  size: 1\nshelf:\n  size: 2\n");
    let toml = ("app.toml", "[kiln]\nsize = 1\n");
    assert_eq!(drifts("Set `kiln.size`.", &[yaml], &[toml]), NONE);
    assert_eq!(
        drifts("Set `shelf.size`.", &[yaml], &[toml]),
        ["`shelf.size` is gone from app.yml"]
    );
}
