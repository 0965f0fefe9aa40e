use std::sync::{Arc, Mutex, PoisonError, mpsc::SyncSender};

use engram_loop::{Error, Memory, Options};

type Narrow = dyn Fn(Memory) -> Result<Memory, Error> + Send + Sync;

/// A server's memory, opened anew whenever the config file has changed, with its background embedder.
#[doc(hidden)]
#[derive(Clone)]
pub struct Host {
    options: Arc<Options>,
    narrow: Arc<Narrow>,
    opened: Arc<Mutex<Option<Opened>>>,
}

struct Opened {
    config: Option<Vec<u8>>,
    memory: Memory,
    embedder: SyncSender<()>,
}

#[doc(hidden)]
impl Host {
    pub fn new(options: Options) -> Self {
        Self::narrowed(options, Arc::new(Ok))
    }

    pub(crate) fn narrowed(options: Options, narrow: Arc<Narrow>) -> Self {
        Self {
            options: Arc::new(options),
            narrow,
            opened: Arc::default(),
        }
    }

    pub fn memory(&self) -> Result<Memory, Error> {
        let config = std::fs::read(&self.options.home.config).ok();
        let mut slot = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        let opened = match slot.take().filter(|opened| opened.config == config) {
            Some(opened) => opened,
            None => {
                let memory = (self.narrow)(Memory::open((*self.options).clone())?)?;
                Opened {
                    config,
                    embedder: memory.embed_in_background(),
                    memory,
                }
            }
        };
        Ok(slot.insert(opened).memory.clone())
    }

    /// Has the embedder look for passages with no vector.
    pub fn wake(&self) {
        let slot = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        slot.iter()
            .for_each(|opened| _ = opened.embedder.try_send(()));
    }
}
