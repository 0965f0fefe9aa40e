//! The loops, and the lease that lets one run of a loop at a time write.
//!
//! The lease is a lock of the data folder, so that of a runner that has died frees itself.

use std::{
    fmt,
    path::{Path, PathBuf},
    time::Duration,
};

use engram_model::{Checksum, text::decode};
use engram_store::plumbing::{DataDir, Fence, Held, disk, json};
use serde::{Deserialize, Serialize};

use crate::{Error, Verb};

/// [`is_held`] tests the lease by locking it briefly. A run waits this long for that lock to go,
/// so that a status check is not mistaken for another run.
const PROBE_TIMEOUT: Duration = Duration::from_millis(100);
/// How many hexadecimal digits a run's id has.
const ID_LENGTH: usize = 10;
/// The folder, beside those of the loops, of the runs that read past sessions.
pub(crate) const IMPORT_RUNS_FOLDER: &str = "import";
const LEASE_FILE: &str = "lease";
const ACTIVE_RUN_FILE: &str = "active.json";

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

/// The record of the run that is under way, from which its agent's MCP server takes its scope.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct ActiveRun {
    pub(crate) id: String,
    pub(crate) kind: Loop,
    pub(crate) runner: String,
    /// Who signs its changes, if not the loop: the account of a remote runner, or an import.
    pub(crate) actor: Option<String>,
    /// The loop's folder, which holds its lease and its history.
    #[serde(rename = "dir")]
    pub(crate) folder: PathBuf,
    pub(crate) domain: String,
    /// The domains that the run may read.
    pub(crate) reads: Vec<String>,
    /// The domain's folder in the run's own worktree.
    pub(crate) worktree: Option<PathBuf>,
    /// The files that hold someone's unshared work.
    pub(crate) protected: Vec<String>,
    /// The places of the items that the run has taken up.
    pub(crate) places: Vec<String>,
    /// The past session that the run reads. Such a run may only add drafts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) drafts_from: Option<String>,
    /// In a database, each of its changes is saved only while this fence stands.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) fence: Option<Fence>,
}

impl Loop {
    /// Returns the verb that it takes to run, pause or resume the loop.
    pub(crate) fn main_verb(self) -> Verb {
        match self {
            Self::Evolve => Verb::Fix,
            Self::Reflect => Verb::Reflect,
            Self::Learn => Verb::Learn,
        }
    }

    /// Returns the verbs that a run may use. None may delete, move, split or undo.
    pub(crate) fn verbs(self) -> Vec<Verb> {
        match self {
            Self::Evolve | Self::Learn => vec![self.main_verb()],
            Self::Reflect => vec![Verb::Write, Verb::Edit, Verb::Supersede, Verb::Reflect],
        }
    }
}

impl fmt::Display for Loop {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Evolve => "evolve",
            Self::Reflect => "reflect",
            Self::Learn => "learn",
        })
    }
}

/// Takes the lease of the loop in `folder` until the result is dropped, unless a run holds it.
pub(crate) fn acquire(data: &DataDir, folder: &Path) -> Result<Option<Held>, Error> {
    Ok(data.try_lock(&folder.join(LEASE_FILE), PROBE_TIMEOUT)?)
}

/// Whether a run holds the lease of the loop in `folder`.
pub(crate) fn is_held(data: &DataDir, folder: &Path) -> Result<bool, Error> {
    Ok(data.is_locked(&folder.join(LEASE_FILE))?)
}

/// Returns the fence under which this thread holds the lease of the loop in `folder`. Only a
/// database has fences.
pub(crate) fn fence(data: &DataDir, folder: &Path) -> Option<Fence> {
    data.replica()?.fence_of(&folder.join(LEASE_FILE))
}

/// Returns the reason in the pause `file`, if it is there.
pub(crate) fn pause_reason(file: &Path) -> Result<Option<String>, Error> {
    let Some(bytes) = disk::read_if_present(file)? else {
        return Ok(None);
    };
    Ok(Some(match decode(&bytes).trim() {
        "" => "the pause file is there".into(),
        reason => reason.into(),
    }))
}

impl ActiveRun {
    pub(crate) fn new_id() -> String {
        let unique = format!("{} {}", jiff::Timestamp::now(), std::process::id());
        let mut id = Checksum::of(unique).to_string();
        id.truncate(ID_LENGTH);
        id
    }

    /// Returns the verbs that the run may use.
    pub(crate) fn verbs(&self) -> Vec<Verb> {
        match self.drafts_from {
            Some(_) => vec![Verb::Write],
            None => self.kind.verbs(),
        }
    }

    /// Reads the record of the loop in `folder`. A runner that has died leaves it behind.
    pub(crate) fn load(folder: &Path) -> Result<Option<Self>, Error> {
        Ok(json::load(&folder.join(ACTIVE_RUN_FILE))?)
    }

    /// Finds the run `id` among the loops that have an agent.
    pub(crate) fn find(data: &DataDir, id: &str) -> Option<Self> {
        for domain_runs in data.all_runs() {
            for folder in [
                Loop::Reflect.to_string(),
                Loop::Learn.to_string(),
                IMPORT_RUNS_FOLDER.into(),
            ] {
                if let Ok(Some(run)) = Self::load(&domain_runs.join(folder))
                    && run.id == id
                {
                    return Some(run);
                }
            }
        }
        None
    }

    pub(crate) fn save(&self, data: &DataDir) -> Result<(), Error> {
        Ok(data.save(&self.folder.join(ACTIVE_RUN_FILE), self)?)
    }

    pub(crate) fn remove(data: &DataDir, folder: &Path) -> Result<(), Error> {
        Ok(data.remove(&folder.join(ACTIVE_RUN_FILE))?)
    }

    /// Whether this run is still the one that holds the lease. The database checks a run with a
    /// fence once more, when it saves a change.
    pub(crate) fn holds_lease(&self) -> Result<bool, Error> {
        let is_on_record = Self::load(&self.folder)?.is_some_and(|run| run.id == self.id);
        Ok(is_on_record
            && (self.fence.is_some() || is_held(&DataDir::new(&self.folder), &self.folder)?))
    }
}
