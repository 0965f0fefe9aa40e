use std::{env, path::PathBuf, sync::Arc, time::Duration};

use engram_index::Embedder;
use engram_model::{Date, text::fold};

use crate::{Config, Error, Home};

/// How to open a [`Memory`](crate::Memory).
#[derive(Clone)]
#[non_exhaustive]
pub struct Options {
    /// Where config, history and cache are.
    pub home: Home,
    /// Folders to use as domains in place of the registered ones.
    pub roots: Vec<PathBuf>,
    /// Opens only the domains with these names; all if empty.
    pub domains: Vec<String>,
    /// The day to reason from; the clock's if absent.
    pub today: Option<Date>,
    /// Who acts; else the config's `actor`, else the login name.
    pub actor: Option<String>,
    /// Never download; use a model only if it is there.
    pub offline: bool,
    /// The URL of a Hugging Face mirror.
    pub hub: Option<String>,
    /// An embedder of your own, in place of the configured one.
    pub embedder: Option<Arc<dyn Embedder>>,
    /// How long to wait for another process that is updating an index.
    pub patience: Duration,
    /// Commits each change in a git-backed domain, unless its `autocommit` is false.
    pub commit_in_git: bool,
    /// Hears of long work.
    pub progress: Option<Listener>,
}

type Listener = Arc<dyn Fn(Progress<'_>) + Send + Sync>;

/// A step of some long work.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// What is being done.
    pub task: &'a str,
    /// How much of it is done.
    pub done: u64,
    /// How much there is.
    pub total: u64,
    /// Whether those count bytes.
    pub in_bytes: bool,
}

impl Options {
    /// The registered domains of `home`, with its settings.
    pub fn new(home: Home) -> Self {
        let patience = Duration::from_secs(10);
        Self {
            home,
            roots: Vec::new(),
            domains: Vec::new(),
            today: None,
            actor: None,
            offline: false,
            hub: None,
            embedder: None,
            patience,
            commit_in_git: false,
            progress: None,
        }
    }

    /// As [`new`](Self::new), following `ENGRAM_HOME`, `ENGRAM_MODELS`, `ENGRAM_OFFLINE`, `ENGRAM_ACTOR` and `HF_ENDPOINT`.
    pub fn from_env() -> Result<Self, Error> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        Ok(Self {
            offline: variable("ENGRAM_OFFLINE")
                .is_some_and(|value| !matches!(&*fold(&value), "0" | "false" | "no" | "off")),
            actor: variable("ENGRAM_ACTOR"),
            hub: variable("HF_ENDPOINT"),
            ..Self::new(Home::from_env()?)
        })
    }

    /// Who acts under these options and `config`.
    pub fn actor(&self, config: &Config) -> String {
        let login = || {
            ["USER", "USERNAME", "LOGNAME"]
                .iter()
                .find_map(|name| env::var(name).ok())
                .filter(|name| !name.is_empty())
        };
        let name = self
            .actor
            .clone()
            .or(config.settings.actor.clone())
            .or_else(login)
            .unwrap_or("unknown".into());
        if name.contains([':', '/']) {
            name
        } else {
            format!("human:{name}")
        }
    }

    pub(crate) fn report(&self, task: &str, done: u64, total: u64, in_bytes: bool) {
        self.progress.iter().for_each(|listener| {
            listener(Progress {
                task,
                done,
                total,
                in_bytes,
            })
        });
    }
}
