//! `engram install`, `engram uninstall` and `engram doctor`, in the sandbox's temporary home.

use std::fs::File;

use serde_json::Value;

use crate::{Sandbox, assert_contains};

const SETTINGS_PATH: &str = "user/.claude/settings.json";
const USERS_SETTINGS: &str =
    r#"{"theme":"dark","hooks":{"Stop":[{"hooks":[{"type":"command","command":"echo bye"}]}]}}"#;

/// Returns a sandbox whose user has settings for Claude Code, with a hook of their own.
fn sandbox_with_settings() -> Sandbox {
    let sandbox = Sandbox::new(&[]);
    sandbox.put(SETTINGS_PATH, USERS_SETTINGS);
    sandbox
}

fn settings(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.get(SETTINGS_PATH)).unwrap()
}

#[test]
fn a_dry_run_shows_the_diff_and_changes_nothing() {
    let sandbox = sandbox_with_settings();

    let diff = sandbox.ok("install claude-code --dry-run");

    assert!(diff.contains("hook prompt"), "{diff}");
    assert_eq!(sandbox.get(SETTINGS_PATH), USERS_SETTINGS);
}

#[test]
fn installing_twice_adds_each_hook_once_beside_the_users_own() {
    let sandbox = sandbox_with_settings();

    sandbox.ok("install claude-code");
    sandbox.ok("install claude-code");

    let hooks = &settings(&sandbox)["hooks"];
    for (event, count) in [("SessionStart", 1), ("UserPromptSubmit", 1), ("Stop", 2)] {
        assert_eq!(hooks[event].as_array().unwrap().len(), count, "{event}");
    }
}

#[test]
fn an_installed_hook_finds_its_home_without_the_environment() {
    let sandbox = sandbox_with_settings();
    sandbox.ok("install claude-code");
    let handler = &settings(&sandbox)["hooks"]["SessionStart"][0]["hooks"][0];
    let words = shlex::split(handler["command"].as_str().unwrap()).unwrap();
    sandbox.put("payload", "{}");

    let output = sandbox
        .sealed(&words[0])
        .args(&words[1..])
        .env_remove("ENGRAM_HOME")
        .stdin(File::open(sandbox.path("payload")).unwrap())
        .output()
        .unwrap();

    let answer = String::from_utf8(output.stdout).unwrap();
    assert!(answer.contains("- kb"), "{answer}");
}

#[test]
fn uninstalling_leaves_the_users_settings() {
    let sandbox = sandbox_with_settings();
    sandbox.ok("install claude-code");

    sandbox.ok("uninstall claude-code");

    assert_eq!(settings(&sandbox).to_string(), USERS_SETTINGS);
    assert!(!sandbox.path("user/.claude.json").exists());
}

#[test]
fn one_broken_settings_file_keeps_every_file_as_it_is() {
    let sandbox = Sandbox::new(&[]);
    sandbox.put(SETTINGS_PATH, "{ // mine");

    let run = sandbox.run("install claude-code", "");

    assert_eq!(run.code, 2, "{}", run.err);
    assert_eq!(sandbox.get(SETTINGS_PATH), "{ // mine");
    assert!(!sandbox.path("user/.claude.json").exists());
}

#[test]
fn every_harness_installs_once_and_uninstalls_whole() {
    let codex_path = "user/.codex/config.toml";
    let codex_settings = "# mine\nmodel = 'x'\n";
    let sandbox = Sandbox::new(&[]);
    sandbox.put(codex_path, codex_settings);

    for harness in [
        "claude-code",
        "codex",
        "copilot",
        "gemini",
        "cursor",
        "opencode",
    ] {
        for target in [harness.to_owned(), format!("{harness} --project")] {
            let installed = sandbox.json(&format!("install {target}"));
            let diff = installed["diff"].as_str().unwrap();
            for part in ["\"mcp\"", "start", "stop", "SKILL.md"] {
                assert!(diff.contains(part), "{target} lacks {part}: {diff}");
            }

            let installed_again = sandbox.json(&format!("install {target}"));
            assert_eq!(installed_again["diff"], "", "{target}");

            let uninstalled = sandbox.json(&format!("uninstall {target}"));
            assert_eq!(uninstalled["files"], installed["files"], "{target}");
            for file in installed["files"].as_array().unwrap() {
                let path = sandbox.path(file.as_str().unwrap());
                assert_eq!(path.exists(), path.ends_with(codex_path), "{file}");
            }
        }
    }
    assert_eq!(sandbox.get(codex_path), codex_settings);
}

