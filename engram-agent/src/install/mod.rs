//! Puts the MCP entry, the hooks and the skill into a harness's settings, and takes them out again.

mod layout;
mod merge;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use engram_model::{FileChange, text::decode};
use engram_store::{StoreError, disk};
use serde::Serialize;
use serde_json::{Map, Value};

use crate::Harness;

const SKILL: &str = include_str!("SKILL.md");
const SKILL_MARK: &str = "Written by `engram install`";

/// What to install, and where.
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
    /// The engram program, as the harness is to call it. A project's settings call `engram` on the PATH.
    pub program: String,
    /// The `--home` of each call, since harnesses pass on little of the environment.
    pub home: Option<PathBuf>,
    /// The `--root` folders of each call.
    pub roots: Vec<PathBuf>,
    /// The `--domain` names of each call.
    pub domains: Vec<String>,
    /// A shared instance's URL, and the file that holds the token. The token itself never goes into the settings.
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

/// Why the installer stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InstallError {
    /// A settings file can't be merged into. Nothing was changed.
    #[error("{}: {cause}; nothing was changed, so mend that and run this again", path.display())]
    #[non_exhaustive]
    Settings {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// Reading or writing failed.
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// The text of each file before and after; empty for none.
#[derive(Default)]
struct Drafts(BTreeMap<PathBuf, (String, String)>);

impl Drafts {
    fn text(
        &mut self,
        path: &Path,
        change: impl FnOnce(&str) -> Result<String, String>,
    ) -> Result<(), InstallError> {
        let on_disk = decode(&disk::read_if_present(path)?.unwrap_or_default());
        let (_, text) = self
            .0
            .entry(path.to_owned())
            .or_insert((on_disk.clone(), on_disk));
        *text = change(text).map_err(|cause| InstallError::Settings {
            path: path.to_owned(),
            cause,
        })?;
        Ok(())
    }

    fn json(
        &mut self,
        path: &Path,
        change: impl FnOnce(&mut Map<String, Value>) -> Result<(), String>,
    ) -> Result<(), InstallError> {
        self.text(path, |text| {
            let parsed = if text.trim().is_empty() {
                Ok(Map::new())
            } else {
                serde_json::from_str(text)
            };
            let before =
                parsed.map_err(|error| format!("it is not a valid JSON object ({error})"))?;
            let mut settings = before.clone();
            change(&mut settings)?;
            Ok(match settings.keys().all(|key| key == "version") {
                _ if settings == before => text.to_owned(),
                true => String::new(),
                false => format!("{:#}\n", Value::Object(settings)),
            })
        })
    }
}

impl Installer {
    /// For the user whose home is `user_home`, following the variable that moves the harness's settings.
    pub fn new(
        harness: Harness,
        user_home: impl Into<PathBuf>,
        program: impl Into<String>,
    ) -> Self {
        let config_dir = harness
            .dir_variable()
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

    /// Merges our entries in. A second run changes nothing.
    pub fn install(&self) -> Result<Installed, InstallError> {
        let mut installed = self.apply(true)?;
        let note = match self.harness {
            Harness::Codex => Some("Codex skips new hooks until you trust them in /hooks"),
            Harness::Copilot => Some("Copilot may drop what the prompt hook says"),
            Harness::Cursor => {
                Some("Cursor has no hook that adds context to a prompt, so it gets the other two")
            }
            _ => None,
        };
        installed.notices.extend(note.map(str::to_owned));
        installed.notices.extend(self.project.as_ref().map(|_| {
            "the agent asks you to trust the project's settings, and needs engram on its PATH"
                .to_owned()
        }));
        Ok(installed)
    }

    /// Removes our entries, and only those.
    pub fn uninstall(&self) -> Result<Installed, InstallError> {
        self.apply(false)
    }

    /// A project's settings are shared with others, so no path in them is made absolute, and they name no home.
    fn options(&self) -> Vec<String> {
        let text = |path: &PathBuf| {
            let absolute = std::path::absolute(path)
                .ok()
                .filter(|_| self.project.is_none());
            absolute
                .as_ref()
                .unwrap_or(path)
                .to_string_lossy()
                .into_owned()
        };
        let home = self
            .home
            .iter()
            .filter(|_| self.project.is_none())
            .map(|home| ("--home", text(home)));
        let roots = self.roots.iter().map(|root| ("--root", text(root)));
        let domains = self.domains.iter().map(|name| ("--domain", name.clone()));
        let remote = self
            .remote
            .iter()
            .flat_map(|(url, file)| [("--remote", url.clone()), ("--token-file", text(file))]);
        home.chain(roots)
            .chain(domains)
            .chain(remote)
            .flat_map(|(option, value)| [option.to_owned(), value])
            .collect()
    }

    fn apply(&self, adding: bool) -> Result<Installed, InstallError> {
        let (layout, harness, mut drafts) = (self.layout(), self.harness, Drafts::default());
        let program = if self.project.is_some() {
            "engram".to_owned()
        } else {
            self.program.clone()
        };
        let args = |command: &[&str]| -> Vec<String> {
            command
                .iter()
                .chain(&[merge::MARK])
                .map(|&arg| arg.to_owned())
                .chain([harness.to_string()])
                .chain(self.options())
                .collect()
        };
        let server_args = args(&["mcp"]);
        if harness == Harness::Codex {
            drafts.text(&layout.servers, |text| {
                merge::toml_server(text, adding.then_some((&program, &server_args)))
            })?;
        } else {
            drafts.json(&layout.servers, |settings| {
                merge::server(
                    settings,
                    adding.then(|| harness.server_entry(&program, &server_args)),
                )
            })?;
        }
        drafts.json(&layout.hooks, |settings| {
            if adding && matches!(harness, Harness::Copilot | Harness::Cursor) {
                settings.entry("version").or_insert(1.into());
            }
            layout.events.iter().try_for_each(|(event, hook)| {
                let words = args(&["hook", hook]);
                let command =
                    shlex::try_join([&program].into_iter().chain(&words).map(String::as_str))
                        .map_err(|error| error.to_string())?;
                merge::hook(
                    settings,
                    event,
                    adding.then(|| harness.hook_entry(&command)),
                )
            })
        })?;
        let is_ours = |text: &str| text.is_empty() || text.contains(SKILL_MARK);
        drafts.text(&layout.skill, |text| {
            Ok(if !is_ours(text) {
                text
            } else if adding {
                SKILL
            } else {
                ""
            }
            .to_owned())
        })?;

        let mut installed = Installed::default();
        for (path, (before, after)) in drafts
            .0
            .into_iter()
            .filter(|(_, (before, after))| before != after)
        {
            if !self.dry_run {
                write(&path, &after)?;
            }
            let side = |text: String| (!text.is_empty()).then(|| text.into_bytes());
            let [dir, name] = [
                path.parent().unwrap_or(&path).as_os_str(),
                path.file_name().unwrap_or_default(),
            ]
            .map(|part| part.to_string_lossy());
            installed.diff += &FileChange::new(&dir, &name, side(before), side(after)).diff();
            installed.files.push(path);
        }
        Ok(installed)
    }
}

/// A file with nothing left in it goes, unless it is a link into someone's dotfiles.
fn write(path: &Path, text: &str) -> Result<(), StoreError> {
    if !text.is_empty() || path.is_symlink() {
        let is_empty_json = text.is_empty()
            && path
                .extension()
                .is_some_and(|extension| extension == "json");
        return disk::replace(path, if is_empty_json { "{}\n" } else { text }.as_bytes());
    }
    disk::remove_if_present(path)?;
    if path.ends_with("engram/SKILL.md") {
        path.ancestors()
            .skip(1)
            .take(2)
            .for_each(|dir| _ = std::fs::remove_dir(dir));
    }
    Ok(())
}
