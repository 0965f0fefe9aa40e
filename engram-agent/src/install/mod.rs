//! Puts the MCP server, the hooks and the skill into a harness's settings, and takes them out.

mod doctor;
mod drafts;
mod error;
mod found;
mod jsonc;
mod merge;
mod permissions;
#[cfg(test)]
mod plugins;
#[cfg(test)]
mod tests;
mod trial;

use std::path::{Path, PathBuf};

pub use doctor::Diagnosis;
use drafts::Drafts;
pub use error::InstallError;
use error::MergeError;
use serde::Serialize;
use serde_json::Value;

use crate::{
    harness::{
        Harness,
        profile::{Layout, ServerCall},
    },
    hook::Hook,
};

const SKILL: &str = include_str!("SKILL.md");
const OPENCODE_PLUGIN: &str = include_str!("opencode.js");
/// A file with these words is ours to replace. A user who deletes them keeps their edits.
const OUR_MARKER: &str = "Written by `engram install`";

const PROJECT_NOTICE: &str =
    "the agent asks you to trust the project's settings, and needs engram on its PATH";

const GEMINI_PROJECT_NOTICE: &str =
    "only a user can let Gemini search without asking, with `engram install gemini`";

/// Adds engram to a harness's settings, or removes it. The fields say what to install, and where.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Installer {
    /// The coding agent.
    pub harness: Harness,
    /// The user's home folder.
    pub user_home: PathBuf,
    /// The harness's settings folder, if it is not the usual one.
    pub config_dir: Option<PathBuf>,
    /// Installs for this project folder and not for the user.
    pub project: Option<PathBuf>,
    /// The engram program, as the harness is to call it. A project's settings ignore this, and
    /// call `engram` on the PATH.
    pub program: String,
    /// The `--home` of each call, since harnesses pass on little of the environment.
    pub home: Option<PathBuf>,
    /// The `--root` folders of each call.
    pub roots: Vec<PathBuf>,
    /// The `--domain` names of each call.
    pub domains: Vec<String>,
    /// A shared server's URL, and the file that holds the token. The token itself never goes into
    /// the settings.
    pub remote: Option<(String, PathBuf)>,
    /// The names of further variables that the server needs, such as that of an embedder's key.
    pub secret_variables: Vec<String>,
    /// Gives the diff and changes nothing.
    pub dry_run: bool,
}

/// What the installer did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Installed {
    /// The files that changed.
    pub files: Vec<PathBuf>,
    /// A unified diff of them.
    pub diff: String,
    /// What is left for the user to do or know.
    pub notices: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Install,
    Uninstall,
}

impl Installer {
    /// Returns an installer for the user whose home is `user_home`. If the harness has a variable
    /// that moves its settings, such as `CODEX_HOME`, the installer follows it.
    pub fn new(
        harness: Harness,
        user_home: impl Into<PathBuf>,
        program: impl Into<String>,
    ) -> Self {
        Self {
            harness,
            user_home: user_home.into(),
            config_dir: (harness.profile().moved_folder)(),
            project: None,
            program: program.into(),
            home: None,
            roots: Vec::new(),
            domains: Vec::new(),
            remote: None,
            secret_variables: Vec::new(),
            dry_run: false,
        }
    }

    /// Whether the user has this harness: its folder is there, or its program is on the PATH.
    pub fn is_harness_present(&self) -> bool {
        self.user_folder().is_dir() || which::which(self.harness.profile().program).is_ok()
    }

    /// Merges our entries into the settings. A second run changes nothing.
    pub fn install(&self) -> Result<Installed, InstallError> {
        let earlier = self.find().ok().and_then(|found| found.server);
        let mut installed = self.apply(Direction::Install)?;
        let arguments = self.arguments(&["mcp"]);
        let mut dropped = earlier.unwrap_or_default();
        dropped.retain(|word| word.starts_with("--") && !arguments.contains(word));
        dropped.dedup();
        if !dropped.is_empty() {
            let options = dropped.join(" and ");
            installed.notices.push(format!("the earlier install had {options}, and this one does not; give that again to keep it"));
        }
        if let Some(notice) = self.harness.profile().notice {
            installed.notices.push(notice.to_owned());
        }
        if self.project.is_some() {
            installed.notices.push(PROJECT_NOTICE.to_owned());
            if self.harness == Harness::Gemini {
                installed.notices.push(GEMINI_PROJECT_NOTICE.to_owned());
            }
        }
        Ok(installed)
    }

    /// Removes our entries from the settings, and only those.
    pub fn uninstall(&self) -> Result<Installed, InstallError> {
        self.apply(Direction::Uninstall)
    }

    fn layout(&self) -> Layout {
        match &self.project {
            Some(project) => (self.harness.profile().project_files)(project),
            None => self
                .harness
                .profile()
                .files_of_user(&self.user_home, self.config_dir.as_deref()),
        }
    }

    fn user_folder(&self) -> PathBuf {
        self.harness
            .profile()
            .folder_of_user(&self.user_home, self.config_dir.as_deref())
    }

    fn gemini_policy_path(&self) -> PathBuf {
        self.user_folder().join("policies/engram.toml")
    }

    fn apply(&self, direction: Direction) -> Result<Installed, InstallError> {
        let layout = self.layout();
        let mut drafts = Drafts::default();
        self.draft_server(&mut drafts, &layout.servers, direction)?;
        self.draft_hooks(&mut drafts, &layout.hooks, direction)?;
        self.draft_permissions(&mut drafts, &layout.hooks, direction)?;
        draft_own_file(&mut drafts, &layout.skill, SKILL, direction)?;

        let mut installed = Installed::default();
        for draft in drafts.into_changed() {
            if !self.dry_run {
                draft.write()?;
            }
            installed.diff += &draft.diff();
            installed.files.push(draft.path);
        }
        Ok(installed)
    }

