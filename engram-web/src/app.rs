//! The state that all requests and background threads of one server share.

use std::{
    sync::{Mutex, atomic::Ordering},
    time::{Duration, Instant},
};

use axum::http::StatusCode;
use engram_loop::{Memory, plumbing::Host};
use engram_store::plumbing::{Board, DataDir};

use crate::{
    accounts::Accounts, error::WebError, metrics::Metrics, options::ServeOptions,
    receipts::Receipts, refusal::Refusal, relay::Relay, runs::Runs, sessions::Sessions,
    throttle::Throttle, troubles::Troubles, turns::Turns,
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
    pub(crate) data: DataDir,
    /// What the servers of one database tell each other. With no database, it is in memory.
    pub(crate) board: Board,
    pub(crate) receipts: Receipts,
    pub(crate) throttle: Throttle,
    pub(crate) metrics: Metrics,
    /// Passes a run's requests to the server that holds it, if there can be other servers.
    pub(crate) relay: Option<Relay>,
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
        let data = options.memory.home.data_dir();
        let board = data
            .replica()
            .map(|replica| replica.board())
            .unwrap_or_default();
        Self {
            sessions: Sessions::of(&options.memory.home),
            options,
            is_shared,
            host,
            sign_in_code: Mutex::new(sign_in_code),
            receipts: Receipts(board.clone()),
            throttle: Throttle(board.clone()),
            troubles: Troubles(board.clone()),
            relay: data.replica().map(|_| Relay::new(board.clone())),
            metrics: Metrics::default(),
            runs: Runs::default(),
            board,
            data,
            turns: Turns::for_this_machine(),
        }
    }

    /// Returns the memory with every right, after taking in what other servers have written.
    pub(crate) fn memory(&self) -> Result<Memory, Refusal> {
        let memory = self.host.memory();
        self.require_trusted_rights()?;
        Ok(memory?)
    }

    /// Refuses once the database has been away for so long that a right may have been taken unheard.
    pub(crate) fn require_trusted_rights(&self) -> Result<(), Refusal> {
        match self.data.replica() {
            Some(replica) if replica.age() > self.options.database_grace => Err(Refusal::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "the server can't reach its database, so it can't tell who may read; try again later",
            )),
            _ => Ok(()),
        }
    }

    /// Reads the accounts from their file, so that a change takes effect with the next request.
    ///
    /// Get the memory first, since that is what notices a domain that has moved, and what other
    /// servers have written.
    pub(crate) fn accounts(&self) -> Result<Accounts, WebError> {
        Accounts::load(&self.options.memory.home)
    }

    /// Like [`accounts`](Self::accounts), for a route with no guard, which has not got the memory yet.
    pub(crate) fn present_accounts(&self) -> Result<Accounts, WebError> {
        if let Some(replica) = self.data.replica() {
            replica.catch_up()?;
        }
        self.accounts()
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
