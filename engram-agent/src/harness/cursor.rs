//! Cursor.

use serde_json::json;

use super::profile::{Event, Layout, Profile};
use crate::hook::Hook;

pub(super) const PROFILE: Profile = Profile {
    name: "cursor",
    program: "cursor",
    usual_folder: ".cursor",
    moved_folder: || None,
    user_files: |folders| Layout::within(&folders.harness, "mcp.json", "hooks.json"),
    project_files: |project| PROFILE.files_of_user(project, None),
    servers_key: "mcpServers",
    server_entry: |call| json!({ "command": call.program, "args": call.arguments }),
    events: &[
        Event::always(Hook::Start, "sessionStart"),
        Event::always(Hook::Stop, "stop"),
    ],
    hook_entry: |_, command| json!({ "command": command }),
    hooks_need_version: true,
    context_answer: |_, text| json!({ "additional_context": text }),
    hold_answer: |reason| json!({ "followup_message": reason }),
    notice: Some(
        "Cursor has no hook that adds context to a prompt, so it gets only start and stop",
    ),
};
