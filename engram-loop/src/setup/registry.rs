//! Adds domains to the user's list, and takes them off it.

use std::path::{Path, PathBuf};

use engram_model::{
    ChangeSet, Engram, FileChange, Manifest, Value,
    text::{fold, is_word_char, slug},
};
use engram_store::{Folder, Lock, StoreError, plumbing::history_in};
use serde::Serialize;
use toml_edit::{Item, value};

use super::{
    config::Config,
    home::Home,
    keys::put_item,
    naming::{refuse_clash, usable_name},
    project::home_of,
};
use crate::Error;

const MAX_NAME_BYTES: usize = 100;
/// The name of a domain whose folder's name has no letter or digit.
const FALLBACK_NAME: &str = "notes";
const STARTER_SECTIONS: &str = "
## Scope

<!-- One bullet for each subject that this domain holds. -->

## When to Use

<!-- One bullet for each kind of task or question that should send an agent here. -->

## Tag Aliases
";

/// A domain in the user's list.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Registration {
    /// The domain's name.
    pub name: String,
    /// The domain's folder.
    pub root: PathBuf,
    /// Whether the folder is there.
    pub exists: bool,
}

impl Config {
    /// Returns the registered domains. One whose manifest gives a name is listed by that.
    pub fn domains(&self) -> Vec<Registration> {
        let registrations = self.listed().into_iter().map(|domain| Registration {
            name: domain.name,
            root: domain.root,
            exists: domain.folder.is_some(),
        });
        registrations.collect()
    }

    /// Registers an existing folder, and writes nothing there. A folder that is registered already
    /// stays so.
    pub fn add_domain(&mut self, dir: &Path, name: Option<&str>) -> Result<Registration, Error> {
        self.register(Folder::open(dir)?.root(), name)
    }

    /// Takes a domain off the list. Its files stay.
    pub fn remove_domain(&mut self, name: &str) -> Result<(), Error> {
        let key = self.registered_as(name)?.to_owned();
        put_item(&mut self.document, &["domains", &key], Item::None);
        Ok(())
    }

    /// Creates `dir` and a starter manifest where they are missing, and registers the domain.
    /// Returns a diff too.
    pub fn init(
        home: &Home,
        dir: &Path,
        name: Option<&str>,
        actor: &str,
        dry_run: bool,
    ) -> Result<(Registration, String), Error> {
        Self::init_as(home, dir, name, actor, dry_run, false)
    }

    /// Like [`init`](Self::init). With `is_of_project`, a new manifest ties the domain to the
    /// repository that it lies in.
    pub(super) fn init_as(
        home: &Home,
        dir: &Path,
        name: Option<&str>,
        actor: &str,
        dry_run: bool,
        is_of_project: bool,
    ) -> Result<(Registration, String), Error> {
        if dir.is_file() {
            let message = format!("{} is a file; give a folder", dir.display());
            return Err(Error::Invalid(message));
        }
        let not_created = |source| StoreError::Io {
            action: "create",
            path: dir.to_owned(),
            source,
        };
        let ((domain, manifest_diff), config_diff) = Self::update(home, dry_run, |config| {
            let root = dunce::canonicalize(dir)
                .or_else(|_| std::path::absolute(dir))
                .map_err(not_created)?;
            let is_new_project = is_of_project && !root.join(Manifest::PATH).exists();
            let mut domain = config.register_as(&root, name, is_new_project)?;
            let changes = starter_manifest(&domain, actor, is_of_project)?;
            if !dry_run {
                std::fs::create_dir_all(&root).map_err(not_created)?;
                domain.exists = true;
                apply(home, &domain, &changes)?;
            }
            Ok((domain, changes.diff()))
        })?;
        Ok((domain, manifest_diff + &config_diff))
    }

    pub(super) fn register(
        &mut self,
        root: &Path,
        asked: Option<&str>,
    ) -> Result<Registration, Error> {
        self.register_as(root, asked, false)
    }

