use std::collections::HashSet;

use engram_model::{Date, text::excerpt};
use engram_store::Change;
use serde::Serialize;

use super::{Writer, Written, commit::Planned};
use crate::{Error, Memory, Verb};

/// A past change.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LogEntry {
    /// Its id.
    pub change: String,
    /// When, in RFC 3339.
    pub at: String,
    /// Who.
    pub actor: String,
    /// Why.
    pub reason: String,
    /// Whether a later change reverted it.
    pub undone: bool,
    /// What.
    pub files: Vec<LogFile>,
}

/// One file of a past change.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LogFile {
    /// Its domain's present name.
    pub domain: String,
    /// Its path at the time.
    pub path: String,
    /// `created`, `edited` or `deleted`.
    pub action: &'static str,
    /// A unified diff; empty once purged.
    pub diff: String,
}

impl Memory {
    /// The latest changes in the named domains, or in all; with `id`, only those of that engram, across its moves.
    pub fn log(
        &self,
        domains: &[String],
        id: Option<&str>,
        limit: usize,
    ) -> Result<Vec<LogEntry>, Error> {
        let folders: Vec<_> = self
            .select(domains)?
            .iter()
            .map(|domain| (domain.name.as_str(), &domain.folder))
            .collect();
        let place = |id| {
            self.with_graph(|graph| {
                self.find(graph, id, domains).map(|node| {
                    (
                        graph.domain(node).to_owned(),
                        graph.summary(node).path.clone(),
                    )
                })
            })
        };
        let mut places = id.map(place).transpose()?.map(|place| vec![place]);
        let mut entries = Vec::new();
        for change in self.changes()? {
            let (change, undone) = change?;
            if entries.len() >= limit {
                break;
            }
            let mut files = Vec::new();
            for (file, (domain, _)) in change
                .files
                .iter()
                .filter_map(|file| Some((file, file.home(&folders)?)))
            {
                if places.as_ref().is_none_or(|places| {
                    places
                        .iter()
                        .any(|(own, path)| own == domain && *path == file.path)
                }) {
                    places
                        .iter_mut()
                        .for_each(|places| places.extend(file.moved_from.clone()));
                    let action = if file.before.is_none() {
                        "created"
                    } else {
                        file.after.map_or("deleted", |_| "edited")
                    };
                    files.push(LogFile {
                        domain: domain.to_owned(),
                        path: file.path.clone(),
                        action,
                        diff: file.diff.clone(),
                    });
                }
            }
            if !files.is_empty() {
                let is_whole = self.sees_all_of(&change);
                entries.push(LogEntry {
                    change: change.id,
                    at: change.at,
                    actor: change.actor,
                    reason: if is_whole {
                        change.reason
                    } else {
                        "a change that reaches beyond these domains".into()
                    },
                    undone,
                    files,
                });
            }
        }
        Ok(entries)
    }

    fn sees_all_of(&self, change: &Change) -> bool {
        self.scope.read.is_none()
            || change
                .files
                .iter()
                .all(|file| file.home(&self.folders()).is_some())
    }

    /// The changes, newest first, each with whether it stands reverted.
    fn changes(&self) -> Result<impl Iterator<Item = Result<(Change, bool), Error>>, Error> {
        let mut reverted = HashSet::new();
        Ok(self.shared.history.changes()?.map(move |change| {
            let change = change?;
            let undone = reverted.contains(&change.id);
            reverted.extend(change.undoes.clone().filter(|_| !undone));
            Ok((change, undone))
        }))
    }
}

impl Writer<'_> {
    /// Restores the bytes from before a change; with no id, from before the actor's own last one.
    /// Refuses if one of its files has been edited since.
    pub fn undo(&self, id: Option<&str>) -> Result<Written, Error> {
        let (memory, folders) = (self.memory, self.memory.folders());
        let selected: Vec<_> = memory
            .select(&self.domains)?
            .iter()
            .map(|domain| (domain.name.as_str(), &domain.folder))
            .collect();
        let is_visible = |change: &Change| {
            change
                .files
                .iter()
                .any(|file| file.home(&selected).is_some())
                && memory.sees_all_of(change)
        };
        let is_meant = |(change, undone): &(Change, bool)| match id {
            Some(id) => change.id == id.trim() && is_visible(change),
            None => {
                change.actor == memory.scope.actor
                    && change.undoes.is_none()
                    && !undone
                    && is_visible(change)
            }
        };
        self.commit(Verb::Undo, || {
            let refusal = match (
                memory
                    .changes()?
                    .find(|entry| entry.as_ref().map_or(true, is_meant))
                    .transpose()?,
                id,
            ) {
                (Some((change, false)), _) => {
                    let changes = change.inverse(&folders, &memory.scope.actor)?;
                    return Ok(Planned {
                        changes,
                        undoes: Some(change),
                        ..Planned::default()
                    });
                }
                (Some((change, true)), _) => {
                    format!(
                        "change {} is undone already; undo that undo to bring it back",
                        change.id
                    )
                }
                (None, Some(id)) => format!(
                    "there is no change `{}` in these domains; `engram log` lists them",
                    excerpt(id, 40)
                ),
                (None, None) => format!(
                    "{} has no change left to undo; name one that `engram log` lists",
                    memory.scope.actor
                ),
            };
            Err(Error::Invalid(refusal))
        })
    }

    /// Forgets the changes made before `day`, in every domain, and says how many. They can no longer be undone.
    /// The retrievals, runs and agent logs before that day go too.
    pub fn prune_history(&self, day: Date) -> Result<usize, Error> {
        if self.memory.scope.is_agent
            || self.memory.scope.read.is_some()
            || !self.memory.scope.allows(Verb::Undo)
        {
            return Err(Error::Forbidden(
                "only the owner of the history can prune it".into(),
            ));
        }
        if !self.dry_run {
            self.memory.prune_retrievals(day)?;
            self.memory.prune_runs(day)?;
        }
        Ok(self.memory.shared.history.prune(day, self.dry_run)?)
    }
}
