//! Decides what one pass of consolidation promotes and demotes, and whether the canary trips.

use std::collections::{BTreeSet, HashMap};

use engram_model::{Date, text::count};
use serde::Serialize;

use crate::{
    candidate::{Candidate, Fate, SAME_LESSON},
    citation::{Activity, ActivityKind},
    event::Canary,
    likeness::{Point, Space},
    policy::Policy,
    queued::{ChangeKind, Queued},
    record::Record,
    strength::Verdict,
};

/// Up to this many promotions, or demotions, never trip the canary.
const ALWAYS_USUAL: usize = 5;
/// More promotions, or demotions, than this trip the canary however large the domain is.
const MOST_USUAL: usize = 25;
/// An engram is demoted only if searches returned it this many times.
const MIN_RETRIEVALS: usize = 5;
/// An engram is demoted only if it was no help in this many sessions.
const MIN_UNHELPFUL_SESSIONS: usize = 3;
/// Each session that an engram helped outweighs this many in which it did not.
const HELP_WEIGHT: usize = 2;

/// One pass of consolidation.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Pass {
    /// How many journal lines it staged.
    pub ingested: usize,
    /// Every candidate, with the promoted ones first.
    pub candidates: Vec<Candidate>,
    /// The engrams that it weakens.
    pub demotions: Vec<Demotion>,
    /// Why it applied nothing and paused the loop, if the canary tripped.
    pub canary: Option<String>,
    /// Problems that did not stop it, such as a missing model.
    pub notices: Vec<String>,
}

/// An engram that is often returned and reported as no help.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Demotion {
    /// The engram's file.
    pub path: String,
    /// The counts behind the demotion, as a message for a person.
    pub why: String,
}

/// The engrams of the domain, against whose number the canary measures a pass.
#[derive(Debug)]
pub struct DomainPaths<'a> {
    /// The paths of all the engrams, sorted.
    pub engrams: &'a [&'a str],
    /// The paths of the current engrams that feedback applies to.
    pub taking_part: &'a [&'a str],
}

/// Returns the pass, and the canary if it trips.
///
/// The caller must have [compared](crate::plumbing::compare) the candidates with the existing
/// engrams.
pub fn decide(
    policy: &Policy,
    record: &Record,
    today: Date,
    mut candidates: Vec<Candidate>,
    space: &Space,
    activity: &[Activity],
    sizes: &DomainPaths<'_>,
) -> (Pass, Option<Canary>) {
    mark_repeats(&mut candidates, record, space, sizes);
    let demotions = find_demotions(record, activity, sizes, today);
    let canary = check_canary(policy, record, &candidates, &demotions, sizes);
    if canary.is_some() {
        for candidate in &mut candidates {
            if candidate.fate == Fate::Promoted {
                candidate.fate = Fate::Held;
            }
        }
    }
    candidates.sort_by(|left, right| {
        let higher_score_first = right.judgment.score.total_cmp(&left.judgment.score);
        left.fate.cmp(&right.fate).then(higher_score_first)
    });
    let pass = Pass {
        candidates,
        demotions,
        canary: canary.as_ref().map(|canary| canary.why.clone()),
        ..Pass::default()
    };
    (pass, canary)
}

/// Marks each candidate that repeats an earlier promotion: as declined if a person reverted that
/// promotion, and as known if its engram still exists.
fn mark_repeats(
    candidates: &mut [Candidate],
    record: &Record,
    space: &Space,
    sizes: &DomainPaths<'_>,
) {
    let mut promotions = Vec::new();
    for change in &record.changes {
        let exists = !change.gone && sizes.engrams.binary_search(&change.path.as_str()).is_ok();
        if change.kind != ChangeKind::Demotion && (change.is_reverted() || exists) {
            promotions.push(Promotion {
                change,
                lesson: space.point(&change.text),
            });
        }
    }
    for candidate in candidates {
        if candidate.fate == Fate::Known {
            continue;
        }
        let lesson = space.point(&candidate.text);
        let Some(earlier) = promotions
            .iter()
            .find(|earlier| earlier.is_repeated_by(&lesson))
        else {
            continue;
        };
        if earlier.change.is_reverted() {
            candidate.fate = Fate::Declined;
            candidate.path = None;
        } else {
            candidate.fate = Fate::Known;
            candidate.path = Some(earlier.change.path.clone());
        }
    }
}

