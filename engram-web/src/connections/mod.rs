//! Accepts connections up to a limit, and closes those whose clients have gone quiet.
//!
//! A client can stall in three places, and each has a timeout. hyper times the wait for headers,
//! which includes the idle time between requests. `guard::body` times a body. [`SendTimeout`]
//! times an answer that nobody reads. Nothing times a handler, since a run can take minutes.

mod send_timeout;

use std::{
    net::SocketAddr,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use axum::{Router, extract::ConnectInfo, http::Request};
use hyper::{
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use send_timeout::SendTimeout;
use tokio::{
    net::{TcpListener, TcpStream},
    sync::{Notify, watch},
    task::JoinSet,
    time::{sleep, timeout},
};

use crate::app::App;

/// How long the requests that are under way may go on once the server is told to stop.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(20);
/// How long a connection is safe from being closed to make room. Without this, a burst of clients
/// would close each other's connections before their requests had arrived.
const MIN_CONNECTION_AGE: Duration = Duration::from_secs(1);
/// How long to wait for a connection that was asked to close, before asking the next.
const EVICTION_INTERVAL: Duration = Duration::from_millis(10);
/// How long to wait after `accept` has failed, as it does when no file descriptor is free.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);

/// Serves `router` until the server is told to stop and its requests have ended.
pub(crate) async fn serve(app: &Arc<App>, listener: TcpListener, router: Router) {
    let mut connections = Connections {
        app: app.clone(),
        router,
        tasks: JoinSet::new(),
        eviction: Arc::default(),
        shutdown: watch::Sender::new(false),
    };
    tokio::select! {
        () = connections.accept_forever(listener) => {}
        () = app.stopped() => {}
    }
    connections.close_all().await;
}

/// The open connections.
struct Connections {
    app: Arc<App>,
    router: Router,
    /// Each connection has one task.
    tasks: JoinSet<()>,
    /// Asks one connection to close. `Notify` wakes the task that has waited longest, which is
    /// that of the oldest connection.
    eviction: Arc<Notify>,
    /// Asks every connection to close.
    shutdown: watch::Sender<bool>,
}

impl Connections {
    async fn accept_forever(&mut self, listener: TcpListener) {
        loop {
            match listener.accept().await {
                Ok((stream, peer)) => {
                    self.make_room().await;
                    self.spawn(stream, peer);
                }
                Err(error) => {
                    tracing::warn!(%error, "a connection could not be accepted");
                    sleep(ACCEPT_RETRY_DELAY).await;
                }
            }
        }
    }

    /// Waits until one more connection is within the limit, and asks old ones to close meanwhile.
    async fn make_room(&mut self) {
        loop {
            while let Some(ended) = self.tasks.try_join_next() {
                log_panic(ended);
            }
            if self.tasks.len() < self.app.options.max_connections {
                return;
            }
            self.eviction.notify_one();
            if let Ok(Some(ended)) = timeout(EVICTION_INTERVAL, self.tasks.join_next()).await {
                log_panic(ended);
            }
        }
    }

    fn spawn(&mut self, stream: TcpStream, peer: SocketAddr) {
        let eviction = self.eviction.clone();
        let mut shutdown = self.shutdown.subscribe();
        let asked_to_close = async move {
            let evicted = async {
                sleep(MIN_CONNECTION_AGE).await;
                eviction.notified().await;
            };
            tokio::select! {
                () = evicted => {}
                _ = shutdown.changed() => {}
            }
        };
        let app = self.app.clone();
        let router = self.router.clone();
        self.tasks.spawn(async move {
            if let Err(error) = serve_connection(&app, router, stream, peer, asked_to_close).await {
                // Clients time out and hang up all the time, so this is no warning.
                tracing::debug!(%error, "a connection ended early");
            }
        });
    }

    async fn close_all(mut self) {
        self.shutdown.send_replace(true);
        let all_ended = async {
            while let Some(ended) = self.tasks.join_next().await {
                log_panic(ended);
            }
        };
        if timeout(SHUTDOWN_GRACE, all_ended).await.is_err() {
            tracing::warn!(
                count = self.tasks.len(),
                "requests were cut off by the shutdown"
            );
        }
    }
}

/// Answers the requests on one connection. Once `asked_to_close` is ready, it finishes the request
/// that is under way, if any, and closes.
async fn serve_connection(
    app: &App,
    router: Router,
    stream: TcpStream,
    peer: SocketAddr,
    asked_to_close: impl Future<Output = ()>,
) -> hyper::Result<()> {
    // An answer is written whole, so holding its last packet back would only delay it.
    if let Err(error) = stream.set_nodelay(true) {
        tracing::debug!(%error, "TCP_NODELAY could not be set");
    }
    let stream = TokioIo::new(SendTimeout::new(stream, app.options.send_timeout));

    let router = TowerToHyperService::new(router);
    let has_had_request = AtomicBool::new(false);
    let service = service_fn(|mut request: Request<Incoming>| {
        has_had_request.store(true, Ordering::Relaxed);
        request.extensions_mut().insert(ConnectInfo(peer));
        router.call(request)
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(app.options.header_timeout)
        .serve_connection(stream, service);
    let mut connection = pin!(connection);

    tokio::select! {
        // The connection goes first, so that a request that has already arrived is seen.
        biased;
        ended = connection.as_mut() => return ended,
        () = asked_to_close => {}
    }
    // hyper would wait for the rest of a first request's headers, so a client that sends one byte
    // could keep its place.
    if !has_had_request.load(Ordering::Relaxed) {
        return Ok(());
    }
    connection.as_mut().graceful_shutdown();
    connection.await
}

fn log_panic(ended: Result<(), tokio::task::JoinError>) {
    if ended.is_err() {
        tracing::error!("the task of a connection panicked");
    }
}
