//! Reverts a past change, and forgets old ones.

use engram_model::{Date, text::excerpt};
use engram_store::Change;

use super::{
    commit::Planned,
    writer::{Writer, Written},
};
use crate::{
    Error, Verb,
    access::Attempt,
    ledgers::prune_retrievals,
    ops::log::{PastChange, folders_of, past_changes, sees_all_of},
    runs::prune_runs,
};

/// How much of an unknown id an error repeats.
const SHOWN_ID_LENGTH: usize = 40;

impl Writer<'_> {
    /// Restores the bytes from before a change; with no id, from before the actor's own last one.
    /// It refuses if one of that change's files has been edited since.
    pub fn undo(&self, id: Option<&str>) -> Result<Written, Error> {
        let folders = folders_of(self.caller, &[])?;
        self.commit(Verb::Undo, None, || {
            let change = self.change_to_undo(id)?;
            Ok(Planned {
                changes: change.inverse(&folders, &self.caller.scope().actor)?,
                written: Written::default(),
                undoes: Some(change),
            })
        })
    }

    /// Forgets the changes made before `day`, in every domain, and returns how many. They can no
    /// longer be undone. The retrievals, runs and agent logs before that day go too.
    pub fn prune_history(&self, day: Date) -> Result<usize, Error> {
        let shared = &self.caller.shared;
        self.caller.operate("prune_history", || {
            self.caller.access.require(Attempt::PruneHistory, None)?;
            if !self.dry_run {
                prune_retrievals(&shared.data, day)?;
                prune_runs(&shared.data, day)?;
            }
            Ok(shared.history.prune(day, self.dry_run)?)
        })
    }

    fn change_to_undo(&self, id: Option<&str>) -> Result<Change, Error> {
        let actor = &self.caller.scope().actor;
        let selected = folders_of(self.caller, &self.domains)?;
        for past in past_changes(self.caller)? {
            let PastChange { change, is_undone } = past?;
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
