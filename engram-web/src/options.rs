//! The settings of a server.

use std::{
    fmt,
    net::{Ipv4Addr, SocketAddr},
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use engram_loop::Options;

use crate::webhook::Webhook;

const DEFAULT_PORT: u16 = 7437;
const DEFAULT_GIT_INTERVAL: Duration = Duration::from_secs(60);
const DEFAULT_LEASE: Duration = Duration::from_secs(60);
const DEFAULT_HEADER_TIMEOUT: Duration = Duration::from_secs(30);
const DEFAULT_BODY_TIMEOUT: Duration = Duration::from_secs(60);
const DEFAULT_SEND_TIMEOUT: Duration = Duration::from_secs(30);
const DEFAULT_GITHUB_INTERVAL: Duration = Duration::from_secs(60);
const DEFAULT_ACCESS_TOKEN_LIFETIME: Duration = Duration::from_hours(1);
const DEFAULT_DATABASE_GRACE: Duration = Duration::from_mins(5);
/// Leaves half of the 1,024 file descriptors that a process usually gets to notes and indexes.
const DEFAULT_MAX_CONNECTIONS: usize = 512;

/// The settings of a [`Server`](crate::Server).
#[derive(Clone)]
#[non_exhaustive]
pub struct ServeOptions {
    /// The options with which the memory is opened.
    pub memory: Options,
    /// Where to listen. Without accounts, this must be a loopback address.
    pub listen: SocketAddr,
    /// The names by which the server is reached, beside those of loopback and the address that it
    /// listens on.
    pub hosts: Vec<String>,
    /// How often a shared instance shares its git-backed domains.
    pub git_interval: Duration,
    /// How long a remote run's lease lasts unless it is renewed.
    pub lease: Duration,
    /// Whom to call when a domain with `webhook: on` has work for the reflect loop.
    pub webhook: Option<Webhook>,
    /// How long the server waits for a request's headers, from when a connection opens or its
    /// last answer was sent. So this is also how long a connection may stay idle.
    pub header_timeout: Duration,
    /// How long a request's body may take to arrive. One with no credential gets 5 seconds at most.
    pub body_timeout: Duration,
    /// How long a client may go without reading any of an answer that waits for it.
    pub send_timeout: Duration,
    /// How many connections are served at once. When a further client arrives, the oldest
    /// connection is closed to make room, but never in the middle of a request.
    pub max_connections: usize,
    /// How often rights are read from GitHub.
    pub github_interval: Duration,
    /// How long an access token that a hosted agent got by OAuth lasts.
    pub access_token_lifetime: Duration,
    /// How long reading goes on while the database is away. After that, the accounts in this
    /// machine's copy are no longer trusted, and every request is refused.
    pub database_grace: Duration,
    /// Set this to have the server finish its requests and end.
    pub stop: Arc<AtomicBool>,
}

impl ServeOptions {
    /// Returns the defaults: 127.0.0.1:7437, with a minute for git and for the lease.
    ///
    /// It serves 512 connections at once. It waits 30 seconds for headers, a minute for a body,
    /// and 30 seconds for a client to read. No timeout limits the work on a request.
    pub fn new(memory: Options) -> Self {
        Self {
            memory,
            listen: SocketAddr::from((Ipv4Addr::LOCALHOST, DEFAULT_PORT)),
            hosts: Vec::new(),
            git_interval: DEFAULT_GIT_INTERVAL,
            lease: DEFAULT_LEASE,
            webhook: None,
            header_timeout: DEFAULT_HEADER_TIMEOUT,
            body_timeout: DEFAULT_BODY_TIMEOUT,
            send_timeout: DEFAULT_SEND_TIMEOUT,
            max_connections: DEFAULT_MAX_CONNECTIONS,
            github_interval: DEFAULT_GITHUB_INTERVAL,
            access_token_lifetime: DEFAULT_ACCESS_TOKEN_LIFETIME,
            database_grace: DEFAULT_DATABASE_GRACE,
            stop: Arc::default(),
        }
    }
}

impl fmt::Debug for ServeOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("ServeOptions")
            .field("listen", &self.listen)
            .field("hosts", &self.hosts)
            .finish_non_exhaustive()
    }
}
