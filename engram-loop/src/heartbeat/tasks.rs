//! The queue of each loop, in one form. Deriving it loads no model.

use std::collections::HashSet;

use engram_model::{Checksum, Manifest};
use engram_reflect::{Item, ItemKind};
use engram_sweep::{Class, Finding};

use crate::{
    Error, Learner, Loop,
    caller::Caller,
    domain::Domain,
    learn::policy_of,
    ops::{evolve::check, pages::derive_queue},
};

/// One item of a loop's queue.
#[derive(Clone)]
pub(super) struct Task {
    /// Where the item is. This outlasts changes of the item.
    pub(super) place: String,
    /// What is wanted there. The item is settled only once nothing at its place wants that.
    want: String,
    /// Changes whenever the item does. An item is parked by its version.
    pub(super) version: Checksum,
    /// The engram's file, for a finding.
    pub(super) path: Option<String>,
    /// The item in words, for the record of a run.
    pub(super) text: String,
    /// Whether only a person can settle it.
    pub(super) is_judgment: bool,
    /// Whether a person is waiting for it to be settled.
    pub(super) is_awaited: bool,
}

/// Returns the queue of the loop `kind` in the domain `name`, as `caller` sees it.
pub(super) fn tasks(caller: &Caller, kind: Loop, name: &str) -> Result<Vec<Task>, Error> {
    let domain = caller.domain(name)?;
    match kind {
        Loop::Evolve => {
            let checked = check(caller, std::slice::from_ref(&domain.name), false)?;
            let findings = checked.evolved.report.findings.into_iter();
            Ok(findings.map(Task::of_finding).collect())
        }
        Loop::Reflect => {
            let items = derive_queue(caller, domain)?.items.into_iter();
            Ok(items.map(Task::of_item).collect())
        }
        Loop::Learn => learn_tasks(caller, domain),
    }
}

pub(super) fn versions(tasks: &[Task]) -> HashSet<Checksum> {
    tasks.iter().map(|task| task.version).collect()
}

/// Returns one item if there is new activity, and one for each of today's reviews.
fn learn_tasks(caller: &Caller, domain: &Domain) -> Result<Vec<Task>, Error> {
    let learner = Learner::new(caller, vec![domain.name.clone()]);
    // These items come back each day.
    let for_today =
        |text: String| Task::new(Checksum::of(format!("{text} {}", caller.today())), text);
    let mut tasks = Vec::new();
    if learner.is_due(domain, &policy_of(domain)?)? {
        tasks.push(for_today("take in the new activity".into()));
    }
    for review in learner.describe(domain)?.reviews {
        tasks.push(Task {
            is_judgment: true,
            ..for_today(format!("review {}", review.address))
        });
    }
    Ok(tasks)
}

impl Task {
    /// Returns the item that proposes `url` as the home of the evolve loop.
    pub(super) fn proposing_home(url: &str) -> Self {
        let text = format!("propose {url} as the home of the evolve loop");
        Self {
            place: "evolve_home".into(),
            path: Some(Manifest::PATH.into()),
            ..Self::new(Checksum::of(&text), text)
        }
    }

    /// Whether one of `others` wants the same at the same place.
    pub(super) fn is_among(&self, others: &[Self]) -> bool {
        others
            .iter()
            .any(|other| other.place == self.place && other.want == self.want)
    }

    fn new(version: Checksum, text: String) -> Self {
        Self {
            place: text.clone(),
            want: String::new(),
            version,
            path: None,
            text,
            is_judgment: false,
            is_awaited: false,
        }
    }

    fn of_finding(finding: Finding) -> Self {
        let place = format!("{} {} {}", finding.rule, finding.path, finding.scope);
        let is_judgment = finding.class == Class::Judgment;
        Self {
            version: Checksum::of(format!("{place} {is_judgment}")),
            text: format!("{} {}: {}", finding.rule, finding.path, finding.evidence),
            place,
            want: finding.rule.into(),
            path: Some(finding.path),
            is_judgment,
            is_awaited: false,
        }
    }

    fn of_item(item: Item) -> Self {
        let thread = item.thread.as_ref().map_or("", |thread| &thread.id);
        Self {
            place: item.place(),
            want: format!("{:?} {thread}", item.kind),
            // Edits, threads and a changed pact sort before the kinds that nobody waits for.
            is_awaited: item.kind <= ItemKind::Pact,
            ..Self::new(item.version, format!("{}: {}", item.place(), item.detail))
        }
    }
}
