//! Claude Code.

use engram_loop::plumbing::path_variable;
use serde_json::json;

use super::profile::{
    Event, HOOK_TIMEOUT_SECONDS, Layout, Profile, UserFolders, block, hook_specific_output,
};
use crate::hook::Hook;

pub(super) const PROFILE: Profile = Profile {
    name: "claude-code",
    program: "claude",
    usual_folder: ".claude",
    moved_folder: || path_variable("CLAUDE_CONFIG_DIR"),
    user_files,
    project_files: |project| Layout {
        servers: project.join(".mcp.json"),
        ..Layout::within(&project.join(".claude"), SERVERS_FILE, HOOKS_FILE)
    },
    servers_key: "mcpServers",
    server_entry: |call| json!({ "type": "stdio", "command": call.program, "args": call.arguments }),
    events: &[
        Event::always(Hook::Start, "SessionStart"),
        Event::always(Hook::Prompt, "UserPromptSubmit"),
        Event::for_tools(
            "PostToolUse",
            "^(Read|Edit|MultiEdit|NotebookEdit|Write|Bash|mcp__.*_engram)$",
        ),
        Event::for_tools("PostToolUseFailure", "Bash"),
        Event::always(Hook::Stop, "Stop"),
    ],
    hook_entry: |event, command| event.group_entry(command, HOOK_TIMEOUT_SECONDS),
    hooks_need_version: false,
    context_answer: hook_specific_output,
    hold_answer: block,
    notice: None,
};

const SERVERS_FILE: &str = ".claude.json";
const HOOKS_FILE: &str = "settings.json";

/// The list of servers lies beside the usual folder, and inside a moved one.
fn user_files(folders: &UserFolders<'_>) -> Layout {
    let mut layout = Layout::within(&folders.harness, SERVERS_FILE, HOOKS_FILE);
    if !folders.is_moved {
        layout.servers = folders.home.join(SERVERS_FILE);
    }
    layout
}