/// An earlier promotion that is ready to be compared.
struct Promotion<'a> {
    change: &'a Queued,
    lesson: Point<'a>,
}

impl Promotion<'_> {
    fn is_repeated_by(&self, lesson: &Point<'_>) -> bool {
        let is_alike = lesson.likeness(&self.lesson) >= SAME_LESSON;
        if self.change.is_reverted() {
            // Swapping a word must not bring back a lesson that a person has turned down.
            is_alike && !lesson.opposes(&self.lesson)
        } else {
            is_alike && !lesson.may_correct(&self.lesson)
        }
    }
}

/// Returns the engrams that are often returned, mostly no help, and not weakened yet.
fn find_demotions(
    record: &Record,
    activity: &[Activity],
    sizes: &DomainPaths<'_>,
    today: Date,
) -> Vec<Demotion> {
    let mut retrievals: HashMap<&str, usize> = HashMap::new();
    for item in activity {
        if item.kind == ActivityKind::Retrieval {
            *retrievals.entry(&item.path).or_default() += 1;
        }
    }
    let horizon = record.horizon(today);
    let mut demotions = Vec::new();
    for &path in sizes.taking_part {
        let Some(tally) = record.tallies.get(path) else {
            continue;
        };
        let returned = retrievals.get(path).copied().unwrap_or(0);
        let unhelpful = tally.sessions(Verdict::Unhelpful, |day| day >= horizon);
        let helped = tally.sessions(Verdict::Helped, |day| day >= horizon);
        if returned >= MIN_RETRIEVALS
            && unhelpful >= MIN_UNHELPFUL_SESSIONS
            && unhelpful > HELP_WEIGHT * helped
            && !tally.is_weakened()
        {
            let why = format!(
                "returned {returned} times; no help in {unhelpful} sessions, and a help in {helped}"
            );
            demotions.push(Demotion {
                path: path.to_owned(),
                why,
            });
        }
    }
    demotions
}

/// Returns the tripped canary if the pass would change unusually much. Changes that a person has
/// already allowed do not count.
fn check_canary(
    policy: &Policy,
    record: &Record,
    candidates: &[Candidate],
    demotions: &[Demotion],
    sizes: &DomainPaths<'_>,
) -> Option<Canary> {
    let mut held = BTreeSet::new();
    let mut promoted = 0;
    for candidate in candidates {
        if candidate.fate == Fate::Promoted {
            held.extend(candidate.lines.iter().cloned());
            if !candidate.lines.iter().any(|id| record.allowed.contains(id)) {
                promoted += 1;
            }
        }
    }
    let mut demoted = 0;
    for demotion in demotions {
        held.insert(demotion.path.clone());
        if !record.allowed.contains(&demotion.path) {
            demoted += 1;
        }
    }

    let promotion_base = candidates.len().min(sizes.engrams.len());
    if !is_unusual(promoted, promotion_base, policy.canary)
        && !is_unusual(demoted, sizes.taking_part.len(), policy.canary)
    {
        return None;
    }
    let why = format!(
        "the canary tripped: one pass would promote {promoted} of {} and weaken {demoted} of {}",
        count(candidates.len(), "candidate"),
        count(sizes.engrams.len(), "engram")
    );
    Some(Canary { why, held })
}

/// Returns whether `changes` out of `total` are too many. A `max_share` of 1 allows any number.
fn is_unusual(changes: usize, total: usize, max_share: f32) -> bool {
    if max_share >= 1.0 || changes <= ALWAYS_USUAL {
        return false;
    }
    changes > MOST_USUAL || changes as f32 > max_share * total as f32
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
        let sizes = DomainPaths {
            engrams: &["lesson.md"; 100],
            taking_part: &["lesson.md"],
        };
        decide(
            &policy(settings),
            record,
            day(0),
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
