//! Tests of the installer as a whole, each in a temporary home.

use std::{fs, path::Path};

use serde_json::Value;

use super::Installer;
use crate::{harness::Harness, hook::Hook};

fn installer(harness: Harness, user_home: &Path) -> Installer {
    let mut installer = Installer::new(harness, user_home, "/opt/my tools/engram");
    // A variable such as CODEX_HOME would lead to the real settings of whoever runs the tests.
    installer.config_dir = None;
    installer
}

fn put(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

#[test]
fn a_users_commands_have_absolute_paths() {
    let home = tempfile::tempdir().unwrap();
    let mut installer = installer(Harness::Codex, home.path());
    installer.home = Some("data".into());

    let command = installer.hook_command(Hook::Stop).unwrap();

    let words = shlex::split(&command).unwrap();
    let program = "/opt/my tools/engram";
    let start = [program, "hook", "stop", "--agent", "codex", "--home"];
    assert_eq!(words[..6], start);
    assert_eq!(Path::new(&words[6]), std::path::absolute("data").unwrap());
}

#[test]
fn a_projects_commands_name_nothing_of_this_machine() {
    let home = tempfile::tempdir().unwrap();
    let mut installer = installer(Harness::Codex, home.path());
    installer.project = Some(home.path().join("shop"));
    installer.home = Some("data".into());
    installer.roots = vec!["notes".into()];

    let command = installer.hook_command(Hook::Stop).unwrap();

    assert_eq!(command, "engram hook stop --agent codex --root notes");
}

#[test]
fn the_server_and_the_hooks_can_share_a_file() {
    let home = tempfile::tempdir().unwrap();

    installer(Harness::Gemini, home.path()).install().unwrap();

    let text = fs::read_to_string(home.path().join(".gemini/settings.json")).unwrap();
    let settings: Value = serde_json::from_str(&text).unwrap();
    assert_eq!(settings["mcpServers"]["engram"]["args"][0], "mcp");
    let handler = &settings["hooks"]["AfterAgent"][0]["hooks"][0];
    assert_eq!(handler["timeout"], 10_000);
}

#[test]
fn a_skill_without_our_marker_is_left_alone() {
    let home = tempfile::tempdir().unwrap();
    let installer = installer(Harness::Cursor, home.path());
    let skill = home.path().join(".cursor/skills/engram/SKILL.md");
    put(&skill, "My own words");

    installer.install().unwrap();
    installer.uninstall().unwrap();

    assert_eq!(fs::read_to_string(skill).unwrap(), "My own words");
}

#[test]
fn uninstalling_keeps_the_other_skills() {
    let home = tempfile::tempdir().unwrap();
    let installer = installer(Harness::Cursor, home.path());
    let skills = home.path().join(".cursor/skills");
    put(&skills.join("other/SKILL.md"), "Another skill");

    installer.install().unwrap();
    installer.uninstall().unwrap();

    assert!(!skills.join("engram").exists());
    assert!(skills.join("other/SKILL.md").exists());
}

#[cfg(unix)]
#[test]
fn uninstalling_empties_a_linked_file_and_keeps_the_link() {
    let home = tempfile::tempdir().unwrap();
    let installer = installer(Harness::ClaudeCode, home.path());
    let target = home.path().join("dotfiles/claude.json");
    let link = home.path().join(".claude.json");
    put(&target, "{}");
    std::os::unix::fs::symlink(&target, &link).unwrap();

    installer.install().unwrap();
    installer.uninstall().unwrap();

    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(target).unwrap(), "{}\n");
}
