//! Where each harness keeps its settings, and what our entries look like in them.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::{
    harness::Harness::{self, ClaudeCode, Codex, Copilot, Cursor, Gemini, OpenCode},
    hook::Hook,
};

/// How long a harness is told to wait for a hook, which gives up by itself before that.
pub(super) const HOOK_TIMEOUT_SECONDS: u64 = 10;
/// The skill's path within a harness's folder.
pub(super) const SKILL_PATH: &str = "skills/engram/SKILL.md";
/// The variables that our server reads. Codex passes on only those that are named.
pub(super) const SERVER_VARIABLES: &[&str] = &[
    "ALL_PROXY",
    "ENGRAM_ACTOR",
    "ENGRAM_HOME",
    "ENGRAM_LOG",
    "ENGRAM_MODELS",
    "ENGRAM_OFFLINE",
    "ENGRAM_REMOTE_TOKEN",
    "ENGRAM_REMOTE_TOKEN_FILE",
    "ENGRAM_REMOTE_URL",
    "HF_ENDPOINT",
    "HF_TOKEN",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "all_proxy",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];

/// An event of a harness at which a hook runs.
pub(super) struct Event {
    pub(super) name: &'static str,
    /// The pattern of the tools for which it runs, if it is an event of tools.
    matcher: Option<&'static str>,
}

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
        let dir = user_folder(harness, home, config_dir);
        let servers = match harness {
            ClaudeCode => config_dir.unwrap_or(home).join(".claude.json"),
            Codex => dir.join("config.toml"),
            Copilot => dir.join("mcp-config.json"),
            Gemini => dir.join("settings.json"),
            Cursor => dir.join("mcp.json"),
            OpenCode => opencode_settings(&dir),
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
            OpenCode => Self {
                servers: opencode_settings(folder),
                ..Self::for_user(harness, folder, Some(&folder.join(".opencode")))
            },
            Codex | Gemini | Cursor => Self::for_user(harness, folder, None),
        }
    }
}

/// Returns the harness's folder for the user at `home`, which is `config_dir` if that is given.
pub(super) fn user_folder(harness: Harness, home: &Path, config_dir: Option<&Path>) -> PathBuf {
    config_dir.map_or_else(|| home.join(usual_folder(harness)), Path::to_owned)
}

fn opencode_settings(folder: &Path) -> PathBuf {
    let with_comments = folder.join("opencode.jsonc");
    if with_comments.exists() {
        with_comments
    } else {
        folder.join("opencode.json")
    }
}

fn usual_folder(harness: Harness) -> &'static str {
    match harness {
        ClaudeCode => ".claude",
        Codex => ".codex",
        Copilot => ".copilot",
        Gemini => ".gemini",
        Cursor => ".cursor",
        OpenCode => ".config/opencode",
    }
}

fn hooks_file(harness: Harness) -> &'static str {
    match harness {
        ClaudeCode | Gemini => "settings.json",
        Codex | Cursor => "hooks.json",
        Copilot => "hooks/engram.json",
        OpenCode => "plugins/engram.js",
    }
}

/// Returns the harness's folder, if an environment variable has moved it.
pub(super) fn moved_folder(harness: Harness) -> Option<PathBuf> {
    let (variable, below) = match harness {
        ClaudeCode => ("CLAUDE_CONFIG_DIR", None),
        Codex => ("CODEX_HOME", None),
        Copilot => ("COPILOT_HOME", None),
        Gemini => ("GEMINI_CLI_HOME", Some(".gemini")),
        OpenCode => ("XDG_CONFIG_HOME", Some("opencode")),
        Cursor => return None,
    };
    let mut folder = PathBuf::from(std::env::var_os(variable).filter(|folder| !folder.is_empty())?);
    folder.extend(below);
    Some(folder)
}

/// Returns the name of the harness's program.
pub(super) fn program_name(harness: Harness) -> &'static str {
    match harness {
        ClaudeCode => "claude",
        Codex => "codex",
        Copilot => "copilot",
        Gemini => "gemini",
        Cursor => "cursor",
        OpenCode => "opencode",
    }
}

/// Returns the hooks that the harness calls.
pub(super) fn hooks_of(harness: Harness) -> impl Iterator<Item = Hook> {
    Hook::ALL.into_iter().filter(move |&hook| match harness {
        OpenCode => hook != Hook::Compact,
        _ => !events(harness, hook).is_empty(),
    })
}

