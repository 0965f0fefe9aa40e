//! The steps that all four learning processes share.

use std::{collections::BTreeSet, fmt};

use engram_store::plumbing::Held;

use engram_index::{Embedder, Role};
use engram_learn::{
    ChangeKind, Queued,
    plumbing::{Happening, Policy, Process, Record, Space},
};
use engram_model::Summary;

use crate::{
    Error, Verb, Writer, caller::Caller, credentials, domain::Domain, ledgers::Ledgers,
    models::Fetch, ops::find::find,
};

/// How many texts are embedded in one call.
const EMBEDDING_BATCH: usize = 64;
/// How much of an unknown id an error repeats.
pub(super) const SHOWN_ID_LENGTH: usize = 40;

/// Reports, reviews, consolidates and decides. What it records goes to a ledger in the user's data
/// folder.
#[derive(Clone)]
#[non_exhaustive]
pub struct Learner<'a> {
    pub(super) caller: &'a Caller,
    /// Gives the result and records nothing.
    pub dry_run: bool,
    /// Narrows the learner to these domains.
    pub domains: Vec<String>,
    /// Refuses a decision on a rule unless that has this [`version`](crate::HouseRule::version), and
    /// one on the canary unless its reason has this checksum.
    pub expect: Option<crate::Checksum>,
}

impl<'a> Learner<'a> {
    pub(crate) fn new(caller: &'a Caller, domains: Vec<String>) -> Self {
        Self {
            caller,
            dry_run: false,
            domains,
            expect: None,
        }
    }

    /// Returns the one selected domain that learns.
    pub(crate) fn only_domain(&self) -> Result<&'a Domain, Error> {
        match self.learning_domains()?[..] {
            [only] => Ok(only),
            [] => Err(Error::invalid(
                "learning is off here; `engram learn init --domain NAME` switches that on",
            )),
            _ => Err(Error::invalid(
                "several domains learn; name one of them as the domain",
            )),
        }
    }

    /// Returns the selected domains that have learning on, or mean to.
    pub(super) fn learning_domains(&self) -> Result<Vec<&'a Domain>, Error> {
        self.caller.shared.follow_database();
        let selected = self.caller.select(&self.domains)?.into_iter();
        let learning = selected.filter(|domain| domain.policy().is_wanted());
        Ok(learning.map(AsRef::as_ref).collect())
    }

    /// Returns the selected domains that learn, or in which imported drafts wait.
    pub(super) fn deciding_domains(&self) -> Result<Vec<&'a Domain>, Error> {
        self.caller.shared.follow_database();
        let mut domains = Vec::new();
        for domain in self.caller.select(&self.domains)? {
            let is_waiting =
                |change: &Queued| change.kind == ChangeKind::Import && change.kept.is_none();
            if domain.policy().is_wanted()
                || (Ledgers::of(self.caller, domain).exist()
                    && self.record_of(domain)?.changes.iter().any(is_waiting))
            {
                domains.push(&**domain);
            }
        }
        Ok(domains)
    }

    /// Returns the engram that `id` names, and its domain.
    pub(super) fn find_engram(&self, id: &str) -> Result<(&'a Domain, Summary), Error> {
        self.caller.with_graph(|graph| {
            let node = find(self.caller, graph, id, &self.domains)?;
            let domain = self.caller.domain(graph.domain(node))?;
            Ok((&**domain, graph.summary(node).clone()))
        })
    }

    pub(super) fn writer(&self) -> Writer<'a> {
        let mut writer = Writer::new(self.caller);
        writer.dry_run = self.dry_run;
        writer
    }

    /// Returns what the ledger of `domain` adds up to.
    pub(super) fn record_of(&self, domain: &Domain) -> Result<Record, Error> {
        Ledgers::of(self.caller, domain).record()
    }

    /// Keeps others from deciding on the same record, until the result is dropped.
    pub(super) fn take_turn(&self, domain: &Domain) -> Result<Option<Held>, Error> {
        if self.dry_run {
            return Ok(None);
        }
        let permit = self.caller.access.permit(Verb::Learn, domain)?;
        Ok(Some(Ledgers::lock(self.caller, permit)?))
    }

    /// Adds events to the ledger of `domain`, unless this is a dry run.
    pub(super) fn append(&self, domain: &Domain, happenings: Vec<Happening>) -> Result<(), Error> {
        if self.dry_run {
            return Ok(());
        }
        let permit = self.caller.access.permit(Verb::Learn, domain)?;
        Ledgers::append(self.caller, permit, happenings)
    }

    /// Returns the vectors of `texts`, or `None` if there are no texts. With no model it says why,
    /// and the texts are then compared by their words.
    pub(super) fn embed(&self, domain: &Domain, texts: &[&str]) -> Result<Option<Space>, Error> {
        if texts.is_empty() {
            return Ok(None);
        }
        let embedder = self.embedder()?;
        let stated = embedder.thresholds();
        let thresholds = stated.unwrap_or_else(|| domain.vectors.open().thresholds());
        let mut space = Space::new(thresholds.unrelated).with_same_lesson_at(thresholds.same);
        self.embed_into(&mut space, texts)?;
        Ok(Some(space))
    }

    /// Adds the vectors of those `texts` that `space` lacks.
    pub(super) fn embed_into(&self, space: &mut Space, texts: &[&str]) -> Result<(), Error> {
        let missing: BTreeSet<&str> = texts
            .iter()
            .copied()
            .filter(|text| !space.has(text))
            .collect();
        for batch in Vec::from_iter(missing).chunks(EMBEDDING_BATCH) {
            let vectors = self.embedder()?.embed(batch, Role::Passage)?;
            for (text, vector) in batch.iter().zip(vectors) {
                space.insert(text, vector);
            }
        }
        Ok(())
    }

    fn embedder(&self) -> Result<&'a dyn Embedder, Error> {
        self.caller.shared.models.embedder(Fetch::IfMissing)
    }
}

impl fmt::Debug for Learner<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Learner").finish_non_exhaustive()
    }
}

/// Returns the domain's policy, provided that all of its settings can be read.
pub(crate) fn policy_of(domain: &Domain) -> Result<Policy, Error> {
    let policy = domain.policy();
    match policy.problems.first() {
        Some(problem) => Err(Error::Invalid(format!(
            "{}/MANIFEST.md: {problem}",
            domain.name
        ))),
        None => Ok(policy),
    }
}

/// Returns the domain's policy, provided that it has `process` on.
pub(super) fn policy_with(domain: &Domain, process: Process) -> Result<Policy, Error> {
    let policy = policy_of(domain)?;
    if !policy.has(process) {
        return Err(Error::Invalid(format!(
            "{} is off in `{}`; `engram learn init --domain NAME` switches learning on",
            format!("{process:?}").to_lowercase(),
            domain.name
        )));
    }
    Ok(policy)
}

/// Refuses text that is too long for a ledger, or that looks like a credential. The error calls
/// the text `what`.
pub(super) fn check_storable(what: &str, text: &str, max_bytes: usize) -> Result<(), Error> {
    if text.len() > max_bytes {
        let message = format!("{what} is longer than {max_bytes} bytes; shorten it");
        return Err(Error::Invalid(message));
    }
    if let Some(credential) = credentials::find(text).next() {
        let message = format!(
            "{what} holds what looks like {}; leave that out",
            credential.kind
        );
        return Err(Error::Invalid(message));
    }
    Ok(())
}
