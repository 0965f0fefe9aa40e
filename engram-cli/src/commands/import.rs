//! The `import` command, which makes engrams of other agents' instructions, memories and sessions.

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
};

use clap::Args;
use engram_agent::plumbing::Places;
use engram_loop::{
    RunOptions, Writer,
    plumbing::{Drafted, ImportOutcome, Imported, SessionBatch},
};
use engram_model::text::count;
use serde_json::json;

use crate::{
    failure::{EXIT_ERROR, Failure, Outcome},
    global::Global,
    output::{
        self,
        Style::{Bold, Dim, Green, Plain, Yellow},
        Text,
    },
    signals::stop_on_signal,
};

const BYTES_PER_KILOBYTE: usize = 1000;

#[derive(Args)]
pub(crate) struct Import {
    /// Have your own agent read this project's past sessions, and write drafts
    #[arg(long)]
    transcripts: bool,
    /// How many sessions to hand over, the latest first
    #[arg(long, default_value_t = 20, value_name = "N", requires = "transcripts")]
    limit: usize,
    /// Take only the files in the project, and none that only you could read
    #[arg(long, conflicts_with = "transcripts")]
    no_private: bool,
    /// Go ahead without asking
    #[arg(short, long)]
    yes: bool,
}

impl Import {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        global.one_domain()?;
        let user_home = std::env::home_dir().unwrap_or_default();
        let memory = global.open()?;
        let mut places = Places::new(&std::env::current_dir()?, &user_home);
        places.domains = memory.roots().map(|(_, root)| root.to_owned()).collect();
        let mut writer = memory.writer();
        writer.domains = global.domains.clone();
        if self.transcripts {
            self.import_sessions(global, &writer, &places)
        } else {
            self.import_files(global, writer, &places)
        }
    }

    fn import_files(&self, global: &Global, mut writer: Writer<'_>, places: &Places) -> Outcome {
        let (mut passages, notices) = places.passages();
        passages.retain(|passage| !(self.no_private && passage.is_private));
        output::notices(&notices);
        let asks = self.can_ask(global) && !global.dry_run;
        writer.dry_run = global.dry_run || asks;
        let mut imported = writer.import(&passages)?;
        for warning in &imported.written.warnings {
            output::warning(warning);
        }
        if asks && !imported.written.diff.is_empty() {
            output::text(|text| render_engrams(&imported, text))?;
            if output::is_confirmed("Make these engrams?")? {
                writer.dry_run = false;
                imported = writer.import(&passages)?;
            }
            return output::text(|text| render_total(&imported, text));
        }
        global.show(&imported, |text| {
            if global.dry_run {
                text.diff(&imported.written.diff);
            }
            render_engrams(&imported, text);
            render_total(&imported, text);
        })
    }

    fn import_sessions(&self, global: &Global, writer: &Writer<'_>, places: &Places) -> Outcome {
        let batch = writer.plan_batch(&places.transcripts(), self.limit)?;
        if global.dry_run || batch.sessions.is_empty() {
            let value = json!({ "batch": batch, "drafts": [] });
            return global.show(&value, |text| {
                text.block(&batch.text());
                render_batch(&batch, text);
            });
        }
        if !global.json {
            output::text(|text| render_batch(&batch, text))?;
        }
        let has_yes =
            self.yes || (self.can_ask(global) && output::is_confirmed("Hand them over?")?);
        if !has_yes {
            return Err(Failure::usage(
                "nothing was handed over; that takes a yes, or the flag --yes",
            ));
        }

        let options = RunOptions::new(std::env::current_exe()?);
        stop_on_signal(&options.stop)?;
        let drafted = writer.hand_over(&batch, &options)?;
        let value = json!({ "batch": batch, "drafts": drafted.drafts, "error": drafted.error });
        let printed = global.show(&value, |text| render_drafts(&drafted, text));
        if let Some(error) = &drafted.error {
            output::error(format!("{error}; another import goes on from there"));
            return Ok(ExitCode::from(EXIT_ERROR));
        }
        printed
    }

    fn can_ask(&self, global: &Global) -> bool {
        !self.yes && !global.json && io::stdin().is_terminal()
    }
}

fn render_engrams(imported: &Imported, text: &mut Text) {
    for engram in &imported.engrams {
        let (style, word, remark) = match engram.outcome {
            ImportOutcome::Known => continue,
            ImportOutcome::New => (Green, "new", ""),
            ImportOutcome::Updated => (Green, "updated", ""),
            ImportOutcome::Diverged => {
                (Yellow, "left", "; both have changed, so merge them by hand")
            }
            ImportOutcome::Orphaned => (
                Yellow,
                "left",
                "; the source no longer has it, so retire it if it is over",
            ),
            ImportOutcome::NoDomain => (Yellow, "left", "; name a domain for it with --domain"),
        };
        text.put(style, format!("{word:<8}"));
        text.put(Plain, &engram.title);
        let place = engram
            .address
            .as_ref()
            .map(|address| format!(" as {address}"));
        let place = place.unwrap_or_default();
        text.line(Dim, format!("  from {}{place}{remark}", engram.source));
    }
}

fn render_total(imported: &Imported, text: &mut Text) {
    let engrams = || imported.engrams.iter();
    let made = count(
        engrams().filter(|engram| engram.outcome.writes()).count(),
        "engram",
    );
    let known = engrams().filter(|engram| engram.outcome == ImportOutcome::Known);
    let known = known.count();
    if imported.engrams.is_empty() {
        return text.line(
            Bold,
            "No instructions or memories of a coding agent were found here.",
        );
    }
    let total = match &imported.written.change {
        Some(id) => format!("{made} imported, {known} known; `engram undo {id}` takes it back."),
        None if imported.written.diff.is_empty() => format!("Nothing to import; {known} known."),
        None => format!("{made} to import, {known} known; nothing was changed."),
    };
    text.line(Bold, total);
}

fn render_batch(batch: &SessionBatch, text: &mut Text) {
    if batch.sessions.is_empty() {
        return text.line(
            Bold,
            "This project has no past session that is still unread.",
        );
    }
    for session in &batch.sessions {
        text.line(Plain, session);
    }
    let sessions = count(batch.sessions.len(), "session");
    let kilobytes = batch.bytes.div_ceil(BYTES_PER_KILOBYTE);
    text.line(
        Bold,
        format!(
            "{sessions} ({kilobytes} KB, without tool output and with credentials removed) would \
             go to `{}` and its model, which may write drafts in {}.",
            batch.agent, batch.domain
        ),
    );
    if batch.later > 0 {
        let later = count(batch.later, "older session");
        text.line(Dim, format!("Another import would go on with {later}."));
    }
}

fn render_drafts(drafted: &Drafted, text: &mut Text) {
    for draft in &drafted.drafts {
        text.put(Green, format!("{}  ", draft.change.id));
        text.line(Plain, &draft.change.path);
    }
    let drafts = count(drafted.drafts.len(), "draft");
    text.line(
        Bold,
        format!("{drafts} to keep or revert; `engram learn` goes through them."),
    );
}