/// Returns the events in the harness's settings at which `hook` runs. OpenCode has a plugin instead.
pub(super) fn events(harness: Harness, hook: Hook) -> Vec<Event> {
    let always = |name| {
        vec![Event {
            name,
            matcher: None,
        }]
    };
    let for_tools = |name, matcher| Event {
        name,
        matcher: Some(matcher),
    };
    match (harness, hook) {
        (ClaudeCode | Codex | Gemini, Hook::Start) => always("SessionStart"),
        (Copilot | Cursor, Hook::Start) => always("sessionStart"),
        (ClaudeCode | Codex, Hook::Prompt) => always("UserPromptSubmit"),
        (Copilot, Hook::Prompt) => always("userPromptSubmitted"),
        (Gemini, Hook::Prompt) => always("BeforeAgent"),
        (ClaudeCode | Codex, Hook::Stop) => always("Stop"),
        (Copilot, Hook::Stop) => always("agentStop"),
        (Gemini, Hook::Stop) => always("AfterAgent"),
        (Cursor, Hook::Stop) => always("stop"),
        (ClaudeCode, Hook::Tool) => vec![
            for_tools(
                "PostToolUse",
                "^(Read|Edit|MultiEdit|NotebookEdit|Write|Bash|mcp__.*_engram)$",
            ),
            for_tools("PostToolUseFailure", "Bash"),
        ],
        (Codex, Hook::Tool) => vec![for_tools(
            "PostToolUse",
            "^(Bash|apply_patch|mcp__.*_engram)$",
        )],
        (Gemini, Hook::Tool) => vec![for_tools(
            "AfterTool",
            "^(read_file|replace|write_file|run_shell_command|mcp_.*_engram)$",
        )],
        (Gemini, Hook::Compact) => always("PreCompress"),
        _ => Vec::new(),
    }
}

/// Returns the entry that has the harness run the shell line `command` at `event`.
pub(super) fn hook_entry(harness: Harness, event: Event, command: &str) -> Value {
    let group = |timeout: u64| {
        let handler = json!({ "type": "command", "command": command, "timeout": timeout });
        match event.matcher {
            Some(matcher) => json!({ "matcher": matcher, "hooks": [handler] }),
            None => json!({ "hooks": [handler] }),
        }
    };
    match harness {
        ClaudeCode | Codex => group(HOOK_TIMEOUT_SECONDS),
        // Gemini counts in milliseconds.
        Gemini => group(HOOK_TIMEOUT_SECONDS * 1000),
        Copilot => {
            json!({ "type": "command", "command": command, "timeoutSec": HOOK_TIMEOUT_SECONDS })
        }
        Cursor | OpenCode => json!({ "command": command }),
    }
}

/// Returns the key under which the harness lists its MCP servers.
pub(super) fn servers_key(harness: Harness) -> &'static str {
    match harness {
        Codex => "mcp_servers",
        OpenCode => "mcp",
        _ => "mcpServers",
    }
}

/// Returns the entry that has the harness start our MCP server. `secrets` are the names of further
/// variables that the server needs. Their values never go into the settings.
pub(super) fn server_entry(
    harness: Harness,
    program: &str,
    args: &[String],
    secrets: &[String],
) -> Value {
    let variables = SERVER_VARIABLES
        .iter()
        .copied()
        .chain(secrets.iter().map(String::as_str));
    match harness {
        ClaudeCode => json!({ "type": "stdio", "command": program, "args": args }),
        Codex => json!({ "command": program, "args": args, "env_vars": Vec::from_iter(variables) }),
        Copilot => json!({ "type": "local", "command": program, "args": args, "tools": ["*"] }),
        Cursor => json!({ "command": program, "args": args }),
        Gemini => {
            // Gemini withholds a variable whose name sounds like a secret.
            let withheld = variables.filter(|name| {
                name.contains("TOKEN") || secrets.iter().any(|secret| secret == name)
            });
            let references =
                Value::from_iter(withheld.map(|name| (name, format!("${{{name}:-}}"))));
            json!({ "command": program, "args": args, "env": references })
        }
        OpenCode => json!({ "type": "local", "command": ([&[program.to_owned()], args].concat()) }),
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
            layout(
                ".config/opencode/opencode.json",
                ".config/opencode/plugins/engram.js",
                ".config/opencode",
            ),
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
