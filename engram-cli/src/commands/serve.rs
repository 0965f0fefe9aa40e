use std::{net::SocketAddr, process::ExitCode, time::Duration};

use clap::Args;
use engram_web::{ServeOptions, Server, Webhook};
use serde_json::json;

use crate::{
    Outcome,
    args::Global,
    output::{self, Style::Plain},
};

#[derive(Args)]
pub(crate) struct Serve {
    /// Where to listen; any but a loopback address takes accounts
    #[arg(long, default_value = "127.0.0.1:7437", value_name = "IP:PORT")]
    listen: SocketAddr,
    /// A further name by which the server is reached (repeatable)
    #[arg(long = "host", value_name = "NAME")]
    hosts: Vec<String>,
    /// How often a shared instance rebases and pushes
    #[arg(long, default_value = "60", value_name = "SECONDS")]
    git_interval: std::num::NonZeroU32,
    /// How long a remote run's lease lasts unless it is renewed
    #[arg(long, default_value = "60", value_name = "SECONDS")]
    lease: std::num::NonZeroU32,
    /// The runner to call for domains with `webhook: on`; its secret is in ENGRAM_WEBHOOK_SECRET
    #[arg(long, value_name = "URL")]
    webhook: Option<String>,
}

impl Serve {
    pub(super) fn run(self, global: &Global) -> Outcome {
        if global.dry_run {
            return Err(crate::Failure::Usage(
                "a server has no dry run; leave --dry-run out".into(),
            ));
        }
        let mut options = ServeOptions::new(global.options()?);
        (options.memory.domains, options.listen, options.hosts) =
            (global.domains.clone(), self.listen, self.hosts);
        [options.git_interval, options.lease] = [self.git_interval, self.lease]
            .map(|seconds| Duration::from_secs(seconds.get().into()));
        options.webhook = self.webhook.map(|url| {
            Webhook::new(
                url,
                std::env::var("ENGRAM_WEBHOOK_SECRET").unwrap_or_default(),
            )
        });
        super::stop_on_signal(&options.stop)?;
        let server = Server::bind(options)?;
        output::show(
            global,
            &json!({ "link": server.link(), "listen": server.address() }),
            |_, text| {
                text.line(Plain, format!("Open {}", server.link()));
            },
        )?;
        server.run()?;
        Ok(ExitCode::SUCCESS)
    }
}
