//! Calendar days, and periods of whole days.

use std::fmt;

use jiff::{SignedDuration, civil};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

const EPOCH: civil::Date = civil::date(1970, 1, 1);
const HOURS_PER_DAY: i64 = 24;
/// A date in this year or later stands for "never".
const FAR_FUTURE_YEAR: i16 = 9000;

/// A calendar day, with no time zone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(civil::Date);

/// A day, a month or a year, as people write them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    first: Date,
    last: Date,
}

impl Date {
    /// Returns the given day, if the calendar has it.
    pub fn new(year: i16, month: i8, day: i8) -> Option<Self> {
        civil::Date::new(year, month, day).ok().map(Self)
    }

    /// Returns the day `days` later, or earlier when negative. Stops at the ends of the calendar.
    #[must_use]
    pub fn plus_days(self, days: i32) -> Self {
        let duration = SignedDuration::from_hours(i64::from(days) * HOURS_PER_DAY);
        Self(self.0.saturating_add(duration))
    }

    /// Returns the number of days from `earlier` to this one.
    pub fn days_since(self, earlier: Self) -> i32 {
        (self.0.duration_since(earlier.0).as_hours() / HOURS_PER_DAY) as i32
    }

    /// Returns the number of days since 1970-01-01.
    pub fn day_number(self) -> i32 {
        self.days_since(Self(EPOCH))
    }

    /// Returns whether the year is 9000 or later. Other tools write such a date for "never".
    pub fn is_far_future(self) -> bool {
        self.0.year() >= FAR_FUTURE_YEAR
    }

    /// Writes the day by a pattern of `strftime`.
    pub(crate) fn format(self, pattern: &str) -> String {
        self.0.strftime(pattern).to_string()
    }
}

impl Period {
    /// Returns the first day.
    pub fn first(self) -> Date {
        self.first
    }

    /// Returns the last day.
    pub fn last(self) -> Date {
        self.last
    }

    pub(super) fn year(year: i16) -> Option<Self> {
        let first = Date::new(year, 1, 1)?;
        let last = Date(first.0.last_of_year());
        Some(Self { first, last })
    }

    pub(super) fn month(year: i16, month: i8) -> Option<Self> {
        let first = Date::new(year, month, 1)?;
        let last = Date(first.0.last_of_month());
        Some(Self { first, last })
    }

    pub(super) fn day(year: i16, month: i8, day: i8) -> Option<Self> {
        Date::new(year, month, day).map(Self::from)
    }
}

impl From<Date> for Period {
    fn from(day: Date) -> Self {
        Self {
            first: day,
            last: day,
        }
    }
}

impl fmt::Display for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Date {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Date {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Date {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map(Self)
            .map_err(D::Error::custom)
    }
}
