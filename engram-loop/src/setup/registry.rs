use std::path::{Path, PathBuf};

use engram_model::{
    ChangeSet, Engram, FileChange, Manifest,
    text::{fold, is_word_char, slug},
};
use engram_store::{Folder, Lock, StoreError};
use serde::Serialize;
use toml_edit::{Item, value};

use super::{Config, Home};
use crate::{Error, domain};

/// A domain in the user's list.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Registration {
    /// Its name.
    pub name: String,
    /// Its folder.
    pub root: PathBuf,
    /// Whether the folder is there.
    pub exists: bool,
}

const STARTER: &str = "\n## Scope\n\n<!-- One bullet for each subject that this domain holds. -->\n\n## When to Use\n\n\
    <!-- One bullet for each kind of task or question that should send an agent here. -->\n\n## Tag Aliases\n";

impl Config {
    /// The registered domains. One whose manifest gives a name is listed by that.
    pub fn domains(&self) -> Vec<Registration> {
        let describe = |(key, settings): (&String, &super::DomainSettings)| {
            let folder = Folder::open(settings.root()).ok();
            let name = folder
                .as_ref()
                .map_or_else(|| key.clone(), |folder| domain::name_of(folder, Some(key)));
            Registration {
                name,
                exists: folder.is_some(),
                root: folder.map_or_else(|| settings.root(), |folder| folder.root().to_owned()),
            }
        };
        self.settings.domains.iter().map(describe).collect()
    }

    /// Registers an existing folder, and writes nothing there. A folder that is registered already stays so.
    pub fn add_domain(&mut self, dir: &Path, name: Option<&str>) -> Result<Registration, Error> {
        self.register(Folder::open(dir)?.root(), name)
    }

    /// Takes a domain off the list. Its files stay.
    pub fn remove_domain(&mut self, name: &str) -> Result<(), Error> {
        self.put(&["domains", &self.registered_as(name)?], Item::None);
        Ok(())
    }

    /// Creates `dir` and a starter manifest where they are missing, and registers the domain. Gives a diff too.
    pub fn init(
        home: &Home,
        dir: &Path,
        name: Option<&str>,
        actor: &str,
        dry_run: bool,
    ) -> Result<(Registration, String), Error> {
        if dir.is_file() {
            return Err(Error::Invalid(format!(
                "{} is a file; give a folder",
                dir.display()
            )));
        }
        let failed = |source| StoreError::Io {
            action: "create",
            path: dir.to_owned(),
            source,
        };
        let ((domain, manifest_diff), config_diff) = Self::update(home, dry_run, |config| {
            let root = dunce::canonicalize(dir)
                .or_else(|_| std::path::absolute(dir))
                .map_err(failed)?;
            let mut domain = config.register(&root, name)?;
            let mut changes = ChangeSet::new(format!("init {}", domain.name), actor);
            if root.join(Manifest::PATH).symlink_metadata().is_err() {
                let mut manifest = Engram::parse(
                    Manifest::PATH,
                    format!("\n# {}\n{STARTER}", domain.name).as_bytes(),
                );
                manifest.set("domain_name", domain.name.as_str())?;
                changes.push(FileChange::create(&domain.name, &manifest));
            }
            if !dry_run {
                std::fs::create_dir_all(&root).map_err(failed)?;
                let folder = Folder::open(&root)?;
                domain.exists = true;
                if !changes.is_empty() {
                    Lock::acquire(&[(&domain.name, &folder)], &home.history())?.apply(&changes)?;
                }
            }
            Ok((domain, changes.diff()))
        })?;
        Ok((domain, manifest_diff + &config_diff))
    }

    fn register(&mut self, root: &Path, asked: Option<&str>) -> Result<Registration, Error> {
        let folder = Folder::open(root).ok();
        let declared = folder
            .as_ref()
            .and_then(|folder| folder.manifest().ok()?.name().map(domain::usable_name));
        let mut others = self.domains();
        let known = others
            .iter()
            .position(|other| other.root == root)
            .map(|at| others.remove(at));
        let own = declared.or(known.as_ref().map(|known| known.name.clone()));
        let name = match (asked, own) {
            (Some(asked), Some(own)) if fold(asked) != fold(&own) => {
                return Err(Error::Invalid(format!(
                    "this domain is named `{own}`; to rename it, set domain_name in its MANIFEST.md"
                )));
            }
            (_, Some(own)) => own,
            (Some(asked), None)
                if asked.is_empty()
                    || asked.len() > 100
                    || asked.contains(|c| !is_word_char(c) && !"-_".contains(c)) =>
            {
                return Err(Error::Invalid(format!(
                    "`{asked}` is no name for a domain; use letters, digits, `-` and `_`"
                )));
            }
            (Some(asked), None) => asked.to_owned(),
            (None, None) => Some(slug(
                &root.file_name().unwrap_or_default().to_string_lossy(),
            ))
            .filter(|name| !name.is_empty())
            .unwrap_or("notes".into()),
        };
        others.iter().try_for_each(|other| {
            domain::refuse_clash((&other.name, &other.root), (&name, root))
        })?;
        if known.is_none() {
            let path = root.to_str().ok_or_else(|| {
                Error::Invalid(format!(
                    "{} is not valid Unicode; rename it",
                    root.display()
                ))
            })?;
            let is_free = |key: &String| !self.settings.domains.contains_key(key);
            let key = std::iter::once(name.clone())
                .chain((2..).map(|n| format!("{name}-{n}")))
                .find(is_free)
                .unwrap_or_default();
            self.put(&["domains", &key, "path"], value(path));
        }
        Ok(Registration {
            name,
            root: root.to_owned(),
            exists: folder.is_some(),
        })
    }

    /// The key under `domains` of the domain that has this name now, or had it when it was added.
    pub(super) fn registered_as(&self, name: &str) -> Result<String, Error> {
        if self.settings.domains.contains_key(name) {
            return Ok(name.to_owned());
        }
        let domains = self.domains();
        let found = self
            .settings
            .domains
            .keys()
            .zip(&domains)
            .find(|(_, domain)| fold(&domain.name) == fold(name));
        let known = domains.iter().map(|domain| domain.name.clone()).collect();
        found
            .map(|(key, _)| key.clone())
            .ok_or(Error::UnknownDomain {
                name: name.to_owned(),
                known,
            })
    }
}
