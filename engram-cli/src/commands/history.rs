//! The commands on the history of changes: `log` and `undo`.

use clap::Args;
use engram_loop::{Date, LogEntry, Memory};
use engram_model::text::count;
use serde_json::json;

use super::writing::WriteOptions;
use crate::{
    failure::Outcome,
    global::Global,
    output::{
        Style::{Bold, Dim, Plain, Yellow},
        Text,
    },
};

/// How much of a timestamp is shown, which is everything up to the minute.
const TIMESTAMP_LENGTH: usize = "2026-12-01T09:30".len();

#[derive(Args)]
pub(crate) struct Log {
    /// Only the changes of this engram
    id: Option<String>,
    /// How many changes to show
    #[arg(long, default_value_t = 20, value_name = "N")]
    limit: usize,
    /// Show each change's diff
    #[arg(long)]
    diff: bool,
    /// Forget the changes, runs and retrievals before this day, in every domain
    #[arg(long, value_name = "DATE", conflicts_with_all = ["id", "domains"])]
    prune_before: Option<Date>,
}

impl Log {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let memory = global.open()?;
        if let Some(day) = self.prune_before {
            return prune(global, &memory, day);
        }
        let changes = memory.log(&global.domains, self.id.as_deref(), self.limit)?;
        global.show(&json!({ "changes": changes }), |text| {
            for entry in &changes {
                self.render_entry(entry, text);
            }
        })
    }

    fn render_entry(&self, entry: &LogEntry, text: &mut Text) {
        let timestamp = entry.at.get(..TIMESTAMP_LENGTH).unwrap_or(&entry.at);
        text.put(Bold, &entry.change);
        text.put(
            Dim,
            format!("  {} UTC  {}  ", timestamp.replace('T', " "), entry.actor),
        );
        text.put(Plain, &entry.reason);
        if entry.undone {
            text.put(Yellow, " (undone)");
        }
        text.end_line();
        for file in &entry.files {
            text.line(
                Dim,
                format!("  {} {}/{}", file.action, file.domain, file.path),
            );
            if self.diff {
                text.diff(&file.diff);
            }
        }
    }
}

fn prune(global: &Global, memory: &Memory, before: Date) -> Outcome {
    let mut writer = memory.writer();
    writer.dry_run = global.dry_run;
    let pruned = writer.prune_history(before)?;
    let when = if global.dry_run { "would be" } else { "now" };
    let line = format!("{} {when} forgotten", count(pruned, "change"));
    global.show_line(&json!({ "pruned": pruned }), &line)
}

#[derive(Args)]
pub(crate) struct Undo {
    /// The change's id, from `engram log`
    change: Option<String>,
    #[command(flatten)]
    options: WriteOptions,
}

impl Undo {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        self.options
            .apply(global, |writer| writer.undo(self.change.as_deref()))
    }
}
