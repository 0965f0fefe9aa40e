//! The `config` commands.

use clap::Subcommand;
use engram_loop::{Config, Home, Memory, Setting};
use serde_json::{Value, json};

use crate::{
    failure::{Failure, Outcome},
    global::Global,
    output::{
        self,
        Style::{Bold, Dim, Plain},
    },
};

#[derive(Subcommand)]
pub(crate) enum ConfigCommand {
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

impl ConfigCommand {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let home = global.options()?.home;
        match self {
            Self::Get { key } => {
                let setting = Config::load(&home)?.get(&key)?;
                global.show_line(&setting, setting.value.as_deref().unwrap_or_default())
            }
            Self::Set { key, value } => set(global, &home, &key, &value),
            Self::List => list(global, &home),
        }
    }
}

fn set(global: &Global, home: &Home, key: &str, value: &str) -> Outcome {
    let (setting, diff) = Config::update(home, global.dry_run, |config| {
        config.set(key, value)?;
        config.get(key)
    })?;
    if setting.key.starts_with("embedding.") && !global.dry_run {
        note_embedder_problem(global)?;
    }
    let value = json!({ "key": setting.key, "value": setting.value, "diff": diff });
    show_change(global, &value, &diff, &assignment(&setting))
}

/// Says at once if the configured embedder can't work, without downloading anything.
fn note_embedder_problem(global: &Global) -> Result<(), Failure> {
    let mut options = global.options()?;
    options.offline = true;
    if let Some(problem) = Memory::open(options)?.embedder_problem() {
        output::note(problem);
    }
    Ok(())
}

fn list(global: &Global, home: &Home) -> Outcome {
    let settings = Config::load(home)?.list();
    global.show(
        &json!({ "file": home.config, "settings": settings }),
        |text| {
            text.line(Dim, format!("# {}", home.config.display()));
            for setting in &settings {
                let style = if setting.set { Bold } else { Plain };
                text.put(style, format!("{:<32}", assignment(setting)));
                text.line(Dim, format!("  # {}", setting.about));
            }
        },
    )
}

/// Returns `KEY = VALUE`.
fn assignment(setting: &Setting) -> String {
    format!(
        "{} = {}",
        setting.key,
        setting.value.as_deref().unwrap_or_default()
    )
}

/// Reports a change to the config: as `value` in JSON, as `diff` in a dry run, and else as
/// `message`.
pub(super) fn show_change(global: &Global, value: &Value, diff: &str, message: &str) -> Outcome {
    if global.dry_run {
        global.show(value, |text| text.diff(diff))
    } else {
        global.show_line(value, message)
    }
}
