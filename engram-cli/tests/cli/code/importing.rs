//! `engram import`, of files and of past sessions.

use serde_json::{Value, json};

use super::{each, project};
use crate::{Sandbox, assert_contains, assert_lacks, stand_in};

const INSTRUCTIONS: &str = "\
# CLAUDE.md

Kiln control software. @docs/style.md

## Testing

Run `make test`; see [the guide](docs/guide.md).

```sh
## No heading
```

## Releases

Tag on Fridays.
";
const TOKEN: &str = "ghp_a1B2a1B2a1B2a1B2a1B2a1B2a1B2a1B2a1B2";

/// Returns the folder in which Claude Code keeps what it knows of the project.
fn claude_folder(sandbox: &Sandbox) -> String {
    let top = sandbox.path("app").canonicalize().unwrap();
    let name = top
        .to_string_lossy()
        .replace(|character: char| !character.is_ascii_alphanumeric(), "-");
    format!("user/.claude/projects/{name}")
}

fn with_instructions() -> Sandbox {
    let sandbox = project();
    sandbox.put("app/CLAUDE.md", INSTRUCTIONS);
    sandbox.put("app/AGENTS.md", &INSTRUCTIONS.replace('\n', "\r\n"));
    sandbox.put("app/docs/style.md", "# Style\n\nUse whole words.\n");
    sandbox.commit("app");
    sandbox
}

fn with_outcome<'a>(imported: &'a Value, outcome: &str) -> Vec<&'a str> {
    let engrams = imported["engrams"].as_array().unwrap().iter();
    let fitting = engrams.filter(|engram| engram["outcome"] == outcome);
    fitting
        .map(|engram| engram["title"].as_str().unwrap())
        .collect()
}

#[test]
fn each_subject_becomes_one_engram_that_names_its_source() {
    let sandbox = with_instructions();

    let imported = sandbox.json_in("app", "import");

    assert_eq!(
        with_outcome(&imported, "new"),
        ["Working in app", "Testing", "Releases", "Style"]
    );
    let testing = sandbox.get("app/engrams/imported/testing.md");
    assert_contains(&testing, "CLAUDE.md#Testing");
    assert_contains(
        &testing,
        "see the guide (`docs/guide.md`).\n\n```sh\n## No heading\n```\n",
    );
}

#[test]
fn the_rules_and_memories_of_each_agent_are_found() {
    let sandbox = project();
    let memory = claude_folder(&sandbox) + "/memory";
    sandbox.put("app/GEMINI.md", "## Clay\nIt is stoneware.");
    sandbox.put("app/src/AGENTS.md", "No globals.");
    sandbox.put(
        "app/.cursor/rules/python.mdc",
        "---\nglobs: *.py,src/**\n---\nUse types.",
    );
    sandbox.put("app/.github/copilot-instructions.md", "## Tone\nBe brief.");
    sandbox.put(
        &format!("{memory}/MEMORY.md"),
        "# Memory\n- [Glaze](glaze.md) - dipping\n",
    );
    sandbox.put(
        &format!("{memory}/glaze.md"),
        &format!("---\nname: Glaze\ntype: feedback\n---\nDip with {TOKEN}."),
    );

    let imported = sandbox.json_in("app", "import");

    assert_eq!(
        with_outcome(&imported, "new"),
        ["Clay", "Tone", "python", "Working in src", "Glaze"]
    );
    assert_contains(
        &sandbox.get("app/engrams/imported/python.md"),
        "code: [\"*.py\", ",
    );
    assert_contains(
        &sandbox.get("app/engrams/imported/glaze.md"),
        "Dip with [removed].",
    );
}

#[test]
fn an_import_leaves_the_originals_adds_nothing_twice_and_is_one_undo() {
    let sandbox = with_instructions();
    sandbox.ok_in("app", "import --dry-run");
    assert_eq!(sandbox.run_git("-C app status --porcelain"), "");

    sandbox.ok_in("app", "import");
    assert_eq!(
        sandbox.run_git("-C app status --porcelain"),
        "?? engrams/imported/\n"
    );
    assert_contains(&sandbox.ok_in("app", "import"), "Nothing to import");

    sandbox.ok_in("app", "undo");
    assert_eq!(sandbox.run_git("-C app status --porcelain"), "");
}

#[test]
fn an_engram_follows_its_source_unless_it_was_edited() {
    let sandbox = with_instructions();
    sandbox.ok_in("app", "import");
    sandbox.ok("edit testing --append 'It is slow.'");
    sandbox.replace_in("app/CLAUDE.md", "Fridays", "Mondays");
    sandbox.replace_in("app/CLAUDE.md", "make test", "just test");

    let imported = sandbox.json_in("app", "import");

    assert_eq!(with_outcome(&imported, "updated"), ["Releases"]);
    assert_eq!(with_outcome(&imported, "diverged"), ["Testing"]);
    assert!(
        sandbox
            .get("app/engrams/imported/releases.md")
            .ends_with("---\n\nTag on Mondays.\n")
    );
}

