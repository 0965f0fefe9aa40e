//! When an engram comes up for review again. Schedules and grades are stored in the ledger.

use std::str::FromStr;

use engram_model::Date;
use serde::{Deserialize, Serialize};

use crate::names::parse_variant;

/// The gap before the first review and after a miss, in days.
const FIRST_GAP: i32 = 1;
/// Doubling stops at a gap of ten years.
const MAX_DOUBLED_GAP: i32 = 3650;

/// When an engram was reviewed, and when it comes up again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Schedule {
    /// The day of the last review.
    pub last: Date,
    /// The number of days from the last review to the next.
    pub gap: i32,
    /// The day of the next review.
    pub due: Date,
    /// Whether a miss stands that no pass or verification has followed.
    pub flagged: bool,
}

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

impl Schedule {
    /// Returns the schedule after a review on `day`.
    pub(crate) fn after(previous: Option<Self>, grade: Grade, day: Date) -> Self {
        let previous_gap = previous.map_or(FIRST_GAP, |previous| previous.gap);
        let gap = match grade {
            Grade::Pass => (2 * previous_gap).min(MAX_DOUBLED_GAP),
            Grade::Partial => previous_gap + 1,
            Grade::Miss => FIRST_GAP,
        };
        let flagged = match grade {
            Grade::Pass => false,
            Grade::Partial => previous.is_some_and(|previous| previous.flagged),
            Grade::Miss => true,
        };
        Self {
            last: day,
            gap,
            due: day.plus_days(gap),
            flagged,
        }
    }
}

impl FromStr for Grade {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        parse_variant(&[Self::Pass, Self::Partial, Self::Miss], text)
            .ok_or("it is pass, partial or miss")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::day;

    fn schedule(grades: &[Grade]) -> Schedule {
        let mut schedule = None;
        for &grade in grades {
            schedule = Some(Schedule::after(schedule, grade, day(0)));
        }
        schedule.unwrap()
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
}
