//! Puts the MCP server, the hooks and the skill into a harness's settings, and takes them out.

mod drafts;
mod error;
mod layout;
mod merge;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use drafts::Drafts;
pub use error::InstallError;
use error::MergeError;
use layout::Layout;
use serde::Serialize;

use crate::{harness::Harness, hook::Hook};

const SKILL: &str = include_str!("SKILL.md");
/// A skill file with these words is ours to replace. A user who deletes them keeps their edits.
const SKILL_MARKER: &str = "Written by `engram install`";

const PROJECT_NOTICE: &str =
    "the agent asks you to trust the project's settings, and needs engram on its PATH";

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
        let config_dir = layout::config_dir_variable(harness)
            .and_then(std::env::var_os)
            .filter(|dir| !dir.is_empty())
            .map(PathBuf::from);
        Self {
            harness,
            user_home: user_home.into(),
            config_dir,
            project: None,
            program: program.into(),
            home: None,
            roots: Vec::new(),
            domains: Vec::new(),
            remote: None,
            dry_run: false,
        }
    }

    /// Merges our entries into the settings. A second run changes nothing.
    pub fn install(&self) -> Result<Installed, InstallError> {
        let mut installed = self.apply(Direction::Install)?;
        if let Some(notice) = harness_notice(self.harness) {
            installed.notices.push(notice.to_owned());
        }
        if self.project.is_some() {
            installed.notices.push(PROJECT_NOTICE.to_owned());
        }
        Ok(installed)
    }

    /// Removes our entries from the settings, and only those.
    pub fn uninstall(&self) -> Result<Installed, InstallError> {
        self.apply(Direction::Uninstall)
    }

    fn apply(&self, direction: Direction) -> Result<Installed, InstallError> {
        let layout = match &self.project {
            Some(project) => Layout::for_project(self.harness, project),
            None => Layout::for_user(self.harness, &self.user_home, self.config_dir.as_deref()),
        };
        let mut drafts = Drafts::default();
        self.draft_server(&mut drafts, &layout.servers, direction)?;
        self.draft_hooks(&mut drafts, &layout.hooks, direction)?;
        draft_skill(&mut drafts, &layout.skill, direction)?;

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
        let program = self.program_to_call();
        let args = self.arguments(&["mcp"]);
        if self.harness == Harness::Codex {
            return drafts.edit_text(path, |text| match direction {
                Direction::Install => merge::add_toml_server(text, program, &args),
                Direction::Uninstall => merge::remove_toml_server(text),
            });
        }
        let entry = match direction {
            Direction::Install => Some(layout::server_entry(self.harness, program, &args)),
            Direction::Uninstall => None,
        };
        drafts.edit_json(path, |settings| merge::set_json_server(settings, entry))
    }

    fn draft_hooks(
        &self,
        drafts: &mut Drafts,
        path: &Path,
        direction: Direction,
    ) -> Result<(), InstallError> {
        drafts.edit_json(path, |settings| {
            let needs_version = matches!(self.harness, Harness::Copilot | Harness::Cursor);
            if needs_version && direction == Direction::Install {
                settings.entry("version").or_insert(1.into());
            }
            for hook in Hook::ALL {
                let Some(event) = layout::event_name(self.harness, hook) else {
                    continue;
                };
                let command = self.hook_command(hook)?;
                let entry = match direction {
                    Direction::Install => Some(layout::hook_entry(self.harness, &command)),
                    Direction::Uninstall => None,
                };
                merge::set_hook(settings, event, entry)?;
            }
            Ok(())
        })
    }

    /// Returns the shell line that runs `hook`.
    fn hook_command(&self, hook: Hook) -> Result<String, MergeError> {
        let args = self.arguments(&["hook", hook.name()]);
        let mut words = vec![self.program_to_call()];
        words.extend(args.iter().map(String::as_str));
        Ok(shlex::try_join(words)?)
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

fn draft_skill(drafts: &mut Drafts, path: &Path, direction: Direction) -> Result<(), InstallError> {
    drafts.edit_text(path, |text| {
        let is_users_own = !text.is_empty() && !text.contains(SKILL_MARKER);
        if is_users_own {
            return Ok(text.to_owned());
        }
        match direction {
            Direction::Install => Ok(SKILL.to_owned()),
            Direction::Uninstall => Ok(String::new()),
        }
    })
}

/// Returns what the user should know about this harness after installing.
fn harness_notice(harness: Harness) -> Option<&'static str> {
    match harness {
        Harness::Codex => Some("Codex skips new hooks until you trust them in /hooks"),
        Harness::Copilot => Some("Copilot may drop what the prompt hook says"),
        Harness::Cursor => {
            Some("Cursor has no hook that adds context to a prompt, so it gets the other two")
        }
        Harness::ClaudeCode | Harness::Gemini => None,
    }
}
