mod dialogue;
mod render;

use std::{io::IsTerminal, path::PathBuf};

use clap::{Args, Subcommand};
use engram_loop::{Decision, Draft, Feedback, Grade, Learner, Loop, Suggestion, Verdict};
use serde_json::json;

use super::{change::Why, loops::Heartbeat};
use crate::{
    Failure, Outcome,
    args::Global,
    output::{
        self,
        Style::{Dim, Plain},
    },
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
    Suggest {
        /// The lesson
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// An id from `activity` (repeatable)
        #[arg(long, required = true, value_name = "ID")]
        cite: Vec<String>,
        /// From 0 to 1
        #[arg(long)]
        importance: Option<f32>,
        /// From 0 to 1
        #[arg(long)]
        certainty: Option<f32>,
    },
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
        #[arg(value_parser = ["apply", "discard"])]
        how: String,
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
    Heartbeat(Heartbeat),
}

#[derive(Args)]
struct Report {
    /// An address, a permalink, a path or a title
    id: String,
    /// The query that returned it
    #[arg(
        long,
        default_value = "",
        hide_default_value = true,
        allow_hyphen_values = true
    )]
    query: String,
    /// What was seen
    #[arg(
        long,
        default_value = "",
        hide_default_value = true,
        allow_hyphen_values = true
    )]
    note: String,
}

#[derive(Args)]
struct Approve {
    /// The kind of draft, such as email
    kind: String,
    /// The file with the agent's draft
    draft: PathBuf,
    /// The file with the final text; without it, the draft was kept as it is
    #[arg(value_name = "FINAL")]
    approved: Option<PathBuf>,
    /// The agent made the change, on request
    #[arg(long, requires = "approved")]
    refined: bool,
    /// The draft was not used
    #[arg(long, conflicts_with = "approved")]
    rejected: bool,
    /// The request, or the reason
    #[arg(
        long,
        default_value = "",
        hide_default_value = true,
        allow_hyphen_values = true
    )]
    note: String,
}

impl Learn {
    pub(super) fn run(self, global: &Global) -> Outcome {
        let memory = global.open()?;
        let mut learner = memory.learner();
        (learner.dry_run, learner.domains) = (global.dry_run, global.domains.clone());
        let decide = |id: &str, decision: Decision, done: &str| {
            let written = learner.decide(id, &decision)?;
            output::notices(&written.warnings);
            output::show(global, &written, |written, text| {
                text.diff(&written.diff);
                text.line(
                    Plain,
                    if written.dry_run {
                        "nothing was changed (dry run)"
                    } else {
                        done
                    },
                );
            })
        };
        let Some(command) = self.command else {
            let is_terminal = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
            let all = learner.overview()?;
            let shown = output::show(global, &json!({ "domains": all }), |_, text| {
                render::overview(&all, text)
            });
            return if (self.ask || is_terminal) && !global.json && !global.dry_run {
                dialogue::work_through(&learner, &all)
            } else {
                shown
            };
        };
        if global.dry_run
            && !matches!(
                command,
                Command::Heartbeat(_) | Command::Init | Command::Activity { .. }
            )
        {
            output::say("note", "this is a dry run, so nothing below is recorded");
        }
        match command {
            Command::Heartbeat(command) => command.run(global, Loop::Learn),
            Command::Init => {
                let domain = global.one_domain()?;
                Why::default().write(global, |writer| writer.start_learning(domain))
            }
            Command::Helped(report) => report.run(global, &learner, Verdict::Helped),
            Command::Contradicted(report) => report.run(global, &learner, Verdict::Contradicted),
            Command::Unhelpful(report) => report.run(global, &learner, Verdict::Unhelpful),
            Command::Answer { id, text } => {
                output::show(global, &learner.answer(&id, &text)?, |reading, text| {
                    text.block(&reading.content);
                    output::say(
                        "note",
                        "`engram learn grade ID pass|partial|miss` ends the review",
                    );
                })
            }
            Command::Grade { id, grade } => {
                output::show(global, &learner.grade(&id, grade)?, render::schedule)
            }
            Command::Activity { limit } => {
                let all: Vec<_> = learner.activity()?.into_iter().take(limit).collect();
                output::show(global, &json!({ "activity": all }), |_, text| {
                    if all.is_empty() {
                        output::say(
                            "note",
                            "there is no journal lesson, report or retrieval to cite yet",
                        );
                    }
                    for own in &all {
                        text.put(Dim, format!("{}  {}  {}  ", own.id, own.day, own.path));
                        text.line(
                            Plain,
                            if own.text.is_empty() {
                                "returned"
                            } else {
                                &own.text
                            },
                        );
                    }
                })
            }
            Command::Suggest {
                text,
                cite,
                importance,
                certainty,
            } => {
                let mut suggestion = Suggestion::default();
                (
                    suggestion.text,
                    suggestion.cites,
                    suggestion.importance,
                    suggestion.certainty,
                ) = (text, cite, importance, certainty);
                let id = learner.suggest(&suggestion)?;
                output::show(global, &json!({ "staged": id }), |_, text| {
                    _ = text.line(Plain, format!("staged {id}"))
                })
            }
            Command::Consolidate => output::show(global, &learner.consolidate()?, render::pass),
            Command::Keep { id } => decide(&id, Decision::Keep, "kept"),
            Command::Revert { id } => decide(&id, Decision::Revert, "reverted"),
            Command::Accept { id, text } => {
                decide(&id, Decision::Accept(text), "it is a house rule now")
            }
            Command::Reject { id } => decide(&id, Decision::Reject, "rejected"),
            Command::Clear { how } => {
                learner.clear_canary(how == "apply")?;
                output::show(global, &json!({ "applied": how == "apply" }), |_, text| {
                    text.block(render::cleared(how == "apply"))
                })
            }
            Command::Approve(approve) => approve.run(global, &learner),
        }
    }
}

impl Report {
    fn run(self, global: &Global, learner: &Learner<'_>, verdict: Verdict) -> Outcome {
        let mut feedback = Feedback::new(verdict);
        (feedback.query, feedback.note) = (self.query, self.note);
        output::show(
            global,
            &learner.report(&self.id, &feedback)?,
            |strength, text| _ = text.line(Plain, strength),
        )
    }
}

impl Approve {
    fn run(self, global: &Global, learner: &Learner<'_>) -> Outcome {
        let read = |path: &PathBuf| {
            // This is more than the library takes in any encoding, so a longer file is refused and not cut.
            let mut bytes = Vec::new();
            let read = std::fs::File::open(path).and_then(|file| {
                std::io::Read::read_to_end(&mut std::io::Read::take(file, 4 << 20), &mut bytes)
            });
            read.map(|_| engram_model::text::decode(&bytes))
                .map_err(|why| Failure::Usage(format!("can't read {}: {why}", path.display())))
        };
        let mut draft = Draft::default();
        (draft.kind, draft.text, draft.refined, draft.note) =
            (self.kind, read(&self.draft)?, self.refined, self.note);
        draft.approved = self
            .approved
            .as_ref()
            .map(read)
            .transpose()?
            .or((!self.rejected).then(|| draft.text.clone()));
        output::show(global, &learner.approve(&draft)?, |approval, text| {
            text.diff(&approval.diff);
            text.line(Plain, format!("recorded as {}", approval.reception));
        })
    }
}
