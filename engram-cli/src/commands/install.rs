//! The commands that change a coding agent's settings: `install` and `uninstall`.

use std::{
    env,
    io::{self, IsTerminal},
    path::PathBuf,
};

use clap::Args;
use engram_agent::{Harness, InstallError, Installed, Installer};
use engram_loop::Config;
use serde_json::json;

use crate::{
    failure::{Failure, Outcome},
    global::{Global, Server},
    output::{self, Style::Plain},
};

#[derive(Args)]
pub(crate) struct Install {
    /// claude-code, codex, copilot, gemini, cursor or opencode [default: offer those that you have]
    agent: Option<Harness>,
    /// With no agent named, take each that you have without asking
    #[arg(long, short)]
    yes: bool,
    /// For this project folder, or the working one, and not for the user
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".")]
    project: Option<PathBuf>,
    #[command(flatten)]
    server: Server,
}

type Change = fn(&Installer) -> Result<Installed, InstallError>;

impl Install {
    pub(crate) fn install(self, global: &Global) -> Outcome {
        let remote = self.server.url_and_token_file()?;
        if remote.is_none() && !global.domains.is_empty() {
            let memory = global.open()?;
            for error in global
                .domains
                .iter()
                .filter_map(|name| memory.root(name).err())
            {
                output::warning(error);
            }
        }
        let key_variable = Config::load(&global.options()?.home)?
            .get("embedding.api_key_env")?
            .value;
        let mut installers = self.installers(global)?;
        for installer in &mut installers {
            installer.remote.clone_from(&remote);
            installer.secret_variables.extend(key_variable.clone());
        }
        self.apply(global, "install", &installers, Installer::install)
    }

    pub(crate) fn uninstall(self, global: &Global) -> Outcome {
        self.apply(
            global,
            "uninstall",
            &self.installers(global)?,
            Installer::uninstall,
        )
    }

    /// Returns an installer for the agent that is named, or else for each that the user has.
    fn installers(&self, global: &Global) -> Result<Vec<Installer>, Failure> {
        let mut installers = Vec::new();
        for harness in Harness::all() {
            let mut installer = installer_for(harness)?;
            let home_from_environment = env::var_os("ENGRAM_HOME").map(PathBuf::from);
            installer.home = global.home.clone().or(home_from_environment);
            installer.roots = global.roots.clone();
            installer.domains = global.domains.clone();
            installer.project = self.project.clone();
            installer.dry_run = global.dry_run;
            if self
                .agent
                .map_or_else(|| installer.is_harness_present(), |agent| agent == harness)
            {
                installers.push(installer);
            }
        }
        if installers.is_empty() {
            let names = Harness::names().join(", ");
            return Err(Failure::usage(format!(
                "no coding agent was found; name one of {names}"
            )));
        }
        Ok(installers)
    }

    fn apply(
        &self,
        global: &Global,
        verb: &str,
        installers: &[Installer],
        change: Change,
    ) -> Outcome {
        let must_ask = self.agent.is_none() && !self.yes && !global.dry_run;
        if must_ask && (global.json || !io::stdin().is_terminal()) {
            let found = Vec::from_iter(
                installers
                    .iter()
                    .map(|installer| installer.harness.to_string()),
            );
            let advice = format!(
                "found {}; run `engram {verb} AGENT` for one, or `engram {verb} --yes` for all",
                found.join(", ")
            );
            return global.show_line(&json!({ "found": found }), &advice);
        }
        let mut all = Installed::default();
        let mut errors = Vec::new();
        for installer in installers {
            if must_ask
                && !output::is_confirmed(&format!(
                    "Found {}. Go on to {verb} engram there?",
                    installer.harness
                ))?
            {
                continue;
            }
            let installed = match change(installer) {
                Ok(installed) => installed,
                Err(error) => {
                    errors.push(error.to_string());
                    continue;
                }
            };
            all.files.extend(installed.files);
            all.diff += &installed.diff;
            all.notices.extend(installed.notices);
        }
        if errors.is_empty() {
            if verb == "install" && !global.dry_run && !all.files.is_empty() {
                output::announce(
                    "start a new session of your agent; `engram doctor` checks the set-up",
                );
            }
            return report(global, &all);
        }
        if !all.files.is_empty() {
            report(global, &all)?;
        }
        Err(Failure::usage(errors.join("; ")))
    }
}

/// Returns an installer of this program for the user.
pub(super) fn installer_for(harness: Harness) -> Result<Installer, Failure> {
    let Some(user_home) = env::home_dir() else {
        return Err(Failure::usage("there is no home folder; set HOME"));
    };
    Ok(Installer::new(
        harness,
        user_home,
        env::current_exe()?.to_string_lossy(),
    ))
}

fn report(global: &Global, installed: &Installed) -> Outcome {
    output::notices(&installed.notices);
    global.show(installed, |text| {
        if installed.files.is_empty() {
            text.line(Plain, "nothing to change");
        } else if global.dry_run {
            text.diff(&installed.diff);
        } else {
            for file in &installed.files {
                text.line(Plain, format!("changed {}", file.display()));
            }
        }
    })
}
