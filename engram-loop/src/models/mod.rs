//! Which embedder is in use, and whether it can be used right now.

#[cfg(feature = "models")]
mod builtin;
#[cfg(not(feature = "models"))]
#[path = "without.rs"]
mod builtin;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

pub(crate) use builtin::Builtin;
use engram_index::Embedder;

use crate::{Error, Options, setup::Settings};

pub(crate) struct Models {
    /// Or why there is none.
    embedder: Result<Arc<dyn Embedder>, String>,
    pub(crate) builtin: Builtin,
    /// Whether prompts would leave this machine without the user's opt-in.
    pub(crate) is_closed_to_hooks: bool,
    /// Set once a server loads the model in the background, after which no search loads or fetches it.
    in_background: AtomicBool,
    loading: AtomicBool,
}

/// Whether a missing model may be downloaded.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fetch {
    Never,
    /// Unless a download has just failed.
    IfMissing,
    /// Also when a file fails its checksum.
    Always,
}

impl Models {
    pub(crate) fn new(options: &Options, settings: &Settings) -> Self {
        let (builtin, configured) = Builtin::new(options, settings);
        let is_closed_to_hooks = options.embedder.is_none()
            && settings.embedding.url.is_some()
            && !settings.embedding.hooks;
        let embedder = options.embedder.clone().map_or(configured, Ok);
        Self {
            embedder,
            builtin,
            is_closed_to_hooks,
            in_background: AtomicBool::new(false),
            loading: AtomicBool::new(false),
        }
    }

    pub(crate) fn id(&self) -> &str {
        self.embedder
            .as_ref()
            .map_or("none", |embedder| embedder.id())
    }

    /// The embedder as configured, whether or not its files are there.
    pub(crate) fn configured(&self) -> Option<&dyn Embedder> {
        self.embedder.as_deref().ok()
    }

    /// Why the settings give no embedder.
    pub(crate) fn problem(&self) -> Option<&String> {
        self.embedder.as_ref().err()
    }

    /// The embedder, or why it can't be used.
    pub(crate) fn embedder(&self, fetch: Fetch) -> Result<&dyn Embedder, Error> {
        let embedder = self
            .embedder
            .as_deref()
            .map_err(|why| Error::Invalid(why.clone()))?;
        let started = Instant::now();
        while self.loading.load(Ordering::Acquire) {
            if started.elapsed() > Duration::from_millis(500) {
                return Err(Error::Invalid(
                    "semantic search is not ready: the model is still loading".into(),
                ));
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        self.builtin
            .ensure_embedder(if self.in_background.load(Ordering::Acquire) {
                Fetch::Never
            } else {
                fetch
            })?;
        Ok(embedder)
    }

    /// From now on searches leave the loading to [`load`](Self::load), and answer by text until it is done.
    pub(crate) fn defer(&self) {
        if !self.in_background.swap(true, Ordering::AcqRel) {
            self.loading.store(true, Ordering::Release);
        }
    }

    pub(crate) fn load(&self) -> Result<&dyn Embedder, Error> {
        let loaded = self
            .embedder
            .as_deref()
            .map_err(|why| Error::Invalid(why.clone()))
            .and_then(|embedder| {
                self.builtin.ensure_embedder(Fetch::IfMissing)?;
                embedder.load()?;
                Ok(embedder)
            });
        self.loading.store(false, Ordering::Release);
        loaded
    }
}
