//! Checks that the plugins in this repository hold what the installer would write.
//!
//! Run the test with `UPDATE_DOCS=1` to write them again.

use std::{fs, path::Path};

use serde_json::{Map, Value, json};

use super::{OUR_MARKER, SKILL};
use crate::harness::Harness;
use crate::harness::profile::{SKILL_PATH, ServerCall};

const DESCRIPTION: &str =
    "Durable memory in plain markdown files. Needs the engram program on the PATH.";

fn hooks(harness: Harness) -> Value {
    let mut events = Map::new();
    for hook in harness.profile().hooks() {
        let command = format!("engram hook {} --agent {harness} --plugin", hook.name());
        for event in harness.profile().events_of(hook) {
            events.insert(
                event.name.into(),
                json!([(harness.profile().hook_entry)(event, &command)]),
            );
        }
    }
    json!({ "hooks": events })
}

fn servers(harness: Harness) -> Value {
    let arguments = ["mcp", "--agent", &harness.to_string(), "--plugin"].map(str::to_owned);
    let call = ServerCall {
        program: "engram",
        arguments: &arguments,
        secrets: &[],
    };
    json!({ "engram": (harness.profile().server_entry)(&call) })
}

fn manifest(further_fields: &Value) -> Value {
    let mut manifest = json!({ "name": "engram", "version": env!("CARGO_PKG_VERSION"), "description": DESCRIPTION });
    manifest
        .as_object_mut()
        .unwrap()
        .extend(further_fields.as_object().unwrap().clone());
    manifest
}

/// Gemini takes an extension only from the top of a repository.
fn json_files() -> [(&'static str, Value); 10] {
    let author = json!({ "name": "The engram maintainers" });
    let for_claude_code =
        json!({ "name": "engram", "source": "./plugins/claude-code", "description": DESCRIPTION });
    let for_codex = json!({
        "name": "engram",
        "source": { "source": "local", "path": "./plugins/codex" },
        "category": "Productivity",
        "policy": { "installation": "AVAILABLE", "authentication": "ON_INSTALL" },
    });
    let codex_parts = json!({ "skills": "./skills/", "mcpServers": "./.mcp.json", "hooks": "./hooks/hooks.json" });
    [
        (
            ".claude-plugin/marketplace.json",
            json!({ "name": "engram", "description": DESCRIPTION, "owner": author, "plugins": [for_claude_code] }),
        ),
        (
            "plugins/claude-code/.claude-plugin/plugin.json",
            manifest(&json!({ "author": author })),
        ),
        (
            "plugins/claude-code/.mcp.json",
            json!({ "mcpServers": servers(Harness::ClaudeCode) }),
        ),
        (
            "plugins/claude-code/hooks/hooks.json",
            hooks(Harness::ClaudeCode),
        ),
        (
            ".agents/plugins/marketplace.json",
            json!({ "name": "engram", "plugins": [for_codex] }),
        ),
        (
            "plugins/codex/.codex-plugin/plugin.json",
            manifest(&codex_parts),
        ),
        (
            "plugins/codex/.mcp.json",
            json!({ "mcpServers": servers(Harness::Codex) }),
        ),
        ("plugins/codex/hooks/hooks.json", hooks(Harness::Codex)),
        (
            "gemini-extension.json",
            manifest(&json!({ "mcpServers": servers(Harness::Gemini) })),
        ),
        ("hooks/hooks.json", hooks(Harness::Gemini)),
    ]
}

#[test]
fn the_plugins_hold_what_the_installer_would_write() {
    let marker_line = SKILL
        .lines()
        .find(|line| line.contains(OUR_MARKER))
        .unwrap();
    let skill = SKILL.replace(&format!("{marker_line}\n\n"), "");
    let skills = ["plugins/claude-code/", "plugins/codex/", ""]
        .map(|folder| (format!("{folder}{}", SKILL_PATH), skill.clone()));
    let others = json_files().map(|(path, value)| (path.to_owned(), format!("{value:#}\n")));

    for (path, expected) in skills.into_iter().chain(others) {
        let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(&path);
        if std::env::var_os("UPDATE_DOCS").is_some() {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(&file, &expected).unwrap();
        }
        assert_eq!(fs::read_to_string(&file).unwrap(), expected, "{path}");
    }
}
