//! A PostgreSQL of the benchmark's own, with the default settings, on a free loopback port.
//!
//! It takes the programs from `pg_config --bindir`.

use std::{fs, path::PathBuf, process::Command};

use tempfile::TempDir;

use super::{
    process::{TICKS_PER_SECOND, processor_ticks, run_to_success},
    server::free_address,
};
use crate::Outcome;

/// PostgreSQL refuses to run as root, who then runs it as this user.
const UNPRIVILEGED_USER: &str = "postgres";

pub(crate) struct Postgres {
    pub(crate) url: String,
    folder: TempDir,
    programs: PathBuf,
    is_root: bool,
    options: String,
}

impl Postgres {
    pub(crate) fn start() -> Outcome<Self> {
        let address = free_address()?;
        let database = Self {
            url: format!("postgres://engram@{address}/postgres"),
            folder: tempfile::tempdir()?,
            programs: run_to_success(Command::new("pg_config").arg("--bindir"))?.into(),
            is_root: run_to_success(Command::new("id").arg("-u"))? == "0",
            options: format!("-h {} -p {} -k ''", address.ip(), address.port()),
        };
        if database.is_root {
            run_to_success(
                Command::new("chown")
                    .arg(UNPRIVILEGED_USER)
                    .arg(database.folder.path()),
            )?;
        }
        database.run(
            "initdb",
            &["--no-sync", "--username", "engram", "--auth", "trust"],
        )?;
        database.launch()?;
        Ok(database)
    }

    /// Ends the server as a crash would, and waits until it has recovered.
    pub(crate) fn crash_and_restart(&self) -> Outcome {
        self.halt()?;
        self.launch()
    }

    /// Returns the processor time of all of the server's processes, also of those that have ended.
    pub(crate) fn processor_seconds(&self) -> f64 {
        let file =
            fs::read_to_string(self.folder.path().join("data/postmaster.pid")).unwrap_or_default();
        let parent = file.lines().next().unwrap_or_default();
        let children = fs::read_to_string(format!("/proc/{parent}/task/{parent}/children"))
            .unwrap_or_default();
        let ticks: u64 = children
            .split_whitespace()
            .chain([parent])
            .map(processor_ticks)
            .sum();
        ticks as f64 / TICKS_PER_SECOND
    }

    fn launch(&self) -> Outcome {
        self.run(
            "pg_ctl",
            &["start", "--log", "log", "--options", &self.options],
        )
    }

    fn halt(&self) -> Outcome {
        self.run("pg_ctl", &["stop", "--mode", "immediate"])
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Outcome {
        let program = self.programs.join(program);
        let mut command = Command::new(&program);
        if self.is_root {
            command = Command::new("runuser");
            command
                .args(["--user", UNPRIVILEGED_USER, "--"])
                .arg(program);
        }
        command.args(arguments).args(["--pgdata", "data"]);
        run_to_success(command.current_dir(self.folder.path()))?;
        Ok(())
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        if let Err(error) = self.halt() {
            eprintln!("warning: PostgreSQL may be left running: {error}");
        }
    }
}
