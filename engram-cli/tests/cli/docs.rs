//! The docs fail the build when they drift from the program.

use std::{fs, path::Path};

use engram_loop::Rule;

use crate::{Sandbox, repository};

/// The ways in which the docs start engram.
const PROGRAM_PREFIXES: [&str; 2] = ["engram ", "cargo run --release -- "];

#[test]
fn the_readme_shows_real_output() {
    let sandbox = Sandbox {
        online: true,
        ..Sandbox::new(&[])
    };
    copy_folder(&repository().join("fixtures"), &sandbox.path("fixtures"));
    let steps = follow("README.md", &sandbox);
    assert!(steps >= 2, "only {steps} commands were found");
}

#[test]
fn the_guide_runs() {
    let steps = follow("docs/guide.md", &Sandbox::new(&[]));
    assert!(steps >= 10, "only {steps} commands were found");
}

/// `UPDATE_DOCS=1 cargo test --workspace docs` writes the page anew.
#[test]
fn the_rules_page_is_the_registry() {
    const PAGE: &str = "docs/rules.md";

    let page = read_page(PAGE);
    let introduction = page.split("\n## `").next().unwrap();
    let mut expected = introduction.to_owned();
    for rule in Rule::ALL {
        expected += &rule_section(rule);
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(repository().join(PAGE), &expected).unwrap();
    }
    assert_eq!(read_page(PAGE), expected);
}

fn rule_section(rule: &Rule) -> String {
    let class = if rule.can_fix {
        "can be mechanical"
    } else {
        "judgment"
    };
    let level = format!("{:?}", rule.default_level).to_lowercase();
    format!(
        "\n## `{}`\n\nFires when: {}. ({}, {class}, {level} by default)\n\n{}\n",
        rule.name, rule.summary, rule.family, rule.explanation
    )
}

/// Runs each `$` line of the page's console blocks, and returns how many there were.
fn follow(page: &str, sandbox: &Sandbox) -> usize {
    let page = read_page(page).replace(" \\\n", " ");
    let mut steps = 0;
    for from_block_on in page.split("```console").skip(1) {
        let block = from_block_on.split("```").next().unwrap();
        for step in block.split("\n$ ").skip(1) {
            let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
            assert_prints(sandbox, command, expected);
            steps += 1;
        }
    }
    steps
}

/// Asserts that a command succeeds and prints the `expected` lines in their order. In them, `...`
/// stands for anything, within a line or in place of lines.
fn assert_prints(sandbox: &Sandbox, command: &str, expected: &str) {
    let arguments = PROGRAM_PREFIXES
        .iter()
        .find_map(|prefix| command.strip_prefix(prefix));
    let run = sandbox.run(arguments.unwrap(), "");
    let printed = run.err + &run.out;
    let mut rest = printed.as_str();
    for piece in expected.lines().flat_map(|line| line.split("...")) {
        let Some((_, after)) = rest.split_once(piece) else {
            panic!("`{command}` did not print `{piece}`:\n{printed}");
        };
        rest = after;
    }
    assert_eq!(run.code, 0, "{command}: {printed}");
}

fn read_page(path: &str) -> String {
    let page = fs::read_to_string(repository().join(path)).unwrap();
    page.replace("\r\n", "\n")
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap() {
        let entry = entry.unwrap();
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy_folder(&entry.path(), &target);
        } else {
            fs::copy(entry.path(), target).unwrap();
        }
    }
}
