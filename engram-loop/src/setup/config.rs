//! Reads and edits the user's config file.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
};

use engram_model::{
    FileChange,
    text::{decode, fold},
};
use engram_store::{Folder, plumbing::disk};
use toml_edit::{DocumentMut, Item, Value, value};

use super::{
    home::Home,
    keys::{GLOBAL, Key, PER_DOMAIN, Setting, item_at, put_item},
    naming::{name_of, usable_name},
    repair,
    settings::Settings,
    transfer,
};
use crate::{Error, models::Builtin};

const VERSION: i64 = 1;
/// A key that is this few edits from a known one is taken for a misspelling of it.
const MAX_TYPO_DISTANCE: usize = 2;

/// The user's config file: the list of domains, and the settings. Edits keep its comments.
#[derive(Clone, Debug)]
pub struct Config {
    /// The vectors in this home's cache decide the default model.
    home: Home,
    pub(super) document: DocumentMut,
    pub(crate) settings: Settings,
}

/// A domain as the config lists it.
pub(crate) struct Listed<'a> {
    /// Its key under `domains`, which is the name that it had when it was added.
    pub(crate) key: &'a str,
    /// Its present name.
    pub(crate) name: String,
    pub(crate) root: PathBuf,
    /// Its folder, unless that can't be opened.
    pub(crate) folder: Option<Folder>,
}

impl Listed<'_> {
    pub(crate) fn place(&self) -> (&str, &Path) {
        (&self.name, &self.root)
    }
}

impl Config {
    /// Reads the config of `home`, or returns an empty one if there is no file.
    pub fn load(home: &Home) -> Result<Self, Error> {
        let bytes = disk::read_if_present(&home.config)?.unwrap_or_default();
        Self::parse(home, &decode(&bytes))
    }

    /// Changes the file under a lock, so that two changes at once both land. With `dry_run`, it
    /// only tries the change. Returns the change's result and a diff.
    pub fn update<T>(
        home: &Home,
        dry_run: bool,
        change: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<(T, String), Error> {
        let data = home.data_dir();
        let _lock = if dry_run {
            None
        } else {
            Some(data.lock(&home.config.with_extension("lock"))?)
        };
        let before = Self::load(home)?;
        let mut edited = before.clone();
        let result = change(&mut edited)?;
        let mut after = Self::parse(home, &edited.text())?;
        if !dry_run {
            record_identities(home, &before, &after)?;
            transfer::take_in_new_domains(home, &before, &mut after)?;
            data.replace(&home.config, after.text().as_bytes())?;
        }
        let new_text = after.text();
        let old_bytes = before.document.to_string().into_bytes();
        let file = FileChange::new(
            "engram",
            "config.toml",
            Some(old_bytes),
            Some(new_text.into()),
        );
        Ok((result, file.diff()))
    }

    /// Returns the file's text as it is to be saved.
    pub(super) fn text(&self) -> String {
        let mut document = self.document.clone();
        document.entry("version").or_insert(value(VERSION));
        document.to_string()
    }

    /// Returns every setting, set or not.
    pub fn list(&self) -> Vec<Setting> {
        let mut keys: Vec<String> = GLOBAL.iter().map(|key| key.name.to_owned()).collect();
        for domain in self.settings.domains.keys() {
            for key in PER_DOMAIN {
                keys.push(format!("domains.{domain}.{}", key.name));
            }
        }
        keys.iter().flat_map(|key| self.get(key)).collect()
    }

    /// Returns the setting `key`.
    pub fn get(&self, key: &str) -> Result<Setting, Error> {
        let (parts, known) = self.locate(key)?;
        let text = item_at(&self.document, &parts)
            .and_then(Item::as_value)
            .map(text_of);
        let key = parts.join(".");
        let default = match key.as_str() {
            "embedding.model" => Some(Builtin::usual_model_name(&self.home).to_owned()),
            "github.api" => Some(self.settings.github.api()),
            "github.url" => self.settings.github.url().ok(),
            _ => known.default_text(),
        };
        Ok(Setting {
            key,
            set: text.is_some(),
            value: text.or(default),
            about: known.about,
        })
    }

    /// Sets `key`. An empty text takes it back to its default.
    pub fn set(&mut self, key: &str, text: &str) -> Result<(), Error> {
        let (parts, known) = self.locate(key)?;
        let mut document = self.document.clone();
        put_item(&mut document, &parts, known.parse(key, text)?);
        self.document = document;
        Ok(())
    }

    /// Returns the registered domains, in the order of their keys.
    pub(crate) fn listed(&self) -> Vec<Listed<'_>> {
        let mut listed = Vec::new();
        for (key, settings) in &self.settings.domains {
            listed.push(match Folder::open(settings.root()) {
                Ok(folder) => Listed {
                    key,
                    name: name_of(&folder, Some(key)),
                    root: folder.root().to_owned(),
                    folder: Some(folder),
                },
                Err(_) => Listed {
                    key,
                    name: key.clone(),
                    root: settings.root(),
                    folder: None,
                },
            });
        }
        // A manifest may come to claim another domain's name, as after a pull. Those that clash go
        // by their keys, which may make another clash in turn.
        loop {
            let names: Vec<String> = listed.iter().map(|domain| fold(&domain.name)).collect();
            let is_taken_twice =
                |name: &str| names.iter().filter(|other| **other == fold(name)).count() > 1;
            let mut has_changed = false;
            for domain in &mut listed {
                if domain.name != usable_name(domain.key) && is_taken_twice(&domain.name) {
                    domain.name = usable_name(domain.key);
                    has_changed = true;
                }
            }
            if !has_changed {
                return listed;
            }
        }
    }

