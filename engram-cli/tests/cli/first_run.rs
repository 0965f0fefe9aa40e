//! What a newcomer meets: `engram` alone, the first two commands, and the help.

use serde_json::json;

use crate::{Run, Sandbox, assert_contains, assert_lacks};

/// Returns a repository of a user who has Claude Code, and has never run engram.
fn project() -> Sandbox {
    let sandbox = Sandbox::empty();
    sandbox.put("user/.claude/settings.json", "{}");
    sandbox.run_git("init");
    sandbox
}

fn first_suggestion(sandbox: &Sandbox) -> serde_json::Value {
    sandbox.json("")["next"][0]["command"].take()
}

#[test]
fn engram_alone_leads_from_one_step_to_the_next() {
    let sandbox = project();
    assert_contains(&sandbox.ok(""), "not connected: claude-code");
    assert_eq!(first_suggestion(&sandbox), "engram init");

    sandbox.ok("init");
    assert_eq!(first_suggestion(&sandbox), "engram install");

    sandbox.ok("install claude-code");
    assert_contains(&sandbox.ok(""), "Connected: claude-code.");
    assert_eq!(first_suggestion(&sandbox), "engram import");
}

#[test]
fn outside_a_repository_it_asks_for_a_folder() {
    assert_eq!(first_suggestion(&Sandbox::empty()), "engram init FOLDER");
}

#[test]
fn another_projects_domain_is_no_memory_for_this_one() {
    let sandbox = Sandbox::new(&[("kiln.md", "# Kiln\n")]);
    sandbox.put("elsewhere/main.rs", "");
    sandbox.ok("config set domains.kb.projects elsewhere");

    assert_eq!(sandbox.json("")["domains"], json!([]));
}

#[test]
fn the_help_groups_the_commands_and_gives_examples() {
    let sandbox = Sandbox::empty();
    let overview = sandbox.ok("--help");
    assert_contains(&overview, "Find and read:\n  search");
    assert_contains(&overview, "--root <DIR>");

    for line in ["users grant --help", "help users grant", "users grant -h"] {
        let help = sandbox.ok(line);
        assert_contains(&help, "Examples:\n  engram users grant ");
        assert_lacks(&help, "engram users add");
    }
}

#[test]
fn a_clones_notes_are_named_from_any_of_its_folders() {
    let sandbox = project();
    sandbox.ok("init --home colleague");
    sandbox.ok("install claude-code --project");
    sandbox.put("src/main.rs", "");

    let run = Run::of(sandbox.command("").current_dir(sandbox.path("src")), "");

    assert_contains(&run.out, "This repository has notes");
    assert_contains(&run.out, "Connected: claude-code.");
}

#[test]
fn an_agent_on_a_server_needs_no_local_notes() {
    let sandbox = project();
    sandbox.put("token", "secret");
    sandbox.ok("install claude-code --remote http://127.0.0.1:1 --token-file token");

    assert_contains(&sandbox.ok(""), "uses the notes at http://127.0.0.1:1");
    assert_eq!(first_suggestion(&sandbox), "engram doctor");
}
