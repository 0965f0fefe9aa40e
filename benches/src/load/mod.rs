//! Many clients that call MCP on loopback: on one server, or on three that share a database.

mod clients;
mod failover;
mod report;
mod runners;

use std::{
    fs,
    num::NonZeroUsize,
    path::{Path, PathBuf},
    time::Instant,
};

use clap::Args;
use engram_index::Model;

use self::{
    clients::{Answer, Clients, Endpoint, TALLY_FILE},
    report::{Figure, Report, print_table},
};
use crate::{
    Outcome,
    corpus::Corpus,
    harness::{
        Binaries, HttpServer, Instance, Postgres, give_synthetic_vectors, share_synthetic_vectors,
    },
    setup,
};

const ACCOUNT: &str = "load";

#[derive(Args)]
pub(crate) struct Load {
    /// A folder of notes to draw sentences from
    #[arg(long, default_value = "docs")]
    text: PathBuf,
    /// How many notes
    #[arg(long, default_value = "10000")]
    notes: NonZeroUsize,
    /// Measure a server on a PostgreSQL of its own, beside one on files
    #[arg(long, conflicts_with_all = ["beside", "failover"])]
    postgres: bool,
    /// Call three servers behind nginx, while they are killed and paused and their database restarts
    #[arg(long, conflicts_with = "beside")]
    failover: bool,
    #[command(flatten)]
    clients: Clients,
    #[command(flatten)]
    binaries: Binaries,
}

/// What a load test starts from.
struct Stage<'a> {
    clients: &'a Clients,
    corpus: Corpus,
    scratch: &'a Path,
}

impl Load {
    pub(crate) fn run(self) -> Outcome {
        let programs = self.binaries.programs()?;
        let models = setup::fetch(&Model::DEFAULT)?;
        let scratch = tempfile::tempdir()?;
        let stage = Stage {
            clients: &self.clients,
            corpus: Corpus::new(&self.text, self.notes.get())?,
            scratch: scratch.path(),
        };
        let instances = Instance::one_for_each(&programs, scratch.path(), Some(&models))?;
        for instance in &instances {
            stage.corpus.write(&instance.root)?;
            fs::write(instance.root.join(TALLY_FILE), "# Tally\n")?;
        }
        println!(
            "{} notes, {} clients, {} s\n",
            self.notes, self.clients.count, self.clients.seconds
        );
        if self.failover {
            return failover::run(&stage, &instances[0]);
        }

        give_synthetic_vectors(&instances)?;
        let mut reports = Vec::new();
        for (name, instance) in ["engram", "beside"].into_iter().zip(&instances) {
            let token = add_account(instance)?;
            if self.postgres {
                reports.push(("on PostgreSQL", stage.load_on_database(instance, &token)?));
            }
            let name = if self.postgres { "on files" } else { name };
            reports.push((name, stage.load_on_files(instance, &token)?));
        }
        print_table(&reports);
        if !reports.iter().all(|(_, report)| report.is_clean()) {
            return Err("the run was not clean".into());
        }
        Ok(())
    }
}

impl Stage<'_> {
    fn load_on_files(&self, instance: &Instance, token: &str) -> Outcome<Report> {
        let server = start_warm(instance)?;
        self.load(server, token, || Ok(instance.root.clone()))
    }

    fn load_on_database(&self, source: &Instance, token: &str) -> Outcome<Report> {
        let database = Postgres::start()?;
        let instance = self.move_into(&database, source)?;
        let server = start_warm(&instance)?;
        let seconds_before = database.processor_seconds();
        let mut seconds_after = 0.0;
        let mut report = self.load(server, token, || {
            seconds_after = database.processor_seconds();
            self.export(&instance)
        })?;
        let seconds_per_call =
            (seconds_after - seconds_before) / report.count(Answer::Acknowledged) as f64;
        let servers_per_core = 1.0 / (seconds_per_call * report.rate());
        report.further.extend([
            Figure::new(
                "the database's processor time for a call, ms",
                seconds_per_call * 1000.0,
                2,
            ),
            Figure::new(
                "such servers for each core of the database",
                servers_per_core,
                1,
            ),
        ]);
        Ok(report)
    }

    /// Calls a server and kills it, since an acknowledged write must outlast that. The writes are
    /// looked for in the folder that `notes` then returns.
    fn load(
        &self,
        mut server: HttpServer,
        token: &str,
        notes: impl FnOnce() -> Outcome<PathBuf>,
    ) -> Outcome<Report> {
        let endpoint = Endpoint {
            origin: server.url(""),
            token: token.to_owned(),
        };
        let started = Instant::now();
        let calls = self.clients.run(&endpoint, &self.corpus);
        let seconds = started.elapsed().as_secs_f64();
        let peak_megabytes = server.process.peak_megabytes();
        server.process.kill()?;

        let mut report = Report::new(calls, seconds, &notes()?);
        report
            .further
            .push(Figure::new("peak MB", peak_megabytes as f64, 0));
        Ok(report)
    }

    /// Copies `source` into the database, and returns an instance on that with an empty disk.
    fn move_into(&self, database: &Postgres, source: &Instance) -> Outcome<Instance> {
        source.import_into(&database.url)?;
        let instance = source.on_database(&database.url, &self.scratch.join("first"))?;
        share_synthetic_vectors(&database.url, &self.scratch.join("embedder"))?;
        Ok(instance)
    }

    /// Exports the database of `instance`, and returns the folder of the notes.
    fn export(&self, instance: &Instance) -> Outcome<PathBuf> {
        let folder = self.scratch.join("export");
        instance.run(&["database", "export", &folder.to_string_lossy()])?;
        Ok(folder.join("domains").join(Instance::DOMAIN))
    }
}

/// Adds the account that the clients use, and returns its token.
fn add_account(instance: &Instance) -> Outcome<String> {
    let account = instance.run(&["users", "add", ACCOUNT, "--agent"])?;
    let token = account["token"]
        .as_str()
        .ok_or("the account has no token")?;
    instance.run(&["users", "grant", ACCOUNT, Instance::DOMAIN, "curate"])?;
    Ok(token.to_owned())
}

/// Starts a server that has nothing left to index or to embed.
fn start_warm(instance: &Instance) -> Outcome<HttpServer> {
    instance.run(&["sync"])?;
    instance.run(&["search", "warm"])?;
    let server = HttpServer::start(instance)?;
    server.process.wait_until_idle();
    Ok(server)
}
