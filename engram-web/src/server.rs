//! Starts a server and stops it.

use std::{
    fmt, io,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    sync::{Arc, atomic::Ordering},
};

use engram_loop::{Config, plumbing::Host};

use crate::{
    accounts::Accounts, app::App, connections, error::WebError, github, options::ServeOptions,
    relay, router, secret, upkeep,
};

/// A server that has its socket. It is a shared instance if, when it is bound, there are accounts or
/// people can sign in with GitHub.
pub struct Server {
    app: Arc<App>,
    listener: TcpListener,
    link: String,
}

impl Server {
    /// Opens the memory and the socket.
    pub fn bind(mut options: ServeOptions) -> Result<Self, WebError> {
        let home = &options.memory.home;
        if let Some(replica) = home.data_dir().replica() {
            replica.verify()?;
        }
        let config = Config::load(home)?;
        let has_github = config.github().client_id.is_some();
        if has_github {
            github::app_with_secret(&config)?;
        }
        let is_shared = has_github || !Accounts::load(home)?.is_empty();
        options.hosts.extend(config.public_url().map(str::to_owned));
        let address = options.listen;
        if !is_shared && !address.ip().is_loopback() {
            return Err(WebError::Invalid(
                "with no accounts the server listens only on loopback; \
                 add one with `engram users add NAME`"
                    .into(),
            ));
        }
        if options.max_connections == 0 {
            return Err(WebError::Invalid(
                "a server needs at least one connection; raise max_connections".into(),
            ));
        }
        if let Some(webhook) = &options.webhook {
            webhook.validate()?;
        }

        options.memory.commit_in_git = is_shared;
        let host = Host::new(options.memory.clone());
        // Open the memory here, so that a broken config stops the start and not the first request.
        host.memory()?;

        let cannot_listen = |source| WebError::Listen { address, source };
        let listener = TcpListener::bind(address).map_err(cannot_listen)?;
        listener.set_nonblocking(true).map_err(cannot_listen)?;
        options.listen = listener.local_addr().map_err(cannot_listen)?;

        let sign_in_code = (!is_shared).then(secret::random);
        let link = link_to(options.listen, sign_in_code.as_deref());
        let app = App::new(options, is_shared, host, sign_in_code);
        Ok(Self {
            app: Arc::new(app),
            listener,
            link,
        })
    }

    /// Returns the address that the server listens on.
    pub fn address(&self) -> SocketAddr {
        self.app.options.listen
    }

    /// Returns the link to open. With no accounts it carries a sign-in code that works once.
    pub fn link(&self) -> &str {
        &self.link
    }

    /// Serves until [`ServeOptions::stop`] is set. Requests that are under way then get 20 seconds.
    pub fn run(self) -> Result<(), WebError> {
        let Self { app, listener, .. } = self;
        let served = std::thread::scope(|scope| {
            scope.spawn(|| upkeep::exchange_with_git(&app));
            scope.spawn(|| upkeep::call_webhook(&app));
            scope.spawn(|| github::follow_rights(&app));
            let served = serve(&app, listener);
            // Serving can also end with an error, and the threads above must stop then too.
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

/// Leaves out the link, which can hold the sign-in code.
impl fmt::Debug for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Server")
            .field("address", &self.address())
            .finish_non_exhaustive()
    }
}

/// Returns the link that a browser on this machine can open.
fn link_to(mut address: SocketAddr, sign_in_code: Option<&str>) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    match sign_in_code {
        Some(code) => format!("http://{address}/sign-in?code={code}"),
        None => format!("http://{address}/"),
    }
}

fn serve(app: &Arc<App>, listener: TcpListener) -> io::Result<()> {
    tokio::runtime::Runtime::new()?.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let site = router::router(app);
        tokio::spawn(relay::answer_passed_requests(app.clone(), site.clone()));
        connections::serve(app, listener, site).await;
        Ok(())
    })
}
