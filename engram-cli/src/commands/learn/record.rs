//! The `learn` commands that record something to learn from: a report, a lesson or a draft.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use clap::Args;
use engram_loop::{Draft, Feedback, Learner, Suggestion, Verdict};
use engram_model::text::decode;
use serde_json::json;

use crate::{
    failure::{Failure, Outcome},
    global::Global,
    output::Style::Plain,
};

/// How much of a draft's file is read. This is more than the library takes in any encoding, so a
/// longer file is refused there, and is never recorded in part.
const MAX_DRAFT_BYTES: u64 = 4 * 1024 * 1024;

#[derive(Args)]
pub(super) struct Report {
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

impl Report {
    pub(super) fn run(self, global: &Global, learner: &Learner<'_>, verdict: Verdict) -> Outcome {
        let mut feedback = Feedback::new(verdict);
        feedback.query = self.query;
        feedback.note = self.note;
        let strength = learner.report(&self.id, &feedback)?;
        global.show_line(&strength, &strength.to_string())
    }
}

#[derive(Args)]
pub(super) struct Suggest {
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
}

impl Suggest {
    pub(super) fn run(self, global: &Global, learner: &Learner<'_>) -> Outcome {
        let mut suggestion = Suggestion::default();
        suggestion.text = self.text;
        suggestion.cites = self.cite;
        suggestion.importance = self.importance;
        suggestion.certainty = self.certainty;
        let id = learner.suggest(&suggestion)?;
        global.show_line(&json!({ "staged": id }), &format!("staged {id}"))
    }
}

#[derive(Args)]
pub(super) struct Approve {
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

impl Approve {
    pub(super) fn run(self, global: &Global, learner: &Learner<'_>) -> Outcome {
        let mut draft = Draft::default();
        draft.kind = self.kind;
        draft.text = read_draft(&self.draft)?;
        draft.refined = self.refined;
        draft.note = self.note;
        draft.approved = match &self.approved {
            Some(path) => Some(read_draft(path)?),
            None if self.rejected => None,
            None => Some(draft.text.clone()),
        };
        let approval = learner.approve(&draft)?;
        global.show(&approval, |text| {
            text.diff(&approval.diff);
            text.line(Plain, format!("recorded as {}", approval.reception));
        })
    }
}

fn read_draft(path: &Path) -> Result<String, Failure> {
    let unreadable =
        |error: io::Error| Failure::usage(format!("can't read {}: {error}", path.display()));
    let file = File::open(path).map_err(unreadable)?;
    let mut bytes = Vec::new();
    file.take(MAX_DRAFT_BYTES)
        .read_to_end(&mut bytes)
        .map_err(unreadable)?;
    Ok(decode(&bytes))
}
