use std::{
    collections::BTreeMap,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use axum::{Router, extract::DefaultBodyLimit, middleware::from_fn_with_state, routing::get};
use engram_agent::plumbing::Host;
use engram_loop::Options;
use tokio::sync::Semaphore;

use crate::{
    Accounts, WebError, Webhook, api, error::Refusal, guard, pages, runs::Runs, secret,
    sessions::Sessions, upkeep,
};

/// How to serve.
#[derive(Clone)]
#[non_exhaustive]
pub struct ServeOptions {
    /// Opens the memory.
    pub memory: Options,
    /// Where to listen. Without accounts, this must be a loopback address.
    pub listen: SocketAddr,
    /// The names by which the server is reached, beside those of loopback and the address that it listens on.
    pub hosts: Vec<String>,
    /// How often a shared instance rebases and pushes its git-backed domains.
    pub git_interval: Duration,
    /// How long a remote run's lease lasts unless it is renewed.
    pub lease: Duration,
    /// Whom to call when a domain with `webhook: on` has work for the reflect loop.
    pub webhook: Option<Webhook>,
    /// Set this to have the server finish its requests and end.
    pub stop: Arc<AtomicBool>,
}

impl ServeOptions {
    /// On 127.0.0.1:7437, with a minute for git and for the lease.
    pub fn new(memory: Options) -> Self {
        let (listen, minute) = ((Ipv4Addr::LOCALHOST, 7437).into(), Duration::from_secs(60));
        Self {
            memory,
            listen,
            hosts: Vec::new(),
            git_interval: minute,
            lease: minute,
            webhook: None,
            stop: Arc::default(),
        }
    }
}

/// A server that has its socket. It is a shared instance if there are accounts when it is bound.
pub struct Server {
    app: Arc<App>,
    listener: TcpListener,
    link: String,
}

pub(crate) struct App {
    pub(crate) options: ServeOptions,
    pub(crate) is_shared: bool,
    pub(crate) host: Host,
    pub(crate) sessions: Mutex<Sessions>,
    pub(crate) runs: Runs,
    /// By domain and kind: why git or the webhook last failed.
    pub(crate) troubles: Mutex<BTreeMap<(String, &'static str), String>>,
    /// Requests take turns in the order in which they came, so that none starves on a lock.
    pub(crate) turns: Semaphore,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl App {
    pub(crate) fn accounts(&self) -> Result<Accounts, WebError> {
        Accounts::load(&self.options.memory.home)
    }

    pub(crate) fn is_stopping(&self) -> bool {
        self.options.stop.load(Ordering::Relaxed)
    }

    /// Runs work that reads files or computes, off the threads that serve connections.
    pub(crate) async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T, Refusal> + Send + 'static,
    ) -> Result<T, Refusal> {
        let _turn = self.turns.acquire().await;
        tokio::task::spawn_blocking(work)
            .await
            .map_err(Refusal::failed)?
    }
}

impl Server {
    /// Opens the memory and the socket.
    pub fn bind(mut options: ServeOptions) -> Result<Self, WebError> {
        let (is_shared, address) = (
            !Accounts::load(&options.memory.home)?.is_empty(),
            options.listen,
        );
        if !is_shared && !address.ip().is_loopback() {
            return Err(WebError::Invalid(
                "with no accounts the server listens only on loopback; add one with `engram users add NAME`"
                    .into(),
            ));
        }
        options.webhook.iter().try_for_each(Webhook::check)?;
        options.memory.commit_in_git = is_shared;
        let host = Host::new(options.memory.clone());
        host.memory()?;
        let failed = |source| WebError::Listen { address, source };
        let listener = TcpListener::bind(address).map_err(failed)?;
        options.listen = listener
            .set_nonblocking(true)
            .and_then(|()| listener.local_addr())
            .map_err(failed)?;
        let mut sessions = Sessions::default();
        sessions.code = (!is_shared).then(secret::random);
        let shown = if address.ip().is_unspecified() {
            (Ipv4Addr::LOCALHOST, options.listen.port()).into()
        } else {
            options.listen
        };
        let link = format!(
            "http://{shown}/{}",
            sessions
                .code
                .as_ref()
                .map_or(String::new(), |code| format!("sign-in?code={code}"))
        );
        let turns = Semaphore::new(2 * std::thread::available_parallelism().map_or(2, usize::from));
        let app = App {
            options,
            is_shared,
            host,
            sessions: sessions.into(),
            runs: Runs::default(),
            troubles: Mutex::default(),
            turns,
        };
        Ok(Self {
            app: Arc::new(app),
            listener,
            link,
        })
    }

    /// The address that it listens on.
    pub fn address(&self) -> SocketAddr {
        self.app.options.listen
    }

    /// The link to open. With no accounts it carries a sign-in that works once.
    pub fn link(&self) -> &str {
        &self.link
    }

    /// Serves until [`ServeOptions::stop`] is set. Requests that are under way then get 20 seconds.
    pub fn run(self) -> Result<(), WebError> {
        let Self { app, listener, .. } = self;
        let router = Router::new()
            .merge(pages::routes().route_layer(from_fn_with_state(app.clone(), guard::person)))
            .merge(api::routes().route_layer(from_fn_with_state(app.clone(), guard::bearer)))
            .route(
                "/sign-in",
                get(pages::sign_in::with_code).post(pages::sign_in::with_password),
            )
            .route("/health", get(async || "ok\n"))
            .layer(DefaultBodyLimit::max(guard::BODY_LIMIT))
            .layer(from_fn_with_state(app.clone(), guard::every_request))
            .with_state(app.clone());
        let stopped = |app: Arc<App>, grace| async move {
            while !app.is_stopping() {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
            tokio::time::sleep(Duration::from_secs(grace)).await;
        };
        let serve = async {
            let service = router.into_make_service_with_connect_info::<SocketAddr>();
            let serving = axum::serve(tokio::net::TcpListener::from_std(listener)?, service)
                .with_graceful_shutdown(stopped(app.clone(), 0));
            tokio::select! { served = serving => served, () = stopped(app.clone(), 20) => Ok(()) }
        };
        let served = std::thread::scope(|scope| {
            scope.spawn(|| upkeep::exchange(&app));
            scope.spawn(|| upkeep::call_runner(&app));
            let served = tokio::runtime::Runtime::new().and_then(|runtime| runtime.block_on(serve));
            app.options.stop.store(true, Ordering::Relaxed);
            served
        });
        app.runs.wait();
        served.map_err(|source| WebError::Listen {
            address: app.options.listen,
            source,
        })
    }
}
