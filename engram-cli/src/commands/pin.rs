//! The `pin` command, which sets, removes and lists the engrams that every briefing holds.

use clap::Args;
use engram_loop::PinnedEngram;
use serde_json::json;

use super::writing::WriteOptions;
use crate::{
    failure::Outcome,
    global::Global,
    output::{
        self,
        Style::{Bold, Dim, Plain, Yellow},
        Text,
    },
};

#[derive(Args)]
pub(crate) struct Pin {
    /// An address, a permalink, a path or a title; without one, the pins are listed
    id: Option<String>,
    /// Remove the pin, or turn down its proposal
    #[arg(long, requires = "id")]
    remove: bool,
    #[command(flatten)]
    options: WriteOptions,
}

impl Pin {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let Some(id) = self.id else {
            return list(global);
        };
        self.options.apply(global, |writer| {
            if self.remove {
                writer.unpin(&id)
            } else {
                writer.pin(&id)
            }
        })
    }
}

fn list(global: &Global) -> Outcome {
    let memory = global.open()?;
    let pins = memory.pins(&global.domains_here(&memory))?;
    global.show(&json!({ "pins": pins }), |text| {
        if pins.is_empty() {
            output::note("nothing is pinned; `engram pin ID` puts an engram into every briefing");
        }
        for engram in &pins {
            render(engram, text);
        }
    })
}

fn render(engram: &PinnedEngram, text: &mut Text) {
    text.put(Bold, &engram.title);
    text.mark_contradicted(engram.is_contradicted);
    match engram.pin {
        engram_loop::Pin::Changed => text.put(Yellow, " (changed since it was pinned)"),
        engram_loop::Pin::Proposed => text.put(Yellow, " (proposed)"),
        _ => text.put(Plain, " (pinned)"),
    };
    text.line(Dim, format!("  {}", engram.address));
    for line in engram.text.lines() {
        text.line(Plain, format!("  {line}"));
    }
    text.end_line();
}
