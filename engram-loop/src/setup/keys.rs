//! The keys of the config file: what each one does, and how its value is read from text.

use std::num::NonZeroU32;

use engram_learn::plumbing::Money;
use engram_model::{Dialect, text::fold};
use serde::Serialize;
use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::{
    github,
    home::expand,
    settings::{DEFAULT_AGENT_COMMAND, DEFAULT_AGENT_SECONDS, DEFAULT_EMBEDDING_SECONDS},
};
use crate::Error;

/// A key of the config file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Setting {
    /// The key's dotted name.
    pub key: String,
    /// Its value, or else its default; absent if it has neither.
    pub value: Option<String>,
    /// Whether the file sets it.
    pub set: bool,
    /// What it does.
    pub about: &'static str,
}

pub(super) struct Key {
    pub(super) name: &'static str,
    pub(super) kind: Kind,
    pub(super) about: &'static str,
}

/// The type of a key's value, with its default if it has one.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Text(Option<&'static str>),
    /// A text whose spaces at either end count.
    Prefix,
    /// A switch that is off by default.
    Switch,
    /// A domain's switch that follows the global one by default.
    Override,
    Seconds(u32),
    Dollars,
    Folders,
    Names,
}

const fn key(name: &'static str, kind: Kind, about: &'static str) -> Key {
    Key { name, kind, about }
}

pub(super) const GLOBAL: &[Key] = &[
    key(
        "agent.command",
        Kind::Text(Some(DEFAULT_AGENT_COMMAND)),
        "The agent of unattended runs: claude-code, codex, or a command line",
    ),
    key(
        "agent.timeout",
        Kind::Seconds(DEFAULT_AGENT_SECONDS),
        "How many seconds that agent may take",
    ),
    key(
        "agent.env",
        Kind::Names,
        "Further environment variables to pass to that agent (comma-separated)",
    ),
    key(
        "agent.learn",
        Kind::Switch,
        "Have the learn loop start that agent too",
    ),
    key(
        "agent.daily_cap",
        Kind::Dollars,
        "Start no agent once the day's runs have cost this many US dollars",
    ),
    key(
        "agent.monthly_cap",
        Kind::Dollars,
        "The same for the calendar month",
    ),
    key(
        "github.url",
        Kind::Text(Some(github::DEFAULT_URL)),
        "The address of your GitHub, for GitHub Enterprise",
    ),
    key(
        "github.api",
        Kind::Text(Some(github::DEFAULT_API)),
        "The address of its REST API, if that does not follow from github.url",
    ),
    key(
        "github.token_env",
        Kind::Text(Some(github::DEFAULT_TOKEN_VARIABLE)),
        "The environment variable that holds the token for GitHub",
    ),
    key(
        "github.client_id",
        Kind::Text(None),
        "The id of the app through which people sign in to a shared instance",
    ),
    key(
        "github.client_secret_env",
        Kind::Text(Some(github::DEFAULT_SECRET_VARIABLE)),
        "The environment variable that holds that app's secret",
    ),
    key(
        "github.rights_timeout",
        Kind::Seconds(github::DEFAULT_RIGHTS_SECONDS),
        "Seconds for which rights last while GitHub can't be reached",
    ),
    key(
        "public_url",
        Kind::Text(None),
        "The address of this instance, for sign-ins and as the home of a team domain's loops",
    ),
    key(
        "actor",
        Kind::Text(None),
        "Who signs your changes; else human: and your login name",
    ),
    key(
        "autocommit",
        Kind::Switch,
        "Make each change a git commit, in every domain",
    ),
    key("autopush", Kind::Switch, "Share after each such commit"),
    key(
        "autofetch",
        Kind::Switch,
        "Fetch shared domains in the background when an agent's session starts",
    ),
    key(
        "embedding.model",
        Kind::Text(None),
        "A known model, a model folder, a model at embedding.url, or none",
    ),
    key(
        "embedding.url",
        Kind::Text(None),
        "The base URL of an OpenAI-compatible endpoint",
    ),
    key(
        "embedding.api_key_env",
        Kind::Text(None),
        "The environment variable that holds that endpoint's key",
    ),
    key(
        "embedding.query_prefix",
        Kind::Prefix,
        "What the model reads before a question, such as 'query: '; else its own",
    ),
    key(
        "embedding.passage_prefix",
        Kind::Prefix,
        "What it reads before a passage; else its own",
    ),
    key(
        "embedding.timeout",
        Kind::Seconds(DEFAULT_EMBEDDING_SECONDS),
        "How many seconds to wait for that endpoint",
    ),
    key(
        "embedding.hooks",
        Kind::Switch,
        "Let hooks send your prompts to that endpoint",
    ),
    key(
        "models.contradiction",
        Kind::Switch,
        "Allow the download of the 290 MB model of possible-contradiction",
    ),
];

