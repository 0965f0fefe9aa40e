//! One loop of one domain: how it stands, and how it is paused and resumed.

use std::{fmt, path::PathBuf};

use engram_model::Checksum;
use engram_store::plumbing::DataDir;
use serde::Serialize;

use super::{prompt::prompt, spending::Spending, tasks::tasks};
use crate::{
    Action, Error, Learner, Loop, Remark, RunRecord,
    access::Permit,
    caller::Caller,
    domain::Domain,
    lease,
    ledgers::Ledgers,
    runs::{self, Event, RunHistory},
    share,
};

/// One loop of one domain.
pub struct Heartbeat<'a> {
    pub(super) caller: &'a Caller,
    pub(crate) domain: &'a Domain,
    pub(super) kind: Loop,
    /// The folder of the loop's history, lease, pause file and logs.
    pub(super) folder: PathBuf,
}

/// How a loop stands.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LoopStatus {
    /// How many items a run would take up.
    pub due: usize,
    /// How many of those a person is waiting on: edits, threads and a changed pact.
    pub awaited: usize,
    /// The version of each due item, the awaited first. A version changes whenever its item does.
    #[serde(skip)]
    pub versions: Vec<Checksum>,
    /// How many items wait for a person, a pull request or a change.
    pub parked: usize,
    /// Whether a run holds the lease.
    pub running: bool,
    /// Why the loop is paused.
    pub paused: Option<String>,
    /// The file whose presence pauses the loop.
    pub pause_file: PathBuf,
    /// The time before which no run starts, after a failure.
    pub retry_at: Option<String>,
    /// Where a team domain's loop runs.
    pub home: Option<String>,
    /// The latest run.
    pub last: Option<RunRecord>,
}

impl<'a> Heartbeat<'a> {
    pub(crate) fn new(caller: &'a Caller, kind: Loop, name: Option<&str>) -> Result<Self, Error> {
        let domain: &Domain = match kind {
            Loop::Evolve => caller.named_or_only(name)?,
            Loop::Reflect => caller.with_pages(name)?,
            Loop::Learn => {
                let names = name.into_iter().map(str::to_owned).collect();
                Learner::new(caller, names).only_domain()?
            }
        };
        caller.access.require(Action::Read, Some(domain))?;
        Ok(Self {
            caller,
            domain,
            kind,
            folder: caller.shared.data.runs(domain.id).join(kind.to_string()),
        })
    }

    /// Returns the name of the loop's domain.
    pub fn domain(&self) -> &str {
        &self.domain.name
    }

    /// Says how the loop stands. It asks no server, so items stay parked behind a pull request
    /// that has just ended.
    pub fn status(&self) -> Result<LoopStatus, Error> {
        self.status_counting(true)
    }

    /// Like [`status`](Self::status). Without `counts_queue` its queue counts as empty, which spares
    /// reading every engram.
    #[doc(hidden)]
    pub fn status_counting(&self, counts_queue: bool) -> Result<LoopStatus, Error> {
        self.caller.operate("loop_status", || {
            let history = self.history()?;
            let reader = self.caller.limited_to(self.configured_reads());
            let queue = if counts_queue {
                tasks(&reader, self.kind, &self.domain.name)?
            } else {
                Vec::new()
            };
            let (parked, due): (Vec<_>, Vec<_>) = queue
                .into_iter()
                .partition(|task| history.parking.holds(task.version));
            Ok(LoopStatus {
                due: due.len(),
                awaited: due.iter().filter(|task| task.is_awaited).count(),
                versions: due.iter().map(|task| task.version).collect(),
                parked: parked.len(),
                running: lease::is_held(self.data(), &self.folder).unwrap_or(false),
                paused: self.pause_reason()?.or(self.reached_cap()?),
                pause_file: self.pause_file(),
                retry_at: history.retry_at().map(|time| format!("{time:.0}")),
                home: self.home(),
                last: history.runs.last().cloned(),
            })
        })
    }

    /// Returns what the loop's agent is told, with the latest failures and what earlier runs left.
    pub fn prompt(&self) -> Result<String, Error> {
        Ok(prompt(self.kind, &self.domain.name, &self.history()?))
    }

    /// Stops the loop, and a run that is under way, until [`resume`](Self::resume).
    pub fn pause(&self, why: &str) -> Result<(), Error> {
        self.caller
            .operate("pause", || self.write_pause(self.permit()?, why))
    }

