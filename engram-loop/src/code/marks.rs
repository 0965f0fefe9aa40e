//! The drifts with which a search, a reading or a briefing marks its notes, within a time limit.

use std::{
    collections::HashMap,
    fs,
    sync::{Arc, mpsc},
    time::{Duration, Instant},
};

use engram_code::Drift;
use engram_model::{Checksum, Level, Summary};
use engram_sweep::{Rule, acknowledges_drifts};

use super::{
    judge::{describes_code, update},
    project::{Project, projects_of},
    verdicts::with_verdicts,
};
use crate::{Error, caller::Caller, domain::Domain};

/// How long a search or a reading waits for marks that are not cached.
pub(crate) const MARK_TIMEOUT: Duration = Duration::from_millis(1500);
/// The same for a hook, which has little time in all.
pub(crate) const HOOK_MARK_TIMEOUT: Duration = Duration::from_millis(350);
/// A file in a domain's cache. It says that judging took longer than [`MARK_TIMEOUT`].
const TOO_SLOW_FILE: &str = "drift-is-slow";

/// The drifts that nobody has acknowledged, by the checksum of their note.
type Marks = HashMap<Checksum, Vec<Drift>>;

/// The work of marking some notes, which may outlive its caller's patience.
struct Job {
    caller: Caller,
    domain: Arc<Domain>,
    projects: Vec<Project>,
    notes: Vec<Summary>,
    deadline: Instant,
}

/// Returns the marks of `notes`. What is not cached is worked out on a thread, and left out if that
/// takes longer than `timeout`.
///
/// A command that exits takes that thread with it, so in a very large project each command would
/// wait in vain. After one has, judging is left to the next sweep, which each briefing runs.
pub(crate) fn marks(
    caller: &Caller,
    domain: &Arc<Domain>,
    notes: &[&Summary],
    timeout: Duration,
) -> Marks {
    let mut notes = notes.to_vec();
    notes.retain(|summary| describes_code(caller, summary));
    if notes.is_empty() || timeout.is_zero() {
        return Marks::new();
    }
    let (projects, _) = projects_of(caller, domain);
    if projects.is_empty() || Rule::CODE_DRIFT.level(&domain.manifest()) == Level::Off {
        return Marks::new();
    }

    let job = Job {
        caller: caller.clone(),
        domain: Arc::clone(domain),
        projects,
        notes: notes.into_iter().cloned().collect(),
        deadline: Instant::now() + timeout,
    };
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(job.run()).ok());
    match receiver.recv_timeout(timeout) {
        Ok(Ok(marks)) => return marks,
        Ok(Err(error)) => tracing::debug!(kind = ?error.kind(), "drifted notes are not marked"),
        Err(_) if timeout > HOOK_MARK_TIMEOUT => {
            fs::write(domain.cache.join(TOO_SLOW_FILE), "").ok();
        }
        Err(_) => {}
    }
    Marks::new()
}

/// Lets marks be worked out again, now that a sweep has done most of the work.
pub(super) fn resume_judging(domain: &Domain) {
    fs::remove_file(domain.cache.join(TOO_SLOW_FILE)).ok();
}

impl Job {
    fn run(&self) -> Result<Marks, Error> {
        let mut marks = Marks::new();
        for project in &self.projects {
            self.add_drifts(project, &mut marks)?;
        }
        for summary in &self.notes {
            if let Some(drifts) = marks.get(&summary.checksum)
                && let Some(engram) = self.domain.engram(&summary.path)?
                && acknowledges_drifts(&engram, drifts)
            {
                marks.remove(&summary.checksum);
            }
        }
        Ok(marks)
    }

    fn add_drifts(&self, project: &Project, marks: &mut Marks) -> Result<(), Error> {
        with_verdicts(&self.domain, project, |verdicts| {
            // In a server, many jobs may have waited behind one sweep.
            if Instant::now() > self.deadline {
                return Ok(());
            }
            let is_covered = |summary: &Summary| verdicts.covers(summary.checksum);
            if !verdicts.is_current(project) || !self.notes.iter().all(is_covered) {
                let may_judge = !self.domain.cache.join(TOO_SLOW_FILE).exists();
                let mut engrams = Vec::new();
                for summary in self.notes.iter().filter(|_| may_judge) {
                    engrams.extend(self.domain.engram(&summary.path)?);
                }
                update(
                    &self.caller,
                    &self.domain,
                    project,
                    verdicts,
                    &Vec::from_iter(&engrams),
                )?;
            }
            for summary in &self.notes {
                for drift in verdicts.drifts_of(summary.checksum) {
                    marks
                        .entry(summary.checksum)
                        .or_default()
                        .push(drift.clone());
                }
            }
            Ok(())
        })
    }
}
