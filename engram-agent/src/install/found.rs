//! Reads back what a harness's settings hold of engram.

use std::path::Path;

use engram_model::text::decode;
use engram_store::plumbing::disk;
use serde_json::{Map, Value};

use super::{
    Installer,
    error::{InstallError, MergeError},
    jsonc, merge,
    permissions::CLAUDE_CODE_PREFIXES,
};
use crate::{
    harness::{Harness, profile::Event},
    hook::Hook,
    mcp::reading_tools,
};

/// The start of the line in OpenCode's plugin that holds the hooks' command lines.
pub(super) const COMMANDS_START: &str = "const COMMANDS = ";

/// engram's entries in one set of a harness's settings.
#[derive(Default)]
pub(super) struct Found {
    /// The command line of the MCP server.
    pub(super) server: Option<Vec<String>>,
    /// The server's whole entry.
    pub(super) server_entry: Value,
    /// The command line of each hook.
    pub(super) hooks: Vec<(Hook, Vec<String>)>,
    /// Whether engram is switched on as a plugin or an extension.
    pub(super) has_plugin: bool,
    /// Whether the installed server's reading tools are allowed.
    pub(super) may_read: bool,
    /// Whether those of the plugin's server are.
    pub(super) may_plugin_read: bool,
    /// The setting that switches all hooks off, if it is set.
    pub(super) hooks_off_by: Option<&'static str>,
    /// The setting that keeps the agent from the server's tools, if it is set.
    pub(super) server_off_by: Option<&'static str>,
    /// Whether the user has trusted any hook, where the harness asks for that.
    pub(super) are_hooks_trusted: bool,
}

impl Installer {
    /// Whether the settings hold our MCP server, and the user has not declined it.
    #[doc(hidden)]
    pub fn has_server(&self) -> bool {
        self.find().is_ok_and(|found| found.server.is_some()) && !self.is_server_declined()
    }

    /// Whether the harness reaches engram through these settings, or through a plugin in them.
    pub(crate) fn is_installed(&self) -> bool {
        self.find()
            .is_ok_and(|found| found.server.is_some() || found.has_plugin)
    }

    /// Returns the URL of the shared server that these settings send the harness to.
    pub(crate) fn installed_remote(&self) -> Option<String> {
        let mut words = self.find().ok()?.server?.into_iter();
        words.find(|word| word == "--remote")?;
        words.next()
    }

    /// Claude Code asks before it starts a project's server, and keeps a no in the local settings.
    fn is_server_declined(&self) -> bool {
        lists_our_server(&self.local_settings()["disabledMcpjsonServers"])
    }

    /// Returns the settings that Claude Code keeps for one person in a project.
    fn local_settings(&self) -> Value {
        let path = self.layout().hooks.with_file_name("settings.local.json");
        let settings = self
            .project
            .as_ref()
            .and_then(|_| read_settings(&path).ok());
        settings.unwrap_or_default()
    }

