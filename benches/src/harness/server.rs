//! A running `engram serve` on a free loopback port, and a client for it.

use std::{
    io::{BufRead, BufReader},
    net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener},
    process::Stdio,
    time::Duration,
};

use serde::Deserialize;

use super::{instance::Instance, process::Process};
use crate::Outcome;

const ANY_PORT: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 0);

/// An HTTP server that the benchmark has started. No benchmark connects to any other.
pub(crate) struct HttpServer {
    pub(crate) process: Process,
    pub(crate) address: SocketAddr,
    /// The link that the server printed. With no accounts, it signs a visitor in.
    link: String,
}

/// What `engram serve --json` prints once it listens.
#[derive(Deserialize)]
struct Announcement {
    link: String,
    listen: SocketAddr,
}

impl HttpServer {
    pub(crate) fn start(instance: &Instance) -> Outcome<Self> {
        Self::start_at(instance, ANY_PORT)
    }

    pub(crate) fn start_at(instance: &Instance, address: SocketAddr) -> Outcome<Self> {
        let mut command =
            instance.command(&["serve", "--listen", &address.to_string(), "--json"])?;
        let mut process = Process::spawn(command.stdout(Stdio::piped()))?;
        let output = process.child.stdout.take().ok_or("stdout is no pipe")?;
        let mut line = String::new();
        BufReader::new(output).read_line(&mut line)?;
        let announcement: Announcement = serde_json::from_str(&line)
            .map_err(|_| instance.explain("the server did not start"))?;
        Ok(Self {
            process,
            address: announcement.listen,
            link: announcement.link,
        })
    }

    /// Returns the URL of `path`, which starts with a slash.
    pub(crate) fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// Signs in to a server that has no accounts, and returns the session's cookie.
    pub(crate) fn sign_in(&self, client: &ureq::Agent) -> Outcome<String> {
        let response = client.get(&self.link).call()?;
        let header = response.headers().get("set-cookie");
        let header = header.ok_or("the sign-in gave no cookie")?.to_str()?;
        let name_and_value = header.split(';').next().unwrap_or_default();
        Ok(name_and_value.to_owned())
    }
}

/// Returns a client that uses no proxy and follows no redirect, and so stays on loopback.
pub(crate) fn http_client(timeout: Duration) -> ureq::Agent {
    ureq::Agent::config_builder()
        .proxy(None)
        .max_redirects(0)
        .http_status_as_error(false)
        .timeout_global(Some(timeout))
        .build()
        .new_agent()
}

/// Returns a loopback address on which nothing listens.
pub(super) fn free_address() -> Outcome<SocketAddr> {
    Ok(TcpListener::bind(ANY_PORT)?.local_addr()?)
}
