//! Compares the dates that a query names with the day on which a note was recorded.

use engram_model::{Date, Period};

/// Only this many periods of a query are scored, which bounds the cost for each note.
const MAX_PERIODS: usize = 8;
/// A date is written in at most this many words.
const MAX_DATE_WORDS: usize = 4;
/// A longer period is a year, and a bare year is too often just a number.
const MAX_PERIOD_DAYS: i32 = 31;
/// Nearness falls by a factor of e for each this many days that a note is too early.
const EARLY_DECAY_DAYS: f32 = 3.0;
/// Things are written down after they happen, so a late note loses its nearness more slowly.
const LATE_DECAY_DAYS: f32 = 10.0;

/// A span of days, which are counted from 1970. It includes both ends.
#[derive(Clone, Copy)]
pub(super) struct Days {
    pub(super) first: i32,
    pub(super) last: i32,
}

impl Days {
    pub(super) fn of(period: Period) -> Self {
        Self {
            first: period.first().day_number(),
            last: period.last().day_number(),
        }
    }

    pub(super) fn single(day: Date) -> Self {
        Self {
            first: day.day_number(),
            last: day.day_number(),
        }
    }
}

/// Returns the days and months that `text` names.
pub(super) fn named_in(text: &str) -> Vec<Days> {
    let words: Vec<_> = text
        .split_whitespace()
        .map(|word| word.trim_matches(|character: char| !character.is_alphanumeric()))
        .collect();
    let mut periods = Vec::new();
    let mut rest = words.as_slice();
    while !rest.is_empty() && periods.len() < MAX_PERIODS {
        if let Some((days, after)) = split_leading_period(rest) {
            periods.push(days);
            rest = after;
        } else {
            rest = &rest[1..];
        }
    }
    periods
}

/// Reads as many of the first `words` as possible as a day or month. Returns it and the others.
fn split_leading_period<'a>(words: &'a [&'a str]) -> Option<(Days, &'a [&'a str])> {
    for length in (1..=words.len().min(MAX_DATE_WORDS)).rev() {
        let (leading, rest) = words.split_at(length);
        if let Ok(period) = leading.join(" ").parse::<Period>() {
            let days = Days::of(period);
            if days.last - days.first <= MAX_PERIOD_DAYS {
                return Some((days, rest));
            }
        }
    }
    None
}

/// Returns 1 for a day inside one of `periods`, and less the further it is from all of them.
pub(super) fn nearness(periods: &[Days], day: Option<i32>) -> f32 {
    let Some(day) = day else {
        return 0.0;
    };
    let mut nearest = 0.0f32;
    for period in periods {
        let days_early = (period.first - day).max(0) as f32;
        let days_late = (day - period.last).max(0) as f32;
        let distance = days_early / EARLY_DECAY_DAYS + days_late / LATE_DECAY_DAYS;
        nearest = nearest.max((-distance).exp());
    }
    nearest
}