    /// Returns the key of the domain that has this name now, or had it when it was added.
    pub(super) fn registered_as(&self, name: &str) -> Result<&str, Error> {
        if let Some((key, _)) = self.settings.domains.get_key_value(name) {
            return Ok(key);
        }
        let listed = self.listed();
        match listed
            .iter()
            .find(|domain| fold(&domain.name) == fold(name))
        {
            Some(domain) => Ok(domain.key),
            None => Err(Error::UnknownDomain {
                name: name.to_owned(),
                known: listed.into_iter().map(|domain| domain.name).collect(),
            }),
        }
    }

    /// Returns the keys in the file that mean nothing, which are most likely misspelled.
    pub(crate) fn unknown_keys(&self) -> Vec<String> {
        let mut keys = Vec::new();
        collect_keys(self.document.as_item(), "", &mut keys);
        keys.retain(|key| key != "version" && self.locate(key).is_err());
        keys
    }

    fn parse(home: &Home, text: &str) -> Result<Self, Error> {
        let path = &home.config;
        let unusable = |cause: String| Error::Config {
            path: path.to_owned(),
            cause,
        };
        let bad_line = |error: &dyn Display| {
            let error = error.to_string();
            unusable(format!(
                "{}\nmend that line, or move the file away",
                error.trim_end()
            ))
        };
        let mut document = text
            .parse::<DocumentMut>()
            .or_else(|_| repair::plain_whitespace(text).parse())
            .map_err(|error| bad_line(&error))?;
        if let Some(version) = document.get("version").and_then(Item::as_integer)
            && version > VERSION
        {
            return Err(unusable(format!(
                "it has format version {version}, and this engram reads up to {VERSION}; upgrade \
                 engram"
            )));
        }

        let read_settings = |document: &DocumentMut| toml_edit::de::from_str(&document.to_string());
        let mut settings: Settings = read_settings(&document).or_else(|first_error| {
            repair::unquote_values(&mut document);
            read_settings(&document).map_err(|_| bad_line(&first_error))
        })?;
        for (name, domain) in &mut settings.domains {
            if domain.path.trim().is_empty() {
                return Err(bad_line(&format!("domains.{name}.path is empty")));
            }
            // A database and an export give each folder from their own top.
            if let Some(folder) = home.single_folder().map(|top| top.join(domain.root()))
                && domain.root().is_relative()
                && (home.replica.is_some()
                    || (domain.root().starts_with("domains") && folder.is_dir()))
            {
                let folder = dunce::canonicalize(&folder).unwrap_or(folder);
                domain.path = folder.to_string_lossy().into_owned();
            }
        }
        Ok(Self {
            home: home.clone(),
            document,
            settings,
        })
    }

    /// Returns the parts of `key` as the file spells them, and what is known about that key.
    fn locate(&self, key: &str) -> Result<(Vec<&str>, &'static Key), Error> {
        if let Some(known) = GLOBAL.iter().find(|known| known.name == key) {
            return Ok((known.name.split('.').collect(), known));
        }
        if let Some(rest) = key.strip_prefix("domains.")
            && let Some((domain, name)) = rest.rsplit_once('.')
            && let Some(known) = PER_DOMAIN.iter().find(|known| known.name == name)
        {
            return Ok((
                vec!["domains", self.registered_as(domain)?, known.name],
                known,
            ));
        }
        let nearest = GLOBAL.iter().find(|known| {
            strsim::osa_distance(known.name, key) <= MAX_TYPO_DISTANCE || known.name.ends_with(key)
        });
        let hint = match nearest {
            Some(known) => format!("did you mean {}?", known.name),
            None => "`engram config list` shows them all".to_owned(),
        };
        Err(Error::Invalid(format!(
            "there is no setting `{key}`; {hint}"
        )))
    }
}

/// Keeps the identity of each domain through an edit of the config. A new `path` is the user's
/// word that the domain moves there.
fn record_identities(home: &Home, before: &Config, after: &Config) -> Result<(), Error> {
    let data = home.data_dir();
    let old_domains = before.listed();
    let new_domains = after.listed();
    data.enroll(&Vec::from_iter(old_domains.iter().map(Listed::place)))?;
    for old in &old_domains {
        if let Some(new) = new_domains.iter().find(|new| new.key == old.key)
            && new.folder.is_some()
        {
            data.declare_move(&old.root, &new.root)?;
        }
    }
    data.enroll(&Vec::from_iter(new_domains.iter().map(Listed::place)))?;
    Ok(())
}

/// Returns a value as `set` takes it.
fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.value().clone(),
        Value::Array(items) => items.iter().map(text_of).collect::<Vec<_>>().join(","),
        other => other.clone().decorated("", "").to_string(),
    }
}

/// Adds the dotted key of every value under `item`, whose own key is `prefix`.
fn collect_keys(item: &Item, prefix: &str, keys: &mut Vec<String>) {
    let Some(table) = item.as_table_like() else {
        keys.push(prefix.trim_end_matches('.').to_owned());
        return;
    };
    for (key, item) in table.iter() {
        collect_keys(item, &format!("{prefix}{key}."), keys);
    }
}
