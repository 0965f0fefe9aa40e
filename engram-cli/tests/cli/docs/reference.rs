//! The pages under `docs/reference` end in a part that is generated from the program.
//!
//! `UPDATE_DOCS=1 cargo test --workspace --test cli docs::` writes those parts anew.

use std::fs;

use engram_loop::Rule;
use serde_json::Value;

use super::read_page;
use crate::{
    Sandbox, array,
    mcp::{Client, EVERYTHING_ON},
    repository, string,
};

const MARKER: &str = "\n<!-- The rest of this page is generated from the code. -->\n";

#[track_caller]
fn assert_ends_in(name: &str, generated: &str) {
    let path = format!("docs/reference/{name}.md");
    let page = read_page(&path);
    let introduction = page.split(MARKER).next().unwrap();
    let expected = format!("{introduction}{MARKER}{generated}");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(repository().join(&path), &expected).unwrap();
    }
    assert!(
        read_page(&path) == expected,
        "{path} is out of date; run this test with UPDATE_DOCS=1"
    );
}

fn table(header: [&str; 3], rows: impl Iterator<Item = [String; 3]>) -> String {
    let mut text = format!("\n| {} |\n|---|---|---|\n", header.join(" | "));
    for row in rows {
        text += &format!(
            "| {} |\n",
            row.map(|cell| cell.replace('|', r"\|").replace('\n', " "))
                .join(" | ")
        );
    }
    text
}

#[test]
fn the_page_of_commands_is_their_help() {
    let sandbox = Sandbox::empty();
    let overview = sandbox.ok("--help");
    let mut text = format!("\n```text\n{overview}```\n");
    for name in commands_in(overview.split("\nEverywhere:").next().unwrap()) {
        text += &command_sections(&sandbox, name);
    }
    assert_ends_in("commands", &text.replace("engram.exe", "engram"));
}

/// Returns the names in a list of commands, where a line that goes on is indented further.
fn commands_in(list: &str) -> impl Iterator<Item = &str> {
    let names = list
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !name.is_empty() && *name != "help")
}

fn command_sections(sandbox: &Sandbox, command: &str) -> String {
    let help = sandbox.ok(&format!("{command} --help"));
    let mut paragraphs: Vec<&str> = help.trim_end().split("\n\n").collect();
    paragraphs.retain(|paragraph| {
        !paragraph.starts_with("Everywhere:") && !paragraph.starts_with("Options:\n  -h, --help")
    });
    let level = "#".repeat(command.split(' ').count() + 1);
    let mut text = format!(
        "\n{level} engram {command}\n\n```text\n{}\n```\n",
        paragraphs.join("\n\n")
    );
    let subcommands = paragraphs
        .iter()
        .find(|paragraph| paragraph.starts_with("Commands:"));
    for name in commands_in(subcommands.unwrap_or(&"")) {
        text += &command_sections(sandbox, &format!("{command} {name}"));
    }
    text
}

#[test]
fn the_page_of_settings_is_their_list() {
    let listed = Sandbox::new(&[]).json("config list");
    let rows = array(&listed["settings"]).iter().map(|setting| {
        let default = setting["value"]
            .as_str()
            .filter(|_| setting["set"] == false);
        [
            format!(
                "`{}`",
                string(&setting["key"]).replace("domains.kb.", "domains.NAME.")
            ),
            default
                .map(|value| format!("`{value}`"))
                .unwrap_or_default(),
            string(&setting["about"]).to_owned(),
        ]
    });
    assert_ends_in("settings", &table(["Key", "Default", "Meaning"], rows));
}

#[test]
fn the_page_of_manifest_keys_is_their_list() {
    let listed = Sandbox::empty().json("domain manifest --keys");
    let rows = array(&listed["keys"]).iter().map(|key| {
        [
            format!("`{}`", string(&key["key"])),
            string(&key["default"]).to_owned(),
            string(&key["about"]).to_owned(),
        ]
    });
    assert_ends_in("manifest", &table(["Key", "Default", "Meaning"], rows));
}

#[test]
fn the_page_of_tools_is_what_an_agent_is_offered() {
    let sandbox = Sandbox::new(&[EVERYTHING_ON]);
    let tools = Client::start(&sandbox, "mcp").tools();
    assert_ends_in("tools", &tools.iter().map(tool_section).collect::<String>());
}

fn tool_section(tool: &Value) -> String {
    let mut text = format!(
        "\n## `{}`\n\n{}\n",
        string(&tool["name"]),
        string(&tool["description"])
    );
    let schema = &tool["inputSchema"];
    let Some(arguments) = schema["properties"]
        .as_object()
        .filter(|arguments| !arguments.is_empty())
    else {
        return text;
    };
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let rows = arguments.iter().map(|(name, argument)| {
        let mut kind = match argument["enum"].as_array() {
            Some(values) => {
                Vec::from_iter(values.iter().map(|value| format!("`{}`", string(value))))
                    .join(" or ")
            }
            None => argument["type"].as_str().unwrap_or("any").to_owned(),
        };
        if required.contains(&name.as_str().into()) {
            kind += ", required";
        }
        [
            format!("`{name}`"),
            kind,
            argument["description"]
                .as_str()
                .unwrap_or_default()
                .to_owned(),
        ]
    });
    text += &table(["Argument", "Type", "Meaning"], rows);
    text
}

#[test]
fn the_page_of_rules_is_their_registry() {
    assert_ends_in(
        "rules",
        &Rule::ALL
            .iter()
            .map(|rule| rule_section(rule))
            .collect::<String>(),
    );
}

fn rule_section(rule: &Rule) -> String {
    let class = if rule.can_fix {
        "can be mechanical"
    } else {
        "judgment"
    };
    format!(
        "\n## `{}`\n\nFires when: {}. ({}, {class}, {} by default)\n\n{}\n",
        rule.name, rule.summary, rule.family, rule.default_level, rule.explanation
    )
}
