//! A loop's append-only history. Each run starts by reading it, so that nothing rests on a
//! conversation's memory.

use std::{
    collections::{BTreeSet, HashSet},
    fmt,
    path::{Path, PathBuf},
};

use engram_model::{Checksum, Date, text::excerpt};
use engram_store::{
    Ledger,
    plumbing::{DataDir, disk},
};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::Error;

/// The wait after a first failure. It doubles with each further one.
const FIRST_BACK_OFF_MINUTES: i64 = 5;
const MAX_BACK_OFF_MINUTES: i64 = 6 * 60;
/// How many items of each kind a summary lists.
const MAX_SUMMARY_LINES: usize = 40;
const MAX_SUMMARY_LINE_LENGTH: usize = 240;

/// One run of a loop. Its counts come from deriving the queue again, not from the agent's word.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RunRecord {
    /// The run's id.
    pub id: String,
    /// The runner's label.
    pub runner: String,
    /// When the run ended, in RFC 3339.
    pub ended_at: String,
    /// How it ended.
    pub outcome: Outcome,
    /// What went wrong.
    pub error: Option<String>,
    /// The items that are gone from the queue.
    pub settled: Vec<String>,
    /// What a person has to decide or answer.
    pub needs_person: Vec<String>,
    /// The items that the run took up and did not settle.
    pub failed: Vec<String>,
    /// The open pull request that holds its changes.
    pub pull_request: Option<String>,
    /// The file with the agent's output.
    pub log: Option<PathBuf>,
    /// When the rate limit that it failed on ends, in RFC 3339.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rate_limited_until: Option<String>,
    /// What its agent reported that it cost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<RunCost>,
}

/// What an agent reported that it cost.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RunCost {
    /// The price in US dollars, as an exact decimal. Codex reports none.
    pub usd: Option<String>,
    /// The tokens that the model read.
    pub input_tokens: u64,
    /// The tokens that it wrote.
    pub output_tokens: u64,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// It worked through its queue.
    #[default]
    Done,
    /// It stopped at the cap on items.
    Capped,
    /// The agent ran out of time or turns.
    OutOfTime,
    /// The agent settled nothing and left notes.
    OnlyNotes,
    /// It failed, or was stopped.
    Failed,
}

/// What a run's agent leaves for later runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Remark {
    /// Something to know.
    Note(String),
    /// Something to check. It stays open until it is closed.
    Hypothesis(String),
    /// Closes the hypotheses that start with this text.
    Closed(String),
}

/// One line of the history.
#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub(crate) enum Event {
    Run {
        run: Box<RunRecord>,
        #[serde(flatten)]
        parking: Parking,
        /// The run was stopped from outside, which says nothing of whether the next will fail.
        interrupted: bool,
    },
    Remark {
        run: String,
        remark: Remark,
    },
    Resumed,
}

/// The versions of the items that no run takes up for now.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Parking {
    /// These wait until the item changes.
    pub(crate) parked: BTreeSet<Checksum>,
    /// These wait until the pull request is merged or closed.
    pub(crate) in_request: BTreeSet<Checksum>,
}

/// What a loop's history adds up to.
#[derive(Default)]
pub(crate) struct RunHistory {
    pub(crate) runs: Vec<RunRecord>,
    pub(crate) parking: Parking,
    pub(crate) notes: Vec<LeftText>,
    pub(crate) hypotheses: Vec<LeftText>,
    /// The runs that have failed since the last success.
    failures: Vec<RunRecord>,
}

/// A note or a hypothesis, and the run that left it.
pub(crate) struct LeftText {
    pub(crate) run: String,
    pub(crate) text: String,
}

impl RunRecord {
    /// Returns the summary as markdown. The text of notes stands in code spans, so that it can't
    /// mention or link anyone.
    pub fn summary(&self) -> String {
        let mut summary = format!(
            "{} settled, {} for a person, {} failed.\n",
            self.settled.len(),
            self.needs_person.len(),
            self.failed.len()
        );
        let lists = [
            ("Settled", &self.settled),
            ("Needs a person", &self.needs_person),
            ("Failed", &self.failed),
        ];
        for (title, lines) in lists {
            if !lines.is_empty() {
                summary += &format!("\n{title}:\n\n");
            }
            for line in lines.iter().take(MAX_SUMMARY_LINES) {
                let line = excerpt(line, MAX_SUMMARY_LINE_LENGTH).replace('`', "'");
                summary += &format!("- `{line}`\n");
            }
            if lines.len() > MAX_SUMMARY_LINES {
                summary += &format!("- and {} more\n", lines.len() - MAX_SUMMARY_LINES);
            }
        }
        summary
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Done => "done",
            Self::Capped => "capped",
            Self::OutOfTime => "out-of-time",
            Self::OnlyNotes => "only-notes",
            Self::Failed => "failed",
        })
    }
}

impl Parking {
    /// Whether the item waits for either reason.
    pub(crate) fn holds(&self, version: Checksum) -> bool {
        self.parked.contains(&version) || self.in_request.contains(&version)
    }
}

impl RunHistory {
    /// Reads the history of the loop in `folder`.
    pub(crate) fn read(data: &DataDir, folder: &Path) -> Result<Self, Error> {
        let mut history = Self::default();
        ledger(data, folder).read_from(0, |event| history.apply(event))?;
        Ok(history)
    }

