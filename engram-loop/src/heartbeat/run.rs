//! One run that is under way: its scope, its agent, and its record as that comes about.

use std::{path::PathBuf, sync::atomic::Ordering};

use engram_learn::plumbing::BOOKS_PATH;

use super::{
    agent::{Ending, McpServer},
    control::Heartbeat,
    options::{RemoteAgent, RunOptions},
    spending::Spending,
    tasks::{Task, tasks},
};
use crate::{
    Error, Handover, Outcome, RunRecord, Writer,
    access::Permit,
    caller::Caller,
    lease::{self, ActiveRun},
    runs::{Event, Parking},
    share,
};

/// A run that holds its loop's lease.
pub(super) struct Run<'a> {
    pub(super) heartbeat: &'a Heartbeat<'a>,
    pub(super) permit: Permit<'a>,
    pub(super) options: &'a RunOptions,
    pub(super) remote: Option<&'a dyn RemoteAgent>,
    pub(super) record: RunRecord,
    pub(super) parking: Parking,
    /// Whether the run was stopped from outside.
    pub(super) was_interrupted: bool,
}

/// Where a run works, and what it leaves alone.
#[derive(Default)]
pub(super) struct Workplace {
    /// The domain's folder in the run's own worktree. Without one, it works in the domain itself.
    pub(super) worktree: Option<PathBuf>,
    /// The files that hold someone's unshared work.
    pub(super) protected: Vec<String>,
}

