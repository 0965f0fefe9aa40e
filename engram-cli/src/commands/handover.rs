//! The commands by which one session hands over to the next: `journal`, `settle` and `wake`.

use std::{process::ExitCode, time::Duration};

use clap::{Args, Subcommand, ValueEnum};
use engram_loop::{CycleOutcome, Date, Handover, Part, SettleAs, StopReason};
use serde_json::json;

use super::writing::WriteOptions;
use crate::{failure::Outcome, global::Global};

/// How long `wake` lets the check command of the domain run.
const CHECK_TIMEOUT: Duration = Duration::from_secs(30);
/// The exit code of `wake` while the loop is paused.
const EXIT_PAUSED: u8 = 3;
/// The exit code of `wake --until-done` once the work is done.
const EXIT_DONE: u8 = 4;

#[derive(Args)]
#[command(subcommand_negates_reqs = true)]
pub(crate) struct Journal {
    #[command(subcommand)]
    command: Option<Command>,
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
    #[arg(long, allow_hyphen_values = true, required_unless_present_any = [
        "week", "stopped", "state", "replaces", "hypothesis", "amount", "reverses",
    ])]
    next: Option<String>,
    /// What came of this cycle: productive, scout, idle or failed
    #[arg(long)]
    outcome: Option<CycleOutcome>,
    /// Why it failed
    #[arg(long, allow_hyphen_values = true)]
    cause: Option<String>,
    /// Why the agent stops: done, by-person or out-of-context
    #[arg(long, value_name = "REASON")]
    stopped: Option<StopReason>,
    /// The session, as the briefing gives it
    #[arg(long)]
    session: Option<String>,
    /// Digest the last seven days, and write nothing
    #[arg(long, conflicts_with_all = ["found", "did", "learned", "next", "outcome", "stopped", "Records"])]
    week: bool,
    #[command(flatten)]
    options: WriteOptions,
    #[command(flatten)]
    records: Records,
}

// What lands in the other files of the handover, in the same change as the entry.
#[derive(Args)]
struct Records {
    /// Add this line to STATE.md
    #[arg(long, allow_hyphen_values = true, value_name = "TEXT")]
    state: Option<String>,
    /// The line, by its text or its number in the file, that --state replaces; alone, it is removed
    #[arg(long, allow_hyphen_values = true, value_name = "LINE")]
    replaces: Option<String>,
    /// State a hypothesis with --test, or name the open one that is closed
    #[arg(long, allow_hyphen_values = true)]
    hypothesis: Option<String>,
    /// How it will be tested
    #[arg(long, allow_hyphen_values = true)]
    test: Option<String>,
    /// Confirm it with this evidence
    #[arg(long, allow_hyphen_values = true, value_name = "EVIDENCE")]
    confirmed: Option<String>,
    /// Falsify it with this evidence
    #[arg(long, allow_hyphen_values = true, value_name = "EVIDENCE")]
    falsified: Option<String>,
    /// Book this in LEDGER.md, such as "-12.50 EUR" for money that went out
    #[arg(long, allow_hyphen_values = true)]
    amount: Option<String>,
    /// Take back the row with this reference or number, by a new row
    #[arg(long, value_name = "ROW")]
    reverses: Option<String>,
    /// What the money was for, or why the row is taken back
    #[arg(long, allow_hyphen_values = true)]
    purpose: Option<String>,
    /// The invoice or transaction
    #[arg(long, allow_hyphen_values = true, requires = "amount")]
    reference: Option<String>,
    /// When the money moved [default: today]
    #[arg(long, value_name = "DATE")]
    on: Option<Date>,
}

#[derive(Subcommand)]
enum Command {
    /// Switch the handover on for --domain, and make STATE.md and LEDGER.md
    Init {
        /// Hold each session until it has left an entry
        #[arg(long)]
        required: bool,
    },
    /// Have `engram wake` exit with 3, which stops the agent's own loop
    Pause {
        /// Why, for `wake`
        #[arg(long, default_value = "by hand", allow_hyphen_values = true)]
        reason: String,
    },
    /// Lift that pause
    Resume,
}

impl Journal {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let domain = global.one_domain()?;
        match self.command {
            Some(Command::Init { required }) => {
                return self
                    .options
                    .apply(global, |writer| writer.start_handover(domain, required));
            }
            Some(Command::Pause { reason }) => return set_pause(global, Some(&reason)),
            Some(Command::Resume) => return set_pause(global, None),
            None => {}
        }
        if self.week {
            let digest = global.open()?.journal_week(domain)?;
            return global.show_block("digest", &digest);
        }
        let mut handover = self.records.into_handover();
        let entry = &mut handover.entry;
        entry.found = self.found.unwrap_or_default();
        entry.did = self.did.unwrap_or_default();
        entry.learned = self.learned.unwrap_or_default();
        entry.next = self.next.unwrap_or_default();
        entry.outcome = self.outcome;
        entry.cause = self.cause.unwrap_or_default();
        entry.stopped = self.stopped;
        entry.session = self.session;
        self.options
            .apply(global, |writer| writer.leave(domain, &handover))
    }
}

impl Records {
    fn into_handover(self) -> Handover {
        let mut handover = Handover::default();
        handover.state = self.state;
        handover.replaces = self.replaces.as_deref().map(Part::bullet);
        handover.hypothesis = self.hypothesis;
        handover.test = self.test;
        handover.confirmed = self.confirmed;
        handover.falsified = self.falsified;
        handover.amount = self.amount;
        handover.reverses = self.reverses;
        handover.purpose = self.purpose;
        handover.reference = self.reference;
        handover.on = self.on;
        handover
    }
}

fn set_pause(global: &Global, reason: Option<&str>) -> Outcome {
    let memory = global.open()?;
    let domain = global.one_domain()?;
    if !global.dry_run {
        memory.pause_handover(domain, reason)?;
    }
    let status = memory.handover_status(domain)?;
    let line = match &status.paused {
        Some(reason) => format!("paused: {reason}; `engram journal resume` lifts that"),
        None => "not paused; the loop may go on".to_owned(),
    };
    global.show_line(&status, &line)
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
    /// Where it can be looked up, such as a URL or a message
    #[arg(long, allow_hyphen_values = true)]
    reference: Option<String>,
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
        let mut handover = Handover::default();
        handover.settles = Some((bullet, settle_as));
        handover.into = self.into;
        handover.reference = self.reference;
        self.options
            .apply(global, |writer| writer.leave(domain, &handover))
    }
}

#[derive(Args)]
pub(crate) struct Wake {
    /// The most bytes to print
    #[arg(long, default_value_t = 6000, value_name = "N")]
    budget: usize,
    /// Exit with 4 if the last entry stopped as done
    #[arg(long)]
    until_done: bool,
}

impl Wake {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let memory = global.open()?;
        let domain = global.one_domain()?;
        let wake = memory.wake(domain, self.budget, CHECK_TIMEOUT)?;
        let status = memory.handover_status(domain)?;
        let mut value = json!(status);
        value["wake"] = json!(wake);
        let shown = global.show(&value, |text| text.block(&wake))?;
        Ok(if status.paused.is_some() {
            ExitCode::from(EXIT_PAUSED)
        } else if self.until_done && status.stopped == Some(StopReason::Done) {
            ExitCode::from(EXIT_DONE)
        } else {
            shown
        })
    }
}
