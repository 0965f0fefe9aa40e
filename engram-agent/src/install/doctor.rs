//! Tries what is installed for a harness, and says what is wrong and how to mend it.

use std::path::Path;

use serde::Serialize;
use serde_json::Value;

use super::{Installer, found::Found, trial};
use crate::{harness::Harness, hook::Hook};

/// The options that are tried even though a project's settings give them.
const PROJECT_OPTIONS: [&str; 3] = ["--agent", "--domain", "--root"];

/// What came of trying one part of an install.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The harness's name.
    pub agent: String,
    /// How engram is installed there: `user`, `project` or `plugin`.
    pub install: &'static str,
    /// What was tried, such as `server` or `start hook`.
    pub part: String,
    /// What was seen.
    pub finding: String,
    /// What the user should do. It is absent if the part works.
    pub fix: Option<String>,
}

/// The examination of one install.
struct Examination<'a> {
    installer: &'a Installer,
    install: &'static str,
    /// The folder that the agent would work in.
    folder: &'a Path,
    diagnoses: Vec<Diagnosis>,
}

impl Installer {
    /// Runs each hook and server that the harness would run in `folder`, as it would. The result
    /// is empty if engram is not installed there.
    pub fn diagnose(&self, folder: &Path) -> Vec<Diagnosis> {
        let mut for_project = self.clone();
        for_project.project = Some(folder.to_owned());
        let mut diagnoses = Examination::of(self, "user", folder, false);
        // In the home folder, the project's settings are the user's.
        if for_project.layout().hooks != self.layout().hooks {
            let is_installed = !diagnoses.is_empty();
            diagnoses.extend(Examination::of(
                &for_project,
                "project",
                folder,
                is_installed,
            ));
        }
        diagnoses
    }
}

impl<'a> Examination<'a> {
    /// A project's settings can switch off what `is_installed_above` them, for the user.
    fn of(
        installer: &'a Installer,
        install: &'static str,
        folder: &'a Path,
        is_installed_above: bool,
    ) -> Vec<Diagnosis> {
        let mut examination = Self {
            installer,
            install,
            folder,
            diagnoses: Vec::new(),
        };
        match installer.find() {
            Ok(found) => {
                examination.examine(&found);
                if is_installed_above && examination.diagnoses.is_empty() {
                    examination.check_switches(&found);
                }
            }
            Err(error) => examination.fail("settings", error.to_string(), "mend that file".into()),
        }
        examination.diagnoses
    }

    fn examine(&mut self, found: &Found) {
        if found.server.is_some() || !found.hooks.is_empty() {
            self.try_parts(found);
            self.check_settings(found, found.may_read);
        }
        if found.has_plugin {
            self.install = "plugin";
            self.try_parts(&plugin_entries(self.installer.harness));
            self.check_settings(found, found.may_plugin_read);
        }
    }

    fn try_parts(&mut self, found: &Found) {
        let harness = self.installer.harness;
        if let Some(words) = self.command_to_try("server", found.server.as_ref()) {
            // A cloned project's settings could set variables that make a program run other code.
            let mut entry = found.server_entry.clone();
            if self.install == "project" {
                entry["env"] = Value::Null;
                entry["environment"] = Value::Null;
            }
            match trial::try_server(harness, words, &entry, self.folder) {
                Ok((offer, 0)) => self.fail(
                    "server",
                    offer,
                    "run `engram init` in your project, or `engram domain add DIR`".into(),
                ),
                result => self.record("server", result.map(|(offer, _)| offer)),
            }
        }
        for hook in harness.profile().hooks() {
            let part = format!("{} hook", hook.name());
            let words = found.hooks.iter().find(|(installed, _)| *installed == hook);
            if let Some(words) = self.command_to_try(&part, words.map(|(_, words)| words)) {
                self.record(&part, trial::try_hook(hook, words, self.folder));
            }
        }
    }

    /// Returns `words` if they are there and may be run. A project's settings come with a clone, so
    /// they are not trusted with another program, another home or a server to send anything to.
    fn command_to_try<'w>(
        &mut self,
        part: &str,
        words: Option<&'w Vec<String>>,
    ) -> Option<&'w Vec<String>> {
        let Some(words) = words else {
            self.fail(part, "it is not installed".into(), self.reinstall());
            return None;
        };
        let [program, subcommand, arguments @ ..] = &words[..] else {
            self.fail(part, "its command runs nothing".into(), self.reinstall());
            return None;
        };
        let mut options = arguments.iter().filter(|word| word.starts_with('-'));
        let is_plain = program == "engram"
            && matches!(&**subcommand, "hook" | "mcp")
            && options.all(|option| PROJECT_OPTIONS.contains(&&**option));
        if self.install == "project" && !is_plain {
            self.record(
                part,
                Ok(
                    "it was not tried, since the project names another program, home or server"
                        .into(),
                ),
            );
            return None;
        }
        Some(words)
    }

    fn check_settings(&mut self, found: &Found, may_read: bool) {
        let harness = self.installer.harness;
        if !may_read {
            let fix = match harness {
                Harness::ClaudeCode if self.install == "project" => self.reinstall(),
                _ => format!("run `engram install {harness}`"),
            };
            self.fail(
                "permissions",
                "the agent asks before each search".into(),
                fix,
            );
        }
        self.check_switches(found);
        if !found.are_hooks_trusted {
            self.fail(
                "hooks",
                "Codex skips them until they are trusted".into(),
                "trust them in Codex's /hooks".into(),
            );
        }
    }

    fn check_switches(&mut self, found: &Found) {
        for (part, setting) in [
            ("hooks", found.hooks_off_by),
            ("tools", found.server_off_by),
        ] {
            if let Some(setting) = setting {
                let fix = "take that out of the agent's settings".into();
                self.fail(part, format!("`{setting}` switches them off"), fix);
            }
        }
    }

    fn reinstall(&self) -> String {
        let harness = self.installer.harness;
        match self.install {
            "user" => format!("run `engram install {harness}` again"),
            "project" => format!(
                "put engram on the PATH, and run `engram install {harness} --project` again"
            ),
            _ => "put this version of engram on the PATH".into(),
        }
    }

    fn record(&mut self, part: &str, result: Result<String, String>) {
        match result {
            Ok(finding) => self.push(part, finding, None),
            Err(finding) => {
                let fix = format!(
                    "see that `engram status` works here, and {}",
                    self.reinstall()
                );
                self.fail(part, finding, fix);
            }
        }
    }

    fn fail(&mut self, part: &str, finding: String, fix: String) {
        self.push(part, finding, Some(fix));
    }

    fn push(&mut self, part: &str, finding: String, fix: Option<String>) {
        self.diagnoses.push(Diagnosis {
            agent: self.installer.harness.to_string(),
            install: self.install,
            part: part.to_owned(),
            finding,
            fix,
        });
    }
}

/// Returns what the plugin for `harness` runs.
fn plugin_entries(harness: Harness) -> Found {
    let command = |subcommand: &str| -> Vec<String> {
        format!("engram {subcommand} --agent {harness}")
            .split(' ')
            .map(str::to_owned)
            .collect()
    };
    let hook_command = |hook: Hook| (hook, command(&format!("hook {}", hook.name())));
    Found {
        server: Some(command("mcp")),
        server_entry: serde_json::json!({ "env_vars": crate::harness::profile::SERVER_VARIABLES }),
        hooks: harness.profile().hooks().map(hook_command).collect(),
        ..Found::default()
    }
}
