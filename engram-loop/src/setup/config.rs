use std::{collections::BTreeMap, path::PathBuf};

use engram_model::text::{decode, fold};
use engram_store::disk;
use serde::Deserialize;
use toml_edit::{DocumentMut, Item, Table, value};

use super::{
    Home, Setting,
    home::expand,
    settings::{GLOBAL, Key, Kind, PER_DOMAIN},
};
use crate::Error;

const VERSION: i64 = 1;

/// The user's config file: the list of domains, and the settings. Edits keep its comments.
#[derive(Clone, Debug)]
pub struct Config {
    pub(super) path: PathBuf,
    pub(super) document: DocumentMut,
    pub(crate) settings: Settings,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    pub(crate) actor: Option<String>,
    pub(crate) autocommit: bool,
    pub(crate) autopush: bool,
    pub(crate) embedding: Embedding,
    pub(crate) models: Models,
    pub(crate) public_url: Option<String>,
    pub(crate) agent: Agent,
    pub(crate) github: GitHub,
    pub(crate) domains: BTreeMap<String, DomainSettings>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Embedding {
    pub(crate) model: Option<String>,
    pub(crate) url: Option<String>,
    pub(crate) api_key_env: Option<String>,
    pub(crate) timeout: Option<u32>,
    pub(crate) hooks: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Models {
    pub(crate) contradiction: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub(crate) struct DomainSettings {
    path: String,
    #[serde(default)]
    projects: Vec<String>,
    pub(crate) autocommit: Option<bool>,
    pub(crate) autopush: Option<bool>,
    pub(crate) check: Option<String>,
    #[serde(default)]
    pub(crate) run_reads: Vec<String>,
    #[serde(default)]
    pub(crate) pull_requests: bool,
    #[serde(default)]
    pub(crate) auto_keep: bool,
    pub(crate) repository: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Agent {
    pub(crate) command: Option<String>,
    pub(crate) timeout: Option<u32>,
    pub(crate) env: Vec<String>,
    pub(crate) learn: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(crate) struct GitHub {
    pub(crate) api: Option<String>,
    pub(crate) token_env: Option<String>,
}

impl DomainSettings {
    pub(crate) fn root(&self) -> PathBuf {
        expand(&self.path)
    }

    pub(crate) fn projects(&self) -> impl Iterator<Item = PathBuf> {
        self.projects
            .iter()
            .map(|project| dunce::canonicalize(expand(project)).unwrap_or_else(|_| expand(project)))
    }
}

#[cfg(feature = "models")]
impl Embedding {
    pub(crate) fn folder(&self) -> Option<PathBuf> {
        self.model
            .as_deref()
            .map(expand)
            .filter(|path| path.is_absolute())
    }
}

impl Config {
    /// Reads the config of `home`; an empty one if there is no file.
    pub fn load(home: &Home) -> Result<Self, Error> {
        let text = decode(&disk::read_if_present(&home.config)?.unwrap_or_default());
        Self::parse(home.config.clone(), &text)
    }

    /// Changes the file under a lock, so that two changes at once both land. With `dry_run`, only
    /// tries the change. Gives its result and a diff.
    pub fn update<T>(
        home: &Home,
        dry_run: bool,
        change: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<(T, String), Error> {
        let _lock = (!dry_run)
            .then(|| disk::lock(&home.config.with_extension("lock")))
            .transpose()?;
        let mut config = Self::load(home)?;
        let before = config.document.to_string();
        let result = change(&mut config)?;
        config.document.entry("version").or_insert(value(VERSION));
        let after = config.document.to_string();
        Self::parse(config.path, &after)?;
        if !dry_run {
            disk::replace(&home.config, after.as_bytes())?;
        }
        let diff = engram_model::FileChange::new(
            "engram",
            "config.toml",
            Some(before.into()),
            Some(after.into()),
        )
        .diff();
        Ok((result, diff))
    }

    fn parse(path: PathBuf, text: &str) -> Result<Self, Error> {
        let bad = |cause: String| Error::Config {
            path: path.clone(),
            cause,
        };
        let mend = |error: &dyn std::fmt::Display| {
            bad(format!(
                "{}\nmend that line, or move the file away",
                error.to_string().trim_end()
            ))
        };
        let text = &tidy(text);
        let document: DocumentMut = text.parse().map_err(|error| mend(&error))?;
        if let Some(version) = document
            .get("version")
            .and_then(Item::as_integer)
            .filter(|&version| version > VERSION)
        {
            return Err(bad(format!(
                "it has format version {version}, and this engram reads up to {VERSION}; upgrade engram"
            )));
        }
        let mut config = Self {
            path: path.clone(),
            document,
            settings: Settings::default(),
        };
        config.settings = toml_edit::de::from_str(text)
            .or_else(|error| config.retyped().ok_or_else(|| mend(&error)))?;
        match config
            .settings
            .domains
            .iter()
            .find(|(_, domain)| domain.path.trim().is_empty())
        {
            Some((name, _)) => Err(mend(&format!("domains.{name}.path is empty"))),
            None => Ok(config),
        }
    }

    /// The settings, with each number, switch or list that stands in quotes read as `set` would read it.
    fn retyped(&mut self) -> Option<Settings> {
        let domains = self
            .document
            .get("domains")
            .and_then(Item::as_table_like)
            .into_iter()
            .flat_map(|table| table.iter());
        let own = domains.flat_map(|(name, _)| {
            PER_DOMAIN
                .iter()
                .map(move |key| (vec!["domains".into(), name.into(), key.name.into()], key))
        });
        let all: Vec<(Vec<String>, _)> = GLOBAL
            .iter()
            .map(|key| (key.name.split('.').map(Into::into).collect(), key))
            .chain(own)
            .collect();
        for (path, key) in all.into_iter().filter(|(_, key)| key.kind != Kind::Text) {
            if let Some(text) = path
                .iter()
                .try_fold(self.document.as_item(), |item, part| item.get(part))
                .and_then(Item::as_str)
            {
                self.put(&path, typed(key, key.name, text).ok()?);
            }
        }
        toml_edit::de::from_str(&self.document.to_string()).ok()
    }

    /// Every setting, set or not.
    pub fn list(&self) -> Vec<Setting> {
        let per_domain = self.settings.domains.keys().flat_map(|name| {
            PER_DOMAIN
                .iter()
                .map(move |key| format!("domains.{name}.{}", key.name))
        });
        GLOBAL
            .iter()
            .map(|key| key.name.to_owned())
            .chain(per_domain)
            .filter_map(|key| self.get(&key).ok())
            .collect()
    }

    /// The setting `key`.
    pub fn get(&self, key: &str) -> Result<Setting, Error> {
        let (path, known) = self.locate(key)?;
        let item = path
            .iter()
            .try_fold(self.document.as_item(), |item, part| item.get(part));
        let text = |value: &toml_edit::Value| {
            value.as_str().map_or_else(
                || value.clone().decorated("", "").to_string(),
                str::to_owned,
            )
        };
        let own = item
            .and_then(Item::as_value)
            .map(|value| match value.as_array() {
                Some(items) => items.iter().map(text).collect::<Vec<_>>().join(","),
                None => text(value),
            });
        Ok(Setting {
            key: path.join("."),
            set: own.is_some(),
            value: own.or(known.default.map(str::to_owned)),
            about: known.about,
        })
    }

    /// Sets `key`; an empty text takes it back to its default.
    pub fn set(&mut self, key: &str, text: &str) -> Result<(), Error> {
        let (path, known) = self.locate(key)?;
        self.put(&path, typed(known, key, text)?);
        Ok(())
    }

    pub(super) fn put(&mut self, path: &[impl AsRef<str>], mut new: Item) {
        let slot = path.iter().fold(self.document.as_item_mut(), |item, part| {
            if !item.is_table_like() {
                let mut table = Table::new();
                table.set_implicit(true);
                *item = table.into();
            }
            &mut item[part.as_ref()]
        });
        if let (Some(old), Some(new)) = (slot.as_value(), new.as_value_mut()) {
            *new.decor_mut() = old.decor().clone();
        }
        *slot = new;
    }

    /// The keys in the file that mean nothing, which are most likely misspelled.
    pub(crate) fn unknown_keys(&self) -> Vec<String> {
        fn leaves(item: &Item, prefix: &str, all: &mut Vec<String>) {
            match item.as_table_like() {
                Some(table) => table
                    .iter()
                    .for_each(|(key, item)| leaves(item, &format!("{prefix}{key}."), all)),
                None => all.push(prefix.trim_end_matches('.').to_owned()),
            }
        }
        let mut all = Vec::new();
        leaves(self.document.as_item(), "", &mut all);
        all.retain(|key| key != "version" && self.locate(key).is_err());
        all
    }

    fn locate(&self, key: &str) -> Result<(Vec<String>, &'static Key), Error> {
        if let Some(known) = GLOBAL.iter().find(|known| known.name == key) {
            return Ok((key.split('.').map(str::to_owned).collect(), known));
        }
        if let Some((name, last)) = key
            .strip_prefix("domains.")
            .and_then(|rest| rest.rsplit_once('.'))
            && let Some(known) = PER_DOMAIN.iter().find(|known| known.name == last)
        {
            return Ok((
                vec!["domains".into(), self.registered_as(name)?, last.into()],
                known,
            ));
        }
        let nearest = GLOBAL
            .iter()
            .find(|known| strsim::osa_distance(known.name, key) <= 2 || known.name.ends_with(key));
        let hint = nearest.map_or("`engram config list` shows them all".to_owned(), |known| {
            format!("did you mean {}?", known.name)
        });
        Err(Error::Invalid(format!(
            "there is no setting `{key}`; {hint}"
        )))
    }
}

/// `text` as a value of the setting `known`, which the user called `key`.
fn typed(known: &Key, key: &str, text: &str) -> Result<Item, Error> {
    let text = text.trim();
    let bad =
        |wanted: &str| Error::Invalid(format!("`{text}` is no value for {key}; give {wanted}"));
    let absolute = |path: &str| {
        std::path::absolute(expand(path.trim()))
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    };
    let names_folder = known.name == "path"
        || (known.name == "embedding.model" && expand(text).join("config.json").exists());
    Ok(match (known.kind, fold(text).as_str()) {
        (_, "") => Item::None,
        (Kind::Switch, "true" | "on" | "yes") => value(true),
        (Kind::Switch, "false" | "off" | "no") => value(false),
        (Kind::Switch, _) => return Err(bad("true or false")),
        (Kind::Seconds, _) => value(i64::from(
            text.parse::<std::num::NonZeroU32>()
                .map_err(|_| bad("a whole number of seconds"))?
                .get(),
        )),
        (Kind::Names, _) => value(text.split(',').map(str::trim).collect::<toml_edit::Array>()),
        (Kind::Folders, _) => value(text.split(',').map(absolute).collect::<toml_edit::Array>()),
        (Kind::Text, _) if names_folder => value(absolute(text)),
        (Kind::Text, url)
            if known.name == "embedding.url"
                && !url.starts_with("http://")
                && !url.starts_with("https://") =>
        {
            return Err(bad("a URL such as http://localhost:11434/v1"));
        }
        (Kind::Text, _) => value(text),
    })
}

/// `text` with a line feed for each lone carriage return, and a space for each no-break space outside quotes.
fn tidy(text: &str) -> String {
    let (mut quote, mut chars) = (None, text.chars().peekable());
    let next = || {
        let c = chars.next()?;
        quote = match c {
            '\n' | '\r' => None,
            '"' | '\'' if quote.is_none_or(|open| open == c) => quote.xor(Some(c)),
            _ => quote,
        };
        Some(match c {
            '\r' if chars.peek() != Some(&'\n') => '\n',
            '\u{A0}' if quote.is_none() => ' ',
            _ => c,
        })
    };
    std::iter::from_fn(next).collect()
}
