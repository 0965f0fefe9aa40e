//! Where each harness keeps its settings, and what it calls its events.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::Installer;
use crate::Harness::{self, ClaudeCode, Codex, Copilot, Cursor, Gemini};

pub(super) struct Layout {
    pub(super) servers: PathBuf,
    pub(super) hooks: PathBuf,
    pub(super) skill: PathBuf,
    /// The harness's event and our hook.
    pub(super) events: &'static [(&'static str, &'static str)],
}

impl Installer {
    pub(super) fn layout(&self) -> Layout {
        let base = self.project.as_ref().unwrap_or(&self.user_home);
        let moved = self.config_dir.as_ref().filter(|_| self.project.is_none());
        let own = |name: &str| moved.cloned().unwrap_or_else(|| base.join(name));
        let (dir, servers, hooks) = match (self.harness, self.project.is_some()) {
            (ClaudeCode, true) => (own(".claude"), base.join(".mcp.json"), "settings.json"),
            (ClaudeCode, false) => (
                own(".claude"),
                moved.unwrap_or(base).join(".claude.json"),
                "settings.json",
            ),
            (Codex, _) => (
                own(".codex"),
                own(".codex").join("config.toml"),
                "hooks.json",
            ),
            (Copilot, true) => (
                own(".github"),
                base.join(".github/mcp.json"),
                "hooks/engram.json",
            ),
            (Copilot, false) => (
                own(".copilot"),
                own(".copilot").join("mcp-config.json"),
                "hooks/engram.json",
            ),
            (Gemini, _) => (
                own(".gemini"),
                own(".gemini").join("settings.json"),
                "settings.json",
            ),
            (Cursor, _) => (
                own(".cursor"),
                own(".cursor").join("mcp.json"),
                "hooks.json",
            ),
        };
        let events: &[_] = match self.harness {
            ClaudeCode | Codex => &[
                ("SessionStart", "start"),
                ("UserPromptSubmit", "prompt"),
                ("Stop", "stop"),
            ],
            Copilot => &[
                ("sessionStart", "start"),
                ("userPromptSubmitted", "prompt"),
                ("agentStop", "stop"),
            ],
            Gemini => &[
                ("SessionStart", "start"),
                ("BeforeAgent", "prompt"),
                ("AfterAgent", "stop"),
            ],
            Cursor => &[("sessionStart", "start"), ("stop", "stop")],
        };
        let skills = if self.harness == Codex {
            base.join(".agents")
        } else {
            dir.clone()
        };
        Layout {
            servers,
            hooks: dir.join(hooks),
            skill: skills.join("skills/engram/SKILL.md"),
            events,
        }
    }
}

impl Harness {
    /// The variable that moves its settings folder.
    pub(super) fn dir_variable(self) -> Option<&'static str> {
        match self {
            ClaudeCode => Some("CLAUDE_CONFIG_DIR"),
            Codex => Some("CODEX_HOME"),
            Copilot => Some("COPILOT_HOME"),
            Gemini | Cursor => None,
        }
    }

    pub(super) fn hook_entry(self, command: &str) -> Value {
        match self {
            ClaudeCode | Codex => {
                json!({ "hooks": [{ "type": "command", "command": command, "timeout": 10 }] })
            }
            Gemini => {
                json!({ "hooks": [{ "type": "command", "command": command, "timeout": 10_000 }] })
            }
            Copilot => json!({ "type": "command", "command": command, "timeoutSec": 10 }),
            Cursor => json!({ "command": command }),
        }
    }

    pub(super) fn server_entry(self, program: &str, args: &[String]) -> Value {
        match self {
            ClaudeCode => json!({ "type": "stdio", "command": program, "args": args }),
            Copilot => json!({ "type": "local", "command": program, "args": args, "tools": ["*"] }),
            Codex | Gemini | Cursor => json!({ "command": program, "args": args }),
        }
    }
}
