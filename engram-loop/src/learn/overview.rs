//! Everything that learning has left for a person.

use std::collections::BTreeSet;

use engram_graph::Graph;
use engram_learn::{
    ChangeKind, EditRate, HouseRule, KeepRate, Queued, RuleStatus, Verdict, WeeklyEditRate,
    plumbing::{Process, Record, batch},
};
use engram_model::{Address, Date};
use serde::Serialize;

use super::{learner::Learner, rules::standing_rules};
use crate::{Error, domain::Domain};

/// How learning stands in one domain.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Learning {
    /// The domain's name.
    pub domain: String,
    /// Why the canary has paused the loop.
    pub canary: Option<String>,
    /// The changes that wait to be kept or reverted, oldest first.
    pub changes: Vec<Waiting>,
    /// The rules that wait for a person.
    pub proposals: Vec<HouseRule>,
    /// What is left of today's batch of reviews.
    pub reviews: Vec<Review>,
    /// The engrams that were contradicted repeatedly or missed in review. The sweep has their
    /// findings.
    pub flagged: Vec<Address>,
    /// The accepted rules.
    pub rules: Vec<HouseRule>,
    /// How often each kind of change was kept.
    pub keep_rates: Vec<KeepRate>,
    /// How often each kind of draft was edited.
    pub edit_rates: Vec<EditRate>,
    /// How often the drafts of each of the latest weeks were edited, oldest first.
    pub weekly_edit_rates: Vec<WeeklyEditRate>,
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
    /// The change's engram, unless that is gone.
    pub address: Option<Address>,
    /// What keeping the change does.
    pub on_keep: &'static str,
    /// What reverting the change does.
    pub on_revert: &'static str,
}

/// An engram that is up for review. This is all that a review shows before the answer.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Review {
    /// The engram's address.
    pub address: Address,
    /// The engram's title.
    pub title: String,
    /// The engram's description.
    pub description: Option<String>,
    /// Whether the review has an answer, and waits for the grade.
    pub answered: bool,
}

impl Learning {
    /// Returns how many decisions and reviews wait.
    pub fn waiting(&self) -> usize {
        let canary = usize::from(self.canary.is_some());
        canary + self.changes.len() + self.proposals.len() + self.reviews.len()
    }
}

impl Learner<'_> {
    /// Says how learning stands in each domain that has it on, or has drafts waiting. It loads no
    /// model.
    pub fn overview(&self) -> Result<Vec<Learning>, Error> {
        self.caller.operate("overview", || {
            let mut overview = Vec::new();
            for domain in self.deciding_domains()? {
                self.catch_up(domain)?;
                overview.push(self.describe(domain)?);
            }
            Ok(overview)
        })
    }

    pub(crate) fn describe(&self, domain: &Domain) -> Result<Learning, Error> {
        let policy = domain.policy();
        let record = self.record_of(domain)?;
        let today = self.caller.today();
        let standing = standing_rules(domain, &record);
        let rules_that_are = |status| -> Vec<HouseRule> {
            let rules = standing.iter();
            rules
                .filter(|rule| rule.status == status)
                .cloned()
                .collect()
        };
        self.caller.with_view_of(domain, |view, indexed| {
            let graph = view.graph()?;
            let mut reviews = Vec::new();
            if policy.has(Process::Review) {
                for engram in batch(&policy, &record, &indexed.snapshot.summaries()?, today) {
                    reviews.extend(
                        address_of(graph, domain, &engram.path).map(|address| Review {
                            address,
                            title: engram.title.clone(),
                            description: engram.description.clone(),
                            answered: record.answered.contains(&engram.path),
                        }),
                    );
                }
            }
            let undecided = record.changes.iter().filter(|change| change.kept.is_none());
            Ok(Learning {
                domain: domain.name.clone(),
                canary: record.canary.as_ref().map(|canary| canary.why.clone()),
                changes: undecided
                    .map(|change| waiting(graph, domain, change))
                    .collect(),
                proposals: rules_that_are(RuleStatus::Proposed),
                reviews,
                flagged: flagged(graph, domain, &record, today),
                rules: rules_that_are(RuleStatus::Accepted),
                keep_rates: record.keep_rates(),
                edit_rates: record.edit_rates(),
                weekly_edit_rates: record.weekly_edit_rates(),
                problems: policy.problems.clone(),
            })
        })
    }
}

fn waiting(graph: &Graph<'_>, domain: &Domain, change: &Queued) -> Waiting {
    let mut waiting = Waiting {
        change: change.clone(),
        address: None,
        on_keep: change.on_keep(),
        on_revert: change.on_revert(),
    };
    if change.gone {
        return waiting;
    }
    waiting.address = address_of(graph, domain, &change.path);
    if change.kind != ChangeKind::Demotion
        && let Ok(Some(draft)) = domain.engram(&change.path)
    {
        waiting.change.body = draft.body().trim_start().to_owned();
    }
    waiting
}

/// Returns the current engrams that were contradicted repeatedly or missed in review, by path.
fn flagged(graph: &Graph<'_>, domain: &Domain, record: &Record, today: Date) -> Vec<Address> {
    let mut paths = BTreeSet::new();
    for (path, tally) in &record.tallies {
        if tally.sessions(Verdict::Contradicted, |_| true)
            >= engram_sweep::MIN_CONTRADICTING_SESSIONS
        {
            paths.insert(path);
        }
    }
    for (path, schedule) in &record.schedules {
        if schedule.flagged {
            paths.insert(path);
        }
    }
    paths
        .into_iter()
        .filter_map(|path| graph.at(&domain.name, path))
        .filter(|&node| graph.summary(node).is_current(today))
        .map(|node| graph.address(node))
        .collect()
}

fn address_of(graph: &Graph<'_>, domain: &Domain, path: &str) -> Option<Address> {
    Some(graph.address(graph.at(&domain.name, path)?))
}
