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
