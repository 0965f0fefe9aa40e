use std::path::PathBuf;

use clap::{Args, Subcommand};
use engram_loop::{Config as File, MemoryStatus, Registration};
use engram_model::text::count;
use serde_json::json;

use crate::{
    Outcome,
    args::Global,
    output::{
        self,
        Style::{Bold, Dim, Plain, Yellow},
        Text,
    },
};

#[derive(Args)]
pub(crate) struct Init {
    /// The folder
    dir: PathBuf,
    /// The domain's name; else the folder's
    #[arg(long)]
    name: Option<String>,
}

#[derive(Subcommand)]
pub(crate) enum Domain {
    /// Register a folder, and write nothing into it
    Add(Init),
    /// List the registered domains
    List,
    /// Take a domain off the list; its files stay
    Remove {
        /// The domain's name
        name: String,
    },
}

#[derive(Subcommand)]
pub(crate) enum Config {
    /// Print a setting
    Get {
        /// Its name, as `engram config list` shows it
        key: String,
    },
    /// Change a setting; an empty value restores its default
    Set {
        /// Its name, as `engram config list` shows it
        key: String,
        /// The new value
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// List every setting
    List,
}

#[derive(Args)]
pub(crate) struct Sync {
    /// Index the text, and neither download nor embed
    #[arg(long)]
    text_only: bool,
}

impl Init {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let options = global.options()?;
        let actor = options.actor(&File::load(&options.home)?);
        let (domain, diff) = File::init(
            &options.home,
            &self.dir,
            self.name.as_deref(),
            &actor,
            global.dry_run,
        )?;
        registered(global, &domain, &diff)
    }
}

fn registered(global: &Global, domain: &Registration, diff: &str) -> Outcome {
    let message = format!(
        "{} is the domain {}. Say in its MANIFEST.md when an agent should use it.",
        domain.root.display(),
        domain.name
    );
    changed(
        global,
        json!({ "name": domain.name, "root": domain.root, "diff": diff }),
        diff,
        &message,
    )
}

fn changed(global: &Global, value: serde_json::Value, diff: &str, message: &str) -> Outcome {
    output::show(global, &value, |_, text| {
        if global.dry_run {
            text.diff(diff)
        } else {
            _ = text.line(Plain, message)
        }
    })
}

impl Domain {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let home = global.options()?.home;
        match self {
            Self::Add(Init { dir, name }) => {
                let (domain, diff) = File::update(&home, global.dry_run, |config| {
                    config.add_domain(&dir, name.as_deref())
                })?;
                registered(global, &domain, &diff)
            }
            Self::Remove { name } => {
                let ((), diff) =
                    File::update(&home, global.dry_run, |config| config.remove_domain(&name))?;
                changed(
                    global,
                    json!({ "name": name, "diff": diff }),
                    &diff,
                    &format!("{name} is off the list; its files stay."),
                )
            }
            Self::List => {
                let domains = File::load(&home)?.domains();
                output::show(global, &json!({ "domains": domains }), |_, text| {
                    for domain in &domains {
                        text.put(Bold, format!("{:<16} ", domain.name))
                            .put(Plain, domain.root.display());
                        text.line(Yellow, if domain.exists { "" } else { " (missing)" });
                    }
                    if domains.is_empty() {
                        output::say("note", &engram_loop::Error::NoDomains.to_string());
                    }
                })
            }
        }
    }
}

impl Config {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let home = global.options()?.home;
        match self {
            Self::Get { key } => {
                output::show(global, &File::load(&home)?.get(&key)?, |setting, text| {
                    text.line(Plain, setting.value.as_deref().unwrap_or_default());
                })
            }
            Self::Set { key, value } => {
                let (setting, diff) = File::update(&home, global.dry_run, |config| {
                    config.set(&key, &value).and_then(|()| config.get(&key))
                })?;
                if setting.key.starts_with("embedding.") && !global.dry_run {
                    let mut options = global.options()?;
                    options.offline = true;
                    output::notices(&Vec::from_iter(
                        engram_loop::Memory::open(options)?.embedder_problem(),
                    ));
                }
                let message = format!(
                    "{} = {}",
                    setting.key,
                    setting.value.as_deref().unwrap_or_default()
                );
                changed(
                    global,
                    json!({ "key": setting.key, "value": setting.value, "diff": diff }),
                    &diff,
                    &message,
                )
            }
            Self::List => {
                let settings = File::load(&home)?.list();
                output::show(
                    global,
                    &json!({ "file": home.config, "settings": settings }),
                    |_, text| {
                        text.line(Dim, format!("# {}", home.config.display()));
                        for setting in &settings {
                            let line = format!(
                                "{} = {}",
                                setting.key,
                                setting.value.as_deref().unwrap_or_default()
                            );
                            text.put(
                                if setting.set { Bold } else { Plain },
                                format!("{line:<32}"),
                            )
                            .line(Dim, format!("  # {}", setting.about));
                        }
                    },
                )
            }
        }
    }
}

impl Sync {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let memory = global.open()?;
        let status = if global.dry_run {
            memory.status(&global.domains)?
        } else {
            memory.sync(&global.domains, self.text_only)?
        };
        output::show(global, &status, domains)?;
        output::notices(&status.problems);
        Ok(std::process::ExitCode::SUCCESS)
    }
}

pub(super) fn status(global: &Global) -> Outcome {
    output::show(
        global,
        &global.open()?.status(&global.domains)?,
        |status, text| {
            domains(status, text);
            text.line(
                Plain,
                format!(
                    "model: {}{}",
                    status.model,
                    if status.model_ready {
                        ""
                    } else {
                        " (not ready)"
                    }
                ),
            );
            status
                .problems
                .iter()
                .for_each(|problem| _ = text.put(Yellow, "problem: ").line(Plain, problem));
        },
    )
}

fn domains(status: &MemoryStatus, text: &mut Text) {
    for domain in &status.domains {
        text.put(Bold, &domain.name).put(
            Plain,
            format!(
                ": {}, {}",
                count(domain.engrams, "engram"),
                count(domain.passages, "passage")
            ),
        );
        if domain.embedded > 0 {
            text.put(Plain, format!(", {} embedded now", domain.embedded));
        }
        if domain.vectors_pending > 0 {
            text.put(
                Yellow,
                format!(", {} pending", count(domain.vectors_pending, "vector")),
            );
        }
        text.line(Dim, format!("  {}", domain.root.display()));
    }
}
