//! What one pass of consolidation does: promotions, demotions, and the canary after them.

use std::collections::HashMap;

use engram_model::{Date, text::count};
use serde::Serialize;

use crate::{
    Activity, ActivityKind, Candidate, ChangeKind, Fate, Verdict,
    candidate::SAME,
    likeness::Space,
    policy::Policy,
    record::{Canary, Record},
};

/// So many changes of one kind are never unusual, and more than `MANY` always are.
const FEW: usize = 5;
const MANY: usize = 25;

/// One pass of consolidation.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Pass {
    /// How many journal lines it staged.
    pub ingested: usize,
    /// Every candidate, the promoted first.
    pub candidates: Vec<Candidate>,
    /// What it weakens.
    pub demotions: Vec<Demotion>,
    /// Why it applied nothing and paused the loop.
    pub canary: Option<String>,
    /// What stood in its way.
    pub notices: Vec<String>,
}

/// An engram that is often returned and reported as no help.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Demotion {
    /// Its file.
    pub path: String,
    /// The counts.
    pub why: String,
}

/// What the canary holds a pass against.
#[doc(hidden)]
#[derive(Debug)]
pub struct Sizes<'a> {
    /// The paths of the engrams, sorted.
    pub engrams: &'a [&'a str],
    /// The current engrams that feedback applies to.
    pub taking_part: &'a [&'a str],
}

/// `candidates` have been compared with the existing engrams.
#[doc(hidden)]
pub fn decide(
    (policy, record, today): (&Policy, &Record, Date),
    mut candidates: Vec<Candidate>,
    space: &Space,
    activity: &[Activity],
    sizes: &Sizes<'_>,
) -> (Pass, Option<Canary>) {
    let earlier = record.changes.iter().filter(|change| {
        change.kind != ChangeKind::Demotion
            && (change.kept == Some(false)
                || (!change.gone && sizes.engrams.binary_search(&&*change.path).is_ok()))
    });
    let earlier: Vec<_> = earlier
        .map(|change| (change, space.point(&change.text)))
        .collect();
    for candidate in candidates
        .iter_mut()
        .filter(|candidate| candidate.fate != Fate::Known)
    {
        let own = space.point(&candidate.text);
        if let Some((change, _)) = earlier.iter().find(|(change, other)| {
            own.likeness(other) >= SAME
                && !if change.kept == Some(false) {
                    own.opposes(other)
                } else {
                    own.may_correct(other)
                }
        }) {
            let is_reverted = change.kept == Some(false);
            candidate.fate = if is_reverted {
                Fate::Declined
            } else {
                Fate::Known
            };
            candidate.path = (!is_reverted).then(|| change.path.clone());
        }
    }
    let demotions = demotions(record, activity, sizes, record.horizon(today));
    let promoted: Vec<_> = candidates
        .iter()
        .filter(|candidate| candidate.fate == Fate::Promoted)
        .collect();
    let is_allowed = |id: &String| record.allowed.contains(id);
    let up = promoted
        .iter()
        .filter(|candidate| !candidate.lines.iter().any(is_allowed))
        .count();
    let down = demotions
        .iter()
        .filter(|demotion| !is_allowed(&demotion.path))
        .count();
    let is_unusual = |n: usize, of: usize| {
        policy.canary < 1.0 && n > FEW && (n > MANY || n as f32 > policy.canary * of as f32)
    };
    let is_tripped = is_unusual(up, candidates.len().min(sizes.engrams.len()))
        || is_unusual(down, sizes.taking_part.len());
    let canary = is_tripped.then(|| Canary {
        why: format!(
            "the canary tripped: one pass would promote {up} of {} and weaken {down} of {}",
            count(candidates.len(), "candidate"),
            count(sizes.engrams.len(), "engram")
        ),
        held: promoted
            .iter()
            .flat_map(|own| own.lines.clone())
            .chain(demotions.iter().map(|own| own.path.clone()))
            .collect(),
    });
    for candidate in candidates
        .iter_mut()
        .filter(|own| is_tripped && own.fate == Fate::Promoted)
    {
        candidate.fate = Fate::Held;
    }
    candidates.sort_by(|a, b| {
        a.fate
            .cmp(&b.fate)
            .then(b.judgment.score.total_cmp(&a.judgment.score))
    });
    (
        Pass {
            candidates,
            demotions,
            canary: canary.as_ref().map(|own| own.why.clone()),
            ..Pass::default()
        },
        canary,
    )
}

/// Returned five times or more, and no help in three sessions or more, which is over twice as many as it helped.
fn demotions(
    record: &Record,
    activity: &[Activity],
    sizes: &Sizes<'_>,
    horizon: Date,
) -> Vec<Demotion> {
    let mut returned: HashMap<&str, usize> = HashMap::new();
    for own in activity
        .iter()
        .filter(|own| own.kind == ActivityKind::Retrieval)
    {
        *returned.entry(&own.path).or_default() += 1;
    }
    let demotion = |path: &&str| {
        let (tally, returned) = (record.tallies.get(*path)?, *returned.get(path)?);
        let [unhelpful, helped] = [Verdict::Unhelpful, Verdict::Helped]
            .map(|own| tally.sessions(own, |day| day >= horizon));
        let why = format!(
            "returned {returned} times; no help in {unhelpful} sessions, and a help in {helped}"
        );
        (returned >= 5
            && unhelpful >= 3
            && unhelpful > 2 * helped
            && !tally.strength(horizon).weakened)
            .then(|| Demotion {
                path: (*path).to_owned(),
                why,
            })
    };
    sizes.taking_part.iter().filter_map(demotion).collect()
}
