//! Everything that learning has left for a person.

use engram_learn::{
    ChangeKind, EditRate, HouseRule, KeepRate, Queued, RuleStatus, Verdict,
    plumbing::{Process, batch},
};
use engram_model::Address;
use serde::Serialize;

use super::Learner;
use crate::{Error, domain::Domain, memory::graph_of};

/// How learning stands in one domain.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Learning {
    /// The domain.
    pub domain: String,
    /// Why the canary has paused the loop.
    pub canary: Option<String>,
    /// The keep-or-revert queue, oldest first.
    pub changes: Vec<Waiting>,
    /// The rules that wait for a person.
    pub proposals: Vec<HouseRule>,
    /// What is left of today's batch.
    pub reviews: Vec<Review>,
    /// The engrams that were contradicted repeatedly or missed in review. The sweep has their findings.
    pub flagged: Vec<Address>,
    /// The accepted rules.
    pub rules: Vec<HouseRule>,
    /// For each kind of change.
    pub keep_rates: Vec<KeepRate>,
    /// For each kind of draft.
    pub edit_rates: Vec<EditRate>,
    /// The manifest's learning settings that can't be read.
    pub problems: Vec<String>,
}

/// A change that waits to be kept or reverted.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Waiting {
    /// The change. Its body is the draft as it is now.
    #[serde(flatten)]
    pub change: Queued,
    /// Its engram, unless that is gone.
    pub address: Option<Address>,
    /// What keeping does.
    pub on_keep: &'static str,
    /// What reverting does.
    pub on_revert: &'static str,
}

/// An engram that is up for review. This is all that a review shows before the answer.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Review {
    /// Its address.
    pub address: Address,
    /// Its title.
    pub title: String,
    /// Its description.
    pub description: Option<String>,
    /// Whether it has an answer, and waits for the grade.
    pub answered: bool,
}

impl Learning {
    /// How many decisions and reviews wait.
    pub fn waiting(&self) -> usize {
        usize::from(self.canary.is_some())
            + self.changes.len()
            + self.proposals.len()
            + self.reviews.len()
    }
}

impl Learner<'_> {
    /// How learning stands in each domain that has it on. It loads no model.
    pub fn overview(&self) -> Result<Vec<Learning>, Error> {
        self.learning()?
            .into_iter()
            .map(|domain| self.describe(domain))
            .collect()
    }

    pub(crate) fn describe(&self, domain: &Domain) -> Result<Learning, Error> {
        let (policy, record, today) = (
            domain.policy(),
            self.memory.ledgers(domain).record()?,
            self.memory.today(),
        );
        let rules = |status| {
            record
                .rules
                .iter()
                .filter(|rule| rule.status == status)
                .cloned()
                .collect()
        };
        self.memory
            .with_fresh(std::slice::from_ref(&domain.name), |fresh| {
                let graph = graph_of(fresh)?;
                let address =
                    |path: &str| graph.at(&domain.name, path).map(|node| graph.address(node));
                let now = |path: &str| domain.folder.engram(path).ok().flatten();
                let waiting = |change: &Queued| {
                    let mut change = change.clone();
                    if let Some(draft) = now(&change.path)
                        .filter(|_| change.kind != ChangeKind::Demotion && !change.gone)
                    {
                        change.body = draft.body().trim_start().to_owned();
                    }
                    Waiting {
                        address: address(&change.path).filter(|_| !change.gone),
                        on_keep: change.on_keep(),
                        on_revert: change.on_revert(),
                        change,
                    }
                };
                let engrams = if policy.has(Process::Review) {
                    fresh[0].snapshot.summaries()?
                } else {
                    Vec::new()
                };
                let reviews = batch(&policy, &record, &engrams, today)
                    .into_iter()
                    .filter_map(|own| {
                        let (title, description) = (own.title.clone(), own.description.clone());
                        Some(Review {
                            address: address(&own.path)?,
                            title,
                            description,
                            answered: record.answered.contains(&own.path),
                        })
                    });
                let contradicted = record.tallies.iter().filter(|(_, tally)| {
                    tally.sessions(Verdict::Contradicted, |_| true) >= engram_sweep::REPEATEDLY
                });
                let missed = record
                    .schedules
                    .iter()
                    .filter(|(_, schedule)| schedule.flagged);
                let flagged: std::collections::BTreeSet<_> = contradicted
                    .map(|own| own.0)
                    .chain(missed.map(|own| own.0))
                    .collect();
                let flagged = flagged
                    .into_iter()
                    .filter_map(|path| graph.at(&domain.name, path));
                Ok(Learning {
                    domain: domain.name.clone(),
                    canary: record.canary.as_ref().map(|canary| canary.why.clone()),
                    changes: record
                        .changes
                        .iter()
                        .filter(|change| change.kept.is_none())
                        .map(waiting)
                        .collect(),
                    proposals: rules(RuleStatus::Proposed),
                    reviews: reviews.collect(),
                    flagged: flagged
                        .filter(|&node| graph.summary(node).is_current(today))
                        .map(|node| graph.address(node))
                        .collect(),
                    rules: rules(RuleStatus::Accepted),
                    keep_rates: record.keep_rates(),
                    edit_rates: record.edit_rates(),
                    problems: policy.problems.clone(),
                })
            })
    }
}