#[test]
fn the_users_own_instructions_stay_out_of_a_projects_domain() {
    let sandbox = project();
    sandbox.put("user/.claude/CLAUDE.md", "## Me\nI like short answers.");
    assert_eq!(
        with_outcome(&sandbox.json_in("app", "import"), "no-domain"),
        ["Me"]
    );

    sandbox.ok("init personal");
    sandbox.ok_in("app", "import");

    assert_contains(
        &sandbox.get("personal/imported/me.md"),
        "~/.claude/CLAUDE.md#Me",
    );
}

#[test]
fn a_repository_cannot_include_a_file_from_outside() {
    let sandbox = project();
    sandbox.put("diary.md", "Private.");
    sandbox.put("app/CLAUDE.local.md", "@../diary.md\n");
    std::os::unix::fs::symlink("../diary.md", sandbox.path("app/AGENTS.md")).unwrap();

    let run = sandbox.run_in("app", "import");

    assert_contains(&run.err, "it leads out of the project");
    assert!(!sandbox.path("app/engrams/imported").exists());
}

/// Returns a project with one past session, and an agent that tries to write and to delete.
fn with_session() -> Sandbox {
    let sandbox = project();
    let line = |folder: &str, text: &str| {
        let folder = sandbox
            .path("app")
            .canonicalize()
            .unwrap()
            .with_file_name(folder);
        json!({ "type": "user", "cwd": folder, "message": { "content": text } }).to_string()
    };
    let ours = line(
        "app",
        &format!("Shelves warp. Use {TOKEN} and DB_PASSWORD=swordfish"),
    );
    sandbox.put(
        &format!("{}/s1.jsonl", claude_folder(&sandbox)),
        &format!("{{torn\n{ours}\n"),
    );
    sandbox.put(
        &format!("{}-two/s2.jsonl", claude_folder(&sandbox)),
        &line("app-two", "Foreign"),
    );
    let note = |title| json!({ "domain": "app", "title": title, "content": "Noted.", "metadata": { "status": "stable" } });
    let steps = [
        stand_in::call("write_engram", note("Shelves")),
        stand_in::call("write_engram", note("Noise")),
        stand_in::call(
            "edit_engram",
            json!({ "id": "firing", "append": "Changed." }),
        ),
        stand_in::call("delete_engram", json!({ "id": "cooling" })),
    ];
    stand_in::script(&sandbox, &steps);
    sandbox
}

#[test]
fn no_session_is_handed_over_without_a_yes() {
    let sandbox = with_session();

    let run = sandbox.run_in("app", "import --transcripts");

    assert_contains(&run.out, "Claude Code session s1\n1 session");
    assert_contains(&run.err, "--yes");
    assert!(!sandbox.path("agent/starts").exists());
}

#[test]
fn the_agent_gets_this_projects_sessions_once_and_without_credentials() {
    let sandbox = with_session();

    sandbox.ok_in("app", "import --transcripts --yes");
    sandbox.ok_in("app", "import --transcripts --yes");

    assert_eq!(sandbox.get("agent/starts"), "started\n");
    let prompt = sandbox.get("agent/prompt");
    assert_contains(
        &prompt,
        "Shelves warp. Use [removed] and DB_PASSWORD=[removed]",
    );
    assert_lacks(&prompt, "Foreign");
}

#[test]
fn the_agent_can_only_add_drafts_to_keep_or_revert() {
    let sandbox = with_session();

    let drafts = &sandbox.json_in("app", "import --transcripts --yes")["drafts"];

    assert_eq!(each(drafts, "path"), ["shelves.md", "noise.md"]);
    assert_contains(&sandbox.get("app/engrams/shelves.md"), "status: draft");
    let ids = each(drafts, "id");
    sandbox.ok(&format!("learn keep {}", ids[0]));
    sandbox.ok(&format!("learn revert {}", ids[1]));
    assert_eq!(
        sandbox.run_git("-C app status --porcelain"),
        "?? engrams/shelves.md\n"
    );
    assert_contains(&sandbox.get("app/engrams/shelves.md"), "status: stable");
}

#[test]
fn an_imported_line_is_held_against_the_code_since_it_was_first_written() {
    let sandbox = project();
    sandbox.put("app/CLAUDE.md", "## Cones\nMAX_CONE is 6.\n");
    sandbox.commit("app");
    sandbox.change_code("= 6", "= 10");

    sandbox.ok_in("app", "import");

    let findings = &sandbox.json("evolve --rule code-drift")["findings"];
    assert_eq!(each(findings, "path"), ["imported/cones.md"]);
}

#[test]
fn an_engram_whose_section_is_gone_is_named() {
    let sandbox = with_instructions();
    sandbox.ok_in("app", "import");
    sandbox.put("app/AGENTS.md", "");
    sandbox.replace_in("app/CLAUDE.md", "## Releases\n\nTag on Fridays.\n", "");

    assert_eq!(
        with_outcome(&sandbox.json_in("app", "import"), "orphaned"),
        ["Releases"]
    );
}
