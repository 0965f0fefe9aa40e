//! The heartbeat: the evolve, reflect and learn loops, run when nobody is there.

mod agent;
mod github;
mod history;
mod learn;
mod lease;
mod prompt;
mod run;
mod team;
mod work;

use std::{fmt, path::PathBuf};

pub use agent::Ending;
use engram_model::{Checksum, Manifest};
use engram_store::disk;
use history::{Event, Past};
pub use history::{Outcome, Remark, RunRecord};
pub(crate) use lease::Active;
pub use run::{Beat, RunOptions};
use serde::{Deserialize, Serialize};

use crate::{Class, Error, Evolve, Memory, domain::Domain};

/// One of the loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Loop {
    /// Applies the mechanical findings, and lists the others.
    Evolve,
    /// Has an agent keep the pages for people in step.
    Reflect,
    /// Consolidates, picks the day's reviews, and mines corrections.
    Learn,
}

/// One loop of one domain.
pub struct Heartbeat<'a> {
    memory: &'a Memory,
    domain: &'a Domain,
    kind: Loop,
    dir: PathBuf,
    /// A server has narrowed the memory to what the run may read.
    is_remote: bool,
}

/// How a loop stands.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LoopStatus {
    /// How many items a run would take up.
    pub due: usize,
    /// How many of those a person is waiting on: edits, threads and a changed pact.
    pub awaited: usize,
    /// The version of each due item, the awaited first.
    #[serde(skip)]
    #[doc(hidden)]
    pub versions: Vec<Checksum>,
    /// How many wait for a person, a pull request or a change.
    pub parked: usize,
    /// Whether a run holds the lease.
    pub running: bool,
    /// Why it is paused.
    pub paused: Option<String>,
    /// The file whose presence pauses it.
    pub pause_file: PathBuf,
    /// The time before which no run starts, after a failure.
    pub retry_at: Option<String>,
    /// Where a team domain's loop runs.
    pub home: Option<String>,
    /// The latest run.
    pub last: Option<RunRecord>,
}

/// One item of either queue.
#[derive(Clone)]
struct Task {
    /// Outlasts changes of the item.
    place: String,
    /// What is wanted there. The item is settled only once nothing at its place wants that.
    want: String,
    version: Checksum,
    /// The engram's file, for a finding.
    path: Option<String>,
    text: String,
    is_judgment: bool,
    is_awaited: bool,
}

impl fmt::Display for Loop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

pub(crate) fn is_team(manifest: &Manifest) -> bool {
    manifest
        .setting("sharing")
        .is_some_and(|sharing| engram_model::text::slug(sharing) == "pull-request")
}

impl Memory {
    /// The loop `kind` of `domain`, which may be left out if only one could be meant.
    pub fn heartbeat(&self, kind: Loop, domain: Option<&str>) -> Result<Heartbeat<'_>, Error> {
        let domain = match kind {
            Loop::Reflect => self.switched_on(domain, "reflection")?,
            Loop::Learn => {
                let mut learner = self.learner();
                learner.domains.extend(domain.map(str::to_owned));
                learner.only()?
            }
            Loop::Evolve => self.named_or_only(domain)?,
        };
        let dir = self
            .home()
            .data
            .join("runs")
            .join(domain.cache.file_name().unwrap_or_default())
            .join(kind.to_string());
        Ok(Heartbeat {
            memory: self,
            domain,
            kind,
            dir,
            is_remote: false,
        })
    }
}

