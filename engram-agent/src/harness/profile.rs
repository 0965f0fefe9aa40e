//! What engram must know of a coding agent: where its settings are, and the form of our entries and answers.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::hook::Hook;

/// How long a harness is told to wait for a hook, which gives up by itself before that.
pub(crate) const HOOK_TIMEOUT_SECONDS: u64 = 10;
/// The skill's path within a harness's folder.
pub(crate) const SKILL_PATH: &str = "skills/engram/SKILL.md";
/// The variables that our server reads. Codex passes on only those that are named.
pub(crate) const SERVER_VARIABLES: &[&str] = &[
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

/// The facts about one harness.
pub(crate) struct Profile {
    /// Its name on engram's command line.
    pub(crate) name: &'static str,
    /// The name of its own program.
    pub(crate) program: &'static str,
    /// Its folder within the user's home.
    pub(crate) usual_folder: &'static str,
    /// Returns its folder, if an environment variable has moved that.
    pub(crate) moved_folder: fn() -> Option<PathBuf>,
    pub(crate) user_files: fn(&UserFolders<'_>) -> Layout,
    /// Returns its files in the project at a folder.
    pub(crate) project_files: fn(&Path) -> Layout,
    /// The key under which it lists its MCP servers.
    pub(crate) servers_key: &'static str,
    /// Returns the entry that has it start our MCP server.
    pub(crate) server_entry: fn(&ServerCall<'_>) -> Value,
    /// The events at which it runs our hooks.
    pub(crate) events: &'static [Event],
    /// Returns the entry that has it run a shell line at an event.
    pub(crate) hook_entry: fn(&Event, &str) -> Value,
    /// Whether its file of hooks must state a version.
    pub(crate) hooks_need_version: bool,
    /// Takes an event's name and a text, and returns the answer that adds the text to the context.
    pub(crate) context_answer: fn(&str, &str) -> Value,
    /// Returns the answer that keeps the agent from ending its turn, and tells it a reason.
    pub(crate) hold_answer: fn(&str) -> Value,
    /// What the user should know after installing.
    pub(crate) notice: Option<&'static str>,
}

/// The folders from which the paths of a user's files are made.
pub(crate) struct UserFolders<'a> {
    pub(super) home: &'a Path,
    /// The harness's folder, whether it is the usual one or has been moved.
    pub(super) harness: PathBuf,
    pub(super) is_moved: bool,
}

/// The files that the installer changes. `servers` and `hooks` may be the same file.
#[derive(Debug, PartialEq)]
pub(crate) struct Layout {
    /// The file that lists the MCP servers.
    pub(crate) servers: PathBuf,
    /// The file that lists the hooks.
    pub(crate) hooks: PathBuf,
    /// The skill, which teaches the agent how to use the tools.
    pub(crate) skill: PathBuf,
}

/// How our MCP server is started.
pub(crate) struct ServerCall<'a> {
    pub(crate) program: &'a str,
    pub(crate) arguments: &'a [String],
    /// The names of further variables that it needs. Their values never go into the settings.
    pub(crate) secrets: &'a [String],
}

/// An event of a harness at which a hook runs.
pub(crate) struct Event {
    pub(crate) hook: Hook,
    pub(crate) name: &'static str,
    /// The pattern of the tools for which it runs, if it is an event of tools.
    matcher: Option<&'static str>,
}

impl Profile {
    /// Returns the folder of the user at `home`, which is `moved` if that is given.
    pub(crate) fn folder_of_user(&self, home: &Path, moved: Option<&Path>) -> PathBuf {
        moved.map_or_else(|| home.join(self.usual_folder), Path::to_owned)
    }

    pub(crate) fn files_of_user(&self, home: &Path, moved: Option<&Path>) -> Layout {
        (self.user_files)(&UserFolders {
            home,
            harness: self.folder_of_user(home, moved),
            is_moved: moved.is_some(),
        })
    }

    /// Returns the hooks that the harness calls.
    pub(crate) fn hooks(&self) -> impl Iterator<Item = Hook> {
        Hook::ALL
            .into_iter()
            .filter(|hook| self.events_of(*hook).next().is_some())
    }

    pub(crate) fn events_of(&self, hook: Hook) -> impl Iterator<Item = &Event> {
        self.events.iter().filter(move |event| event.hook == hook)
    }
}

impl Layout {
    /// Returns the layout whose files lie in `folder`.
    pub(super) fn within(folder: &Path, servers: &str, hooks: &str) -> Self {
        Self {
            servers: folder.join(servers),
            hooks: folder.join(hooks),
            skill: folder.join(SKILL_PATH),
        }
    }
}

impl ServerCall<'_> {
    /// Returns the names of all variables that the server reads.
    pub(super) fn variables(&self) -> impl Iterator<Item = &str> {
        SERVER_VARIABLES
            .iter()
            .copied()
            .chain(self.secrets.iter().map(String::as_str))
    }
}

impl Event {
    pub(super) const fn always(hook: Hook, name: &'static str) -> Self {
        Self {
            hook,
            name,
            matcher: None,
        }
    }

    pub(super) const fn for_tools(name: &'static str, matcher: &'static str) -> Self {
        Self {
            hook: Hook::Tool,
            name,
            matcher: Some(matcher),
        }
    }

    /// Returns a hook's entry in the form that Claude Code began and others took over.
    pub(super) fn group_entry(&self, command: &str, timeout: u64) -> Value {
        let handler = json!({ "type": "command", "command": command, "timeout": timeout });
        match self.matcher {
            Some(matcher) => json!({ "matcher": matcher, "hooks": [handler] }),
            None => json!({ "hooks": [handler] }),
        }
    }
}

/// Returns added context in Claude Code's form.
pub(super) fn hook_specific_output(event: &str, text: &str) -> Value {
    json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } })
}

/// Returns a hold in Claude Code's form.
pub(super) fn block(reason: &str) -> Value {
    json!({ "decision": "block", "reason": reason })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Harness::{self, ClaudeCode, Codex, Copilot};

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
        let layouts =
            Harness::ALL.map(|harness| harness.profile().files_of_user(Path::new(""), None));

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
            (ClaudeCode.profile().project_files)(Path::new("")),
            layout(".mcp.json", ".claude/settings.json", ".claude")
        );
        assert_eq!(
            (Copilot.profile().project_files)(Path::new("")),
            layout(".github/mcp.json", ".github/hooks/engram.json", ".github")
        );
    }

    #[test]
    fn a_moved_folder_takes_all_files_of_claude_code() {
        assert_eq!(
            ClaudeCode
                .profile()
                .files_of_user(Path::new("home"), Some(Path::new("moved"))),
            layout("moved/.claude.json", "moved/settings.json", "moved")
        );
    }

    #[test]
    fn a_moved_folder_leaves_the_skill_of_codex_in_the_home() {
        assert_eq!(
            Codex
                .profile()
                .files_of_user(Path::new("home"), Some(Path::new("moved"))),
            layout("moved/config.toml", "moved/hooks.json", "home/.agents")
        );
    }
}