    /// Lifts the pause and the back-off, and lets parked items be tried again.
    pub fn resume(&self) -> Result<(), Error> {
        self.caller.operate("resume", || {
            let permit = self.permit()?;
            if let Some(reason) = self.canary()? {
                return Err(Error::CanaryTripped { reason });
            }
            self.append(permit, Event::Resumed)?;
            Ok(self.data().remove(&self.pause_file())?)
        })
    }

    /// Gives leave to run, pause or resume the loop, whose records then hang on the domain's id.
    pub(super) fn permit(&self) -> Result<Permit<'a>, Error> {
        let permit = self
            .caller
            .access
            .permit(Action::Run(self.kind), self.domain)?;
        self.domain.enroll(&self.caller.shared.data)?;
        Ok(permit)
    }

    pub(super) fn data(&self) -> &DataDir {
        &self.caller.shared.data
    }

    pub(super) fn append(&self, _: Permit<'_>, event: Event) -> Result<(), Error> {
        Ok(runs::ledger(self.data(), &self.folder).append(&[event])?)
    }

    pub(super) fn write_pause(&self, _: Permit<'_>, reason: &str) -> Result<(), Error> {
        Ok(self.data().replace(&self.pause_file(), reason.as_bytes())?)
    }

    pub(super) fn history(&self) -> Result<RunHistory, Error> {
        RunHistory::read(self.data(), &self.folder)
    }

    pub(super) fn pause_file(&self) -> PathBuf {
        self.folder.join("pause")
    }

    /// Says why the loop is paused and how to end that, if it is.
    pub(super) fn pause_reason(&self) -> Result<Option<String>, Error> {
        let Some(reason) = lease::pause_reason(&self.pause_file())? else {
            return self.canary();
        };
        Ok(Some(format!("{reason}; {}", self.how_to_resume())))
    }

    /// Says which cap on spending holds the loop back, if its runs start an agent.
    pub(super) fn reached_cap(&self) -> Result<Option<String>, Error> {
        let learns_with_agent =
            self.kind == Loop::Learn && self.caller.shared.config.settings.agent.learn;
        if self.kind != Loop::Reflect && !learns_with_agent {
            return Ok(None);
        }
        Spending::of(self.caller).reached_cap()
    }

    pub(super) fn how_to_resume(&self) -> String {
        let name = shlex::try_quote(&self.domain.name).unwrap_or_default();
        format!("`engram {} resume --domain {name}` lifts that", self.kind)
    }

    /// Whether the loop's changes go out as a pull request. What the learn loop does stays local.
    pub(super) fn delivers_to_team(&self) -> Result<bool, Error> {
        Ok(self.kind != Loop::Learn && share::is_team_domain(self.domain)?)
    }

    /// Returns the URL of the one machine on which a team domain's loop runs.
    pub(super) fn home(&self) -> Option<String> {
        let key = match self.kind {
            Loop::Evolve => "evolve_home",
            Loop::Reflect | Loop::Learn => "reflection_home",
        };
        let manifest = self.domain.manifest();
        let home = manifest
            .setting(key)
            .filter(|_| self.delivers_to_team().unwrap_or(true))?;
        Some(home.to_owned())
    }

    /// Returns the domains that a local run reads: its own, and those that the user's config adds.
    pub(super) fn configured_reads(&self) -> Vec<String> {
        let mut names = self.domain.settings.run_reads.clone();
        names.push(self.domain.name.clone());
        names
    }

    fn canary(&self) -> Result<Option<String>, Error> {
        match self.kind {
            Loop::Learn => Ledgers::of(self.caller, self.domain).canary(),
            Loop::Evolve | Loop::Reflect => Ok(None),
        }
    }
}

impl fmt::Debug for Heartbeat<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Heartbeat").finish_non_exhaustive()
    }
}

/// Leaves a remark for the later runs of the loop that `caller` belongs to.
pub(crate) fn leave_remark(caller: &Caller, remark: Remark) -> Result<(), Error> {
    let Some(run) = caller.access.run() else {
        return Err(Error::invalid(
            "notes and hypotheses belong to an unattended run; tell the user instead",
        ));
    };
    caller
        .access
        .permit(run.kind.main_verb(), caller.domain(&run.domain)?)?;
    let event = Event::Remark {
        run: run.id.clone(),
        remark,
    };
    Ok(runs::ledger(&caller.shared.data, &run.folder).append(&[event])?)
}