    fn register_as(
        &mut self,
        checked_out: &Path,
        asked: Option<&str>,
        is_new_project: bool,
    ) -> Result<Registration, Error> {
        let folder = Folder::open(checked_out).ok();
        let manifest = folder.as_ref().and_then(|folder| folder.manifest().ok());
        let is_of_project =
            is_new_project || manifest.as_ref().is_some_and(Manifest::is_of_project);
        let root = &if is_of_project {
            home_of(checked_out)
        } else {
            checked_out.to_owned()
        };
        let (same_folder, others): (Vec<_>, Vec<_>) = self
            .domains()
            .into_iter()
            .partition(|domain| domain.root == *root);
        let present_name = manifest
            .and_then(|manifest| manifest.name().map(usable_name))
            .or_else(|| Some(same_folder.first()?.name.clone()));
        let name = choose_name(root, asked, present_name)?;
        let is_clone = is_of_project && same_folder.is_empty() && self.accept_clone(root, &name)?;
        for other in others.iter().filter(|_| !is_clone) {
            refuse_clash((&other.name, &other.root), (&name, root))?;
        }

        if same_folder.is_empty() && !is_clone {
            let Some(path) = root.to_str() else {
                let message = format!("{} is not valid Unicode; rename it", root.display());
                return Err(Error::Invalid(message));
            };
            let key = self.free_key(&name);
            put_item(&mut self.document, &["domains", &key, "path"], value(path));
        }
        Ok(Registration {
            name,
            root: checked_out.to_owned(),
            exists: folder.is_some(),
        })
    }

    /// Returns `name`, with a number added if a domain that has since been renamed has that key.
    fn free_key(&self, name: &str) -> String {
        let mut key = name.to_owned();
        let mut number = 1;
        while self.settings.domains.contains_key(&key) {
            number += 1;
            key = format!("{name}-{number}");
        }
        key
    }
}

/// Picks the name for the domain at `root`: the one that it has, else the one that the user asked
/// for, else its folder's.
fn choose_name(root: &Path, asked: Option<&str>, present: Option<String>) -> Result<String, Error> {
    match (asked, present) {
        (Some(asked), Some(present)) if fold(asked) != fold(&present) => {
            Err(Error::Invalid(format!(
                "this domain is named `{present}`; to rename it, set domain_name in its MANIFEST.md"
            )))
        }
        (_, Some(present)) => Ok(present),
        (Some(asked), None) if is_plain_name(asked) => Ok(asked.to_owned()),
        (Some(asked), None) => Err(Error::Invalid(format!(
            "`{asked}` is no name for a domain; use letters, digits, `-` and `_`"
        ))),
        (None, None) => {
            let name = slug(&root.file_name().unwrap_or_default().to_string_lossy());
            if name.is_empty() {
                return Ok(FALLBACK_NAME.to_owned());
            }
            Ok(name)
        }
    }
}

fn is_plain_name(name: &str) -> bool {
    let is_allowed = |character| is_word_char(character) || "-_".contains(character);
    (1..=MAX_NAME_BYTES).contains(&name.len()) && name.chars().all(is_allowed)
}

/// Returns the change that gives `domain` a manifest, which is empty if it has one.
fn starter_manifest(
    domain: &Registration,
    actor: &str,
    is_of_project: bool,
) -> Result<ChangeSet, Error> {
    let mut changes = ChangeSet::new(format!("init {}", domain.name), actor);
    if domain.root.join(Manifest::PATH).symlink_metadata().is_err() {
        let text = format!("\n# {}\n{STARTER_SECTIONS}", domain.name);
        let mut manifest = Engram::parse(Manifest::PATH, text.as_bytes());
        manifest.set("domain_name", domain.name.as_str())?;
        if is_of_project {
            manifest.set("project", Value::Literal("on".into()))?;
            let routing = format!("- Any work on the code of {}", domain.name);
            manifest.append_to_section("When to Use", &routing)?;
        }
        changes.push(FileChange::create(&domain.name, &manifest));
    }
    Ok(changes)
}

fn apply(home: &Home, domain: &Registration, changes: &ChangeSet) -> Result<(), Error> {
    let folder = Folder::open(&domain.root)?;
    if !changes.is_empty() {
        let data = home.data_dir();
        data.enroll(&[(&domain.name, folder.root())])?;
        Lock::acquire(&[(&domain.name, &folder)], &history_in(&data))?.apply(changes)?;
    }
    Ok(())
}
