//! The commands that change a coding agent's settings: `install` and `uninstall`.

use std::{env, path::PathBuf};

use clap::Args;
use engram_agent::{Harness, InstallError, Installed, Installer};

use crate::{
    failure::{Failure, Outcome},
    global::{Global, Server},
    output::{self, Style::Plain},
};

#[derive(Args)]
pub(crate) struct Install {
    /// claude-code, codex, copilot, gemini or cursor
    agent: Harness,
    /// For this project folder, or the working one, and not for the user
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".")]
    project: Option<PathBuf>,
    #[command(flatten)]
    server: Server,
}

impl Install {
    pub(crate) fn install(self, global: &Global) -> Outcome {
        let mut installer = self.installer(global)?;
        if let Some(url) = self.server.url() {
            let Some(token_file) = self.server.token_file() else {
                return Err(Failure::usage(
                    "the agent's settings must not hold the token; \
                     put it in a file, and name that with --token-file",
                ));
            };
            // Making a client checks the URL and the token file before they go into the settings.
            self.server.remote()?;
            installer.remote = Some((url, token_file));
        }
        report(global, installer.install())
    }

    pub(crate) fn uninstall(self, global: &Global) -> Outcome {
        report(global, self.installer(global)?.uninstall())
    }

    fn installer(&self, global: &Global) -> Result<Installer, Failure> {
        let Some(user_home) = env::home_dir() else {
            return Err(Failure::usage("there is no home folder; set HOME"));
        };
        let program = env::current_exe()?;
        let mut installer = Installer::new(self.agent, user_home, program.to_string_lossy());
        let home_from_environment = env::var_os("ENGRAM_HOME").map(PathBuf::from);
        installer.home = global.home.clone().or(home_from_environment);
        installer.roots = global.roots.clone();
        installer.domains = global.domains.clone();
        installer.project = self.project.clone();
        installer.dry_run = global.dry_run;
        Ok(installer)
    }
}

fn report(global: &Global, result: Result<Installed, InstallError>) -> Outcome {
    let installed = result.map_err(|error| Failure::usage(error.to_string()))?;
    output::notices(&installed.notices);
    global.show(&installed, |text| {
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
