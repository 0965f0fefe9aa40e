//! Keeps one watching memory open for a long-lived process.

use std::{
    fmt,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
};

use super::embedding::BackgroundEmbedder;
use crate::{Error, Memory, Options, sync::lock};

type Narrow = dyn Fn(Memory) -> Result<Memory, Error> + Send + Sync;

/// A watching memory that is opened anew whenever the config file or a domain's name has changed.
#[derive(Clone)]
pub struct Host {
    options: Arc<Options>,
    narrow: Arc<Narrow>,
    embeds: bool,
    opened: Arc<Mutex<Option<Opened>>>,
    /// A root that is missing at first is a mistake, and one that goes later stops no other domain.
    has_opened: Arc<AtomicBool>,
}

struct Opened {
    /// The bytes of the config file from which the memory was opened.
    config: Option<Vec<u8>>,
    memory: Memory,
    embedder: Option<BackgroundEmbedder>,
}

impl Host {
    /// Returns a host that also loads the model and makes missing vectors in the background.
    pub fn new(options: Options) -> Self {
        Self::narrowed(options, Arc::new(Ok))
    }

    /// Like [`new`](Self::new), with `narrow` applied to each memory that it opens.
    pub fn narrowed(mut options: Options, narrow: Arc<Narrow>) -> Self {
        options.watch = true;
        Self {
            options: Arc::new(options),
            narrow,
            embeds: true,
            opened: Arc::default(),
            has_opened: Arc::default(),
        }
    }

    /// Returns a host that loads a model only when an operation needs one.
    pub fn without_embedding(options: Options) -> Self {
        Self {
            embeds: false,
            ..Self::new(options)
        }
    }

    /// Returns the memory under the config as it is now.
    pub fn memory(&self) -> Result<Memory, Error> {
        self.options.home.catch_up();
        let config = std::fs::read(&self.options.home.config).ok();
        let mut opened = lock(&self.opened);
        if let Some(opened) = &*opened
            && opened.config == config
            && !opened.memory.caller.shared.has_other_domains()
        {
            return Ok(opened.memory.clone());
        }
        *opened = None;
        let mut options = (*self.options).clone();
        options.outlasts_missing_roots = self.has_opened.load(Ordering::Relaxed);
        let memory = (self.narrow)(Memory::open(options)?)?;
        self.has_opened.store(true, Ordering::Relaxed);
        let start_embedder = || BackgroundEmbedder::start(memory.caller.clone());
        *opened = Some(Opened {
            config,
            embedder: self.embeds.then(start_embedder),
            memory: memory.clone(),
        });
        Ok(memory)
    }

    /// Returns once every domain is indexed, so that a search need not wait for that.
    pub fn warm_up(&self) -> Result<(), Error> {
        let caller = self.memory()?.caller;
        if caller.readable().next().is_none() {
            return Ok(());
        }
        caller.with_view(&[], |_| Ok(()))
    }

    /// Has the background embedder look for passages with no vector.
    pub fn wake_embedder(&self) {
        if let Some(opened) = &*lock(&self.opened)
            && let Some(embedder) = &opened.embedder
        {
            embedder.wake();
        }
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Host").finish_non_exhaustive()
    }
}
