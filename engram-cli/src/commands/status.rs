//! The commands on the state of index and vectors: `status` shows it, and `sync` updates it.

use std::{path::Path, process::ExitCode};

use clap::Args;
use engram_loop::{MemoryStatus, Unshared};
use engram_model::text::count;

use crate::{
    failure::Outcome,
    global::Global,
    output::{
        self,
        Style::{Bold, Dim, Plain, Yellow},
        Text,
    },
};

/// Runs `engram status`.
pub(crate) fn run(global: &Global) -> Outcome {
    let memory = global.open()?;
    let mut status = memory.status(&global.domains)?;
    status
        .problems
        .extend(memory.unregistered_domains(Path::new(".")));

    global.show(&status, |text| {
        render_domains(&status, text);
        let readiness = if status.model_ready {
            ""
        } else {
            " (not ready)"
        };
        text.line(Plain, format!("model: {}{readiness}", status.model));
        if let Some(advice) = memory.advice() {
            text.line(Plain, advice);
        }
        for problem in &status.problems {
            text.put(Yellow, "problem: ");
            text.line(Plain, problem);
        }
    })
}

#[derive(Args)]
pub(crate) struct Sync {
    /// Index the text, and neither download nor embed
    #[arg(long)]
    text_only: bool,
}

impl Sync {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let memory = global.open()?;
        let status = if global.dry_run {
            memory.status(&global.domains)?
        } else {
            memory.sync(&global.domains, self.text_only)?
        };
        global.show(&status, |text| render_domains(&status, text))?;
        output::notices(&status.problems);
        Ok(ExitCode::SUCCESS)
    }
}

fn describe_unshared(unshared: &Unshared) -> String {
    let remote = &unshared.remote;
    if unshared.incoming == 0 && unshared.outgoing == 0 {
        return format!("  in step with {remote}, as of the last fetch");
    }
    format!(
        "  {} to come in from {remote} as of the last fetch, and {} to go out; run `engram share`",
        count(unshared.incoming, "note"),
        unshared.outgoing
    )
}

fn render_domains(status: &MemoryStatus, text: &mut Text) {
    for domain in &status.domains {
        let engrams = count(domain.engrams, "engram");
        let passages = count(domain.passages, "passage");
        text.put(Bold, &domain.name);
        text.put(Plain, format!(": {engrams}, {passages}"));
        text.put(Plain, format!(", dialect {}", domain.dialect));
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
        if let Some(unshared) = &domain.unshared {
            text.line(Plain, describe_unshared(unshared));
        }
    }
}
