//! A loop's append-only history. Each run starts by reading it, so nothing rests on a conversation's memory.

use std::path::{Path, PathBuf};

use engram_model::{Checksum, text::excerpt};
use engram_store::Ledger;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Task;

/// One run of a loop. Its counts come from deriving the queue again, not from the agent's word.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RunRecord {
    /// Its id.
    pub id: String,
    /// The runner's label.
    pub runner: String,
    /// When it ended, in RFC 3339.
    pub ended_at: String,
    /// How it ended.
    pub outcome: Outcome,
    /// What went wrong.
    pub error: Option<String>,
    /// The items that are gone from the queue.
    pub settled: Vec<String>,
    /// What a person has to decide or answer.
    pub needs_person: Vec<String>,
    /// The items that it took up and did not settle.
    pub failed: Vec<String>,
    /// The open pull request that holds its changes.
    pub pull_request: Option<String>,
    /// The agent's output.
    pub log: Option<PathBuf>,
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

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(serde_json::json!(self).as_str().unwrap_or_default())
    }
}

/// What a run's agent leaves for later ones.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[doc(hidden)]
pub enum Remark {
    /// Something to know.
    Note(String),
    /// Something to check. It stays open until it is closed.
    Hypothesis(String),
    /// Closes the hypotheses that start with this text.
    Closed(String),
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
pub(super) enum Event {
    Run {
        run: Box<RunRecord>,
        #[serde(flatten)]
        parking: Parking,
        /// It was stopped from outside, which says nothing of whether the next will fail.
        interrupted: bool,
    },
    Remark {
        run: String,
        remark: Remark,
    },
    Resumed,
}

/// All that is parked after a run.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Parking {
    /// Until the item changes.
    pub(super) parked: std::collections::BTreeSet<Checksum>,
    /// Until the pull request is merged or closed.
    pub(super) in_request: std::collections::BTreeSet<Checksum>,
}

pub(super) fn ledger(dir: &Path) -> Ledger<Event> {
    Ledger::new(dir.join("history.jsonl"))
}

impl crate::Memory {
    /// Forgets the runs that ended before `day`, with their notes and logs. Each loop keeps its last run, which says what is parked.
    pub(crate) fn prune_runs(&self, day: engram_model::Date) -> Result<(), crate::Error> {
        let within = |dir: &Path| {
            std::fs::read_dir(dir)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path())
        };
        let is_old = |at: &str| *at < *day.to_string();
        for path in within(&self.home().data.join("runs")).flat_map(|dir| within(&dir)) {
            if path.is_dir() {
                let mut runs = Past::new(ledger(&path).read()?).runs;
                runs.pop();
                let old: std::collections::HashSet<_> = runs
                    .into_iter()
                    .filter(|run| is_old(&run.ended_at))
                    .map(|run| run.id)
                    .collect();
                ledger(&path).retain(|event| match event {
                    Event::Run { run, .. } => !old.contains(&run.id),
                    Event::Remark {
                        run,
                        remark: Remark::Note(_),
                    } => !old.contains(run),
                    _ => true,
                })?;
            }
            for log in within(&path)
                .chain([path])
                .filter(|file| file.extension().is_some_and(|own| own == "log"))
            {
                let written = log
                    .metadata()
                    .and_then(|file| file.modified())
                    .ok()
                    .and_then(|at| Timestamp::try_from(at).ok());
                if written.is_some_and(|at| is_old(&at.to_string())) {
                    engram_store::disk::remove_if_present(&log)?;
                }
            }
        }
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct Past {
    pub(super) runs: Vec<RunRecord>,
    pub(super) parking: Parking,
    /// The runs that have failed since the last success.
    pub(super) failures: Vec<RunRecord>,
    /// Each with its run's id.
    pub(super) notes: Vec<(String, String)>,
    pub(super) hypotheses: Vec<(String, String)>,
}

impl Past {
    pub(super) fn new(events: Vec<Event>) -> Self {
        let mut past = Self::default();
        for event in events {
            match event {
                Event::Run {
                    run,
                    parking,
                    interrupted,
                } => {
                    match run.error {
                        None => past.failures.clear(),
                        Some(_) => past.failures.extend((!interrupted).then(|| (*run).clone())),
                    }
                    past.runs.push(*run);
                    past.parking = parking;
                }
                Event::Remark {
                    run,
                    remark: Remark::Note(text),
                } => past.notes.push((run, text)),
                Event::Remark {
                    run,
                    remark: Remark::Hypothesis(text),
                } => past.hypotheses.push((run, text)),
                Event::Remark {
                    remark: Remark::Closed(start),
                    ..
                } => past
                    .hypotheses
                    .retain(|(_, text)| !text.starts_with(&start)),
                Event::Resumed => (past.failures, past.parking.parked) = Default::default(),
            }
        }
        past
    }

    pub(super) fn is_parked(&self, task: &Task, request_is_open: bool) -> bool {
        self.parking.parked.contains(&task.version)
            || (request_is_open && self.parking.in_request.contains(&task.version))
    }

    /// Five minutes after the first failure, doubling to six hours; absent once that has passed.
    pub(super) fn retry_at(&self) -> Option<Timestamp> {
        let ended: Timestamp = self.failures.last()?.ended_at.parse().ok()?;
        let wait = SignedDuration::from_mins((5i64 << (self.failures.len() - 1).min(8)).min(360));
        ended
            .checked_add(wait)
            .ok()
            .filter(|&at| at > Timestamp::now())
    }

    /// The error, if the last three failures were the same.
    pub(super) fn is_stuck(&self) -> Option<&str> {
        let [a, b, c] = self.failures.last_chunk()?;
        a.error
            .as_deref()
            .filter(|_| a.error == b.error && b.error == c.error)
    }
}

impl RunRecord {
    /// The summary as markdown. Notes' text stands in code spans, so that it can't mention or link anyone.
    pub fn summary(&self) -> String {
        let mut text = format!(
            "{} settled, {} for a person, {} failed.\n",
            self.settled.len(),
            self.needs_person.len(),
            self.failed.len()
        );
        for (title, lines) in [
            ("Settled", &self.settled),
            ("Needs a person", &self.needs_person),
            ("Failed", &self.failed),
        ] {
            let shown: String = lines
                .iter()
                .take(40)
                .map(|line| format!("- `{}`\n", excerpt(line, 240).replace('`', "'")))
                .collect();
            let more = if lines.len() > 40 {
                format!("- and {} more\n", lines.len() - 40)
            } else {
                String::new()
            };
            text.extend((!lines.is_empty()).then(|| format!("\n{title}:\n\n{shown}{more}")));
        }
        text
    }
}
