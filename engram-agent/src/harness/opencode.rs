//! OpenCode, which has no hooks in its settings. Our plugin, `install/opencode.js`, calls them.

use std::path::Path;

use engram_loop::plumbing::path_variable;
use serde_json::json;

use super::profile::{Event, Layout, Profile, SKILL_PATH, block};
use crate::hook::Hook;

pub(super) const PROFILE: Profile = Profile {
    name: "opencode",
    program: "opencode",
    usual_folder: ".config/opencode",
    moved_folder: || Some(path_variable("XDG_CONFIG_HOME")?.join("opencode")),
    user_files: |folders| files(&folders.harness, &folders.harness),
    project_files: |project| files(project, &project.join(".opencode")),
    servers_key: "mcp",
    server_entry: |call| {
        let words = [&[call.program.to_owned()], call.arguments].concat();
        json!({ "type": "local", "command": words })
    },
    // These are the names under which the plugin finds each command line.
    events: &[
        Event::always(Hook::Start, "start"),
        Event::always(Hook::Prompt, "prompt"),
        Event::always(Hook::Tool, "tool"),
        Event::always(Hook::Stop, "stop"),
    ],
    hook_entry: |_, command| json!({ "command": command }),
    hooks_need_version: false,
    context_answer: |_, text| json!({ "additionalContext": text }),
    hold_answer: block,
    notice: None,
};

fn files(settings_folder: &Path, own_folder: &Path) -> Layout {
    let mut servers = settings_folder.join("opencode.jsonc");
    if !servers.exists() {
        servers.set_extension("json");
    }
    Layout {
        servers,
        hooks: own_folder.join("plugins/engram.js"),
        skill: own_folder.join(SKILL_PATH),
    }
}
