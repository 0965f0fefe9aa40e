//! The commands that register folders as domains: `init` and `domain`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::{Args, Subcommand};
use engram_loop::{Config, Error, Home, Registration};
use engram_model::{Manifest, text::decode};
use serde_json::json;

use super::{config::show_change, writing::WriteOptions};
use crate::{
    failure::{Failure, Outcome},
    global::{DATABASE_VARIABLE, Global, variable},
    output::{
        self,
        Style::{Bold, Plain, Yellow},
    },
};

#[derive(Args)]
pub(crate) struct Init {
    /// The folder [default: `engrams` in this repository, as the project's own domain]
    dir: Option<PathBuf>,
    /// The domain's name; else the folder's or the repository's
    #[arg(long)]
    name: Option<String>,
}

impl Init {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let options = global.options()?;
        let actor = options.actor(&Config::load(&options.home)?);
        let name = self.name.as_deref();
        if let Some(folder) = &self.dir {
            let (domain, diff) = Config::init(&options.home, folder, name, &actor, global.dry_run)?;
            return show_registration(global, &domain, &diff);
        }
        let here = std::env::current_dir()?;
        let (domain, diff) =
            Config::init_project(&options.home, &here, name, &actor, global.dry_run)?;
        let message = format!(
            "{} is the domain {}, for work in this project. Commit it with the code. Next, \
             `engram install` connects your coding agent.",
            domain.root.display(),
            domain.name
        );
        let value = json!({ "name": domain.name, "root": domain.root, "diff": diff });
        show_change(global, &value, &diff, &message)
    }
}

#[derive(Subcommand)]
pub(crate) enum Domain {
    /// Register a folder and write nothing into it, or clone a git repository and register that
    Add {
        /// The folder, or the repository's URL
        #[arg(value_name = "DIR|URL")]
        source: PathBuf,
        /// The domain's name; else the folder's
        #[arg(long)]
        name: Option<String>,
        /// Where to put the clone [default: in engram's data folder]
        #[arg(long, value_name = "DIR")]
        into: Option<PathBuf>,
    },
    /// List the registered domains
    List,
    /// Print the MANIFEST.md of --domain, or replace it
    Manifest {
        /// Replace it by this file
        #[arg(long, value_name = "FILE")]
        from: Option<PathBuf>,
        /// List the keys that a manifest can have
        #[arg(long, conflicts_with = "from")]
        keys: bool,
    },
    /// Take a domain off the list; its files stay
    Remove {
        /// The domain's name
        name: String,
    },
}

impl Domain {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let home = global.options()?.home;
        match self {
            Self::Add { source, name, into }
                if into.is_some() || Config::is_repository_url(&source) =>
            {
                output::announce("cloning the repository");
                let url = source.to_string_lossy();
                let (domains, diff) = Config::join(
                    &home,
                    &url,
                    into.as_deref(),
                    name.as_deref(),
                    global.dry_run,
                )?;
                show_joined(global, &domains, &diff)
            }
            Self::Add { source, name, .. } => {
                let (domain, diff) = Config::update(&home, global.dry_run, |config| {
                    config.add_domain(&source, name.as_deref())
                })?;
                show_registration(global, &domain, &diff)
            }
            Self::List => list(global, &home),
            Self::Manifest { keys: true, .. } => list_manifest_keys(global),
            Self::Manifest {
                from: Some(file), ..
            } => replace_manifest(global, &file),
            Self::Manifest { from: None, .. } => global.show_block(
                "manifest",
                &global.open()?.manifest_text(global.one_domain()?)?,
            ),
            Self::Remove { name } => {
                let ((), diff) =
                    Config::update(&home, global.dry_run, |config| config.remove_domain(&name))?;
                let message = match variable(DATABASE_VARIABLE) {
                    Some(_) => format!(
                        "{name} is off the list; its files stay, and `engram database export` writes them."
                    ),
                    None => format!("{name} is off the list; its files stay."),
                };
                show_change(
                    global,
                    &json!({ "name": name, "diff": diff }),
                    &diff,
                    &message,
                )
            }
        }
    }
}

fn list_manifest_keys(global: &Global) -> Outcome {
    global.show(&json!({ "keys": Manifest::KEYS }), |text| {
        for key in Manifest::KEYS {
            text.put(Bold, format!("{:<22}", key.key));
            text.line(Plain, format!("{} [default: {}]", key.about, key.default));
        }
    })
}

fn replace_manifest(global: &Global, file: &Path) -> Outcome {
    let bytes = fs::read(file).map_err(|error| {
        Failure::usage(format!(
            "{} can't be read: {error}; name the new manifest",
            file.display()
        ))
    })?;
    let domain = global.one_domain()?;
    WriteOptions::default().apply(global, |writer| {
        writer.replace_manifest(domain, &decode(&bytes))
    })
}

fn list(global: &Global, home: &Home) -> Outcome {
    let domains = Config::load(home)?.domains();
    global.show(&json!({ "domains": domains }), |text| {
        if domains.is_empty() {
            output::note(Error::NoDomains);
        }
        for domain in &domains {
            text.put(Bold, format!("{:<16} ", domain.name));
            text.put(Plain, domain.root.display());
            if !domain.exists {
                text.put(Yellow, " (missing)");
            }
            text.end_line();
        }
    })
}

fn show_joined(global: &Global, domains: &[Registration], diff: &str) -> Outcome {
    let sentences = domains
        .iter()
        .map(|domain| format!("{} ", introduce(domain)));
    let message = sentences.collect::<String>() + "`engram share` keeps it in step with the team.";
    let first = domains.first();
    let value = json!({
        "name": first.map(|domain| &domain.name),
        "root": first.map(|domain| &domain.root),
        "domains": domains,
        "diff": diff,
    });
    show_change(global, &value, diff, &message)
}

fn show_registration(global: &Global, domain: &Registration, diff: &str) -> Outcome {
    let message = format!(
        "{} To tell agents when to use it, list that under `## When to Use` in a MANIFEST.md there.",
        introduce(domain)
    );
    let value = json!({ "name": domain.name, "root": domain.root, "diff": diff });
    show_change(global, &value, diff, &message)
}

fn introduce(domain: &Registration) -> String {
    let name = &domain.name;
    match variable(DATABASE_VARIABLE) {
        Some(_) => {
            format!("The domain {name} is copied into the database, and is read only from there.")
        }
        None => format!("{} is the domain {name}.", domain.root.display()),
    }
}
