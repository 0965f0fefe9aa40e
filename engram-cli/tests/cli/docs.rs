//! The docs fail the build when they drift.

use std::{fs, path::Path};

use crate::{Sandbox, repository};

/// Runs each `$` line of the page's console blocks. The lines under it must be printed in that order;
/// `...` stands for anything, within a line or in place of lines.
fn follow(page: &str, sandbox: &Sandbox) -> usize {
    let page = fs::read_to_string(repository().join(page))
        .unwrap()
        .replace("\r\n", "\n")
        .replace(" \\\n", " ");
    let blocks = page
        .split("```console")
        .skip(1)
        .map(|block| block.split("```").next().unwrap());
    let steps: Vec<_> = blocks
        .flat_map(|block| block.split("\n$ ").skip(1))
        .collect();
    for step in &steps {
        let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
        let arguments = ["engram ", "cargo run --release -- "]
            .iter()
            .find_map(|start| command.strip_prefix(start))
            .unwrap();
        let run = sandbox.run(arguments, "");
        let printed = run.err + &run.out;
        let mut rest = printed.as_str();
        for piece in expected.lines().flat_map(|line| line.split("...")) {
            rest = rest
                .split_once(piece)
                .unwrap_or_else(|| panic!("`{command}` did not print `{piece}`:\n{printed}"))
                .1;
        }
        assert_eq!(run.code, 0, "{command}: {printed}");
    }
    steps.len()
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy(&entry.path(), &target)
        } else {
            _ = fs::copy(entry.path(), target).unwrap()
        }
    }
}

#[test]
fn the_readme_shows_real_output() {
    let sandbox = Sandbox {
        online: true,
        ..Sandbox::new(&[])
    };
    copy(&repository().join("fixtures"), &sandbox.path("fixtures"));
    assert!(follow("README.md", &sandbox) >= 2);
}

#[test]
fn the_guide_runs() {
    assert!(follow("docs/guide.md", &Sandbox::new(&[])) >= 10);
}

/// `UPDATE_DOCS=1 cargo test --workspace docs` writes the page anew.
#[test]
fn the_rules_page_is_the_registry() {
    let path = repository().join("docs/rules.md");
    let page = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
    let mut expected = page.split("\n## `").next().unwrap().to_owned();
    for rule in engram_loop::Rule::ALL {
        let class = if rule.can_fix {
            "can be mechanical"
        } else {
            "judgment"
        };
        let level = format!("{:?}", rule.default_level).to_lowercase();
        expected += &format!(
            "\n## `{}`\n\nFires when: {}. ({}, {class}, {level} by default)\n\n{}\n",
            rule.name, rule.summary, rule.family, rule.explanation
        );
    }
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &expected).unwrap();
    }
    assert_eq!(
        fs::read_to_string(&path).unwrap().replace("\r\n", "\n"),
        expected
    );
}
