use std::time::Duration;

use clap::Args;
use engram_loop::{Date, JournalEntry, Part, SettleAs};

use super::change::Why;
use crate::{Outcome, args::Global, output};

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

impl Journal {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let domain = global.one_domain()?;
        if self.week {
            return output::show_text(global, "digest", &global.open()?.journal_week(domain)?);
        }
        let mut entry = JournalEntry::default();
        [entry.found, entry.did, entry.learned, entry.next] =
            [self.found, self.did, self.learned, self.next].map(Option::unwrap_or_default);
        entry.session = self.session;
        self.why
            .write(global, |writer| writer.journal(domain, &entry))
    }
}

impl Settle {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let (domain, settled) = (
            global.one_domain()?,
            if self.kind == "lesson" {
                SettleAs::Lesson
            } else {
                SettleAs::Decision {
                    by: self.by,
                    on: self.on,
                }
            },
        );
        self.why.write(global, |writer| {
            writer.settle(
                domain,
                &Part::bullet(&self.line),
                &settled,
                self.into.as_deref(),
            )
        })
    }
}

impl Wake {
    pub(super) fn run(self, global: &Global) -> Outcome {
        output::show_text(
            global,
            "wake",
            &global
                .open()?
                .wake(global.one_domain()?, self.budget, Duration::from_secs(30))?,
        )
    }
}