impl Run<'_> {
    /// Returns the loop's whole queue, as it stands in the domain's own folder.
    pub(super) fn queue(&self) -> Result<Vec<Task>, Error> {
        let reader = self.heartbeat.caller.unpinned().limited_to(self.reads());
        self.queue_of(&reader)
    }

    pub(super) fn queue_of(&self, caller: &Caller) -> Result<Vec<Task>, Error> {
        tasks(caller, self.heartbeat.kind, self.heartbeat.domain())
    }

    /// Records that the run has taken up these tasks, and returns the caller that it works as.
    pub(super) fn enter(&self, taken: &[Task], workplace: Workplace) -> Result<Caller, Error> {
        let heartbeat = self.heartbeat;
        let run = ActiveRun {
            id: self.record.id.clone(),
            kind: heartbeat.kind,
            runner: self.options.runner.clone(),
            actor: self.remote.map(|_| heartbeat.caller.scope().actor.clone()),
            folder: heartbeat.folder.clone(),
            domain: heartbeat.domain.name.clone(),
            reads: self.reads(),
            places: taken.iter().map(|task| task.place.clone()).collect(),
            worktree: workplace.worktree,
            protected: workplace.protected,
            drafts_from: None,
            fence: lease::fence(heartbeat.data(), &heartbeat.folder),
        };
        run.save(heartbeat.data())?;
        heartbeat.caller.within(run)
    }

    /// Has the agent work through the run's items, here or on the remote runner.
    pub(super) fn run_agent(&mut self) -> Result<Ending, Error> {
        let heartbeat = self.heartbeat;
        let prompt = heartbeat.prompt()?;
        let replica = heartbeat.data().replica();
        let should_stop = || {
            self.options.stop.load(Ordering::Relaxed)
                || heartbeat.pause_file().exists()
                || replica.is_some_and(|replica| replica.has_lost_a_lease())
        };
        let id = &self.record.id;
        if let Some(remote) = self.remote {
            return Ok(remote.work(id, &prompt, &should_stop));
        }
        let shared = &heartbeat.caller.shared;
        let server = McpServer::for_run(&self.options.program, id, &shared.options)?;
        let log = self
            .record
            .log
            .insert(heartbeat.folder.join(format!("{id}.log")));
        let ending = server.run_agent(&shared.config.settings.agent, &prompt, log, &should_stop);
        let spending = Spending::of(heartbeat.caller);
        self.record.cost = spending.record(log)?;
        let notice = match self
            .record
            .cost
            .as_ref()
            .and_then(|cost| cost.usd.as_deref())
        {
            Some(usd) => self
                .book(usd)
                .err()
                .map(|error| format!("the cost is not in {BOOKS_PATH}: {error}")),
            None if spending.has_cap() => {
                Some("the agent reported no price, so the cap does not count this run".into())
            }
            None => None,
        };
        self.record.needs_person.extend(notice);
        ending
    }

    /// Adds the run's cost to the domain's own ledger, if it keeps one and is not a team's.
    fn book(&self, usd: &str) -> Result<(), Error> {
        let Heartbeat {
            caller,
            domain,
            kind,
            ..
        } = self.heartbeat;
        let keeps_books =
            domain.manifest().is_on("journal") && domain.engram(BOOKS_PATH)?.is_some();
        if !keeps_books || share::is_team_domain(domain)? {
            return Ok(());
        }
        let handover = Handover {
            amount: Some(format!("-{usd} USD")),
            purpose: Some(format!("The agent of a {kind} run")),
            reference: Some(format!("run {}", self.record.id)),
            ..Handover::default()
        };
        let mut scope = caller.scope().clone();
        scope.actor = format!("process:{kind}-{}", self.record.id);
        Writer::new(&caller.unpinned().narrowed(scope)).leave(Some(&domain.name), &handover)?;
        Ok(())
    }

    /// Sets the run's outcome from how its agent ended and what it settled.
    pub(super) fn judge(&mut self, ending: Ending, is_capped: bool) -> Result<(), Error> {
        let left_remarks = self.heartbeat.history()?.has_remarks_of(&self.record.id);
        let got_nowhere = self.record.settled.is_empty() && !self.record.failed.is_empty();
        match ending {
            Ending::Failed(reason) => self.fail(reason),
            Ending::Stopped => {
                self.was_interrupted = true;
                self.fail("stopped by a signal or the pause file");
            }
            Ending::OutOfTime => {
                if got_nowhere {
                    self.fail("the agent ran out of time or turns, and settled nothing");
                }
                self.record.outcome = Outcome::OutOfTime;
            }
            Ending::Finished if got_nowhere && left_remarks => {
                self.record.outcome = Outcome::OnlyNotes;
            }
            Ending::Finished if got_nowhere => self.fail("the run settled nothing"),
            Ending::Finished if is_capped => self.record.outcome = Outcome::Capped,
            Ending::Finished => self.record.outcome = Outcome::Done,
        }
        Ok(())
    }

    pub(super) fn fail(&mut self, reason: impl Into<String>) {
        self.record.outcome = Outcome::Failed;
        self.record.error = Some(reason.into());
    }

    /// Adds the run to the history, and pauses the loop if it keeps failing in the same way.
    pub(super) fn finish(mut self) -> Result<RunRecord, Error> {
        let heartbeat = self.heartbeat;
        self.record.ended_at = format!("{:.0}", jiff::Timestamp::now());
        tracing::info!(run = self.record.id, outcome = %self.record.outcome, "a run has ended");
        let event = Event::Run {
            run: Box::new(self.record.clone()),
            parking: self.parking,
            interrupted: self.was_interrupted,
        };
        heartbeat.append(self.permit, event)?;
        ActiveRun::remove(heartbeat.data(), &heartbeat.folder)?;
        if !self.was_interrupted
            && let Some(error) = heartbeat.history()?.repeated_error()
        {
            let reason = format!("three runs in a row failed alike: {error}");
            heartbeat.write_pause(self.permit, &reason)?;
        }
        Ok(self.record)
    }

    /// Returns the domains that the run reads. For a remote run, the server has narrowed them.
    fn reads(&self) -> Vec<String> {
        if self.remote.is_none() {
            return self.heartbeat.configured_reads();
        }
        let readable = self.heartbeat.caller.readable();
        readable.map(|domain| domain.name.clone()).collect()
    }
}
