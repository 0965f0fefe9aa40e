//! The `affected` command, which lists the notes that a diff or a file bears on.

use clap::Args;
use engram_loop::AffectedEngram;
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

#[derive(Args)]
pub(crate) struct Affected {
    /// A git revision, for the changes since the branch left it; or a file or folder [default:
    /// HEAD, for what is not committed]
    #[arg(value_name = "BASE|PATH")]
    subject: Option<String>,
}

impl Affected {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let affected = global
            .open()?
            .affected(self.subject.as_deref(), &global.domains)?;
        output::notices(&affected.notices);
        global.show(&affected, |text| {
            if affected.engrams.is_empty() && self.subject.is_none() {
                output::note(
                    "no uncommitted change bears on an engram; for a whole branch, name its base, \
                     as in `engram affected main`",
                );
            }
            render(&affected, text);
        })
    }
}

/// Lists the engrams, and then counts them.
pub(super) fn render(affected: &engram_loop::Affected, text: &mut Text) {
    for engram in &affected.engrams {
        render_engram(engram, text);
    }
    let all = count(affected.engrams.len(), "engram");
    let drifted = affected
        .engrams
        .iter()
        .filter(|engram| !engram.drift.is_empty());
    text.line(
        Bold,
        format!("{all} affected, {} probably false.", drifted.count()),
    );
}

fn render_engram(engram: &AffectedEngram, text: &mut Text) {
    text.put(Bold, &engram.title);
    text.mark_contradicted(engram.is_contradicted);
    text.line(Dim, format!("  {}  line {}", engram.address, engram.line));
    text.line(Plain, format!("  {}", engram.snippet));
    for drift in &engram.drift {
        text.line(
            Yellow,
            format!("  line {} is probably false: {drift}", drift.line),
        );
    }
    for anchor in engram.anchors.iter().filter(|_| engram.drift.is_empty()) {
        let place = match anchor.line {
            Some(line) => format!("`{}` at {}:{line}", anchor.name, anchor.file),
            None if anchor.name == anchor.file => anchor.file.clone(),
            None => format!("`{}`: {}", anchor.name, anchor.file),
        };
        text.line(Dim, format!("  {place}"));
    }
    text.end_line();
}
