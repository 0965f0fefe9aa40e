//! Types the console blocks of the README, the tutorial and the how-tos into a shell.

use std::{fs, path::PathBuf};

use super::read_page;
use crate::{Run, Sandbox, TODAY, assert_contains, repository};

/// Stands in for `engram`, and fixes the date unless a command gives its own.
const ENGRAM_FUNCTION: &str = r#"engram() {
  case "$*" in *--today*) "$ENGRAM" "$@" ;; *) "$ENGRAM" --today "$TODAY" "$@" ;; esac
}"#;
/// Stands in for `cargo run`, which is typed at the top of a clone.
const IN_A_CLONE: &str = r#"command cd "$FIXTURES/.." && engram"#;
const GIT_CONFIG: &str = "[user]\nname = Test\nemail = test@example.com\n";

/// Someone who follows a page.
struct Reader {
    sandbox: Sandbox,
    folder: PathBuf,
}

impl Reader {
    fn new() -> Self {
        let sandbox = Sandbox::empty();
        sandbox.put("user/.gitconfig", GIT_CONFIG);
        Self {
            folder: sandbox.path(""),
            sandbox,
        }
    }

    /// Returns a reader who is in the repository `api`.
    fn in_project() -> Self {
        let mut reader = Self::new();
        reader.sandbox.put("api/cache.py", "CACHE_SECONDS = 3600\n");
        reader
            .sandbox
            .put("api/CLAUDE.md", "## Tests\n\nThe tests need the VPN.\n");
        reader.enter("cd api");
        reader.enter("git init -q && git add . && git commit -qm Start");
        reader
    }

    fn with_vault() -> Self {
        let mut reader = Self::new();
        reader.enter(r#"cp -R "$FIXTURES/knowledge/platform" vault && rm vault/MANIFEST.md && mkdir vault/.obsidian"#);
        reader
    }

    /// Runs each `$` line of the page's console blocks. Each must print the lines below it in their
    /// order, in which `...` stands for anything.
    fn follow(&mut self, page: &str) {
        let page = read_page(page).replace(" \\\n", " ");
        let blocks = page
            .split("```console")
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap());
        let steps: Vec<&str> = blocks
            .flat_map(|block| block.split("\n$ ").skip(1))
            .collect();
        assert!(!steps.is_empty());
        for step in steps {
            let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
            let printed = self.enter(&line.replace("cargo run --release --", IN_A_CLONE));
            let mut rest = printed.as_str();
            for piece in expected.lines().flat_map(|line| line.split("...")) {
                let Some((_, after)) = rest.split_once(piece) else {
                    panic!("`{line}` did not print `{piece}`:\n{printed}");
                };
                rest = after;
            }
        }
    }

    /// Runs a line that must succeed, and returns what it printed.
    fn enter(&mut self, line: &str) -> String {
        if let Some(folder) = line.strip_prefix("cd ") {
            self.folder.push(folder);
            return String::new();
        }
        let mut shell = self.sandbox.sealed("sh");
        shell
            .current_dir(&self.folder)
            .env("ENGRAM", env!("CARGO_BIN_EXE_engram"))
            .env("FIXTURES", repository().join("fixtures"))
            .env("TODAY", TODAY)
            .args(["-c", &format!("{ENGRAM_FUNCTION}\n{line}")]);
        let run = Run::of(&mut shell, "");
        let printed = run.err + &run.out;
        assert_eq!(run.code, 0, "{line}: {printed}");
        printed
    }
}

#[test]
fn the_readme_shows_real_output() {
    let mut reader = Reader::in_project();
    reader.sandbox.online = true;
    reader.follow("README.md");
}

#[test]
fn the_tutorial_runs() {
    Reader::new().follow("docs/tutorial.md");
}

#[test]
fn the_how_to_for_one_developer_runs() {
    Reader::in_project().follow("docs/how-to/developer.md");
}

#[test]
fn the_how_to_for_a_vault_runs() {
    Reader::with_vault().follow("docs/how-to/vault.md");
}

#[test]
fn the_how_to_for_ci_runs() {
    Reader::with_vault().follow("docs/how-to/ci.md");
}

#[test]
fn the_how_to_for_a_team_runs() {
    let mut reader = Reader::new();
    reader.enter("git init -q --bare -b main knowledge.git");
    reader.follow("docs/how-to/team.md");
    assert_contains(
        &reader.enter("git -C ../knowledge.git show main:deploy-days.md"),
        "holiday",
    );
}

#[test]
fn the_how_to_for_an_agent_that_works_alone_runs() {
    Reader::new().follow("docs/how-to/agent-alone.md");
}

#[test]
fn the_how_to_for_an_operator_runs() {
    Reader::new().follow("docs/how-to/operator.md");
}

#[test]
fn the_how_to_for_rust_shows_the_example_that_is_built() {
    let example =
        fs::read_to_string(repository().join("engram-loop/examples/embed_memory.rs")).unwrap();
    let (_comment, code) = example.split_once("\n\n").unwrap();
    assert_contains(&read_page("docs/how-to/rust.md"), code);
}
