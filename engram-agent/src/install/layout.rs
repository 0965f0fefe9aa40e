//! Where each harness keeps its settings, and what our entries look like in them.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::{
    harness::Harness::{self, ClaudeCode, Codex, Copilot, Cursor, Gemini},
    hook::Hook,
};

/// How long a harness is told to wait for a hook, which gives up by itself before that.
const HOOK_TIMEOUT_SECONDS: u64 = 10;
/// The skill's path within a harness's folder.
const SKILL_PATH: &str = "skills/engram/SKILL.md";

/// The files that the installer changes. `servers` and `hooks` may be the same file.
#[derive(Debug, PartialEq)]
pub(super) struct Layout {
    /// The file that lists the MCP servers.
    pub(super) servers: PathBuf,
    /// The file that lists the hooks.
    pub(super) hooks: PathBuf,
    /// The skill, which teaches the agent how to use the tools.
    pub(super) skill: PathBuf,
}

impl Layout {
    /// Returns the files of the user at `home`. `config_dir` replaces the harness's usual folder.
    pub(super) fn for_user(harness: Harness, home: &Path, config_dir: Option<&Path>) -> Self {
        let dir = match config_dir {
            Some(dir) => dir.to_owned(),
            None => home.join(usual_folder(harness)),
        };
        let servers = match harness {
            ClaudeCode => config_dir.unwrap_or(home).join(".claude.json"),
            Codex => dir.join("config.toml"),
            Copilot => dir.join("mcp-config.json"),
            Gemini => dir.join("settings.json"),
            Cursor => dir.join("mcp.json"),
        };
        let skill = match harness {
            Codex => home.join(".agents").join(SKILL_PATH),
            _ => dir.join(SKILL_PATH),
        };
        Self {
            servers,
            hooks: dir.join(hooks_file(harness)),
            skill,
        }
    }

    /// Returns the files of the project at `folder`. Most harnesses lay them out as in a home.
    pub(super) fn for_project(harness: Harness, folder: &Path) -> Self {
        match harness {
            ClaudeCode => Self {
                servers: folder.join(".mcp.json"),
                ..Self::for_user(harness, folder, None)
            },
            Copilot => Self {
                servers: folder.join(".github/mcp.json"),
                ..Self::for_user(harness, folder, Some(&folder.join(".github")))
            },
            Codex | Gemini | Cursor => Self::for_user(harness, folder, None),
        }
    }
}

fn usual_folder(harness: Harness) -> &'static str {
    match harness {
        ClaudeCode => ".claude",
        Codex => ".codex",
        Copilot => ".copilot",
        Gemini => ".gemini",
        Cursor => ".cursor",
    }
}

fn hooks_file(harness: Harness) -> &'static str {
    match harness {
        ClaudeCode | Gemini => "settings.json",
        Codex | Cursor => "hooks.json",
        Copilot => "hooks/engram.json",
    }
}

/// Returns the environment variable that moves the harness's folder, if it has one.
pub(super) fn config_dir_variable(harness: Harness) -> Option<&'static str> {
    match harness {
        ClaudeCode => Some("CLAUDE_CONFIG_DIR"),
        Codex => Some("CODEX_HOME"),
        Copilot => Some("COPILOT_HOME"),
        Gemini | Cursor => None,
    }
}

/// Returns the harness's name for the moment of `hook`, if it has such an event.
pub(super) fn event_name(harness: Harness, hook: Hook) -> Option<&'static str> {
    match (harness, hook) {
        (ClaudeCode | Codex | Gemini, Hook::Start) => Some("SessionStart"),
        (Copilot | Cursor, Hook::Start) => Some("sessionStart"),
        (ClaudeCode | Codex, Hook::Prompt) => Some("UserPromptSubmit"),
        (Copilot, Hook::Prompt) => Some("userPromptSubmitted"),
        (Gemini, Hook::Prompt) => Some("BeforeAgent"),
        (Cursor, Hook::Prompt) => None,
        (ClaudeCode | Codex, Hook::Stop) => Some("Stop"),
        (Copilot, Hook::Stop) => Some("agentStop"),
        (Gemini, Hook::Stop) => Some("AfterAgent"),
        (Cursor, Hook::Stop) => Some("stop"),
    }
}

/// Returns the entry that has the harness run the shell line `command` at an event.
pub(super) fn hook_entry(harness: Harness, command: &str) -> Value {
    let group = |timeout: u64| {
        let handler = json!({ "type": "command", "command": command, "timeout": timeout });
        json!({ "hooks": [handler] })
    };
    match harness {
        ClaudeCode | Codex => group(HOOK_TIMEOUT_SECONDS),
        // Gemini counts in milliseconds.
        Gemini => group(HOOK_TIMEOUT_SECONDS * 1000),
        Copilot => {
            json!({ "type": "command", "command": command, "timeoutSec": HOOK_TIMEOUT_SECONDS })
        }
        Cursor => json!({ "command": command }),
    }
}

/// Returns the JSON entry that has the harness start our MCP server.
pub(super) fn server_entry(harness: Harness, program: &str, args: &[String]) -> Value {
    match harness {
        ClaudeCode => json!({ "type": "stdio", "command": program, "args": args }),
        Copilot => json!({ "type": "local", "command": program, "args": args, "tools": ["*"] }),
        Codex | Gemini | Cursor => json!({ "command": program, "args": args }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the layout with these files, and with the skill in `skill_folder`.
    fn layout(servers: &str, hooks: &str, skill_folder: &str) -> Layout {
        Layout {
            servers: servers.into(),
            hooks: hooks.into(),
            skill: Path::new(skill_folder).join("skills/engram/SKILL.md"),
        }
    }

    #[test]
    fn a_users_files_are_in_the_usual_folders() {
        let layouts = Harness::ALL.map(|harness| Layout::for_user(harness, Path::new(""), None));

        let copilot_hooks = ".copilot/hooks/engram.json";
        let expected = [
            layout(".claude.json", ".claude/settings.json", ".claude"),
            layout(".codex/config.toml", ".codex/hooks.json", ".agents"),
            layout(".copilot/mcp-config.json", copilot_hooks, ".copilot"),
            layout(".gemini/settings.json", ".gemini/settings.json", ".gemini"),
            layout(".cursor/mcp.json", ".cursor/hooks.json", ".cursor"),
        ];
        assert_eq!(layouts, expected);
    }

    #[test]
    fn claude_code_and_copilot_have_other_files_in_a_project() {
        assert_eq!(
            Layout::for_project(ClaudeCode, Path::new("")),
            layout(".mcp.json", ".claude/settings.json", ".claude")
        );
        assert_eq!(
            Layout::for_project(Copilot, Path::new("")),
            layout(".github/mcp.json", ".github/hooks/engram.json", ".github")
        );
    }

    #[test]
    fn a_moved_folder_takes_all_files_of_claude_code() {
        assert_eq!(
            Layout::for_user(ClaudeCode, Path::new("home"), Some(Path::new("moved"))),
            layout("moved/.claude.json", "moved/settings.json", "moved")
        );
    }

    #[test]
    fn a_moved_folder_leaves_the_skill_of_codex_in_the_home() {
        assert_eq!(
            Layout::for_user(Codex, Path::new("home"), Some(Path::new("moved"))),
            layout("moved/config.toml", "moved/hooks.json", "home/.agents")
        );
    }
}
