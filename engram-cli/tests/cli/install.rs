//! `engram install` and `engram uninstall`, in the sandbox's temporary home.

use std::fs::File;

use serde_json::Value;

use crate::Sandbox;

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

    for harness in ["claude-code", "codex", "copilot", "gemini", "cursor"] {
        for target in [harness.to_owned(), format!("{harness} --project")] {
            let installed = sandbox.json(&format!("install {target}"));
            let diff = installed["diff"].as_str().unwrap();
            for part in ["\"mcp\"", "hook start", "hook stop", "SKILL.md"] {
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
