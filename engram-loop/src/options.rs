//! How to open a [`Memory`](crate::Memory).

use std::{
    env, fmt,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use engram_index::Embedder;
use engram_model::{Date, text::fold};
use engram_store::plumbing::user_name;

use crate::{Config, Error, Home};

const DEFAULT_PATIENCE: Duration = Duration::from_secs(10);
/// The environment variables that may hold the user's login name.
const LOGIN_VARIABLES: [&str; 3] = ["USER", "USERNAME", "LOGNAME"];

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
    /// The folder in which the actor works. In a worktree or an accepted clone of a repository, a
    /// domain that lies in that repository is opened from there, and so follows the branch.
    pub project: Option<PathBuf>,
    /// The day to reason from; the clock's if absent.
    pub today: Option<Date>,
    /// Who acts; else the config's `actor`, else the login name, else git's `user.name`.
    pub actor: Option<String>,
    /// Never downloads, and uses a model only if it is there.
    pub offline: bool,
    /// The URL of a Hugging Face mirror.
    pub hub: Option<String>,
    /// The token that the hub asks for, if it is private. No other host is sent it.
    pub hub_token: Option<String>,
    /// An embedder of your own, in place of the configured one.
    pub embedder: Option<Arc<dyn Embedder>>,
    /// How long to wait for another process that is updating an index.
    pub patience: Duration,
    /// Commits each change in a git-backed domain, unless its `autocommit` is false.
    pub commit_in_git: bool,
    /// Is told how long work is getting on.
    pub progress: Option<Listener>,
    /// Has a file watcher say what has changed, so that a call need not look at every file. The
    /// answers are the same. Set this in a program that keeps its memory open for many calls.
    pub watch: bool,
    /// Whether a root that is gone is left out with a notice, as a running server needs.
    pub(crate) outlasts_missing_roots: bool,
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
    /// Whether `done` and `total` count bytes.
    pub in_bytes: bool,
}

impl Options {
    /// Returns the options that open the registered domains of `home`, with its settings.
    pub fn new(home: Home) -> Self {
        Self {
            home,
            roots: Vec::new(),
            domains: Vec::new(),
            project: None,
            today: None,
            actor: None,
            offline: false,
            hub: None,
            hub_token: None,
            embedder: None,
            patience: DEFAULT_PATIENCE,
            commit_in_git: false,
            progress: None,
            watch: false,
            outlasts_missing_roots: false,
        }
    }

    /// Like [`new`](Self::new), following `ENGRAM_HOME`, `ENGRAM_MODELS`, `ENGRAM_OFFLINE`,
    /// `ENGRAM_ACTOR`, `HF_ENDPOINT` and `HF_TOKEN`.
    pub fn from_env() -> Result<Self, Error> {
        let means_yes = |value: String| !matches!(&*fold(&value), "0" | "false" | "no" | "off");
        Ok(Self {
            offline: variable("ENGRAM_OFFLINE").is_some_and(means_yes),
            actor: variable("ENGRAM_ACTOR"),
            hub: variable("HF_ENDPOINT"),
            hub_token: variable("HF_TOKEN"),
            ..Self::new(Home::from_env()?)
        })
    }

    /// Returns who acts under these options and `config`. A bare name is taken for a person's.
    pub fn actor(&self, config: &Config) -> String {
        let name = (self.actor.clone())
            .or_else(|| config.settings.actor.clone())
            .or_else(|| LOGIN_VARIABLES.into_iter().find_map(variable))
            .or_else(|| user_name(Path::new(".")))
            .unwrap_or_else(|| "unknown".into());
        if name.contains([':', '/']) {
            name
        } else {
            format!("human:{name}")
        }
    }

    pub(crate) fn report(&self, progress: Progress<'_>) {
        if let Some(listener) = &self.progress {
            listener(progress);
        }
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Options").finish_non_exhaustive()
    }
}

/// Returns an environment variable, unless it is empty.
fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
