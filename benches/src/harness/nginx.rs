//! An nginx that spreads requests over some servers, as `deploy/nginx.conf` does.

use std::{
    fs,
    net::{SocketAddr, TcpStream},
    path::Path,
    process::Command,
    time::Instant,
};

use super::{
    process::{Limits, Process},
    server::free_address,
};
use crate::Outcome;

const START_LIMITS: Limits = Limits {
    seconds: 10,
    ..Limits::NONE
};

pub(crate) struct Nginx {
    pub(crate) address: SocketAddr,
    _process: Process,
}

impl Nginx {
    /// Starts nginx on a free loopback port, with its files in the new `folder`.
    pub(crate) fn start(servers: &[SocketAddr], folder: &Path) -> Outcome<Self> {
        let address = free_address()?;
        let upstream: String = servers
            .iter()
            .map(|server| format!("server {server} fail_timeout=2s; "))
            .collect();
        let config = format!(
            "daemon off; master_process off; pid pid; error_log errors;
            events {{ worker_connections 2048; }}
            http {{
                access_log off;
                client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi;
                uwsgi_temp_path uwsgi; scgi_temp_path scgi;
                upstream engram {{ least_conn; {upstream} }}
                server {{
                    listen {address};
                    location / {{ proxy_pass http://engram; proxy_set_header Host $http_host; }}
                }}
            }}"
        );
        fs::create_dir(folder)?;
        fs::write(folder.join("nginx.conf"), config)?;
        let mut command = Command::new("nginx");
        command
            .arg("-p")
            .arg(folder)
            .args(["-c", "nginx.conf", "-e", "errors"]);
        let mut process = Process::spawn(&mut command)
            .map_err(|error| format!("nginx can't be started: {error}"))?;
        let is_listening = || TcpStream::connect(address).is_ok();
        if let Err(stop) = process.watch(Instant::now(), START_LIMITS, is_listening)? {
            return Err(format!("nginx did not start: {stop}").into());
        }
        Ok(Self {
            address,
            _process: process,
        })
    }
}
