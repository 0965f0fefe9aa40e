//! Gemini CLI.

use engram_loop::plumbing::path_variable;
use serde_json::{Value, json};

use super::profile::{
    Event, HOOK_TIMEOUT_SECONDS, Layout, Profile, ServerCall, block, hook_specific_output,
};
use crate::hook::Hook;

pub(super) const PROFILE: Profile = Profile {
    name: "gemini",
    program: "gemini",
    usual_folder: ".gemini",
    moved_folder: || Some(path_variable("GEMINI_CLI_HOME")?.join(".gemini")),
    user_files: |folders| Layout::within(&folders.harness, "settings.json", "settings.json"),
    project_files: |project| PROFILE.files_of_user(project, None),
    servers_key: "mcpServers",
    server_entry,
    events: &[
        Event::always(Hook::Start, "SessionStart"),
        Event::always(Hook::Prompt, "BeforeAgent"),
        Event::for_tools(
            "AfterTool",
            "^(read_file|replace|write_file|run_shell_command|mcp_.*_engram)$",
        ),
        Event::always(Hook::Compact, "PreCompress"),
        Event::always(Hook::Stop, "AfterAgent"),
    ],
    hook_entry: |event, command| event.group_entry(command, HOOK_TIMEOUT_MILLISECONDS),
    hooks_need_version: false,
    context_answer: hook_specific_output,
    hold_answer: block,
    notice: None,
};

const HOOK_TIMEOUT_MILLISECONDS: u64 = HOOK_TIMEOUT_SECONDS * 1000;

/// Gemini withholds a variable whose name sounds like a secret, unless the entry refers to it.
fn server_entry(call: &ServerCall<'_>) -> Value {
    let withheld = call
        .variables()
        .filter(|name| name.contains("TOKEN") || call.secrets.iter().any(|secret| secret == name));
    let references = Value::from_iter(withheld.map(|name| (name, format!("${{{name}:-}}"))));
    json!({ "command": call.program, "args": call.arguments, "env": references })
}
