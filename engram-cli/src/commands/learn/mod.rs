//! The `learn` commands, which report on engrams and decide on what learning proposes.

mod dialogue;
mod record;
mod render;

use std::io::{self, IsTerminal};

use clap::{Args, Subcommand, ValueEnum};
use engram_loop::{Decision, Grade, Learner, Loop, Verdict, Written};
use serde_json::json;

use self::record::{Approve, Report, Suggest};
use super::{loops::LoopCommand, writing::WriteOptions};
use crate::{
    failure::Outcome,
    global::Global,
    output::{self, Style::Plain},
};

#[derive(Args)]
pub(crate) struct Learn {
    #[command(subcommand)]
    command: Option<Command>,
    /// Ask for each decision even if this is no terminal
    #[arg(long)]
    ask: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Switch learning on for a domain
    Init,
    /// Report that an engram helped
    Helped(Report),
    /// Report that the world said otherwise
    Contradicted(Report),
    /// Report that an engram was returned and was no help
    Unhelpful(Report),
    /// Say what an engram of today's reviews holds, and then see it
    Answer {
        /// The engram: an address, a permalink, a path or a title
        id: String,
        /// What you think it holds
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Report how well that answer matched
    Grade {
        /// The engram: an address, a permalink, a path or a title
        id: String,
        /// pass, partial or miss
        grade: Grade,
    },
    /// List the journal lines, reports and retrievals that a lesson can cite
    Activity {
        #[arg(long, default_value_t = 50, value_name = "N")]
        limit: usize,
    },
    /// Stage a lesson for the next pass
    Suggest(Suggest),
    /// Make one pass now, and explain it signal by signal; --dry-run only explains
    Consolidate,
    /// Keep a change; a draft becomes stable
    Keep {
        /// The change's id, from `engram learn`
        id: String,
    },
    /// Revert a change
    Revert {
        /// The change's id, from `engram learn`
        id: String,
    },
    /// End the canary's pause, and apply or discard what it held back
    Clear {
        /// What becomes of the changes that it held back
        how: HeldChanges,
    },
    /// Record what became of a draft
    Approve(Approve),
    /// Make a proposal a house rule
    Accept {
        /// The rule's id, from `engram learn`
        id: String,
        /// The rule in your own words
        #[arg(allow_hyphen_values = true)]
        text: Option<String>,
    },
    /// Reject a proposal for good, or withdraw a house rule
    Reject {
        /// The rule's id, from `engram learn`
        id: String,
    },
    #[command(flatten)]
    Loop(LoopCommand),
}

/// What becomes of the changes that the canary held back.
#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum HeldChanges {
    Apply,
    Discard,
}

impl Learn {
    pub(crate) fn run(self, global: &Global) -> Outcome {
        let memory = global.open()?;
        let mut learner = memory.learner();
        learner.dry_run = global.dry_run;
        learner.domains = global.domains.clone();
        match self.command {
            Some(command) => command.run(global, &learner),
            None => self.show_what_waits(global, &learner),
        }
    }

    /// Lists what waits for a decision, and then asks for each one if a person is there to answer.
    fn show_what_waits(&self, global: &Global, learner: &Learner<'_>) -> Outcome {
        match learner.file_rules() {
            Ok(Written {
                change: Some(change),
                ..
            }) => {
                output::note(format!(
                    "the house rules are now files in house-rules/ (change {change})"
                ));
            }
            Ok(_) => {}
            Err(error) => output::warning(format!("the house rules are not yet files: {error}")),
        }
        let domains = learner.overview()?;
        let value = json!({ "domains": domains });
        let exit_code = global.show(&value, |text| render::overview(&domains, text))?;
        let is_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
        if (self.ask || is_terminal) && !global.json && !global.dry_run {
            dialogue::work_through(learner, &domains);
        }
        Ok(exit_code)
    }
}

impl Command {
    fn run(self, global: &Global, learner: &Learner<'_>) -> Outcome {
        let uses_ledger = !matches!(self, Self::Loop(_) | Self::Init | Self::Activity { .. });
        if global.dry_run && uses_ledger {
            output::note("this is a dry run, so nothing below is recorded");
        }
        match self {
            Self::Init => {
                let domain = global.one_domain()?;
                WriteOptions::default().apply(global, |writer| writer.start_learning(domain))
            }
            Self::Helped(report) => report.run(global, learner, Verdict::Helped),
            Self::Contradicted(report) => report.run(global, learner, Verdict::Contradicted),
            Self::Unhelpful(report) => report.run(global, learner, Verdict::Unhelpful),
            Self::Answer { id, text } => answer_review(global, learner, &id, &text),
            Self::Grade { id, grade } => {
                let schedule = learner.grade(&id, grade)?;
                global.show(&schedule, |text| render::schedule(&schedule, text))
            }
            Self::Activity { limit } => list_activity(global, learner, limit),
            Self::Suggest(command) => command.run(global, learner),
            Self::Consolidate => {
                let pass = learner.consolidate()?;
                global.show(&pass, |text| render::pass(&pass, text))
            }
            Self::Keep { id } => decide(global, learner, &id, &Decision::Keep, "kept"),
            Self::Revert { id } => decide(global, learner, &id, &Decision::Revert, "reverted"),
            Self::Clear { how } => {
                let applied = how == HeldChanges::Apply;
                learner.clear_canary(applied)?;
                global.show_line(
                    &json!({ "applied": applied }),
                    render::canary_cleared(applied),
                )
            }
            Self::Approve(command) => command.run(global, learner),
            Self::Accept { id, text } => {
                let decision = Decision::Accept(text);
                decide(global, learner, &id, &decision, "it is a house rule now")
            }
            Self::Reject { id } => decide(global, learner, &id, &Decision::Reject, "rejected"),
            Self::Loop(command) => command.run(global, Loop::Learn),
        }
    }
}

fn answer_review(global: &Global, learner: &Learner<'_>, id: &str, answer: &str) -> Outcome {
    let reading = learner.answer(id, answer)?;
    global.show(&reading, |text| {
        text.block(&reading.content);
        output::note("`engram learn grade ID pass|partial|miss` ends the review");
    })
}

fn list_activity(global: &Global, learner: &Learner<'_>, limit: usize) -> Outcome {
    let mut activity = learner.activity()?;
    activity.truncate(limit);
    global.show(&json!({ "activity": activity }), |text| {
        render::activity(&activity, text)
    })
}

/// Decides on a change or a rule, and prints the diff followed by `confirmation`.
fn decide(
    global: &Global,
    learner: &Learner<'_>,
    id: &str,
    decision: &Decision,
    confirmation: &str,
) -> Outcome {
    let written = learner.decide(id, decision)?;
    output::notices(&written.warnings);
    global.show(&written, |text| {
        text.diff(&written.diff);
        if written.dry_run {
            text.line(Plain, "nothing was changed (dry run)");
        } else {
            text.line(Plain, confirmation);
        }
    })
}
