//! Learn: the four processes of `engram-learn`, run over a domain and its ledgers.

mod consolidate;
mod corrections;
mod decide;
mod feedback;
mod ledgers;
mod overview;
mod review;

pub use decide::Decision;
use engram_index::Role;
use engram_learn::plumbing::{Event, Happening, Policy, Process, Space};
use engram_model::{Summary, text::excerpt};
pub use feedback::Feedback;
pub use overview::{Learning, Review, Waiting};

use crate::{Error, Memory, Verb, domain::Domain, models::Fetch};

/// Reports, reviews, consolidates and decides. What it records goes to a ledger in the user's data folder.
#[derive(Clone)]
#[non_exhaustive]
pub struct Learner<'a> {
    memory: &'a Memory,
    /// Gives the result and records nothing.
    pub dry_run: bool,
    /// Narrows it to these domains.
    pub domains: Vec<String>,
}

impl Memory {
    /// A learner with no options set.
    pub fn learner(&self) -> Learner<'_> {
        Learner {
            memory: self,
            dry_run: false,
            domains: Vec::new(),
        }
    }

    /// The agent session that reports and retrievals are counted under.
    fn session(&self) -> String {
        let given = self
            .scope
            .session
            .as_deref()
            .map(|session| excerpt(&engram_model::text::slug(session), 80));
        given
            .filter(|session| !session.is_empty())
            .unwrap_or_else(|| format!("{} {}", self.scope.actor, self.today()))
    }

    fn note(&self, domain: &Domain, happenings: Vec<Happening>) -> Result<(), Error> {
        let event = |what| Event {
            day: self.today(),
            by: self.scope.actor.clone(),
            what,
        };
        self.ledgers(domain).append(
            &happenings.into_iter().map(event).collect::<Vec<_>>(),
            self.today(),
        )
    }
}

impl Domain {
    pub(crate) fn policy(&self) -> Policy {
        Policy::of(&self.manifest().0)
    }

    fn policy_for(&self, process: Process) -> Result<Policy, Error> {
        let policy = self.policy();
        match policy.problems.first() {
            Some(problem) => Err(Error::Invalid(format!(
                "{}/MANIFEST.md: {problem}",
                self.name
            ))),
            None if policy.has(process) => Ok(policy),
            None => Err(Error::Invalid(format!(
                "{} is off in `{}`; `engram learn init --domain NAME` switches learning on",
                format!("{process:?}").to_lowercase(),
                self.name
            ))),
        }
    }
}

impl<'a> Learner<'a> {
    /// The domains that have learning on, or mean to.
    fn learning(&self) -> Result<Vec<&'a Domain>, Error> {
        let mut domains = self.memory.select(&self.domains)?;
        domains.retain(|domain| domain.policy().is_wanted());
        Ok(domains)
    }

    pub(crate) fn only(&self) -> Result<&'a Domain, Error> {
        match self.learning()?[..] {
            [only] => Ok(only),
            [] => Err(Error::Invalid(
                "learning is off here; `engram learn init --domain NAME` switches that on".into(),
            )),
            _ => Err(Error::Invalid(
                "several domains learn; name one of them as the domain".into(),
            )),
        }
    }

    fn engram(&self, id: &str) -> Result<(&'a Domain, Summary), Error> {
        let memory = self.memory;
        memory.with_graph(|graph| {
            let node = memory.find(graph, id, &self.domains)?;
            Ok((
                memory.domain(graph.domain(node))?,
                graph.summary(node).clone(),
            ))
        })
    }

    fn may_record(&self, domain: &Domain) -> Result<(), Error> {
        let scope = &self.memory.scope;
        self.memory
            .run
            .iter()
            .try_for_each(|run| run.check_lease())?;
        if scope.allows(Verb::Learn) && scope.writes(&domain.name) {
            return Ok(());
        }
        Err(Error::Forbidden(format!(
            "{} may not record anything in `{}`; ask a person to",
            scope.actor, domain.name
        )))
    }

    fn must_be_person(&self) -> Result<(), Error> {
        let scope = &self.memory.scope;
        if scope.is_agent || !scope.actor.starts_with("human:") {
            return Err(Error::Forbidden(format!(
                "only a person can decide this, and {} is none",
                scope.actor
            )));
        }
        Ok(())
    }

    /// Keeps others from deciding on the same record, until the result is dropped.
    fn turn(&self, domain: &Domain) -> Result<Option<std::fs::File>, Error> {
        if self.dry_run {
            return Ok(None);
        }
        self.may_record(domain)?;
        self.memory.ledgers(domain).lock().map(Some)
    }

    fn record(&self, domain: &Domain, happenings: Vec<Happening>) -> Result<(), Error> {
        self.may_record(domain)
            .or_else(|error| if self.dry_run { Ok(()) } else { Err(error) })?;
        if self.dry_run || happenings.is_empty() {
            Ok(())
        } else {
            self.memory.note(domain, happenings)
        }
    }

    /// Adds the vectors of `texts`. With no model it says why, and texts are compared by their words.
    fn embed(&self, space: &mut Option<Space>, texts: &[&str]) -> Result<(), Error> {
        if texts.is_empty() {
            return Ok(());
        }
        let embedder = self.memory.shared.models.embedder(Fetch::IfMissing)?;
        let unrelated = || match embedder.thresholds() {
            Some(thresholds) => Ok::<_, Error>(thresholds.unrelated),
            None => self.memory.with_fresh(&self.domains, |fresh| {
                Ok(fresh[0].domain.vectors.open().thresholds().unrelated)
            }),
        };
        let space = match space {
            Some(space) => space,
            None => space.insert(Space::new(unrelated()?)),
        };
        let missing: std::collections::BTreeSet<_> = texts
            .iter()
            .copied()
            .filter(|text| !space.has(text))
            .collect();
        for batch in missing.into_iter().collect::<Vec<_>>().chunks(64) {
            batch
                .iter()
                .zip(embedder.embed(batch, Role::Passage)?)
                .for_each(|(text, vector)| space.insert(text, vector));
        }
        Ok(())
    }
}

/// Refuses text that is too long for a ledger, or that looks like a credential.
fn storable(what: &str, text: &str, most: usize) -> Result<(), Error> {
    if text.len() > most {
        return Err(Error::Invalid(format!(
            "{what} is longer than {most} bytes; shorten it"
        )));
    }
    match crate::write::credential_in(text) {
        Some(kind) => Err(Error::Invalid(format!(
            "{what} holds what looks like {kind}; leave that out"
        ))),
        None => Ok(()),
    }
}