impl Heartbeat<'_> {
    /// The name of its domain.
    pub fn domain(&self) -> &str {
        &self.domain.name
    }

    /// How the loop stands. It asks no server, so items stay parked behind a request that has just ended.
    pub fn status(&self) -> Result<LoopStatus, Error> {
        let (past, tasks) = (self.past()?, self.tasks(&self.reader())?);
        let due: Vec<_> = tasks
            .iter()
            .filter(|task| !past.is_parked(task, true))
            .collect();
        Ok(LoopStatus {
            due: due.len(),
            awaited: due.iter().filter(|task| task.is_awaited).count(),
            versions: due.iter().map(|task| task.version).collect(),
            parked: tasks.len() - due.len(),
            running: lease::is_held(&self.dir),
            paused: self.paused()?,
            pause_file: self.dir.join("pause"),
            retry_at: past.retry_at().map(|at| format!("{at:.0}")),
            home: self.home(),
            last: past.runs.last().cloned(),
        })
    }

    /// Stops the loop, and a run that is under way, until [`resume`](Self::resume).
    pub fn pause(&self, why: &str) -> Result<(), Error> {
        Ok(disk::replace(&self.dir.join("pause"), why.as_bytes())?)
    }

    /// Lifts the pause and the back-off, and lets parked items be tried again.
    pub fn resume(&self) -> Result<(), Error> {
        self.canary()?
            .map_or(Ok(()), |why| Err(Error::Invalid(why)))?;
        self.ledger().append(&[Event::Resumed])?;
        Ok(disk::remove_if_present(&self.dir.join("pause"))?)
    }

    fn how_to_resume(&self) -> String {
        let name = shlex::try_quote(&self.domain.name).unwrap_or_default();
        format!("`engram {} resume --domain {name}` lifts that", self.kind)
    }

    fn canary(&self) -> Result<Option<String>, Error> {
        if self.kind == Loop::Learn {
            self.memory.learner().canary(self.domain)
        } else {
            Ok(None)
        }
    }

    fn paused(&self) -> Result<Option<String>, Error> {
        let why = disk::read_if_present(&self.dir.join("pause"))?
            .map(|bytes| engram_model::text::decode(&bytes));
        Ok(why
            .map(|why| {
                if why.trim().is_empty() {
                    "the pause file is there".into()
                } else {
                    why.trim().to_owned()
                }
            })
            .map(|why: String| format!("{why}; {}", self.how_to_resume()))
            .or(self.canary()?))
    }

    fn home(&self) -> Option<String> {
        let manifest = Some(self.domain.manifest().0)
            .filter(|manifest| is_team(manifest) && self.kind != Loop::Learn)?;
        manifest
            .setting(if self.kind == Loop::Evolve {
                "evolve_home"
            } else {
                "reflection_home"
            })
            .map(str::to_owned)
    }

    fn past(&self) -> Result<Past, Error> {
        Ok(Past::new(self.ledger().read()?))
    }

    fn ledger(&self) -> engram_store::Ledger<Event> {
        history::ledger(&self.dir)
    }

    /// The domains that a run reads: its own, and those that the user's config adds.
    fn reads(&self) -> Vec<String> {
        if self.is_remote {
            return self
                .memory
                .roots()
                .map(|(name, _)| name.to_owned())
                .collect();
        }
        self.domain
            .settings
            .run_reads
            .iter()
            .chain([&self.domain.name])
            .cloned()
            .collect()
    }

    fn reader(&self) -> Memory {
        self.memory.scoped(crate::Scope {
            read: Some(self.reads()),
            ..self.memory.scope.clone()
        })
    }

    /// The queue as `memory` sees it. It loads no model.
    fn tasks(&self, memory: &Memory) -> Result<Vec<Task>, Error> {
        if self.kind == Loop::Learn {
            return self.learn_tasks(memory);
        } else if self.kind == Loop::Reflect {
            let task = |item: engram_reflect::Item| Task {
                text: format!("{}: {}", item.place(), item.detail),
                place: item.place(),
                want: format!(
                    "{:?} {}",
                    item.kind,
                    item.thread.as_ref().map_or("", |thread| &thread.id)
                ),
                version: item.version,
                path: None,
                is_judgment: false,
                is_awaited: item.kind <= engram_reflect::ItemKind::Pact,
            };
            return Ok(memory
                .derive_queue(&self.domain.name)?
                .items
                .into_iter()
                .map(task)
                .collect());
        }
        let task = |finding: crate::Finding| {
            let place = format!("{} {} {}", finding.rule, finding.path, finding.scope);
            let (text, is_judgment) = (
                format!("{} {}: {}", finding.rule, finding.path, finding.evidence),
                finding.class == Class::Judgment,
            );
            Task {
                version: Checksum::of(format!("{place} {is_judgment}")),
                place,
                want: finding.rule.into(),
                path: Some(finding.path),
                text,
                is_judgment,
                is_awaited: false,
            }
        };
        Ok(memory
            .check(&self.evolve().domains, false)?
            .evolved
            .report
            .findings
            .into_iter()
            .map(task)
            .collect())
    }

    fn evolve(&self) -> Evolve {
        Evolve {
            domains: vec![self.domain.name.clone()],
            ..Evolve::default()
        }
    }
}
