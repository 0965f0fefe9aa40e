//! Three servers behind nginx, which are killed and paused under load while their database restarts.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use engram_model::Checksum;
use walkdir::WalkDir;

use super::{
    Stage, add_account,
    clients::{CALL_TIMEOUT, Endpoint},
    report::{Figure, Report, print_table},
    runners::{self, Runs},
    start_warm,
};
use crate::{
    Outcome,
    harness::{HttpServer, Instance, Nginx, Postgres, http_client},
};

const SERVERS: usize = 3;
const RUNNERS: usize = 2;
/// The quiet time before each fault.
const FAULT_INTERVAL: Duration = Duration::from_secs(5);
/// This outlasts a lock's term, so the paused server wakes up to find its locks taken.
const PAUSE: Duration = Duration::from_secs(8);
/// The faults, which repeat in this order and go round the servers.
const FAULTS: [Fault; 4] = [
    Fault::Kill,
    Fault::Pause,
    Fault::CrashDatabase,
    Fault::Pause,
];

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Kill,
    Pause,
    CrashDatabase,
}

struct Cluster {
    instances: Vec<Instance>,
    servers: Vec<HttpServer>,
    database: Postgres,
}

/// Moves `source` into a database, and runs the test on that.
pub(super) fn run(stage: &Stage, source: &Instance) -> Outcome {
    runners::prepare(source)?;
    let token = add_account(source)?;
    let database = Postgres::start()?;
    let operator = stage.move_into(&database, source)?;
    let mut cluster = Cluster::start(database, source, stage.scratch)?;
    let addresses: Vec<_> = cluster
        .servers
        .iter()
        .map(|server| server.address)
        .collect();
    let nginx = Nginx::start(&addresses, &stage.scratch.join("nginx"))?;
    let endpoint = Endpoint {
        origin: format!("http://{}", nginx.address),
        token,
    };

    let started = Instant::now();
    let end = started + Duration::from_secs(stage.clients.seconds);
    let (calls, faults) = thread::scope(|scope| {
        let clients = scope.spawn(|| stage.clients.run(&endpoint, &stage.corpus));
        for _ in 0..RUNNERS {
            scope.spawn(|| runners::run_until(end, &endpoint, &operator));
        }
        let faults = cluster.disturb_until(end);
        (clients.join().expect("a client does not panic"), faults)
    });
    let seconds = started.elapsed().as_secs_f64();
    let faults = faults?;

    let copies = cluster.stop()?;
    let notes = stage.export(&operator)?;
    let expected = checksums_in(&notes)?;
    let mut differing = 0;
    for copy in &copies {
        differing += usize::from(checksums_in(copy)? != expected);
    }
    let runs = Runs::in_notes(&notes)?;
    let count_of = |wanted| faults.iter().filter(|fault| **fault == wanted).count();
    let mut report = Report::new(calls, seconds, &notes);
    report.further.extend([
        Figure::count("servers killed", count_of(Fault::Kill)),
        Figure::count("servers paused", count_of(Fault::Pause)),
        Figure::count("crashes of the database", count_of(Fault::CrashDatabase)),
        Figure::count("runs that wrote", runs.count),
        Figure::count("runs that overlapped", runs.overlaps),
        Figure::count("servers whose files differ from the database's", differing),
    ]);
    let is_sound = report.has_each_write_once() && runs.overlaps == 0 && differing == 0;
    print_table(&[("three servers", report)]);
    if !is_sound || runs.count == 0 {
        return Err("the run was not clean".into());
    }
    Ok(())
}

impl Cluster {
    fn start(database: Postgres, source: &Instance, scratch: &Path) -> Outcome<Self> {
        let mut instances = Vec::new();
        let mut servers = Vec::new();
        for number in 0..SERVERS {
            let instance =
                source.on_database(&database.url, &scratch.join(format!("server-{number}")))?;
            servers.push(start_warm(&instance)?);
            instances.push(instance);
        }
        Ok(Self {
            instances,
            servers,
            database,
        })
    }

    /// Causes one fault after another, mends each, and returns them.
    fn disturb_until(&mut self, end: Instant) -> Outcome<Vec<Fault>> {
        let mut faults = Vec::new();
        for fault in FAULTS.into_iter().cycle() {
            if Instant::now() + FAULT_INTERVAL >= end {
                break;
            }
            thread::sleep(FAULT_INTERVAL);
            let number = faults.len() % SERVERS;
            let server = &mut self.servers[number];
            match fault {
                Fault::Kill => {
                    server.process.kill()?;
                    *server = HttpServer::start_at(&self.instances[number], server.address)?;
                }
                Fault::Pause => server.process.pause_for(PAUSE)?,
                Fault::CrashDatabase => self.database.crash_and_restart()?,
            }
            faults.push(fault);
        }
        Ok(faults)
    }

    /// Has each server say that it is ready, kills it, and returns the folders of their notes.
    fn stop(&mut self) -> Outcome<Vec<PathBuf>> {
        let http = http_client(CALL_TIMEOUT);
        let mut copies = Vec::new();
        for (server, instance) in self.servers.iter_mut().zip(&self.instances) {
            if http.get(server.url("/ready")).call()?.status() != 200 {
                return Err(instance.explain("a server is not ready at the end").into());
            }
            server.process.kill()?;
            // A command would bring the copy up to date, so the folder is found by its layout.
            let database = only_entry(&instance.home.join("cache/database"))?;
            copies.push(only_entry(&database.join("copy/domains"))?);
        }
        Ok(copies)
    }
}

fn only_entry(folder: &Path) -> Outcome<PathBuf> {
    let entry = fs::read_dir(folder)?.next().ok_or("a server has no copy")?;
    Ok(entry?.path())
}

/// Returns the checksum of each markdown file under `root`, by its path.
fn checksums_in(root: &Path) -> Outcome<BTreeMap<PathBuf, Checksum>> {
    let mut checksums = BTreeMap::new();
    for entry in WalkDir::new(root) {
        let path = entry?.into_path();
        if path.extension().is_some_and(|extension| extension == "md") {
            let checksum = Checksum::of(&fs::read_to_string(&path)?);
            checksums.insert(path.strip_prefix(root)?.to_owned(), checksum);
        }
    }
    Ok(checksums)
}
