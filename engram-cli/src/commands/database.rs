//! The `database` commands, which move an instance into PostgreSQL and out of it.

use std::path::PathBuf;

use clap::Subcommand;
use engram_loop::{Home, Memory};
use engram_model::text::count;

use crate::{
    failure::{Failure, Outcome},
    global::{DATABASE_VARIABLE, Global, variable},
    output::Style::{Plain, Yellow},
};

#[derive(Subcommand)]
pub(crate) enum Database {
    /// Copy this machine's settings, domains, accounts and records into the empty database
    Import,
    /// Write everything in the database to a folder, as plain markdown and a data folder
    Export {
        /// An empty or new folder, which then serves as ENGRAM_HOME
        dir: PathBuf,
    },
}

impl Database {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        if global.dry_run {
            return Err(Failure::usage(
                "this only copies, and has no dry run; leave --dry-run out",
            ));
        }
        let Some(url) = variable(DATABASE_VARIABLE) else {
            return Err(Failure::usage(format!(
                "set {DATABASE_VARIABLE} to postgres://USER:PASSWORD@HOST/DATABASE"
            )));
        };
        let (moved, next_step) = match self {
            Self::Import => {
                let mut options = global.options_for_files()?;
                // An instance serves its registered folders, whatever checkout this is run in.
                options.project = None;
                let next_step = format!(
                    "Start each server with {DATABASE_VARIABLE} set. The old files are no longer read."
                );
                (Memory::open(options)?.copy_to_database(&url)?, next_step)
            }
            Self::Export { dir } => {
                let next_step = format!(
                    "To use it, unset {DATABASE_VARIABLE} and set ENGRAM_HOME to {}.",
                    dir.display()
                );
                (Home::export_database(&url, &dir)?, next_step)
            }
        };
        global.show(&moved, |text| {
            for domain in &moved.domains {
                text.line(
                    Plain,
                    format!("{}: {}", domain.name, count(domain.files, "file")),
                );
            }
            text.line(
                Plain,
                format!(
                    "history, accounts and other records: {}",
                    count(moved.records, "file")
                ),
            );
            for reason in &moved.left_out {
                text.line(Yellow, format!("left out: {reason}"));
            }
            text.line(
                Plain,
                format!("Each file was read back and compared. {next_step}"),
            );
        })
    }
}