    fn draft_server(
        &self,
        drafts: &mut Drafts,
        path: &Path,
        direction: Direction,
    ) -> Result<(), InstallError> {
        let profile = self.harness.profile();
        let entry = (profile.server_entry)(&ServerCall {
            program: self.program_to_call(),
            arguments: &self.arguments(&["mcp"]),
            secrets: &self.secret_variables,
        });
        if self.harness == Harness::Codex {
            return drafts.edit_text(path, |text| match direction {
                Direction::Install => merge::add_toml_server(text, &entry),
                Direction::Uninstall => merge::remove_toml_server(text),
            });
        }
        let entry = (direction == Direction::Install).then_some(entry);
        drafts.edit_json(path, |settings| {
            merge::set_json_server(settings, profile.servers_key, entry)
        })
    }

    fn draft_hooks(
        &self,
        drafts: &mut Drafts,
        path: &Path,
        direction: Direction,
    ) -> Result<(), InstallError> {
        if self.harness == Harness::OpenCode {
            return draft_own_file(drafts, path, &self.opencode_plugin(), direction);
        }
        drafts.edit_json(path, |settings| {
            let profile = self.harness.profile();
            let is_install = direction == Direction::Install;
            if profile.hooks_need_version && is_install {
                settings.entry("version").or_insert(1.into());
            }
            for event in profile.events {
                let entry = (profile.hook_entry)(event, &self.hook_command(event.hook)?);
                merge::set_hook(settings, event.name, is_install.then_some(entry))?;
            }
            Ok(())
        })
    }

    fn draft_permissions(
        &self,
        drafts: &mut Drafts,
        settings_path: &Path,
        direction: Direction,
    ) -> Result<(), InstallError> {
        match self.harness {
            Harness::ClaudeCode => drafts.edit_json(settings_path, |settings| {
                let is_install = direction == Direction::Install;
                let plugin = settings.get("enabledPlugins").and_then(found::our_plugin);
                // A plugin that stays installed still needs its rules.
                let with_plugin_rules = is_install || plugin.is_none();
                let rules = permissions::claude_code_rules(with_plugin_rules);
                merge::set_allowed(settings, &rules, is_install)
            }),
            // Gemini takes no policy from a project.
            Harness::Gemini if self.project.is_none() => {
                let policy = permissions::gemini_policy(OUR_MARKER);
                draft_own_file(drafts, &self.gemini_policy_path(), &policy, direction)
            }
            _ => Ok(()),
        }
    }

    /// Returns OpenCode's plugin, with the command line of each hook filled in.
    fn opencode_plugin(&self) -> String {
        let commands = self
            .harness
            .profile()
            .hooks()
            .map(|hook| (hook.name(), self.hook_words(hook)));
        let start = found::COMMANDS_START;
        OPENCODE_PLUGIN.replace(
            &format!("{start}{{}}"),
            &format!("{start}{}", Value::from_iter(commands)),
        )
    }

    fn hook_words(&self, hook: Hook) -> Vec<String> {
        [
            vec![self.program_to_call().to_owned()],
            self.arguments(&["hook", hook.name()]),
        ]
        .concat()
    }

    /// Returns the shell line that runs `hook`.
    fn hook_command(&self, hook: Hook) -> Result<String, MergeError> {
        let mut words = self.hook_words(hook);
        if cfg!(windows) {
            // A backslash would need quotes, which each shell there reads differently. Windows takes
            // a path with forward slashes too.
            for word in words
                .iter_mut()
                .filter(|word| Path::new(word).is_absolute())
            {
                *word = word.replace('\\', "/");
            }
        }
        Ok(shlex::try_join(words.iter().map(String::as_str))?)
    }

    /// A project's settings are shared with others, whose engram is somewhere else.
    fn program_to_call(&self) -> &str {
        if self.project.is_some() {
            "engram"
        } else {
            &self.program
        }
    }

    /// Returns the arguments with which the harness is to call `subcommand`.
    fn arguments(&self, subcommand: &[&str]) -> Vec<String> {
        let mut args: Vec<String> = subcommand.iter().map(|&word| word.to_owned()).collect();
        let mut add_option = |option: &str, value: String| args.extend([option.to_owned(), value]);

        add_option(merge::MARKER_OPTION, self.harness.to_string());
        // A project's settings are shared with others, who each have their own home.
        if let Some(home) = &self.home
            && self.project.is_none()
        {
            add_option("--home", self.path_argument(home));
        }
        for root in &self.roots {
            add_option("--root", self.path_argument(root));
        }
        for domain in &self.domains {
            add_option("--domain", domain.clone());
        }
        if let Some((url, token_file)) = &self.remote {
            add_option("--remote", url.clone());
            add_option("--token-file", self.path_argument(token_file));
        }
        args
    }

    /// A user's settings apply in every folder, so their paths are made absolute. A project's
    /// settings are shared with others, so their paths stay as they were given.
    fn path_argument(&self, path: &Path) -> String {
        if self.project.is_none()
            && let Ok(absolute) = std::path::absolute(path)
        {
            return absolute.to_string_lossy().into_owned();
        }
        path.to_string_lossy().into_owned()
    }
}

/// Writes or removes a file that is all ours, unless the user has made it their own.
fn draft_own_file(
    drafts: &mut Drafts,
    path: &Path,
    ours: &str,
    direction: Direction,
) -> Result<(), InstallError> {
    drafts.edit_text(path, |text| {
        let is_users_own = !text.is_empty() && !text.contains(OUR_MARKER);
        if is_users_own {
            return Ok(text.to_owned());
        }
        match direction {
            Direction::Install => Ok(ours.to_owned()),
            Direction::Uninstall => Ok(String::new()),
        }
    })
}