    /// Returns the time before which no run starts after a failure, unless that has passed.
    pub(crate) fn retry_at(&self) -> Option<Timestamp> {
        let last = self.failures.last()?;
        if let Some(end) = &last.rate_limited_until {
            return end.parse().ok().filter(|end| *end > Timestamp::now());
        }
        let last_failure: Timestamp = last.ended_at.parse().ok()?;
        let doublings = u32::try_from(self.failures.len() - 1).unwrap_or(u32::MAX);
        let minutes = FIRST_BACK_OFF_MINUTES.saturating_mul(2_i64.saturating_pow(doublings));
        let wait = SignedDuration::from_mins(minutes.min(MAX_BACK_OFF_MINUTES));
        let retry_at = last_failure.checked_add(wait).ok()?;
        (retry_at > Timestamp::now()).then_some(retry_at)
    }

    /// Returns the error, if the last three failures had the same one. A rate limit ends by itself,
    /// and does not count.
    pub(crate) fn repeated_error(&self) -> Option<&str> {
        let [first, second, third] = self.failures.last_chunk()?;
        let is_repeated = first.error == second.error && second.error == third.error;
        first
            .error
            .as_deref()
            .filter(|_| is_repeated && third.rate_limited_until.is_none())
    }

    /// Returns the last run, if it failed or left items unsettled.
    pub(crate) fn last_failure(&self) -> Option<&RunRecord> {
        let last = self.runs.last()?;
        (last.error.is_some() || !last.failed.is_empty()).then_some(last)
    }

    /// Whether the run `id` left a note or a hypothesis.
    pub(crate) fn has_remarks_of(&self, id: &str) -> bool {
        let mut remarks = self.notes.iter().chain(&self.hypotheses);
        remarks.any(|remark| remark.run == id)
    }

    fn apply(&mut self, event: Event) {
        match event {
            Event::Run {
                run,
                parking,
                interrupted,
            } => {
                if run.error.is_none() {
                    self.failures.clear();
                } else if !interrupted {
                    self.failures.push((*run).clone());
                }
                self.runs.push(*run);
                self.parking = parking;
            }
            Event::Remark { run, remark } => match remark {
                Remark::Note(text) => self.notes.push(LeftText { run, text }),
                Remark::Hypothesis(text) => self.hypotheses.push(LeftText { run, text }),
                Remark::Closed(start) => self
                    .hypotheses
                    .retain(|open| !open.text.starts_with(&start)),
            },
            Event::Resumed => {
                self.failures.clear();
                self.parking.parked.clear();
            }
        }
    }
}

/// Returns the history of the loop in `folder`.
pub(crate) fn ledger(data: &DataDir, folder: &Path) -> Ledger<Event> {
    data.ledger(&folder.join("history.jsonl"))
}

/// Forgets the runs that ended before `day`, with their notes and logs, in every domain.
pub(crate) fn prune_runs(data: &DataDir, day: Date) -> Result<(), Error> {
    // Times in RFC 3339 sort as text does, and a day's own times sort after its bare date.
    let first_kept = day.to_string();
    for domain_runs in data.all_runs() {
        for path in disk::entries(&domain_runs) {
            if !path.is_dir() {
                // The log of a remote run's agent lies one level higher than the others.
                remove_if_old_log(data, &path, &first_kept)?;
                continue;
            }
            prune_history(data, &path, &first_kept)?;
            for file in disk::entries(&path) {
                remove_if_old_log(data, &file, &first_kept)?;
            }
        }
    }
    Ok(())
}

fn prune_history(data: &DataDir, folder: &Path, first_kept: &str) -> Result<(), Error> {
    let mut runs = RunHistory::read(data, folder)?.runs;
    // The last run stays, because it says what is parked.
    runs.pop();
    let old: HashSet<String> = runs
        .into_iter()
        .filter(|run| run.ended_at.as_str() < first_kept)
        .map(|run| run.id)
        .collect();
    ledger(data, folder).retain(|event| match event {
        Event::Run { run, .. } => !old.contains(&run.id),
        Event::Remark {
            run,
            remark: Remark::Note(_),
        } => !old.contains(run),
        _ => true,
    })?;
    Ok(())
}

fn remove_if_old_log(data: &DataDir, file: &Path, first_kept: &str) -> Result<(), Error> {
    if file.extension().is_some_and(|ending| ending == "log")
        && let Ok(written) = file.metadata().and_then(|metadata| metadata.modified())
        && let Ok(written) = Timestamp::try_from(written)
        && written.to_string().as_str() < first_kept
    {
        data.remove(file)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn history_of_failures(errors: &[&str]) -> RunHistory {
        let mut history = RunHistory::default();
        for error in errors {
            let run = RunRecord {
                ended_at: "2999-01-01T00:00:00Z".into(),
                error: Some((*error).into()),
                ..RunRecord::default()
            };
            history.apply(Event::Run {
                run: Box::new(run),
                parking: Parking::default(),
                interrupted: false,
            });
        }
        history
    }

    #[test]
    fn the_back_off_doubles_from_five_minutes_up_to_six_hours() {
        for (failures, time) in [(1, "00:05"), (3, "00:20"), (8, "06:00"), (100, "06:00")] {
            let retry_at = history_of_failures(&vec!["down"; failures]).retry_at();
            assert_eq!(
                retry_at.unwrap().to_string(),
                format!("2999-01-01T{time}:00Z")
            );
        }
    }

    #[test]
    fn only_three_like_failures_in_a_row_count_as_repeated() {
        assert_eq!(history_of_failures(&["a", "a", "b"]).repeated_error(), None);
        assert_eq!(
            history_of_failures(&["b", "a", "a", "a"]).repeated_error(),
            Some("a")
        );
    }
}
