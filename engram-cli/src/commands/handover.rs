//! The commands by which one session hands over to the next: `journal`, `settle` and `wake`.

use std::time::Duration;

use clap::{Args, ValueEnum};
use engram_loop::{Date, JournalEntry, Part, SettleAs};

use super::writing::WriteOptions;
use crate::{failure::Outcome, global::Global};

/// How long `wake` lets the check command of the domain run.
const CHECK_TIMEOUT: Duration = Duration::from_secs(30);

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
    options: WriteOptions,
}

impl Journal {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let domain = global.one_domain()?;
        if self.week {
            let digest = global.open()?.journal_week(domain)?;
            return global.show_block("digest", &digest);
        }
        let mut entry = JournalEntry::default();
        entry.found = self.found.unwrap_or_default();
        entry.did = self.did.unwrap_or_default();
        entry.learned = self.learned.unwrap_or_default();
        entry.next = self.next.unwrap_or_default();
        entry.session = self.session;
        self.options
            .apply(global, |writer| writer.journal(domain, &entry))
    }
}

#[derive(Args)]
pub(crate) struct Settle {
    /// The bullet of STATE.md, by line number or by its text
    #[arg(allow_hyphen_values = true)]
    line: String,
    /// What it becomes
    #[arg(long = "as")]
    kind: SettleKind,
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
    options: WriteOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum SettleKind {
    Decision,
    Lesson,
}

impl Settle {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let domain = global.one_domain()?;
        let bullet = Part::bullet(&self.line);
        let settle_as = match self.kind {
            SettleKind::Decision => SettleAs::Decision {
                by: self.by,
                on: self.on,
            },
            SettleKind::Lesson => SettleAs::Lesson,
        };
        self.options.apply(global, |writer| {
            writer.settle(domain, &bullet, &settle_as, self.into.as_deref())
        })
    }
}

#[derive(Args)]
pub(crate) struct Wake {
    /// The most bytes to print
    #[arg(long, default_value_t = 6000, value_name = "N")]
    budget: usize,
}

impl Wake {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let memory = global.open()?;
        let wake = memory.wake(global.one_domain()?, self.budget, CHECK_TIMEOUT)?;
        global.show_block("wake", &wake)
    }
}
