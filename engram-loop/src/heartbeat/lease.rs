//! One run at a time, and the scope of that run. The lease is a file lock, so a dead holder's frees itself.

use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use engram_model::{ChangeSet, text::excerpt};
use engram_store::{Folder, disk};
use serde::{Deserialize, Serialize};

use super::{
    Loop, Remark,
    history::{Event, ledger},
};
use crate::{Error, Memory, Scope, Verb, domain::Domain};

/// The record of the run that is under way.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Active {
    pub(super) id: String,
    pub(super) kind: Loop,
    pub(super) runner: String,
    /// The account of a remote runner.
    pub(super) actor: Option<String>,
    pub(super) dir: PathBuf,
    pub(super) domain: String,
    pub(super) reads: Vec<String>,
    /// The domain's folder in the run's own worktree.
    pub(super) worktree: Option<PathBuf>,
    /// The files that hold someone's unshared work.
    pub(crate) protected: Vec<String>,
    pub(crate) places: Vec<String>,
}

pub(super) fn acquire(dir: &Path) -> Result<Option<File>, Error> {
    // Whoever only asks whether it is held has it for a moment.
    Ok(disk::try_lock(
        &dir.join("lease"),
        Duration::from_millis(100),
    )?)
}

pub(super) fn is_held(dir: &Path) -> bool {
    File::open(dir.join("lease")).is_ok_and(|file| file.try_lock_shared().is_err())
}

impl Active {
    pub(super) fn file(dir: &Path) -> PathBuf {
        dir.join("active.json")
    }

    pub(crate) fn check_lease(&self) -> Result<(), Error> {
        let is_ours = engram_store::json::load::<Self>(&Self::file(&self.dir))?
            .is_some_and(|active| active.id == self.id);
        if is_ours && is_held(&self.dir) {
            Ok(())
        } else {
            Err(Error::Forbidden(format!(
                "run {} is over, so it can't write; stop now",
                self.id
            )))
        }
    }

    /// What a run's change must pass, beyond its scope.
    pub(crate) fn check(&self, verb: Verb, changes: &ChangeSet) -> Result<(), Error> {
        self.check_lease()?;
        match changes
            .files()
            .iter()
            .find(|file| !verb.is_for_pages() && self.protected.contains(&file.path))
        {
            Some(file) => Err(Error::Forbidden(format!(
                "{} holds someone's unshared work, and is left for its author; say so in a thread",
                file.path
            ))),
            None => Ok(()),
        }
    }
}

impl Memory {
    /// The memory as the run `id` may use it: its own domain, its remaining items, no deleting, moving,
    /// splitting or undoing, and no writing at all once its lease is gone.
    #[doc(hidden)]
    pub fn for_run(&self, id: &str) -> Result<Self, Error> {
        let domains = std::fs::read_dir(self.home().data.join("runs"))
            .into_iter()
            .flatten()
            .flatten();
        let mut records = domains
            .flat_map(|dir| ["reflect", "learn"].map(|kind| dir.path().join(kind)))
            .filter_map(|dir| engram_store::json::load::<Active>(&Active::file(&dir)).ok()?);
        self.within(
            records.find(|active| active.id == id).ok_or_else(|| {
                Error::Invalid(format!("no run `{}` is under way", excerpt(id, 40)))
            })?,
        )
    }

    pub(super) fn within(&self, active: Active) -> Result<Self, Error> {
        let verbs = match active.kind {
            Loop::Evolve => vec![Verb::Fix],
            Loop::Reflect => vec![Verb::Write, Verb::Edit, Verb::Supersede, Verb::Reflect],
            Loop::Learn => vec![Verb::Learn],
        };
        let read = active
            .reads
            .iter()
            .filter(|name| self.scope.reads(name))
            .cloned()
            .collect();
        let (read, write) = (Some(read), Some(vec![active.domain.clone()]));
        let mut memory = self.scoped(Scope {
            read,
            write,
            verbs: Some(verbs),
            ..Scope::agent(
                active
                    .actor
                    .clone()
                    .unwrap_or(format!("process:{}-{}", active.kind, active.id)),
            )
        });
        for domain in memory
            .domains
            .iter_mut()
            .filter(|domain| domain.name == active.domain)
        {
            if let Some(root) = &active.worktree {
                let (options, mut settings) = (&self.shared.options, domain.settings.clone());
                settings.autocommit = Some(false);
                let own = Domain::new(
                    domain.name.clone(),
                    Folder::open(root)?,
                    settings,
                    &options.home,
                    self.shared.models.id(),
                    options.patience,
                );
                *domain = Arc::new(Domain {
                    pages: domain.pages.clone(),
                    ..own
                });
            }
        }
        Ok(Self {
            run: Some(Arc::new(active)),
            ..memory
        })
    }

    /// Leaves a remark for the later runs of the loop that this memory belongs to.
    #[doc(hidden)]
    pub fn remark(&self, remark: Remark) -> Result<(), Error> {
        let run = self.run.as_ref().ok_or_else(|| {
            Error::Invalid(
                "notes and hypotheses belong to an unattended run; tell the user instead".into(),
            )
        })?;
        run.check_lease()?;
        Ok(ledger(&run.dir).append(&[Event::Remark {
            run: run.id.clone(),
            remark,
        }])?)
    }
}
