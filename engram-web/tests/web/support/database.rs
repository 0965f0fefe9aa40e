//! A database of a test's own, and a connection to it that the test can cut.

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    process::Command,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use url::Url;

/// Names a PostgreSQL in which the tests may create databases. With it, every site that is not tied
/// to files is served from one.
pub(super) const SERVER_VARIABLE: &str = "ENGRAM_TEST_DATABASE_URL";
const BUFFER_BYTES: usize = 64 << 10;
const STALL_POLL_INTERVAL: Duration = Duration::from_millis(10);

/// An empty database, which is dropped with this.
pub(crate) struct Database {
    pub(crate) url: String,
    server_url: String,
    name: String,
}

impl Database {
    pub(crate) fn create() -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let server_url = std::env::var(SERVER_VARIABLE)
            .unwrap_or_else(|_| panic!("set {SERVER_VARIABLE}, or run .ci/postgres"));
        let name = format!(
            "engram_test_{}_{}",
            std::process::id(),
            COUNT.fetch_add(1, Ordering::Relaxed)
        );
        run_sql(&server_url, &format!("CREATE DATABASE {name}"));
        let mut url = Url::parse(&server_url).unwrap();
        url.set_path(&name);
        Self {
            url: url.into(),
            server_url,
            name,
        }
    }

    /// Runs SQL, and returns the values that it gives.
    pub(crate) fn sql(&self, statement: &str) -> String {
        run_sql(&self.url, statement)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let statement = format!("DROP DATABASE {} WITH (FORCE)", self.name);
        Command::new("psql")
            .args([&self.server_url, "--no-psqlrc", "--command", &statement])
            .output()
            .ok();
    }
}

fn run_sql(url: &str, statement: &str) -> String {
    let output = Command::new("psql")
        .args([
            url,
            "--no-psqlrc",
            "--quiet",
            "--no-align",
            "--tuples-only",
            "--command",
            statement,
        ])
        .output()
        .unwrap();
    assert!(output.status.success(), "{statement}: {output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// Carries one server's connections to its database.
pub(crate) struct Cable {
    /// The database's URL by way of this cable.
    pub(crate) url: String,
    state: Arc<Mutex<CableState>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum CableState {
    Whole,
    /// Every connection is closed, as when the database is down.
    Cut,
    /// Nothing arrives until the cable is whole again, as when a machine is paused.
    Stalled,
    /// The next large message reaches the database, and its answer is lost.
    LosingAnAnswer {
        after_bytes: usize,
    },
}

impl Cable {
    pub(crate) fn to(database: &Database) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mut url = Url::parse(&database.url).unwrap();
        let target = url.socket_addrs(|| Some(5432)).unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port()))
            .unwrap();
        let state = Arc::new(Mutex::new(CableState::Whole));
        let shared_state = state.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let server = TcpStream::connect(&target[..]).unwrap();
                carry(&client, &server, &shared_state);
                carry(&server, &client, &shared_state);
            }
        });
        Self {
            url: url.into(),
            state,
        }
    }

    pub(crate) fn set(&self, state: CableState) {
        *self.state.lock().unwrap() = state;
    }

    pub(crate) fn is_whole(&self) -> bool {
        *self.state.lock().unwrap() == CableState::Whole
    }
}

/// Passes bytes in one direction, on a thread of its own.
fn carry(from: &TcpStream, to: &TcpStream, state: &Arc<Mutex<CableState>>) {
    let mut from = from.try_clone().unwrap();
    let mut to = to.try_clone().unwrap();
    to.set_nodelay(true).unwrap();
    let state = state.clone();
    std::thread::spawn(move || {
        let mut buffer = vec![0; BUFFER_BYTES];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            while *state.lock().unwrap() == CableState::Stalled {
                std::thread::sleep(STALL_POLL_INTERVAL);
            }
            let mut state = state.lock().unwrap();
            match *state {
                CableState::Cut => break,
                CableState::LosingAnAnswer { after_bytes } if length >= after_bytes => {
                    *state = CableState::Whole;
                    from.shutdown(Shutdown::Write).ok();
                }
                _ => {}
            }
            drop(state);
            if to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        to.shutdown(Shutdown::Write).ok();
    });
}