/// The keys under `domains.NAME`.
pub(super) const PER_DOMAIN: &[Key] = &[
    key("path", Kind::Text(None), "The domain's folder"),
    key(
        "dialect",
        Kind::Text(None),
        "The tool whose rules its notes follow; else from its manifest or its marker file",
    ),
    key(
        "projects",
        Kind::Folders,
        "The code that it describes; agents are offered it only there (comma-separated folders)",
    ),
    key(
        "run_reads",
        Kind::Names,
        "Further domains that its unattended runs may read (comma-separated)",
    ),
    key(
        "pull_requests",
        Kind::Switch,
        "Let its runs push branches and open pull requests",
    ),
    key(
        "repository",
        Kind::Text(None),
        "owner/name on GitHub; else from the remote named origin",
    ),
    key(
        "rights_from",
        Kind::Text(None),
        "owner/name on GitHub, whose collaborators have their rights in it on a shared instance",
    ),
    key(
        "remote",
        Kind::Text(None),
        "For a domain in a database, the URL of the git repository that it is shared with",
    ),
    key("autocommit", Kind::Override, "Overrides autocommit"),
    key("autopush", Kind::Override, "Overrides autopush"),
    key(
        "auto_keep",
        Kind::Switch,
        "Keep low-risk changes of consolidation without asking, once you nearly always have",
    ),
    key(
        "check",
        Kind::Text(None),
        "A shell command whose result `engram wake` shows",
    ),
];

impl Key {
    pub(super) fn default_text(&self) -> Option<String> {
        match self.kind {
            Kind::Text(default) => default.map(str::to_owned),
            Kind::Switch => Some(false.to_string()),
            Kind::Seconds(default) => Some(default.to_string()),
            Kind::Dollars | Kind::Prefix | Kind::Override | Kind::Folders | Kind::Names => None,
        }
    }

    /// Reads `text` as a value of this key, which the user called `spelling`. Empty text gives no
    /// value.
    pub(super) fn parse(&self, spelling: &str, written: &str) -> Result<Item, Error> {
        let text = written.trim();
        if text.is_empty() {
            return Ok(Item::None);
        }
        let folded = fold(text);
        let wrong = |wanted: &str| {
            Error::Invalid(format!(
                "`{text}` is no value for {spelling}; give {wanted}"
            ))
        };
        match self.kind {
            Kind::Switch | Kind::Override => match &*folded {
                "true" | "on" | "yes" => Ok(value(true)),
                "false" | "off" | "no" => Ok(value(false)),
                _ => Err(wrong("true or false")),
            },
            Kind::Seconds(_) => match text.parse::<NonZeroU32>() {
                Ok(seconds) => Ok(value(i64::from(seconds.get()))),
                Err(_) => Err(wrong("a whole number of seconds")),
            },
            Kind::Dollars => {
                let amount = Money::parse(text, "USD").map_err(Error::Invalid)?.amount;
                let dollars = amount
                    .to_string()
                    .parse()
                    .ok()
                    .filter(|dollars: &f64| *dollars >= 0.0);
                dollars
                    .map(value)
                    .ok_or_else(|| wrong("an amount that is not negative"))
            }
            Kind::Prefix => Ok(value(written)),
            Kind::Names => Ok(value(Array::from_iter(text.split(',').map(str::trim)))),
            Kind::Folders => Ok(value(Array::from_iter(text.split(',').map(absolute)))),
            Kind::Text(_) if self.takes_as_folder(text) => Ok(value(absolute(text))),
            Kind::Text(_) if self.name == "embedding.url" && !is_http_url(&folded) => {
                Err(wrong("a URL such as http://localhost:11434/v1"))
            }
            Kind::Text(_) if self.name == "github.url" && !is_http_url(&folded) => {
                Err(wrong("a URL that starts with https://"))
            }
            Kind::Text(_) if self.name == "rights_from" && text.split('/').count() != 2 => {
                Err(wrong("a repository as owner/name"))
            }
            Kind::Text(_) if self.name == "dialect" => match text.parse::<Dialect>() {
                Ok(dialect) => Ok(value(dialect.to_string())),
                Err(known) => Err(wrong(&format!("a dialect: {known}"))),
            },
            Kind::Text(_) => Ok(value(text)),
        }
    }

    fn takes_as_folder(&self, text: &str) -> bool {
        match self.name {
            "path" => true,
            "embedding.model" => expand(text).join("config.json").exists(),
            _ => false,
        }
    }
}

/// Returns the item that the parts of a dotted key lead to.
pub(super) fn item_at<'a>(document: &'a DocumentMut, parts: &[&str]) -> Option<&'a Item> {
    let mut item = document.as_item();
    for part in parts {
        item = item.get(part)?;
    }
    Some(item)
}

/// Puts `new` where the parts of a dotted key lead, and keeps the comment of the value it replaces.
pub(super) fn put_item(document: &mut DocumentMut, parts: &[&str], mut new: Item) {
    let mut slot = document.as_item_mut();
    for part in parts {
        if !slot.is_table_like() {
            let mut table = Table::new();
            table.set_implicit(true);
            *slot = table.into();
        }
        slot = &mut slot[part];
    }
    if let (Some(old), Some(new)) = (slot.as_value(), new.as_value_mut()) {
        *new.decor_mut() = old.decor().clone();
    }
    *slot = new;
}

fn is_http_url(text: &str) -> bool {
    text.starts_with("http://") || text.starts_with("https://")
}

fn absolute(path: &str) -> String {
    let path = std::path::absolute(expand(path.trim())).unwrap_or_default();
    path.to_string_lossy().into_owned()
}
