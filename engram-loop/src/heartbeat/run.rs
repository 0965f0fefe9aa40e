//! A run of any loop: whether one is due, its lease, and its record.

use std::{
    path::PathBuf,
    sync::{Arc, atomic::AtomicBool},
};

use engram_model::Checksum;
use engram_store::disk;
use serde::Serialize;

use super::{
    Active, Heartbeat, Loop, Outcome, RunRecord, Task,
    agent::Ending,
    history::{Event, Parking, Past},
    is_team, lease,
    team::Team,
    work::{home_task, versions},
};
use crate::{Error, Memory};

/// How to run a loop.
#[derive(Clone)]
#[non_exhaustive]
pub struct RunOptions {
    /// The `engram` program, which the agent starts as its MCP server.
    pub program: PathBuf,
    /// A label for the history, such as `cron`.
    pub runner: String,
    /// How many items one run takes up.
    pub max_items: usize,
    /// Set this to have the run record itself and end.
    pub stop: Arc<AtomicBool>,
    /// Stands in for the agent of a run that a remote runner asked for.
    #[doc(hidden)]
    pub remote: Option<RemoteAgent>,
    /// Whether that runner starts an agent for a learn run.
    #[doc(hidden)]
    pub has_agent: bool,
}

/// Takes the run's id, the prompt, and whether to stop.
type RemoteAgent = Arc<dyn Fn(&str, &str, &dyn Fn() -> bool) -> Ending + Send + Sync>;

impl RunOptions {
    /// Twenty items, by the runner `manual`.
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self {
            program: program.into(),
            runner: "manual".into(),
            max_items: 20,
            stop: Arc::default(),
            remote: None,
            has_agent: false,
        }
    }
}

/// What came of a call to run.
#[derive(Clone, Debug, Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Beat {
    /// No run started, for this reason.
    Idle(String),
    /// A run took place.
    Ran(Box<RunRecord>),
}

/// A run's record and parking, as they come about.
pub(super) struct Tally {
    pub(super) record: RunRecord,
    pub(super) parking: Parking,
    interrupted: bool,
}

