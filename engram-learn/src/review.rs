//! Spaced review: which engrams are asked about, and when.

use engram_model::{Date, Summary};
use serde::{Deserialize, Serialize};

use crate::{policy::Policy, record::Record};

/// How well an answer matched the engram.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Grade {
    /// The gap doubles.
    Pass,
    /// The gap grows by a day.
    Partial,
    /// The gap is one day, and the engram is flagged.
    Miss,
}

impl std::str::FromStr for Grade {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        crate::named(&[Self::Pass, Self::Partial, Self::Miss], text)
            .ok_or("it is pass, partial or miss")
    }
}

/// When an engram was reviewed, and comes up again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Schedule {
    /// The day of the last review.
    pub last: Date,
    /// The days until the next.
    pub gap: i32,
    /// The day of the next.
    pub due: Date,
    /// Whether a miss stands that no pass or verification has followed.
    pub flagged: bool,
}

impl Schedule {
    pub(crate) fn after(before: Option<Self>, grade: Grade, day: Date) -> Self {
        let (gap, flagged) = before.map_or((1, false), |before| (before.gap, before.flagged));
        let (gap, flagged) = match grade {
            Grade::Pass => ((2 * gap).min(3650), false),
            Grade::Partial => (gap + 1, flagged),
            Grade::Miss => (1, true),
        };
        Self {
            last: day,
            gap,
            due: day.plus_days(gap),
            flagged,
        }
    }
}

/// What is left of today's batch: what was answered and not graded, then the most overdue, then the most salient new ones.
#[doc(hidden)]
pub fn batch<'a>(
    policy: &Policy,
    record: &Record,
    engrams: &[&'a Summary],
    today: Date,
) -> Vec<&'a Summary> {
    let due = |summary: &Summary| {
        record
            .schedules
            .get(&summary.path)
            .map(|schedule| schedule.due)
    };
    let mut batch = engrams.to_vec();
    batch.retain(|summary| {
        let is_knowledge =
            !summary.is_template() && !summary.is_handover() && summary.is_current(today);
        policy.is_high_stakes(summary)
            && is_knowledge
            && due(summary).is_none_or(|due| due <= today)
    });
    batch.sort_by_cached_key(|own| {
        let salience = (own.salience.unwrap_or(0.0) * -10.0) as i32;
        let is_open = record.answered.contains(&own.path);
        (
            !is_open,
            due(own).unwrap_or(today.plus_days(1)),
            salience,
            own.path.clone(),
        )
    });
    let done = record
        .schedules
        .values()
        .filter(|schedule| schedule.last == today)
        .count();
    batch.truncate(policy.reviews_per_day.saturating_sub(done));
    batch
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        plumbing::Happening,
        testing::{apply, day, policy, summary},
    };

    fn schedule(grades: &[Grade]) -> Schedule {
        let mut schedule = None;
        for &grade in grades {
            schedule = Some(Schedule::after(schedule, grade, day(0)));
        }
        schedule.unwrap()
    }

    fn reviews(settings: &str, record: &Record, today: Date) -> Vec<String> {
        let engrams = [
            summary("decision.md", "type: decision"),
            summary("minor.md", "salience: 7"),
            summary("old.md", "type: decision\nstatus: superseded"),
            summary("salient.md", "salience: 8"),
            summary("templates/decision.md", "type: decision"),
        ];
        let engrams: Vec<_> = engrams.iter().collect();
        let batch = batch(&policy(settings), record, &engrams, today);
        batch.iter().map(|summary| summary.path.clone()).collect()
    }

    #[test]
    fn a_pass_doubles_the_gap() {
        assert_eq!(schedule(&[Grade::Pass; 3]).due, day(8));
    }

    #[test]
    fn a_partial_answer_adds_a_day() {
        assert_eq!(schedule(&[Grade::Pass, Grade::Partial]).gap, 3);
    }

    #[test]
    fn a_miss_resets_the_gap() {
        assert_eq!(schedule(&[Grade::Pass, Grade::Miss]).gap, 1);
    }

    #[test]
    fn a_miss_stays_flagged_until_a_pass() {
        assert!(schedule(&[Grade::Miss, Grade::Partial]).flagged);
        assert!(!schedule(&[Grade::Miss, Grade::Pass]).flagged);
    }

    #[test]
    fn the_batch_holds_current_high_stakes_engrams_with_the_most_salient_first() {
        let batch = reviews("learn: on", &Record::default(), day(0));
        assert_eq!(batch, ["salient.md", "decision.md"]);
    }

    #[test]
    fn an_answered_review_comes_first() {
        let mut record = Record::default();
        record.answered.insert("decision.md".into());
        assert_eq!(reviews("learn: on", &record, day(0))[0], "decision.md");
    }

    #[test]
    fn a_graded_review_uses_up_the_day_and_returns_when_due() {
        let mut record = Record::default();
        apply(
            &mut record,
            Happening::Graded {
                path: "decision.md".into(),
                grade: Grade::Pass,
            },
        );
        let settings = "learn_reviews_per_day: 1";
        assert_eq!(reviews(settings, &record, day(0)), Vec::<String>::new());
        assert_eq!(reviews(settings, &record, day(1)), ["salient.md"]);
        assert_eq!(reviews(settings, &record, day(2)), ["decision.md"]);
    }
}