    pub(super) fn find(&self) -> Result<Found, InstallError> {
        let layout = self.layout();
        let servers = read_settings(&layout.servers)?;
        let settings = read_settings(&layout.hooks)?;
        let server_entry = servers[self.harness.profile().servers_key][merge::SERVER_NAME].clone();
        let mut found = Found {
            server: merge::our_command_line(&server_entry),
            server_entry,
            may_read: true,
            may_plugin_read: true,
            are_hooks_trusted: true,
            ..Found::default()
        };
        for hook in Hook::ALL {
            found
                .hooks
                .extend(self.command_of(hook, &settings).map(|words| (hook, words)));
        }
        found.server_off_by = (found.server_entry["enabled"] == false).then_some("enabled");
        match self.harness {
            Harness::ClaudeCode => {
                let allowed = settings["permissions"]["allow"]
                    .as_array()
                    .cloned()
                    .unwrap_or_default();
                [found.may_read, found.may_plugin_read] = CLAUDE_CODE_PREFIXES.map(|prefix| {
                    reading_tools().all(|tool| allowed.contains(&format!("{prefix}{tool}").into()))
                });
                found.has_plugin =
                    our_plugin(&settings["enabledPlugins"]).is_some_and(|is_on| is_on == true);
                let local = self.local_settings();
                let in_either = |is_set: fn(&Value) -> bool| is_set(&settings) || is_set(&local);
                found.hooks_off_by =
                    in_either(|set| set["disableAllHooks"] == true).then_some("disableAllHooks");
                found.server_off_by = in_either(denies_our_server).then_some("permissions.deny");
            }
            Harness::Codex => {
                found.has_plugin = our_plugin(&servers["plugins"])
                    .is_some_and(|plugin| plugin["enabled"] != false);
                found.hooks_off_by =
                    (servers["features"]["hooks"] == false).then_some("features.hooks");
                found.are_hooks_trusted =
                    self.project.is_some() || servers["hooks"]["state"].is_object();
            }
            Harness::Gemini => {
                found.server_off_by =
                    lists_our_server(&settings["mcp"]["excluded"]).then_some("mcp.excluded");
                found.may_read = self.gemini_policy_path().exists();
                found.may_plugin_read = found.may_read;
                found.has_plugin = layout
                    .servers
                    .with_file_name("extensions")
                    .join("engram")
                    .exists();
                found.hooks_off_by =
                    (settings["hooksConfig"]["enabled"] == false).then_some("hooksConfig.enabled");
            }
            Harness::Copilot | Harness::Cursor | Harness::OpenCode => {}
        }
        Ok(found)
    }

    /// Returns the command line of `hook`, if it is set for all of its events.
    fn command_of(&self, hook: Hook, settings: &Value) -> Option<Vec<String>> {
        if self.harness == Harness::OpenCode {
            return serde_json::from_value(settings[hook.name()].clone()).ok();
        }
        let command_at = |event: &Event| {
            let entries = settings["hooks"][event.name].as_array()?;
            let groups = entries.iter().filter_map(|entry| entry["hooks"].as_array());
            let ours = groups
                .flatten()
                .chain(entries)
                .find(|handler| merge::is_our_handler(handler))?;
            shlex::split(ours["command"].as_str()?)
        };
        let commands: Option<Vec<_>> = self
            .harness
            .profile()
            .events_of(hook)
            .map(command_at)
            .collect();
        commands?.pop()
    }
}

fn lists_our_server(names: &Value) -> bool {
    names
        .as_array()
        .is_some_and(|names| names.contains(&merge::SERVER_NAME.into()))
}

fn denies_our_server(settings: &Value) -> bool {
    let mut rules = settings["permissions"]["deny"]
        .as_array()
        .into_iter()
        .flatten();
    rules.any(|rule| rule == "mcp__engram" || rule == "mcp__engram__*")
}

/// Plugins are listed as `NAME@MARKETPLACE`.
pub(super) fn our_plugin(plugins: &Value) -> Option<&Value> {
    let mut plugins = plugins.as_object()?.iter();
    plugins.find_map(|(name, plugin)| name.starts_with("engram@").then_some(plugin))
}

fn read_settings(path: &Path) -> Result<Value, InstallError> {
    let text = decode(&disk::read_if_present(path)?.unwrap_or_default());
    let settings: Result<Map<String, Value>, MergeError> =
        match path.extension().and_then(|ending| ending.to_str()) {
            Some("toml") => {
                toml_edit::de::from_str(&text).map_err(|error| MergeError::Toml(error.into()))
            }
            Some("js") => {
                let commands = text
                    .lines()
                    .find_map(|line| line.strip_prefix(COMMANDS_START));
                jsonc::parse(commands.unwrap_or_default().trim_end_matches(';'))
            }
            _ => jsonc::parse(&text),
        };
    settings
        .map(Value::Object)
        .map_err(|cause| cause.in_file(path))
}
