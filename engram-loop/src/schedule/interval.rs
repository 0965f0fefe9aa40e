//! How often a timer fires.

use std::str::FromStr;

use jiff::{SignedDuration, Span, SpanRelativeTo};

use crate::Loop;

/// The hour at which a daily timer fires, in local time.
pub(super) const DAILY_HOUR: i64 = 3;
const MINUTES_PER_HOUR: i64 = 60;
const HOURS_PER_DAY: i64 = 24;
const USUAL_MINUTES: i64 = 10;

/// An interval that every scheduler can keep exactly, because it divides the hour or the day.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interval {
    /// So many minutes.
    Minutes(i64),
    /// So many hours.
    Hours(i64),
    /// Once each night.
    Daily,
}

impl Interval {
    /// Learning goes by days, while a person may be waiting for the other loops.
    pub(super) fn usual_for(kind: Loop) -> Self {
        match kind {
            Loop::Learn => Self::Daily,
            Loop::Evolve | Loop::Reflect => Self::Minutes(USUAL_MINUTES),
        }
    }

    fn dividing_evenly(duration: SignedDuration) -> Option<Self> {
        let minutes = duration.as_mins();
        if minutes < 1 || duration != SignedDuration::from_mins(minutes) {
            return None;
        }
        if minutes < MINUTES_PER_HOUR {
            return (MINUTES_PER_HOUR % minutes == 0).then_some(Self::Minutes(minutes));
        }
        match duration.as_hours() {
            _ if minutes % MINUTES_PER_HOUR != 0 => None,
            HOURS_PER_DAY => Some(Self::Daily),
            hours => (HOURS_PER_DAY % hours == 0).then_some(Self::Hours(hours)),
        }
    }
}

impl FromStr for Interval {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let span = text.trim().parse::<Span>();
        let duration = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        duration
            .ok()
            .and_then(Self::dividing_evenly)
            .ok_or("give a time that divides an hour or a day, such as 10m, 2h or 1d")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_is_read_in_any_unit() {
        assert_eq!("15 minutes".parse(), Ok(Interval::Minutes(15)));
        assert_eq!("120m".parse(), Ok(Interval::Hours(2)));
        assert_eq!("1d".parse(), Ok(Interval::Daily));
    }

    #[test]
    fn an_interval_that_cron_would_keep_unevenly_is_refused() {
        for text in [
            "7m", "90m", "5h", "2d", "0m", "-10m", "90s", "10", "1 month",
        ] {
            assert!(text.parse::<Interval>().is_err(), "{text}");
        }
    }
}