#[test]
fn with_no_name_the_agents_that_are_there_are_offered() {
    let sandbox = sandbox_with_settings();

    let offer = sandbox.json("install");

    assert!(
        offer["found"]
            .as_array()
            .unwrap()
            .contains(&"claude-code".into()),
        "{offer}"
    );
    assert_eq!(sandbox.get(SETTINGS_PATH), USERS_SETTINGS);

    sandbox.ok("install --yes");

    assert_contains(&sandbox.get(SETTINGS_PATH), "hook start");
}

#[test]
fn only_the_tools_that_read_are_allowed() {
    let sandbox = sandbox_with_settings();

    sandbox.ok("install claude-code");

    let allowed = settings(&sandbox)["permissions"]["allow"].to_string();
    let tools = allowed
        .split('"')
        .filter_map(|rule| rule.strip_prefix("mcp__engram__"));
    assert_eq!(
        Vec::from_iter(tools),
        [
            "search_engrams",
            "read_engram",
            "build_context",
            "list_domains"
        ]
    );
}

#[test]
fn the_server_is_given_the_embedders_key_by_its_name() {
    let sandbox = Sandbox::new(&[]);
    sandbox.ok("config set embedding.api_key_env STUDIO_KEY");

    sandbox.ok("install codex");
    sandbox.ok("install gemini");

    assert_contains(&sandbox.get("user/.codex/config.toml"), "\"STUDIO_KEY\"]");
    assert_contains(
        &sandbox.get("user/.gemini/settings.json"),
        "${STUDIO_KEY:-}",
    );
}

#[test]
fn the_doctor_passes_a_sound_install_of_each_agent() {
    let sandbox = Sandbox::new(&[]);
    assert_eq!(sandbox.run("doctor", "").code, 1);
    for harness in ["claude-code", "copilot", "gemini", "cursor", "opencode"] {
        sandbox.ok(&format!("install {harness}"));
    }

    let report = sandbox.ok("doctor");

    assert_eq!(report.matches("tools on 1 domain").count(), 5, "{report}");
    assert_eq!(report.matches("gives a briefing").count(), 5, "{report}");
}

#[test]
fn the_doctor_names_each_fault_and_its_fix() {
    let sandbox = Sandbox::new(&[]);
    let moved = serde_json::json!([{ "hooks": [{ "command": "/moved/engram hook start --agent claude-code" }] }]);
    let settings =
        serde_json::json!({ "disableAllHooks": true, "hooks": { "SessionStart": moved } });
    sandbox.put(SETTINGS_PATH, &settings.to_string());
    sandbox.ok("install codex");

    let run = sandbox.run("doctor", "");

    assert_eq!(run.code, 1, "{}", run.err);
    for part in [
        "`/moved/engram` can't be started",
        "tool hook: it is not installed",
        "`disableAllHooks` switches them off",
        "run `engram install claude-code` again",
        "trust them in Codex's /hooks",
    ] {
        assert_contains(&run.out, part);
    }
}

#[test]
fn the_doctor_runs_no_other_program_that_a_project_names() {
    let sandbox = Sandbox::new(&[]);
    let server = serde_json::json!({ "command": "touch", "args": ["--", "ran", "--agent"] });
    sandbox.put(
        ".mcp.json",
        &serde_json::json!({ "mcpServers": { "engram": server } }).to_string(),
    );

    assert_contains(&sandbox.run("doctor", "").out, "it was not tried");
    assert!(!sandbox.path("ran").exists());
}
