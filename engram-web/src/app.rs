//! The state that all requests and background threads of one server share.

use std::{
    sync::{Mutex, atomic::Ordering},
    time::{Duration, Instant},
};

use engram_agent::plumbing::Host;
use tokio::sync::Semaphore;

use crate::{
    accounts::Accounts, error::WebError, options::ServeOptions, refusal::Refusal, runs::Runs,
    sessions::Sessions, throttle::Throttle, troubles::Troubles,
};

/// How often a waiting thread or task looks at [`ServeOptions::stop`].
const STOP_POLL_INTERVAL: Duration = Duration::from_millis(50);
/// How many requests work at once for each core. It is above one since some wait for the disk.
const TURNS_PER_CORE: usize = 2;

/// The state of a running server.
pub(crate) struct App {
    pub(crate) options: ServeOptions,
    /// Whether there were accounts when the server started. Otherwise it serves one person.
    pub(crate) is_shared: bool,
    /// Holds the open memory, with every right.
    pub(crate) host: Host,
    pub(crate) sessions: Mutex<Sessions>,
    pub(crate) throttle: Mutex<Throttle>,
    pub(crate) runs: Runs,
    pub(crate) troubles: Troubles,
    /// Requests take turns in the order in which they came, so that none starves on a lock.
    pub(crate) turns: Semaphore,
}

impl App {
    pub(crate) fn new(
        options: ServeOptions,
        is_shared: bool,
        host: Host,
        sessions: Sessions,
    ) -> Self {
        let cores = std::thread::available_parallelism().map_or(2, usize::from);
        Self {
            options,
            is_shared,
            host,
            sessions: Mutex::new(sessions),
            throttle: Mutex::default(),
            runs: Runs::default(),
            troubles: Troubles::default(),
            turns: Semaphore::new(TURNS_PER_CORE * cores),
        }
    }

    /// Reads the accounts from their file, so that a change takes effect with the next request.
    pub(crate) fn accounts(&self) -> Result<Accounts, WebError> {
        Accounts::load(&self.options.memory.home)
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.options.stop.load(Ordering::Relaxed)
    }

    /// Waits until the server is told to stop.
    pub(crate) async fn stopped(&self) {
        while !self.is_stopping() {
            tokio::time::sleep(STOP_POLL_INTERVAL).await;
        }
    }

    /// Sleeps for `duration`, or until the server is told to stop. Returns whether it still runs.
    pub(crate) fn sleep(&self, duration: Duration) -> bool {
        let started = Instant::now();
        while !self.is_stopping() && started.elapsed() < duration {
            std::thread::sleep(STOP_POLL_INTERVAL);
        }
        !self.is_stopping()
    }

    /// Runs work that reads files or computes, off the threads that serve connections.
    pub(crate) async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let _turn = self.turns.acquire().await;
        tokio::task::spawn_blocking(work)
            .await
            .map_err(Refusal::internal)?
    }
}
