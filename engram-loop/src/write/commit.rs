use std::collections::BTreeSet;

use engram_graph::{Node, Plan};
use engram_model::{Address, ChangeSet, Checksum};
use engram_store::{Change, Folder, Lock};
use engram_sweep::Finding;
use serde::Serialize;

use super::{SimilarEngram, git, guard};
use crate::{Error, Memory, Verb};

/// Makes changes. Each is checked against the scope, lands whole or not at all, and can be undone.
#[derive(Clone)]
#[non_exhaustive]
pub struct Writer<'a> {
    pub(crate) memory: &'a Memory,
    /// Gives the diff and changes nothing.
    pub dry_run: bool,
    /// Writes text even if it looks like a credential.
    pub force: bool,
    /// Why, for the history; else a description of the change.
    pub reason: Option<String>,
    /// Refuses unless the engram named by the `id` has this checksum.
    pub expect: Option<Checksum>,
    /// Narrows the look-up of an `id` to these domains.
    pub domains: Vec<String>,
}

/// What a change did.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Written {
    /// Its id, for an undo; absent in a dry run and when nothing changed.
    pub change: Option<String>,
    /// The engram that it is about.
    pub address: Option<Address>,
    /// That engram's file.
    pub path: Option<String>,
    /// That file's checksum afterwards.
    pub checksum: Option<Checksum>,
    /// A unified diff of every file.
    pub diff: String,
    /// Whether it was a dry run.
    pub dry_run: bool,
    /// Engrams like a newly written one, which the writer might extend instead.
    pub similar: Vec<SimilarEngram>,
    /// The findings that it fixed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixed: Vec<Finding>,
    /// What the writer should know.
    pub warnings: Vec<String>,
}

/// A change before it is checked and applied.
#[derive(Default)]
pub(crate) struct Planned {
    pub(crate) changes: ChangeSet,
    pub(crate) written: Written,
    pub(crate) undoes: Option<Change>,
}

impl Memory {
    /// A writer with no options set.
    pub fn writer(&self) -> Writer<'_> {
        Writer {
            memory: self,
            dry_run: false,
            force: false,
            reason: None,
            expect: None,
            domains: Vec::new(),
        }
    }

    pub(crate) fn folders(&self) -> Vec<(&str, &Folder)> {
        self.domains
            .iter()
            .map(|domain| (domain.name.as_str(), &domain.folder))
            .collect()
    }
}

impl Writer<'_> {
    /// Plans over the graph of all domains. `make` gives the engram that the change is about, and a reason.
    pub(crate) fn plan(
        &self,
        verb: Verb,
        make: impl Fn(&mut Plan<'_>) -> Result<(Option<Address>, String), Error>,
    ) -> Result<Written, Error> {
        let (memory, signature) = (self.memory, self.memory.signature());
        let load = |domain: &str, path: &str| {
            memory
                .domain(domain)
                .and_then(|domain| Ok(domain.folder.read(path)?))
                .map_err(|error| error.to_string())
        };
        self.commit(verb, || {
            memory.with_graph(|graph| {
                let mut plan = Plan::new(graph, &signature, &load);
                let (address, reason) = make(&mut plan)?;
                let (path, checksum) = address
                    .as_ref()
                    .and_then(|address| plan.outcome(address))
                    .unzip();
                let (changes, warnings) = plan.finish(reason);
                Ok(Planned {
                    changes,
                    written: Written {
                        address,
                        path,
                        checksum: checksum.flatten(),
                        warnings,
                        ..Written::default()
                    },
                    undoes: None,
                })
            })
        })
    }

    /// The engram `id`, provided that it is the version that the caller expects.
    pub(crate) fn target(&self, plan: &mut Plan<'_>, id: &str) -> Result<Node, Error> {
        let node = self.memory.find(plan.graph(), id, &self.domains)?;
        let summary = plan.edit(node)?.summary();
        match self.expect {
            Some(expected) if expected != summary.checksum => Err(Error::Conflict {
                path: summary.path.clone(),
                expected,
                found: summary.checksum,
            }),
            _ => Ok(node),
        }
    }

    /// Plans once with no lock, to learn which domains are touched and so that a refusal leaves no
    /// trace. Then locks those, plans again from what is on disk, and applies that.
    pub(crate) fn commit(
        &self,
        verb: Verb,
        plan: impl Fn() -> Result<Planned, Error>,
    ) -> Result<Written, Error> {
        let (memory, history) = (self.memory, &self.memory.shared.history);
        if !memory.scope.allows(verb) {
            return Err(Error::Forbidden(format!(
                "{} may not make this kind of change here; ask a person to",
                memory.scope.actor
            )));
        }
        let checked = || {
            let mut planned = plan()?;
            planned.changes.reason = self.reason.clone().unwrap_or(planned.changes.reason);
            planned.written.warnings.extend(guard::check(
                memory,
                verb,
                &planned.changes,
                self.force,
            )?);
            planned.written.diff = planned.changes.diff();
            Ok::<_, Error>(planned)
        };
        let mut folders = memory.folders();
        if verb.is_for_pages() {
            folders
                .iter_mut()
                .zip(&memory.domains)
                .for_each(|((_, folder), domain)| *folder = &domain.pages);
        }
        if self.dry_run {
            let planned = checked()?;
            Lock::check(&folders, &planned.changes)?;
            return Ok(Written {
                dry_run: true,
                ..planned.written
            });
        }
        let pending = folders
            .iter()
            .filter(|(name, folder)| memory.scope.writes(name) && Lock::is_pending(folder));
        let mut wanted: BTreeSet<String> = pending.map(|(name, _)| (*name).to_owned()).collect();
        let mut recovered = Vec::new();
        loop {
            let locked: Vec<_> = folders
                .iter()
                .filter(|(name, _)| wanted.contains(*name))
                .copied()
                .collect();
            let lock = Lock::acquire(&locked, history)?;
            recovered.extend(lock.recovered().iter().map(ToString::to_string));
            let Planned {
                changes,
                mut written,
                undoes,
            } = checked()?;
            if !lock.covers(&changes) {
                wanted.extend(changes.files().iter().map(|file| file.domain.clone()));
                continue;
            }
            written.warnings.append(&mut recovered);
            if !changes.is_empty() {
                let checkouts = memory.checkouts(&changes)?;
                let change = undoes.map_or_else(
                    || lock.apply(&changes),
                    |undone| lock.undo(&undone, &changes),
                )?;
                written.warnings.extend(
                    memory
                        .note_change(&changes, change.undoes.as_deref())
                        .err()
                        .map(|why| format!("what was learned about it stays behind: {why}")),
                );
                let committed: Vec<_> = checkouts
                    .into_iter()
                    .map(|checkout| git::commit(memory, checkout?, &change))
                    .collect();
                drop(lock);
                written.warnings.extend(
                    committed
                        .into_iter()
                        .filter_map(|own| own.map_or_else(Some, |checkout| git::push(checkout?))),
                );
                written.change = Some(change.id);
            }
            return Ok(written);
        }
    }
}