impl Heartbeat<'_> {
    /// Works off what is due. With nothing due it returns at once, with no agent, model or record.
    pub fn run(&self, options: &RunOptions) -> Result<Beat, Error> {
        if options.remote.is_some() && !self.is_remote {
            return Heartbeat {
                dir: self.dir.clone(),
                is_remote: true,
                ..*self
            }
            .run(options);
        }
        let own_url = self
            .memory
            .shared
            .config
            .settings
            .public_url
            .as_deref()
            .map(|url| url.trim_end_matches('/'));
        if let Some(home) = self
            .home()
            .filter(|home| Some(home.trim_end_matches('/')) != own_url)
        {
            return Err(Error::Forbidden(format!(
                "the {} loop of `{}` runs at {home}; run it there",
                self.kind, self.domain.name
            )));
        }
        let team = (self.kind != Loop::Learn && is_team(&self.domain.manifest().0))
            .then(|| Team::new(self))
            .transpose()?;
        let Some(_lease) = lease::acquire(&self.dir)? else {
            return Ok(Beat::Idle("another run holds the lease".into()));
        };
        if let Some(dead) = engram_store::json::load::<Active>(&Active::file(&self.dir))? {
            let record = RunRecord {
                id: dead.id,
                runner: dead.runner,
                error: Some("the runner died".into()),
                outcome: Outcome::Failed,
                ..RunRecord::default()
            };
            self.finish(Tally {
                record,
                parking: self.past()?.parking,
                interrupted: true,
            })?;
        }
        let mut past = self.past()?;
        if let Some(why) = self.paused()? {
            return Ok(Beat::Idle(format!("paused: {why}")));
        } else if let Some(at) = past.retry_at() {
            return Ok(Beat::Idle(format!(
                "backing off after a failure until {at:.0}; {}",
                self.how_to_resume()
            )));
        }
        let tasks = self.tasks(&self.reader())?;
        let proposal = own_url
            .filter(|_| team.is_some() && self.kind == Loop::Evolve && self.home().is_none());
        let tasks: Vec<_> = tasks.into_iter().chain(proposal.map(home_task)).collect();
        let present = versions(&tasks);
        past.parking
            .parked
            .retain(|version| present.contains(version));
        let needs_asking = tasks.iter().any(|task| !past.is_parked(task, false));
        let request_is_open = team
            .as_ref()
            .filter(|_| needs_asking)
            .map(Team::has_open_request)
            .transpose();
        let due: Vec<_> = tasks
            .into_iter()
            .filter(|task| !past.is_parked(task, !matches!(request_is_open, Ok(Some(false)))))
            .collect();
        if due.is_empty() {
            return request_is_open.map(|_| Beat::Idle("nothing is due".into()));
        }
        let id = Checksum::of(format!("{} {}", jiff::Timestamp::now(), std::process::id()))
            .to_string()[..10]
            .to_owned();
        let record = RunRecord {
            id,
            runner: options.runner.clone(),
            ..RunRecord::default()
        };
        let mut tally = Tally {
            record,
            parking: past.parking,
            interrupted: false,
        };
        let worked = request_is_open.and_then(|open| {
            if self.kind == Loop::Learn {
                return self.learn(options, &mut tally);
            }
            self.work(
                options,
                team.as_ref().map(|team| (team, open == Some(true))),
                proposal,
                due,
                &mut tally,
            )
        });
        if let Err(error) = worked {
            (tally.record.outcome, tally.record.error) = (Outcome::Failed, Some(error.to_string()));
        }
        self.finish(tally).map(|record| Beat::Ran(Box::new(record)))
    }

    /// Records that the run is under way, and gives the memory as it may use it.
    pub(super) fn enter(
        &self,
        options: &RunOptions,
        record: &RunRecord,
        taken: &[Task],
        worktree: Option<PathBuf>,
        protected: Vec<String>,
    ) -> Result<Memory, Error> {
        let active = Active {
            id: record.id.clone(),
            kind: self.kind,
            runner: options.runner.clone(),
            actor: self.is_remote.then(|| self.memory.scope.actor.clone()),
            dir: self.dir.clone(),
            domain: self.domain.name.clone(),
            reads: self.reads(),
            places: taken.iter().map(|task| task.place.clone()).collect(),
            worktree,
            protected,
        };
        engram_store::json::save(&Active::file(&self.dir), &active)?;
        self.memory.within(active)
    }

    pub(super) fn judge(
        &self,
        ending: Ending,
        is_capped: bool,
        past: &Past,
        Tally {
            record,
            interrupted,
            ..
        }: &mut Tally,
    ) {
        let left_notes = past
            .notes
            .iter()
            .chain(&past.hypotheses)
            .any(|(run, _)| *run == record.id);
        let got_nowhere = record.settled.is_empty() && !record.failed.is_empty();
        *interrupted = matches!(ending, Ending::Stopped);
        (record.outcome, record.error) = match ending {
            Ending::Failed(why) => (Outcome::Failed, Some(why)),
            Ending::Stopped => (
                Outcome::Failed,
                Some("stopped by a signal or the pause file".into()),
            ),
            Ending::OutOfTime => (
                Outcome::OutOfTime,
                got_nowhere
                    .then(|| "the agent ran out of time or turns, and settled nothing".into()),
            ),
            Ending::Finished if got_nowhere && left_notes => (Outcome::OnlyNotes, None),
            Ending::Finished if got_nowhere => {
                (Outcome::Failed, Some("the run settled nothing".into()))
            }
            Ending::Finished => (
                if is_capped {
                    Outcome::Capped
                } else {
                    Outcome::Done
                },
                None,
            ),
        };
    }

    fn finish(
        &self,
        Tally {
            mut record,
            parking,
            interrupted,
        }: Tally,
    ) -> Result<RunRecord, Error> {
        record.ended_at = format!("{:.0}", jiff::Timestamp::now());
        self.ledger().append(&[Event::Run {
            run: Box::new(record.clone()),
            parking,
            interrupted,
        }])?;
        disk::remove_if_present(&Active::file(&self.dir))?;
        if let Some(error) = self.past()?.is_stuck().filter(|_| !interrupted) {
            self.pause(&format!("three runs in a row failed alike: {error}"))?;
        }
        Ok(record)
    }
}
