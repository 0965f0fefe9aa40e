use std::{path::PathBuf, process::ExitCode, time::Duration};

use clap::{Args, ValueEnum};
use engram_agent::{Harness, Installer, McpOptions};
use engram_loop::{Date, Entry, Part, Settled};

use super::change::Why;
use crate::{
    Failure, Outcome,
    args::{Global, Server},
    output::{self, Style::Plain},
};

#[derive(Args)]
pub(crate) struct Mcp {
    /// Hide the tools that write
    #[arg(long)]
    read_only: bool,
    /// The folder that the agent works in [default: the working folder]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Serve the agent of this unattended run, under its scope
    #[arg(long, value_name = "ID")]
    run: Option<String>,
    /// Marks the entry as the installer's
    #[arg(long, hide = true)]
    agent: Option<String>,
    #[command(flatten)]
    server: Server,
}

#[derive(Args)]
pub(crate) struct Hook {
    /// The moment in the session; the agent's JSON comes on stdin
    moment: Moment,
    /// The agent whose form of answer to use; else it is told from the payload
    #[arg(long)]
    agent: Option<Harness>,
    #[command(flatten)]
    server: Server,
}

#[derive(Clone, Copy, ValueEnum)]
enum Moment {
    Start,
    Prompt,
    Stop,
}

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

#[derive(Args)]
pub(crate) struct Journal {
    /// How things stood
    #[arg(long, allow_hyphen_values = true)]
    found: Option<String>,
    /// What was done
    #[arg(long, allow_hyphen_values = true)]
    did: Option<String>,
    /// What is worth keeping
    #[arg(long, allow_hyphen_values = true)]
    learned: Option<String>,
    /// A step that a reader with no context can take
    #[arg(long, allow_hyphen_values = true, required_unless_present = "week")]
    next: Option<String>,
    /// The session, as the briefing gives it
    #[arg(long)]
    session: Option<String>,
    /// Digest the last seven days, and write nothing
    #[arg(long, conflicts_with_all = ["found", "did", "learned", "next"])]
    week: bool,
    #[command(flatten)]
    why: Why,
}

#[derive(Args)]
pub(crate) struct Settle {
    /// The bullet of STATE.md, by line number or by its text
    #[arg(allow_hyphen_values = true)]
    line: String,
    /// What it becomes
    #[arg(long = "as", value_parser = ["decision", "lesson"])]
    kind: String,
    /// Who decided [default: as the line says, else you]
    #[arg(long)]
    by: Option<String>,
    /// When [default: as the line says, else today]
    #[arg(long, value_name = "DATE")]
    on: Option<Date>,
    /// The engram that takes it [default: Decisions or Lessons]
    #[arg(long, value_name = "ID")]
    into: Option<String>,
    #[command(flatten)]
    why: Why,
}

#[derive(Args)]
pub(crate) struct Wake {
    /// The most bytes to print
    #[arg(long, default_value_t = 6000, value_name = "N")]
    budget: usize,
}

pub(super) fn briefing(global: &Global) -> Outcome {
    output::show_text(
        global,
        "briefing",
        &engram_agent::briefing(&global.open()?.for_project(&std::env::current_dir()?)),
    )
}

impl Mcp {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let mut options = McpOptions::new(global.options()?);
        (options.read_only, options.project) =
            (self.read_only || global.dry_run, self.project.unwrap_or(options.project));
        options.memory.only.clone_from(&global.domains);
        // A run that was started here stays here.
        options.remote = if self.run.is_none() { self.server.remote()? } else { None };
        options.run = self.run;
        engram_agent::serve_mcp(options)?;
        Ok(ExitCode::SUCCESS)
    }
}

impl Hook {
    pub(super) fn run(self, global: &Global) -> Outcome {
        std::panic::set_hook(Box::new(|_| ()));
        let hook = [engram_agent::Hook::Start, engram_agent::Hook::Prompt, engram_agent::Hook::Stop]
            [self.moment as usize];
        let answer = global.options().ok().and_then(|mut options| {
            options.only.clone_from(&global.domains);
            match self.server.remote().ok()? {
                Some(remote) => engram_agent::run_remote_hook(hook, self.agent, remote, std::io::stdin()),
                None => engram_agent::run_hook(hook, self.agent, options, std::io::stdin()),
            }
        });
        _ = answer.map(|answer| output::raw(&answer));
        Ok(ExitCode::SUCCESS)
    }
}

impl Install {
    pub(super) fn run(self, global: &Global, adding: bool) -> Outcome {
        let user_home =
            std::env::home_dir().ok_or(Failure::Usage("there is no home folder; set HOME".into()))?;
        let text = |path: &PathBuf| std::path::absolute(path).map(|path| path.to_string_lossy().into_owned());
        // A project's settings are shared with others, so they hold no path of this machine.
        let program =
            if self.project.is_some() { "engram".to_owned() } else { text(&std::env::current_exe()?)? };
        let mut installer = Installer::new(self.agent, user_home, program);
        let home = global
            .home
            .clone()
            .or(std::env::var_os("ENGRAM_HOME").map(PathBuf::from))
            .filter(|_| self.project.is_none());
        for (option, path) in
            home.iter().map(|home| ("--home", home)).chain(global.roots.iter().map(|root| ("--root", root)))
        {
            installer.options.extend([
                option.to_owned(),
                if self.project.is_some() { path.to_string_lossy().into_owned() } else { text(path)? },
            ]);
        }
        installer
            .options
            .extend(global.domains.iter().flat_map(|name| ["--domain".to_owned(), name.clone()]));
        // Agents start their servers with few variables, so the entries name the server themselves.
        if let Some(url) = self.server.url().filter(|_| adding) {
            let needs = || {
                Failure::Usage("the agent's settings must not hold the token; put it in a file, and name that with --token-file".into())
            };
            let file = self.server.token_file().ok_or_else(needs)?;
            self.server.remote()?;
            installer.options.extend(["--remote".into(), url, "--token-file".into(), text(&file)?]);
        }
        (installer.project, installer.dry_run) = (self.project, global.dry_run);
        let installed = if adding { installer.install() } else { installer.uninstall() }
            .map_err(|error| Failure::Usage(error.to_string()))?;
        output::notices(&installed.notes);
        output::show(global, &installed, |installed, text| match installed.files.is_empty() {
            true => _ = text.line(Plain, "nothing to change"),
            false if global.dry_run => text.diff(&installed.diff),
            false => installed
                .files
                .iter()
                .for_each(|file| _ = text.line(Plain, format!("changed {}", file.display()))),
        })
    }
}

impl Journal {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let domain = global.one_domain()?;
        if self.week {
            return output::show_text(global, "digest", &global.open()?.journal_week(domain)?);
        }
        let mut entry = Entry::default();
        [entry.found, entry.did, entry.learned, entry.next] =
            [self.found, self.did, self.learned, self.next].map(Option::unwrap_or_default);
        entry.session = self.session;
        self.why.write(global, |writer| writer.journal(domain, &entry))
    }
}

impl Settle {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let (domain, settled) = (
            global.one_domain()?,
            if self.kind == "lesson" {
                Settled::Lesson
            } else {
                Settled::Decision { by: self.by, on: self.on }
            },
        );
        self.why.write(global, |writer| {
            writer.settle(domain, &Part::bullet(&self.line), &settled, self.into.as_deref())
        })
    }
}

impl Wake {
    pub(super) fn run(self, global: &Global) -> Outcome {
        output::show_text(
            global,
            "wake",
            &global.open()?.wake(global.one_domain()?, self.budget, Duration::from_secs(30))?,
        )
    }
}
