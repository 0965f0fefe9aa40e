//! A run of the learn loop: it mines, consolidates and picks the day's reviews.

use engram_learn::{Fate, HouseRule, Pass, plumbing::Process};
use engram_model::text::excerpt;

use super::{
    agent::Ending,
    run::{Run, Workplace},
};
use crate::{Error, Learner, Learning, RunRecord, domain::Domain};

/// How much of a proposed rule stands in the record of a run.
const SHOWN_RULE_LENGTH: usize = 200;

/// Runs the learn loop once. The agent, if the user wants one, comes after the miner, whose
/// proposals it words, and before consolidation, which has the last word.
pub(super) fn learn(run: &mut Run<'_>) -> Result<(), Error> {
    let domain = run.heartbeat.domain;
    let worker = run.enter(&[], Workplace::default())?;
    let learner = Learner::new(&worker, vec![domain.name.clone()]);
    let mut proposed = mine(&learner, domain)?;

    let wants_agent = match run.remote {
        Some(remote) => remote.helps_learning(),
        None => worker.shared.config.settings.agent.learn,
    };
    let ending = if wants_agent {
        run.run_agent()?
    } else {
        Ending::Finished
    };
    if !matches!(ending, Ending::Stopped) {
        proposed.extend(mine(&learner, domain)?);
        record_pass(&mut run.record, consolidate(&learner, domain)?);
    }
    for rule in &proposed {
        run.record
            .settled
            .push(format!("proposed rule {}", rule.id));
    }

    record_what_waits(&mut run.record, learner.describe(domain)?);
    for review in run.queue_of(&worker)? {
        if review.is_judgment {
            run.parking.parked.insert(review.version);
            run.record.needs_person.push(review.text);
        }
    }
    run.judge(ending, false)
}

fn mine(learner: &Learner<'_>, domain: &Domain) -> Result<Vec<HouseRule>, Error> {
    if !domain.policy().has(Process::Corrections) {
        return Ok(Vec::new());
    }
    learner.mine()
}

/// Makes a pass if consolidation is on. Either way, what has happened so far counts as seen.
fn consolidate(learner: &Learner<'_>, domain: &Domain) -> Result<Pass, Error> {
    let policy = domain.policy();
    if policy.has(Process::Consolidation) {
        return learner.consolidate();
    }
    learner.mark_as_seen(domain, &policy)?;
    Ok(Pass::default())
}

fn record_pass(record: &mut RunRecord, pass: Pass) {
    for candidate in pass.candidates {
        if candidate.fate == Fate::Promoted {
            record
                .settled
                .push(format!("promoted {}", candidate.path.unwrap_or_default()));
        }
    }
    if pass.canary.is_none() {
        for demotion in pass.demotions {
            record.settled.push(format!("weakened {}", demotion.path));
        }
    }
    record.needs_person.extend(pass.notices);
}

fn record_what_waits(record: &mut RunRecord, learning: Learning) {
    let needs_person = &mut record.needs_person;
    needs_person.extend(learning.canary);
    for waiting in learning.changes {
        let change = waiting.change;
        needs_person.push(format!(
            "keep or revert {}: {} {}",
            change.id, change.kind, change.path
        ));
    }
    for rule in learning.proposals {
        let text = excerpt(&rule.text, SHOWN_RULE_LENGTH);
        needs_person.push(format!("accept or reject {}: {text}", rule.id));
    }
}
