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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        plumbing::{Happening, Returned, activity},
        testing::{apply, candidate, day, policy, promotion, report},
    };

    const LESSON: &str = "Drain the billing queue before each deploy";

    /// Runs a pass with no model over a domain of 100 engrams that are all at `lesson.md`.
    fn run(
        settings: &str,
        record: &Record,
        candidates: Vec<Candidate>,
        activity: &[Activity],
    ) -> (Pass, Option<Canary>) {
        let sizes = Sizes {
            engrams: &["lesson.md"; 100],
            taking_part: &["lesson.md"],
        };
        decide(
            (&policy(settings), record, day(0)),
            candidates,
            &Space::default(),
            activity,
            &sizes,
        )
    }

    /// Returns `total` candidates, of which `promoted` have passed the gate.
    fn mixed(promoted: usize, total: usize) -> Vec<Candidate> {
        let mut candidates = vec![candidate(LESSON); total];
        for candidate in &mut candidates[promoted..] {
            candidate.fate = Fate::Waits;
        }
        candidates
    }

    fn trips(settings: &str, promoted: usize, total: usize) -> bool {
        let (_, canary) = run(settings, &Record::default(), mixed(promoted, total), &[]);
        canary.is_some()
    }

    fn is_demoted(returned: usize, unhelpful: usize, helped: usize) -> bool {
        let mut record = Record::default();
        for session in 0..unhelpful {
            report(
                &mut record,
                "lesson.md",
                &format!("u{session}"),
                Verdict::Unhelpful,
            );
        }
        for session in 0..helped {
            report(
                &mut record,
                "lesson.md",
                &format!("h{session}"),
                Verdict::Helped,
            );
        }
        let retrieval = |query: usize| Returned {
            day: day(0),
            session: "session".into(),
            query: query.to_string(),
            paths: vec!["lesson.md".into()],
        };
        let retrievals: Vec<_> = (0..returned).map(retrieval).collect();
        let activity = activity(&record, &[], &retrievals, day(0));
        let (pass, _) = run("learn: on", &record, Vec::new(), &activity);
        !pass.demotions.is_empty()
    }

    #[test]
    fn five_promotions_never_trip_the_canary() {
        assert!(!trips("learn: on", 5, 5));
    }

    #[test]
    fn more_promotions_trip_the_canary_above_its_share() {
        assert!(trips("learn: on", 6, 29));
        assert!(!trips("learn: on", 6, 30));
    }

    #[test]
    fn more_than_25_promotions_trip_the_canary_at_any_share() {
        assert!(!trips("learn_canary: 0.9", 25, 100));
        assert!(trips("learn_canary: 0.9", 26, 100));
    }

    #[test]
    fn a_share_of_one_switches_the_canary_off() {
        assert!(!trips("learn_canary: 1", 50, 50));
    }

    #[test]
    fn the_canary_holds_promotions_until_a_person_applies_them() {
        let mut record = Record::default();
        let (pass, canary) = run("learn: on", &record, mixed(6, 6), &[]);
        assert_eq!(pass.candidates[0].fate, Fate::Held);

        apply(
            &mut record,
            Happening::Tripped {
                canary: canary.unwrap(),
            },
        );
        apply(&mut record, Happening::Cleared { apply: true });

        let (pass, _) = run("learn: on", &record, mixed(6, 6), &[]);
        assert_eq!(pass.candidates[0].fate, Fate::Promoted);
    }

    #[test]
    fn an_earlier_promotion_makes_its_like_known_or_declined() {
        for (kept, fate) in [(true, Fate::Known), (false, Fate::Declined)] {
            let mut change = promotion(LESSON);
            change.kept = Some(kept);
            let mut record = Record::default();
            apply(&mut record, Happening::Queued { change });
            let (pass, _) = run("learn: on", &record, mixed(1, 1), &[]);
            assert_eq!(pass.candidates[0].fate, fate);
        }
    }

    #[test]
    fn a_demotion_takes_five_retrievals_and_three_unhelpful_sessions() {
        assert!(is_demoted(5, 3, 0));
        assert!(!is_demoted(4, 3, 0));
        assert!(!is_demoted(5, 2, 0));
    }

    #[test]
    fn a_demotion_takes_over_twice_as_many_unhelpful_sessions_as_helpful_ones() {
        assert!(!is_demoted(5, 4, 2));
        assert!(is_demoted(5, 5, 2));
    }
}
