//! The `serve` command.

use std::{net::SocketAddr, num::NonZeroU32, process::ExitCode, time::Duration};

use clap::Args;
use engram_web::{ServeOptions, Server, Webhook};
use serde_json::json;

use crate::{
    failure::{Failure, Outcome},
    global::Global,
    signals::stop_on_signal,
};

#[derive(Args)]
pub(crate) struct Serve {
    /// Where to listen; any but a loopback address takes accounts
    #[arg(long, default_value = "127.0.0.1:7437", value_name = "IP:PORT")]
    listen: SocketAddr,
    /// A further name by which the server is reached (repeatable)
    #[arg(long = "host", value_name = "NAME")]
    hosts: Vec<String>,
    /// How often a shared instance exchanges changes with git
    #[arg(long, default_value = "60", value_name = "SECONDS")]
    git_interval: NonZeroU32,
    /// How long a remote run's lease lasts unless it is renewed
    #[arg(long, default_value = "60", value_name = "SECONDS")]
    lease: NonZeroU32,
    /// The runner to call for domains with `webhook: on`; its secret is in ENGRAM_WEBHOOK_SECRET
    #[arg(long, value_name = "URL")]
    webhook: Option<String>,
}

impl Serve {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        if global.dry_run {
            return Err(Failure::usage(
                "a server has no dry run; leave --dry-run out",
            ));
        }
        let mut options = ServeOptions::new(global.options()?);
        options.memory.domains = global.domains.clone();
        options.listen = self.listen;
        options.hosts = self.hosts;
        options.git_interval = Duration::from_secs(self.git_interval.get().into());
        options.lease = Duration::from_secs(self.lease.get().into());
        if let Some(url) = self.webhook {
            let secret = std::env::var("ENGRAM_WEBHOOK_SECRET").unwrap_or_default();
            options.webhook = Some(Webhook::new(url, secret));
        }
        stop_on_signal(&options.stop)?;

        let server = Server::bind(options)?;
        let announcement = json!({ "link": server.link(), "listen": server.address() });
        global.show_line(&announcement, &format!("Open {}", server.link()))?;
        server.run()?;
        Ok(ExitCode::SUCCESS)
    }
}
