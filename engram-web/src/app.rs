//! The state that all requests and background threads of one server share.

use std::{
    collections::HashMap,
    sync::{Mutex, atomic::Ordering},
    time::{Duration, Instant},
};

use engram_loop::plumbing::Host;

use crate::{
    accounts::Accounts, error::WebError, guard::SentForms, html::Receipt, options::ServeOptions,
    runs::Runs, sessions::Sessions, throttle::Throttle, troubles::Troubles, turns::Turns,
};

/// How often a waiting thread or task looks at [`ServeOptions::stop`].
const STOP_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// The state of a running server.
pub(crate) struct App {
    pub(crate) options: ServeOptions,
    /// Whether there were accounts when the server started. Otherwise it serves one person.
    pub(crate) is_shared: bool,
    /// Holds the open memory, with every right.
    pub(crate) host: Host,
    pub(crate) sessions: Sessions,
    /// The code in the link of a server with no accounts, until it is used.
    pub(crate) sign_in_code: Mutex<Option<String>>,
    pub(crate) sent_forms: Mutex<SentForms>,
    /// What each session is told on its next page, by the session's id.
    pub(crate) receipts: Mutex<HashMap<String, Receipt>>,
    pub(crate) throttle: Mutex<Throttle>,
    pub(crate) runs: Runs,
    pub(crate) troubles: Troubles,
    pub(crate) turns: Turns,
}

impl App {
    pub(crate) fn new(
        options: ServeOptions,
        is_shared: bool,
        host: Host,
        sign_in_code: Option<String>,
    ) -> Self {
        Self {
            sessions: Sessions::of(&options.memory.home),
            options,
            is_shared,
            host,
            sign_in_code: Mutex::new(sign_in_code),
            sent_forms: Mutex::default(),
            receipts: Mutex::default(),
            throttle: Mutex::default(),
            runs: Runs::default(),
            troubles: Troubles::default(),
            turns: Turns::for_this_machine(),
        }
    }

    /// Reads the accounts from their file, so that a change takes effect with the next request.
    ///
    /// Get the memory first, since opening it is what notices that a domain has moved.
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
}
