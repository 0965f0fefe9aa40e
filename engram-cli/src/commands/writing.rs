//! What all commands that change files share: their options, and the report of the change.

use clap::Args;
use engram_loop::{Checksum, Error, Writer, Written};

use crate::{
    failure::Outcome,
    global::Global,
    output::{
        self,
        Style::{Bold, Dim, Green, Plain},
        Text,
    },
    values,
};

/// The options of every change.
#[derive(Args, Default)]
pub(crate) struct WriteOptions {
    /// Why, for `engram log`
    #[arg(long, allow_hyphen_values = true)]
    reason: Option<String>,
    /// Write text even if it looks like a credential
    #[arg(long)]
    force: bool,
}

impl WriteOptions {
    /// Opens the memory, makes `change` with a writer that has these options, and reports it.
    pub(super) fn apply(
        self,
        global: &Global,
        change: impl FnOnce(&mut Writer<'_>) -> Result<Written, Error>,
    ) -> Outcome {
        let memory = global.open()?;
        let mut writer = memory.writer();
        writer.dry_run = global.dry_run;
        writer.domains = global.domains.clone();
        writer.force = self.force;
        writer.reason = self.reason;
        let written = change(&mut writer)?;
        for warning in &written.warnings {
            output::warning(warning);
        }
        global.show(&written, |text| render_written(&written, text))
    }
}

/// The engram that a change starts from.
#[derive(Args)]
pub(super) struct Target {
    /// An address, a permalink, a path or a title
    id: String,
    /// Refuse unless the file has this checksum, as `read --json` gave it
    #[arg(long, value_name = "CHECKSUM", value_parser = values::checksum)]
    expect: Option<Checksum>,
    #[command(flatten)]
    options: WriteOptions,
}

impl Target {
    /// Makes `change`, which is given a writer and the engram's id, and reports it.
    pub(super) fn apply(
        self,
        global: &Global,
        change: impl FnOnce(&Writer<'_>, &str) -> Result<Written, Error>,
    ) -> Outcome {
        self.options.apply(global, |writer| {
            writer.expect = self.expect;
            change(writer, &self.id)
        })
    }
}

fn render_written(written: &Written, text: &mut Text) {
    text.diff(&written.diff);
    for finding in &written.fixed {
        text.put(Green, format!("fixed {} ", finding.rule));
        text.line(Plain, format!("{}: {}", finding.path, finding.evidence));
    }
    for similar in &written.similar {
        text.put(Plain, format!("similar: {}", similar.title));
        text.mark_contradicted(similar.is_contradicted);
        text.line(Dim, format!("  {}", similar.address));
    }
    if let Some(address) = &written.address {
        text.put(Bold, format!("{address}: "));
    }
    match &written.change {
        Some(id) => text.line(Bold, format!("change {id}")),
        None if written.dry_run => text.line(Bold, "dry run, nothing was changed"),
        None => text.line(Bold, "nothing to change"),
    }
}
