//! What the commands print, and how they take their options.

use serde_json::Value;

use crate::{Sandbox, array, assert_contains, assert_lacks};

/// Returns a sandbox whose one note has an observation, a broken link and a bad date.
fn with_flawed_note() -> Sandbox {
    Sandbox::new(&[(
        "a.md",
        "---\nvalid_to: soon\n---\n- [fact] amber #x\n- needs [[Gone]]\n",
    )])
}

/// Asserts that a JSON object has each of the fields, which are separated by spaces.
#[track_caller]
fn assert_fields(value: &Value, fields: &str) {
    for field in fields.split(' ') {
        assert!(
            value.get(field).is_some(),
            "{field} is missing from {value}"
        );
    }
}

#[test]
fn a_hit_has_the_promised_fields() {
    assert_fields(
        &with_flawed_note().json("search amber")["hits"][0],
        "address path title status valid_from valid_to superseded_by score line snippet",
    );
}

#[test]
fn a_reading_has_the_promised_fields() {
    let reading = with_flawed_note().json("read a");
    assert_fields(
        &reading,
        "address path title status tags valid_from valid_to checksum content",
    );
    assert_fields(&reading["observations"][0], "category text tags line");
    assert_fields(&reading["links"][0], "type target resolved line");
    assert_fields(&reading["problems"][0], "message line");
}

#[test]
fn a_finding_has_the_promised_fields() {
    assert_fields(
        &with_flawed_note().json("evolve")["findings"][0],
        "rule family class priority address path line evidence action",
    );
}

#[test]
fn a_write_reports_the_promised_fields() {
    let written = with_flawed_note().json("write kb '- odd start' --content '- [a] b'");
    assert_fields(&written, "change address diff");
}

#[test]
fn a_batch_answers_each_line_with_one_line() {
    let sandbox = with_flawed_note();
    sandbox.ok("write kb '- odd start' --content '- [a] b'");

    let batch = sandbox.run("search --batch", "amber\r\n***\nodd");

    let mut hit_counts = Vec::new();
    for line in batch.out.lines() {
        let found: Value = serde_json::from_str(line).unwrap();
        hit_counts.push(array(&found["hits"]).len());
    }
    assert_eq!(hit_counts, [1, 0, 1]);
}

#[test]
fn an_edit_applies_all_of_its_options_at_once() {
    let sandbox = Sandbox::new(&[("a.md", "---\nowner: me\n---\n## One\nold\n\n## Two\nkept\n")]);

    sandbox.ok("edit a --section One --content new --append more --set n=1 --unset owner --tag t");

    let text = sandbox.get("kb/a.md");
    assert_lacks(&text, "owner");
    assert_lacks(&text, "old");
    assert_contains(&text, "n: 1\n");
    let positions =
        ["## One", "new", "more", "## Two", "kept"].map(|part| text.find(part).unwrap());
    assert!(positions.is_sorted(), "{text}");
    assert_eq!(sandbox.json("read a")["tags"][0], "t");
}

#[test]
fn options_work_before_and_after_the_command() {
    let sandbox = Sandbox::new(&[("a.md", "--dry-run")]);
    sandbox.put("more/b.md", "--dry-run");
    let found = sandbox.json("--root kb search --root more '--dry-run flag'");
    assert_eq!(array(&found["hits"]).len(), 2);
}

#[test]
fn a_failure_is_explained_on_stderr_and_leaves_stdout_empty() {
    let sandbox = Sandbox::new(&[]);
    for line in ["search x --domain nope", "search x --domain nope --json"] {
        let run = sandbox.run(line, "");
        assert_eq!(run.code, 2);
        assert_eq!(run.out, "");
        assert_contains(&run.err, "the domains are: kb");
    }
}

/// Returns a sandbox with a broken link, whose file and target need escaping in annotations.
fn with_broken_link() -> Sandbox {
    Sandbox::new(&[("a, b.md", "[[100% gone]]")])
}

/// Returns a git repository in which that broken link is an error.
fn with_failing_check() -> Sandbox {
    let sandbox = with_broken_link();
    sandbox.put(
        "kb/MANIFEST.md",
        "---\nrules:\n  unresolved-link: error\n---\n",
    );
    sandbox.put(".git/HEAD", "");
    sandbox
}

#[test]
fn a_warning_fails_only_a_strict_check() {
    let sandbox = with_broken_link();
    assert_eq!(sandbox.exit_code_of("check"), 0);
    assert_eq!(sandbox.exit_code_of("check --strict"), 1);
}

#[test]
fn check_annotates_an_error_for_github() {
    let run = with_failing_check().run("check --format github", "");
    assert_eq!(run.code, 1);
    let annotation = "::error file=kb/a%2C b.md,line=1,title=unresolved-link::[[100%25 gone]]";
    assert!(run.out.starts_with(annotation), "{}", run.out);
}

#[test]
fn check_encodes_the_path_of_an_error_for_sarif() {
    let run = with_failing_check().run("check --format sarif", "");
    let sarif: Value = serde_json::from_str(&run.out).unwrap();
    let location = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(location["artifactLocation"]["uri"], "kb/a%2C%20b.md");
}

#[test]
fn check_fails_in_every_format_and_builds_no_index() {
    let sandbox = with_failing_check();
    for format in ["text", "json", "github", "sarif"] {
        assert_eq!(
            sandbox.exit_code_of(&format!("check --format {format}")),
            1,
            "{format}"
        );
    }
    assert!(!sandbox.path("home/cache").exists());
}

#[test]
fn a_notes_text_cannot_steer_the_terminal() {
    let note = "# Title\u{1b}[2J\namber\u{1b}]0;x\u{7} [[\u{9b}31m]]";
    let sandbox = Sandbox::new(&[("a.md", note)]);
    for line in ["search amber", "read a", "evolve"] {
        let printed = sandbox.ok(line);
        for control in ["\u{1b}", "\u{7}", "\u{9b}"] {
            assert_lacks(&printed, control);
        }
    }
}

#[test]
fn completions_for_every_shell_name_the_commands() {
    let sandbox = Sandbox::new(&[]);
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_contains(&sandbox.ok(&format!("completions {shell}")), "supersede");
    }
}

#[test]
fn completions_offer_rules_agents_and_settings() {
    let script = Sandbox::new(&[]).ok("completions bash");
    for value in ["orphan", "claude-code", "agent.timeout"] {
        assert_contains(&script, value);
    }
}

#[test]
fn man_prints_the_main_page() {
    assert_contains(&Sandbox::new(&[]).ok("man"), ".TH engram 1");
}

#[test]
fn man_writes_a_page_for_each_command_into_a_folder() {
    let sandbox = Sandbox::new(&[]);
    assert_eq!(sandbox.ok("man pages"), "");
    assert_contains(&sandbox.get("pages/engram-learn-keep.1"), "Keep a change");
}
