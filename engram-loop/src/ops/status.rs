//! Says how the domains stand, and brings their index and vectors up to date.

use std::{ops::ControlFlow, path::PathBuf, time::Duration};

use engram_index::Embedder;
use engram_model::Dialect;
use serde::Serialize;

use crate::{
    Error, Progress, Unshared, caller::Caller, ledgers::Ledgers, models::Fetch, share, view::Member,
};

/// The state of the domains and the set-up.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MemoryStatus {
    /// The state of each domain.
    pub domains: Vec<DomainStatus>,
    /// The embedder's name.
    pub model: String,
    /// Whether the embedder can be used.
    pub model_ready: bool,
    /// What is wrong with the set-up, each with its remedy.
    pub problems: Vec<String>,
}

/// The state of one domain.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DomainStatus {
    /// The domain's name.
    pub name: String,
    /// The domain's folder.
    pub root: PathBuf,
    /// The tool by whose rules its notes are read and written.
    pub dialect: Dialect,
    /// What the domain is for, from its manifest.
    pub routing: Vec<String>,
    /// How many engrams it has.
    pub engrams: usize,
    /// How many passages those have.
    pub passages: usize,
    /// How many of the passages have no vector yet.
    pub vectors_pending: usize,
    /// How many passages this call embedded.
    pub embedded: usize,
    /// What waits to be shared, if the domain is kept in a git repository with a remote.
    pub unshared: Option<Unshared>,
}

pub(crate) fn status(caller: &Caller, domains: &[String]) -> Result<MemoryStatus, Error> {
    let models = &caller.shared.models;
    let embedder = models
        .embedder(Fetch::Never)
        .and_then(|embedder| Ok(embedder.load()?));
    let mut status = MemoryStatus {
        domains: Vec::new(),
        model: models.id().to_owned(),
        model_ready: embedder.is_ok(),
        problems: caller.setup_notices(),
    };
    for key in caller.shared.config.unknown_keys() {
        status.problems.push(format!(
            "the config has the unknown key `{key}`; `engram config list` shows the known ones"
        ));
    }
    if let Err(error) = embedder {
        status
            .problems
            .push(format!("search is by text only: {error}"));
    }
    if domains.is_empty() && caller.readable().next().is_none() {
        status.problems.push(Error::NoDomains.to_string());
        return Ok(status);
    }
    caller.with_view(domains, |view| {
        let mut status = status.clone();
        for member in view.members() {
            let mut described = describe(caller, member);
            match share::unshared(caller, &member.domain) {
                Ok(unshared) => described.unshared = unshared,
                Err(error) => status.problems.push(format!("{}: {error}", described.name)),
            }
            status.domains.push(described);
            status.problems.extend(problems(caller, member));
        }
        Ok(status)
    })
}

pub(crate) fn sync(
    caller: &Caller,
    domains: &[String],
    text_only: bool,
) -> Result<MemoryStatus, Error> {
    for domain in caller.select(domains)? {
        domain.tracker.verify()?;
    }
    caller.release_pins();
    let embedded = caller.with_view(domains, |view| {
        let mut embedded = Vec::new();
        if !text_only && let Some(embedder) = fetch_models(caller)? {
            for member in view.members() {
                embedded.push(embed_missing(
                    caller,
                    member,
                    embedder,
                    Duration::MAX,
                    &|| false,
                )?);
            }
        }
        Ok(embedded)
    })?;
    let mut status = status(caller, domains)?;
    for (domain, embedded) in status.domains.iter_mut().zip(embedded) {
        domain.embedded = embedded;
    }
    Ok(status)
}

/// Embeds the passages of `member` that have no vector, and returns how many it did. It does
/// nothing if another process is at that work for all of `timeout`.
pub(crate) fn embed_missing(
    caller: &Caller,
    member: &Member,
    embedder: &dyn Embedder,
    timeout: Duration,
    should_stop: &dyn Fn() -> bool,
) -> Result<usize, Error> {
    let task = format!("embedding {}", member.domain.name);
    let mut report = |done: usize, total: usize| {
        caller.shared.options.report(Progress {
            task: &task,
            done: done as u64,
            total: total as u64,
            in_bytes: false,
        });
        if should_stop() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let store = &member.domain.vectors;
    Ok(store.fill(&member.indexed.snapshot, embedder, timeout, &mut report)?)
}

/// Fetches what is missing or damaged of the models. Having no embedder is no error, since the
/// status says so, but a download that fails is one.
fn fetch_models(caller: &Caller) -> Result<Option<&dyn Embedder>, Error> {
    let models = &caller.shared.models;
    match models.embedder(Fetch::Always) {
        Ok(embedder) => {
            models.builtin.repair()?;
            // The first load prepares the weights, for which a hook would not have the time.
            embedder.load()?;
            Ok(Some(embedder))
        }
        Err(Error::ModelUnavailable { .. }) => Ok(None),
        Err(error) => Err(error),
    }
}

fn describe(caller: &Caller, Member { domain, indexed }: &Member) -> DomainStatus {
    let vectors_pending = match caller.shared.models.configured() {
        Some(_) => domain.vectors.open().backlog(&indexed.snapshot).passages,
        None => 0,
    };
    DomainStatus {
        name: domain.name.clone(),
        root: domain.folder.root().to_owned(),
        dialect: indexed.conventions.dialect(),
        routing: indexed.manifest.routing(),
        engrams: indexed.snapshot.engrams(),
        passages: indexed.snapshot.passages(),
        vectors_pending,
        embedded: 0,
        unshared: None,
    }
}

fn problems(caller: &Caller, Member { domain, indexed }: &Member) -> Vec<String> {
    let name = &domain.name;
    let mut problems = indexed.notices.clone();
    for problem in indexed.manifest.problems() {
        problems.push(format!(
            "{name}/MANIFEST.md:{}: {}",
            problem.line, problem.message
        ));
    }
    let policy = domain.policy();
    for problem in &policy.problems {
        problems.push(format!("{name}/MANIFEST.md: {problem}"));
    }
    if policy.is_wanted() {
        match Ledgers::of(caller, domain).canary() {
            Ok(Some(reason)) => problems.push(format!("{name}: {reason}")),
            Ok(None) => {}
            Err(error) => problems.push(format!("{name}: {error}")),
        }
    }
    problems
}
