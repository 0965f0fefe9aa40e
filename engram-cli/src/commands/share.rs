//! The commands that share domains through git: `share`, and `merge-file`, which git calls.

use std::{fs, path::PathBuf, process::ExitCode};

use clap::Args;
use engram_loop::{Exchanged, FileAction, SharedFile, Writer};
use engram_model::text::count;
use serde_json::json;

use crate::{
    failure::{EXIT_ERROR, Failure, Outcome},
    global::Global,
    output::{
        self,
        Style::{Bold, Dim, Plain, Yellow},
        Text,
    },
};

/// How many files of each direction are listed as text.
const MAX_LISTED_FILES: usize = 50;

#[derive(Args)]
pub(crate) struct Share {
    /// Share nothing, and have git itself merge notes as this command does, in this clone
    #[arg(long)]
    install_merge_driver: bool,
    /// Send text even if it looks like a credential
    #[arg(long)]
    force: bool,
}

impl Share {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let memory = global.open()?;
        let mut writer = memory.writer();
        writer.dry_run = global.dry_run;
        writer.domains = global.domains.clone();
        writer.force = self.force;
        if self.install_merge_driver {
            return install_merge_driver(global, &writer);
        }

        output::announce("exchanging changes with the remote");
        let reports = writer.share()?;
        let mut code = global.show(&json!({ "domains": reports }), |text| {
            for report in &reports {
                render_report(report, text);
            }
        })?;
        for report in &reports {
            for warning in &report.warnings {
                output::warning(format!("{}: {warning}", report.domain));
            }
            if report.left_for_git > 0 {
                output::note(format!(
                    "{}: the team has changed {} besides the notes; `git pull --rebase` brings \
                     that, and is smoothest right after a share",
                    report.domain,
                    count(report.left_for_git, "file")
                ));
            }
            if let Some(failure) = &report.failure {
                output::error(format!("{}: {failure}", report.domain));
                code = ExitCode::from(EXIT_ERROR);
            }
        }
        Ok(code)
    }
}

fn install_merge_driver(global: &Global, writer: &Writer<'_>) -> Outcome {
    let program = std::env::current_exe()?;
    let program = program.to_string_lossy();
    // git reads `%` as the start of a placeholder, and then hands the line to a shell.
    let program = shlex::try_quote(&program)
        .unwrap_or_default()
        .replace('%', "%%");
    let domains = writer.use_merge_driver(&format!("{program} merge-file -- %O %A %B"))?;
    let when = if global.dry_run {
        "would merge"
    } else {
        "now merges"
    };
    let line = format!("git {when} the notes of {} with engram", domains.join(", "));
    global.show_line(&json!({ "domains": domains }), &line)
}

fn render_report(report: &Exchanged, text: &mut Text) {
    let Some(remote) = &report.remote else {
        return;
    };
    let has_moved_nothing = report.incoming.is_empty() && report.outgoing.is_empty();
    if has_moved_nothing && report.failure.is_some() {
        return;
    }
    text.put(Bold, &report.domain);
    if has_moved_nothing && report.warnings.is_empty() {
        return text.line(Plain, format!(": the notes are in step with {remote}"));
    }
    let incoming = count(report.incoming.len(), "note");
    let outgoing = report.outgoing.len();
    let how = if report.is_pull_request {
        " for review"
    } else {
        ""
    };
    text.line(
        Plain,
        if report.dry_run {
            format!(": {incoming} would come in from {remote}, and {outgoing} would go out{how}")
        } else {
            format!(": {incoming} came in from {remote}, and {outgoing} went out{how}")
        },
    );
    render_files("in ", &report.incoming, text);
    render_files("out", &report.outgoing, text);
    for conflict in &report.conflicts {
        text.put(Yellow, format!("  conflict in {}: ", conflict.path));
        text.line(Plain, &conflict.description);
    }
    if !report.conflicts.is_empty() && !report.dry_run {
        text.line(
            Plain,
            "  Both versions are kept; `engram evolve` says how to settle them.",
        );
    }
    if let Some(change) = &report.change {
        text.line(Dim, format!("  what came in is change {change}"));
    }
    if let Some(url) = &report.pull_request {
        text.line(Plain, format!("  pull request: {url}"));
    } else if let Some(branch) = &report.branch {
        text.line(Plain, format!("  branch: {branch}"));
    }
}

fn render_files(direction: &str, files: &[SharedFile], text: &mut Text) {
    for file in files.iter().take(MAX_LISTED_FILES) {
        let action = match file.action {
            FileAction::Added => "added",
            FileAction::Removed => "removed",
            _ => "changed",
        };
        text.put(Dim, format!("  {direction} {action:<8}"));
        text.line(Plain, &file.path);
    }
    if files.len() > MAX_LISTED_FILES {
        let more = files.len() - MAX_LISTED_FILES;
        text.line(
            Dim,
            format!("  {direction} {more} more; --json lists them all"),
        );
    }
}

#[derive(Args)]
pub(crate) struct MergeFile {
    /// The version that both sides come from
    base: PathBuf,
    /// Our version, which the result replaces
    ours: PathBuf,
    /// Their version
    theirs: PathBuf,
}

impl MergeFile {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let read = |file: &PathBuf| {
            fs::read(file).map_err(|error| Failure::usage(format!("{}: {error}", file.display())))
        };
        let merged =
            engram_model::merge(&read(&self.base)?, &read(&self.ours)?, &read(&self.theirs)?);
        let merged =
            merged.map_err(|error| Failure::usage(format!("{error}; merge it by hand")))?;
        if !global.dry_run {
            fs::write(&self.ours, &merged.bytes)?;
        }
        let conflicts: Vec<String> = merged.conflicts.iter().map(ToString::to_string).collect();
        for conflict in &conflicts {
            output::warning(format!("{conflict}; `engram evolve` says how to settle it"));
        }
        global.show(&json!({ "conflicts": conflicts }), |_| {})
    }
}
