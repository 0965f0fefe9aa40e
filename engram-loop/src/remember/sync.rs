use std::{ops::ControlFlow, path::PathBuf, time::Duration};

use engram_index::Embedder;
use engram_store::Lock;
use serde::Serialize;

use crate::{Error, Memory, domain::Fresh, models::Fetch};

/// The state of the domains and the set-up.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MemoryStatus {
    /// Each domain.
    pub domains: Vec<DomainStatus>,
    /// The embedder's name.
    pub model: String,
    /// Whether it can be used.
    pub model_ready: bool,
    /// What is wrong with the set-up, each with its remedy.
    pub problems: Vec<String>,
}

/// The state of one domain.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DomainStatus {
    /// Its name.
    pub name: String,
    /// Its folder.
    pub root: PathBuf,
    /// What it is for, from its manifest.
    pub routing: Vec<String>,
    /// How many engrams it has.
    pub engrams: usize,
    /// How many passages they have.
    pub passages: usize,
    /// How many of those have no vector yet.
    pub vectors_pending: usize,
    /// How many this call embedded.
    pub embedded: usize,
}

impl Memory {
    /// Counts what the named domains hold, or all if there are no names. It downloads and embeds nothing.
    pub fn status(&self, domains: &[String]) -> Result<MemoryStatus, Error> {
        let model = self.shared.models.embedder(Fetch::Never);
        let mut status = MemoryStatus {
            domains: Vec::new(),
            model: self.shared.models.id().to_owned(),
            model_ready: model.is_ok(),
            problems: self.setup_notices(),
        };
        let unknown = self.shared.config.unknown_keys().into_iter();
        status.problems.extend(unknown.map(|key| {
            format!(
                "the config has the unknown key `{key}`; `engram config list` shows the known ones"
            )
        }));
        status.problems.extend(
            model
                .err()
                .map(|why| format!("search is by text only: {why}")),
        );
        if self.domains.is_empty() && domains.is_empty() {
            status.problems.push(Error::NoDomains.to_string());
            return Ok(status);
        }
        let (domains, problems): (_, Vec<_>) = self.with_fresh(domains, |fresh| {
            Ok(fresh.iter().map(|fresh| self.describe(fresh)).unzip())
        })?;
        status.problems.extend(problems.into_iter().flatten());
        Ok(MemoryStatus { domains, ..status })
    }

    /// Why the settings give no embedder. Whether its files are there is another matter.
    #[doc(hidden)]
    pub fn embedder_problem(&self) -> Option<String> {
        self.shared.models.problem().cloned()
    }

    fn describe(&self, fresh: &Fresh<'_>) -> (DomainStatus, Vec<String>) {
        let Fresh {
            domain,
            manifest,
            snapshot,
            notices,
        } = fresh;
        let mut problems = notices.clone();
        problems.extend(manifest.problems().iter().map(|problem| {
            format!(
                "{}/MANIFEST.md:{}: {}",
                domain.name, problem.line, problem.message
            )
        }));
        let policy = domain.policy();
        problems.extend(
            policy
                .problems
                .iter()
                .map(|problem| format!("{}/MANIFEST.md: {problem}", domain.name)),
        );
        let canary = policy.is_wanted().then(|| {
            self.learner()
                .canary(domain)
                .unwrap_or_else(|why| Some(why.to_string()))
        });
        problems.extend(
            canary
                .flatten()
                .map(|why| format!("{}: {why}", domain.name)),
        );
        if Lock::is_pending(&domain.folder) {
            problems.push(format!(
                "{}: a change is under way or was interrupted; the next write finishes it or rolls it back",
                domain.name
            ));
        }
        let status = DomainStatus {
            name: domain.name.clone(),
            root: domain.folder.root().to_owned(),
            routing: manifest.routing(),
            engrams: snapshot.engrams(),
            passages: snapshot.passages(),
            vectors_pending: self
                .shared
                .models
                .configured()
                .map_or(0, |_| domain.vectors.open().backlog(snapshot).passages),
            embedded: 0,
        };
        (status, problems)
    }

    /// Brings index and vectors up to date, and fetches the model if needed. It can be interrupted and
    /// run again. Offline and without the model, it indexes the text and says so.
    pub fn sync(&self, domains: &[String], text_only: bool) -> Result<MemoryStatus, Error> {
        self.select(domains)?
            .iter()
            .try_for_each(|domain| domain.index.verify())?;
        let models = &self.shared.models;
        let embedded = self.with_fresh(domains, |fresh| {
            let embedder = match (!text_only).then(|| models.embedder(Fetch::Always)) {
                Some(Err(error @ Error::Index(_))) => return Err(error),
                Some(Ok(embedder)) => embedder,
                _ => return Ok(Vec::new()),
            };
            models.builtin.repair()?;
            fresh
                .iter()
                .map(|fresh| self.embed_backlog(fresh, embedder, Duration::MAX, &|| false))
                .collect()
        })?;
        let mut status = self.status(domains)?;
        status
            .domains
            .iter_mut()
            .zip(embedded)
            .for_each(|(domain, embedded)| domain.embedded = embedded);
        Ok(status)
    }

    /// For a server: loads the model and works off the vector backlog on a thread of its own, now and
    /// whenever the result is sent to, until that is dropped. Searches never wait for it.
    #[doc(hidden)]
    pub fn embed_in_background(&self) -> std::sync::mpsc::SyncSender<()> {
        use std::sync::mpsc::{TryRecvError, sync_channel};
        self.shared.models.defer();
        let (memory, (wake, woken)) = (self.clone(), sync_channel(1));
        std::thread::spawn(move || {
            loop {
                let again = std::cell::Cell::new(false);
                let is_dropped = || {
                    woken.try_recv().map(|()| again.set(true)) == Err(TryRecvError::Disconnected)
                };
                // A failure shows in the notices of the next search.
                _ = memory.shared.models.load().and_then(|embedder| {
                    memory.with_fresh(&[], |fresh| {
                        fresh.iter().try_for_each(|fresh| {
                            memory
                                .embed_backlog(fresh, embedder, Duration::ZERO, &is_dropped)
                                .map(drop)
                        })
                    })
                });
                if !again.get() && woken.recv().is_err() {
                    return;
                }
            }
        });
        wake
    }

    fn embed_backlog(
        &self,
        fresh: &Fresh<'_>,
        embedder: &dyn Embedder,
        patience: Duration,
        stop: &dyn Fn() -> bool,
    ) -> Result<usize, Error> {
        let task = format!("embedding {}", fresh.domain.name);
        Ok(fresh
            .domain
            .vectors
            .fill(&fresh.snapshot, embedder, patience, &mut |done, total| {
                self.shared
                    .options
                    .report(&task, done as u64, total as u64, false);
                if stop() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            })?)
    }
}
