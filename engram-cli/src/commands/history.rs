use clap::Args;
use engram_loop::Date;
use engram_model::text::count;
use serde_json::json;

use super::change::Why;
use crate::{
    Outcome,
    args::Global,
    output::{
        self,
        Style::{Bold, Dim, Plain, Yellow},
    },
};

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

#[derive(Args)]
pub(crate) struct Undo {
    /// The change's id, from `engram log`
    change: Option<String>,
    #[command(flatten)]
    why: Why,
}

impl Log {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let memory = global.open()?;
        if let Some(day) = self.prune_before {
            let mut writer = memory.writer();
            writer.dry_run = global.dry_run;
            let pruned = writer.prune_history(day)?;
            let verb = if global.dry_run { "would be" } else { "now" };
            return output::show(global, &json!({ "pruned": pruned }), |_, text| {
                _ = text.line(
                    Plain,
                    format!("{} {verb} forgotten", count(pruned, "change")),
                )
            });
        }
        let changes = memory.log(&global.domains, self.id.as_deref(), self.limit)?;
        output::show(global, &json!({ "changes": changes }), |_, text| {
            for entry in &changes {
                let minute = entry.at.get(..16).unwrap_or(&entry.at).replace('T', " ");
                text.put(Bold, &entry.change)
                    .put(Dim, format!("  {minute} UTC  {}  ", entry.actor))
                    .put(Plain, &entry.reason);
                text.line(Yellow, if entry.undone { " (undone)" } else { "" });
                for file in &entry.files {
                    text.line(
                        Dim,
                        format!("  {} {}/{}", file.action, file.domain, file.path),
                    );
                    text.diff(if self.diff { &file.diff } else { "" });
                }
            }
        })
    }
}

impl Undo {
    pub(super) fn run(self, global: &Global) -> Outcome {
        self.why
            .write(global, |writer| writer.undo(self.change.as_deref()))
    }
}
