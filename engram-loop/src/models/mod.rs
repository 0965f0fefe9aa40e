//! Which embedder is in use, and whether it can be used right now.

#[cfg(feature = "models")]
mod builtin;
#[cfg(not(feature = "models"))]
#[path = "without.rs"]
mod builtin;
mod fetch;
#[cfg(feature = "models")]
mod history;
mod shared_vectors;
mod traffic;

use std::{
    sync::{
        Arc, Condvar, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

pub(crate) use builtin::Builtin;
use engram_index::Embedder;
pub(crate) use fetch::Fetch;
use shared_vectors::SharedVectors;
use traffic::Traffic;

use crate::{Error, Options, setup::Settings, sync::lock};

/// How long a search waits for a server's model to load before it answers by text.
const LOAD_TIMEOUT: Duration = Duration::from_millis(500);

/// The embedder that the options or the settings name, and the further models.
pub(crate) struct Models {
    /// The embedder, or why the settings give none.
    embedder: Result<Arc<dyn Embedder>, String>,
    pub(crate) builtin: Builtin,
    /// Whether prompts would leave this machine without the user's opt-in.
    pub(crate) is_closed_to_hooks: bool,
    pub(crate) traffic: Traffic,
    /// Is set once a server loads the model in the background, after which no search fetches it.
    loads_in_background: AtomicBool,
    is_loading: Mutex<bool>,
    loaded: Condvar,
}

impl Models {
    pub(crate) fn new(options: &Options, settings: &Settings) -> Self {
        let (builtin, configured) = Builtin::new(options, settings);
        let is_remote = options.embedder.is_none() && settings.embedding.url.is_some();
        let embedder = options.embedder.clone().map_or(configured, Ok);
        Self {
            embedder: embedder.map(|embedder| SharedVectors::around(embedder, &options.home)),
            builtin,
            is_closed_to_hooks: is_remote && !settings.embedding.hooks,
            traffic: Traffic::default(),
            loads_in_background: AtomicBool::new(false),
            is_loading: Mutex::new(false),
            loaded: Condvar::new(),
        }
    }

    /// Returns the name under which the embedder's vectors are stored.
    pub(crate) fn id(&self) -> &str {
        self.configured().map_or("none", Embedder::id)
    }

    /// Returns the embedder as configured, whether or not its files are there.
    pub(crate) fn configured(&self) -> Option<&dyn Embedder> {
        self.embedder.as_deref().ok()
    }

    /// Says why the settings give no embedder.
    pub(crate) fn problem(&self) -> Option<&str> {
        self.embedder.as_ref().err().map(String::as_str)
    }

    /// Returns the embedder once it can be used.
    pub(crate) fn embedder(&self, fetch: Fetch) -> Result<&dyn Embedder, Error> {
        let embedder = self.embedder.as_deref().map_err(Error::model_unavailable)?;
        if !self.loads_in_background.load(Ordering::Acquire) {
            self.builtin.ensure_embedder_for_a_request(fetch)?;
            return Ok(embedder);
        }
        let (is_loading, _) = self
            .loaded
            .wait_timeout_while(lock(&self.is_loading), LOAD_TIMEOUT, |loading| *loading)
            .unwrap_or_else(PoisonError::into_inner);
        if *is_loading {
            let reason = "semantic search is not ready: the model is still loading";
            return Err(Error::model_unavailable(reason));
        }
        drop(is_loading);
        self.builtin.ensure_embedder(Fetch::Never)?;
        Ok(embedder)
    }

    /// From now on searches leave the loading to [`load`](Self::load), and answer by text until
    /// that is done.
    pub(crate) fn defer(&self) {
        *lock(&self.is_loading) = true;
        self.loads_in_background.store(true, Ordering::Release);
    }

    /// Whether this is a server under heavy load. Its requests then leave new passages to the
    /// background embedder, since each would otherwise wait for the passages of all the others.
    pub(crate) fn is_overloaded(&self) -> bool {
        self.loads_in_background.load(Ordering::Acquire) && self.traffic.is_heavy(Instant::now())
    }

    /// Fetches and loads the embedder, and lets the searches that wait for it go on.
    pub(crate) fn load(&self) -> Result<&dyn Embedder, Error> {
        let loaded = self.fetch_and_load();
        *lock(&self.is_loading) = false;
        self.loaded.notify_all();
        loaded
    }

    fn fetch_and_load(&self) -> Result<&dyn Embedder, Error> {
        let embedder = self.embedder.as_deref().map_err(Error::model_unavailable)?;
        self.builtin.ensure_embedder(Fetch::IfMissing)?;
        embedder.load()?;
        Ok(embedder)
    }
}
