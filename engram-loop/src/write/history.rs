//! Reverts a past change, and forgets old ones.

use engram_model::{Date, text::excerpt};
use engram_store::{Change, Folder, Lock, StoreError};

use super::{
    commit::Planned,
    writer::{Writer, Written},
};
use crate::{
    Action, Error, Verb,
    access::Attempt,
    ledgers::prune_retrievals,
    ops::log::{PastChange, folders_of, past_changes, sees_all_of},
    runs::prune_runs,
    share::INCOMING_REASON,
};

/// How much of an unknown id an error repeats.
const SHOWN_ID_LENGTH: usize = 40;

impl Writer<'_> {
    /// Restores the bytes from before a change; with no id, from before the actor's own last one.
    /// It refuses if one of that change's files has been edited since.
    ///
    /// A change that was cut short is the last one. With no id, taking that back is all it does.
    pub fn undo(&self, id: Option<&str>) -> Result<Written, Error> {
        let folders = folders_of(self.caller, &[])?;
        if id.is_none()
            && let Some(written) = self.take_back_interrupted()?
        {
            return Ok(written);
        }
        self.commit(Verb::Undo, None, || {
            let change = self.change_to_undo(id)?;
            self.check_undo_of_pages(&change, &folders)?;
            let mut written = Written::default();
            if change.reason.starts_with(INCOMING_REASON) {
                let warning = "this undoes the team's changes, and the next share takes them back \
                               for everyone; undo this undo to keep them";
                written.warnings.push(warning.into());
            }
            Ok(Planned {
                changes: change.inverse(&folders, &self.caller.scope().actor)?,
                written,
                undoes: Some(change),
            })
        })
    }

    /// Forgets the changes made before `day`, in every domain, and returns how many. They can no
    /// longer be undone. The retrievals, runs and agent logs before that day go too.
    pub fn prune_history(&self, day: Date) -> Result<usize, Error> {
        let shared = &self.caller.shared;
        self.caller.operate("prune_history", || {
            self.caller.access.require(Attempt::OwnEverything, None)?;
            if !self.dry_run {
                prune_retrievals(&shared.data, day)?;
                prune_runs(&shared.data, day)?;
                if let Some(replica) = shared.data.replica()
                    && let Ok(start) = format!("{day}T00:00:00Z").parse::<jiff::Timestamp>()
                {
                    replica.forget_vectors(start.try_into().ok())?;
                }
            }
            Ok(shared.history.prune(day, self.dry_run)?)
        })
    }

    /// Rolls back the changes that were cut short, and returns `None` if there are none. One whose
    /// files had all landed goes into the history instead, where it is undone as any other is.
    fn take_back_interrupted(&self) -> Result<Option<Written>, Error> {
        let mut domains = self.caller.select(&self.domains)?;
        domains.retain(|domain| {
            self.caller.access.may(Verb::Undo, domain) && Lock::is_interrupted(&domain.folder)
        });
        let mut written = Written {
            dry_run: self.dry_run,
            ..Written::default()
        };
        for domain in domains {
            if self.dry_run {
                let warning = format!(
                    "the interrupted change in {} would be taken back",
                    domain.name
                );
                written.warnings.push(warning);
                continue;
            }
            let lock = Lock::acquire(
                &[(&domain.name, &domain.folder)],
                &self.caller.shared.history,
            )?;
            let rolled_back = lock
                .recovered()
                .iter()
                .filter(|recovery| !recovery.finished);
            written
                .warnings
                .extend(rolled_back.map(ToString::to_string));
        }
        self.caller.release_pins();
        Ok((!written.warnings.is_empty()).then_some(written))
    }

    /// Refuses to take back what someone else did to the pages for people, unless the actor curates
    /// them. A writer could otherwise remove a comment or bring an old pact back.
    fn check_undo_of_pages(
        &self,
        change: &Change,
        folders: &[(&str, &Folder)],
    ) -> Result<(), Error> {
        if change.actor == self.caller.scope().actor {
            return Ok(());
        }
        for file in &change.files {
            if file.path.starts_with(engram_reflect::FOLDER)
                && let Some((name, _)) = file.home(folders)
            {
                let domain = self.caller.domain(name)?;
                self.caller.access.require(Action::Curate, Some(domain))?;
            }
        }
        Ok(())
    }

    fn change_to_undo(&self, id: Option<&str>) -> Result<Change, Error> {
        let actor = &self.caller.scope().actor;
        let selected = folders_of(self.caller, &self.domains)?;
        for past in past_changes(self.caller)? {
            let PastChange { change, is_undone } = match past {
                Err(Error::Store(StoreError::Damaged { .. })) if id.is_some() => continue,
                Err(Error::Store(StoreError::Damaged { .. })) => {
                    return Err(Error::invalid(
                        "a damaged record in the history may be your last change, so nothing was \
                         undone; name a change that `engram log` lists",
                    ));
                }
                past => past?,
            };
            let is_meant = match id {
                Some(id) => change.id == id.trim(),
                None => change.actor == *actor && change.undoes.is_none() && !is_undone,
            };
            let is_selected = || {
                change
                    .files
                    .iter()
                    .any(|file| file.home(&selected).is_some())
            };
            if !is_meant || !is_selected() || !sees_all_of(self.caller, &change) {
                continue;
            }
            if is_undone {
                return Err(Error::AlreadyUndone { id: change.id });
            }
            return Ok(change);
        }
        Err(match id {
            Some(id) => Error::UnknownChange {
                id: excerpt(id, SHOWN_ID_LENGTH),
            },
            None => Error::NothingToUndo {
                actor: actor.clone(),
            },
        })
    }
}
