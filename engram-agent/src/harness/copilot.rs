//! GitHub's Copilot CLI.

use engram_loop::plumbing::path_variable;
use serde_json::json;

use super::profile::{Event, HOOK_TIMEOUT_SECONDS, Layout, Profile, block};
use crate::hook::Hook;

pub(super) const PROFILE: Profile = Profile {
    name: "copilot",
    program: "copilot",
    usual_folder: ".copilot",
    moved_folder: || path_variable("COPILOT_HOME"),
    user_files: |folders| Layout::within(&folders.harness, "mcp-config.json", "hooks/engram.json"),
    project_files: |project| {
        Layout::within(&project.join(".github"), "mcp.json", "hooks/engram.json")
    },
    servers_key: "mcpServers",
    server_entry: |call| json!({ "type": "local", "command": call.program, "args": call.arguments, "tools": ["*"] }),
    events: &[
        Event::always(Hook::Start, "sessionStart"),
        Event::always(Hook::Prompt, "userPromptSubmitted"),
        Event::always(Hook::Stop, "agentStop"),
    ],
    hook_entry: |_, command| json!({ "type": "command", "command": command, "timeoutSec": HOOK_TIMEOUT_SECONDS }),
    hooks_need_version: true,
    context_answer: |_, text| json!({ "additionalContext": text }),
    hold_answer: block,
    notice: Some("Copilot may drop what the prompt hook says"),
};
