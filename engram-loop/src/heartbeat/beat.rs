//! One beat of a loop: whether a run is due, and if so that run from its lease to its record.

use serde::{Deserialize, Serialize};

use super::{
    control::Heartbeat,
    learn::learn,
    options::{RemoteAgent, RunOptions},
    run::Run,
    tasks::{Task, versions},
    team::Team,
    work::{Assignment, work},
};
use crate::{
    Error, Loop, RunRecord,
    access::Permit,
    lease::{self, ActiveRun},
};

/// What came of a call to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Beat {
    /// No run started, for this reason.
    Idle(String),
    /// A run took place.
    Ran(Box<RunRecord>),
}

impl Heartbeat<'_> {
    /// Works off what is due. With nothing due it returns at once, with no agent, model or record.
    pub fn run(&self, options: &RunOptions) -> Result<Beat, Error> {
        self.run_with(options, None)
    }

    /// Like [`run`](Self::run), with a remote runner's agent in place of the configured one.
    pub(crate) fn run_with(
        &self,
        options: &RunOptions,
        remote: Option<&dyn RemoteAgent>,
    ) -> Result<Beat, Error> {
        self.caller.operate("run", || {
            let permit = self.permit()?;
            self.check_home()?;
            let Some(_lease) = lease::acquire(self.data(), &self.folder)? else {
                return Ok(Beat::Idle("another run holds the lease".into()));
            };
            let mut team = None;
            if self.delivers_to_team()? {
                team = Some(Team::new(self, permit)?);
            }
            if let Some(dead) = ActiveRun::load(&self.folder)? {
                self.record_dead_run(permit, options, dead)?;
            }
            if let Some(reason) = self.reason_to_wait()? {
                return Ok(Beat::Idle(reason));
            }
            // A remote runner pays for its own agent, under its own caps.
            if remote.is_none()
                && let Some(reason) = self.reached_cap()?
            {
                return Ok(Beat::Idle(format!("paused: {reason}")));
            }
            let run = self.new_run(permit, options, remote)?;
            self.run_if_due(run, team.as_ref())
        })
    }

    /// Refuses to run a team domain's loop anywhere but at its home.
    #[doc(hidden)]
    pub fn check_home(&self) -> Result<(), Error> {
        match self.home() {
            Some(home) if Some(home.trim_end_matches('/')) != self.own_url() => {
                Err(Error::Forbidden(format!(
                    "the {} loop of `{}` runs at {home}; run it there",
                    self.kind, self.domain.name
                )))
            }
            _ => Ok(()),
        }
    }

    fn own_url(&self) -> Option<&str> {
        self.caller.shared.config.public_url()
    }

    fn reason_to_wait(&self) -> Result<Option<String>, Error> {
        if let Some(reason) = self.pause_reason()? {
            return Ok(Some(format!("paused: {reason}")));
        }
        Ok(self.history()?.retry_at().map(|time| {
            let remedy = self.how_to_resume();
            format!("backing off after a failure until {time:.0}; {remedy}")
        }))
    }

    fn new_run<'a>(
        &'a self,
        permit: Permit<'a>,
        options: &'a RunOptions,
        remote: Option<&'a dyn RemoteAgent>,
    ) -> Result<Run<'a>, Error> {
        Ok(Run {
            heartbeat: self,
            permit,
            options,
            remote,
            record: RunRecord {
                id: ActiveRun::new_id(),
                runner: options.runner.clone(),
                ..RunRecord::default()
            },
            parking: self.history()?.parking,
            was_interrupted: false,
        })
    }

    /// Writes the record of a run whose runner died before it could.
    fn record_dead_run(
        &self,
        permit: Permit<'_>,
        options: &RunOptions,
        dead: ActiveRun,
    ) -> Result<(), Error> {
        let mut run = self.new_run(permit, options, None)?;
        run.record.id = dead.id;
        run.record.runner = dead.runner;
        run.was_interrupted = true;
        run.fail("the runner died");
        run.finish()?;
        Ok(())
    }

    fn run_if_due(&self, mut run: Run<'_>, team: Option<&Team<'_>>) -> Result<Beat, Error> {
        let needs_home = team.is_some() && self.kind == Loop::Evolve && self.home().is_none();
        let proposed_home = self.own_url().filter(|_| needs_home);
        let mut due = run.queue()?;
        due.extend(proposed_home.map(Task::proposing_home));
        let present = versions(&due);
        run.parking
            .parked
            .retain(|version| present.contains(version));
        due.retain(|task| !run.parking.parked.contains(&task.version));

        // GitHub is asked only if its answer can matter. With no answer, a request counts as open.
        let request_is_open = match team {
            Some(team) if !due.is_empty() => team.has_open_request(),
            _ => Ok(true),
        };
        if !matches!(request_is_open, Ok(false)) {
            due.retain(|task| !run.parking.in_request.contains(&task.version));
        }
        if due.is_empty() {
            request_is_open?;
            return Ok(Beat::Idle("nothing is due".into()));
        }

        let worked = request_is_open.and_then(|request_is_open| {
            let assignment = Assignment {
                due,
                team,
                request_is_open,
                proposed_home,
            };
            match self.kind {
                Loop::Learn => learn(&mut run),
                Loop::Evolve | Loop::Reflect => work(&mut run, assignment),
            }
        });
        if let Err(error) = worked {
            if let Error::RateLimited { wait, .. } = &error {
                let end = jiff::Timestamp::now().checked_add(*wait).ok();
                run.record.rate_limited_until = end.map(|end| format!("{end:.0}"));
            }
            run.fail(error.to_string());
        }
        Ok(Beat::Ran(Box::new(run.finish()?)))
    }
}
