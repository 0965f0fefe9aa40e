//! OpenAI's Codex CLI, which lists its servers in TOML.

use engram_loop::plumbing::path_variable;
use serde_json::json;

use super::profile::{
    Event, HOOK_TIMEOUT_SECONDS, Layout, Profile, SKILL_PATH, block, hook_specific_output,
};
use crate::hook::Hook;

pub(super) const PROFILE: Profile = Profile {
    name: "codex",
    program: "codex",
    usual_folder: ".codex",
    moved_folder: || path_variable("CODEX_HOME"),
    user_files: |folders| Layout {
        skill: folders.home.join(".agents").join(SKILL_PATH),
        ..Layout::within(&folders.harness, "config.toml", "hooks.json")
    },
    project_files: |project| PROFILE.files_of_user(project, None),
    servers_key: "mcp_servers",
    server_entry: |call| {
        let variables = Vec::from_iter(call.variables());
        json!({ "command": call.program, "args": call.arguments, "env_vars": variables })
    },
    events: &[
        Event::always(Hook::Start, "SessionStart"),
        Event::always(Hook::Prompt, "UserPromptSubmit"),
        Event::for_tools("PostToolUse", "^(Bash|apply_patch|mcp__.*_engram)$"),
        Event::always(Hook::Stop, "Stop"),
    ],
    hook_entry: |event, command| event.group_entry(command, HOOK_TIMEOUT_SECONDS),
    hooks_need_version: false,
    context_answer: hook_specific_output,
    hold_answer: block,
    notice: Some("Codex skips new hooks until you trust them in /hooks"),
};
