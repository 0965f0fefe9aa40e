use std::{fmt, str::FromStr};

use jiff::{SignedDuration, civil};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use crate::text::excerpt;

/// A calendar day, with no time zone.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Date(civil::Date);

/// A day, a month or a year, as people write them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    first: Date,
    last: Date,
}

/// Why a text is not a date.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DateError {
    /// Day and month could be swapped.
    #[error("`{0}` is ambiguous: day and month could be swapped; write it as YYYY-MM-DD")]
    Ambiguous(String),
    /// No such day, or no known spelling.
    #[error("`{0}` is an invalid date; write a real day as YYYY-MM-DD")]
    Invalid(String),
    /// A month or a year, where one day is needed.
    #[error("`{0}` is more than one day; write a day as YYYY-MM-DD")]
    NotADay(String),
}

const EPOCH: civil::Date = civil::date(1970, 1, 1);
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

impl Date {
    /// The given day, if the calendar has it.
    pub fn new(year: i16, month: i8, day: i8) -> Option<Self> {
        civil::Date::new(year, month, day).ok().map(Self)
    }

    /// The day `days` later, or earlier when negative. Stops at the ends of the calendar.
    #[must_use]
    pub fn plus_days(self, days: i32) -> Self {
        Self(
            self.0
                .saturating_add(SignedDuration::from_hours(i64::from(days) * 24)),
        )
    }

    /// The days from `earlier` to this one.
    pub fn days_since(self, earlier: Self) -> i32 {
        (self.0.duration_since(earlier.0).as_hours() / 24) as i32
    }

    /// The days since 1970-01-01.
    #[doc(hidden)]
    pub fn day_number(self) -> i32 {
        self.days_since(Self(EPOCH))
    }

    /// Whether this is a stand-in for "never", which other tools write as year 9999.
    #[doc(hidden)]
    pub fn is_far_future(self) -> bool {
        self.0.year() >= 9000
    }
}

impl Period {
    /// The first day.
    pub fn first(self) -> Date {
        self.first
    }

    /// The last day.
    pub fn last(self) -> Date {
        self.last
    }

    fn of(year: i16, month: Option<i16>, day: Option<i16>) -> Option<Self> {
        let small = |part: Option<i16>| i8::try_from(part.unwrap_or(1)).ok();
        let first = Date::new(year, small(month)?, small(day)?)?;
        let last = match (month, day) {
            (None, _) => Date(first.0.last_of_year()),
            (_, None) => Date(first.0.last_of_month()),
            _ => first,
        };
        Some(Self { first, last })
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

#[derive(Clone, Copy)]
enum Part {
    Year(i16),
    Number(i16),
    Month(i16),
}

impl FromStr for Period {
    type Err = DateError;

    fn from_str(original: &str) -> Result<Self, DateError> {
        use Part::{Month, Number, Year};
        let invalid = || DateError::Invalid(excerpt(original, 60));
        let text = without_time(
            original
                .trim()
                .trim_start_matches('[')
                .trim_end_matches(']'),
        )
        .to_lowercase();
        let period = match parts(&text).ok_or_else(invalid)?[..] {
            [Year(y)] => Self::of(y, None, None),
            [Year(y), Number(m) | Month(m)] | [Month(m) | Number(m), Year(y)] => {
                Self::of(y, Some(m), None)
            }
            [Year(y), Number(m) | Month(m), Number(d)]
            | [Number(d), Month(m), Year(y)]
            | [Month(m), Number(d), Year(y)] => Self::of(y, Some(m), Some(d)),
            [Number(d), Number(m), Year(y)] if text.contains('.') || d > 12 || d == m => {
                Self::of(y, Some(m), Some(d))
            }
            [Number(m), Number(d), Year(y)] if d > 12 => Self::of(y, Some(m), Some(d)),
            [Number(1..), Number(1..), Year(_)] => {
                return Err(DateError::Ambiguous(excerpt(original, 60)));
            }
            _ => None,
        };
        period.ok_or_else(invalid)
    }
}

/// A timestamp counts for its own calendar day, so the time and zone are cut off unread.
fn without_time(text: &str) -> &str {
    let Some(colon) = text.find(':') else {
        return text;
    };
    let before_hour = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    before_hour
        .strip_suffix(['T', 't', ' '])
        .map_or(text, |day| day.trim_end_matches(" at"))
}

fn parts(text: &str) -> Option<Vec<Part>> {
    let named = |names: &[&str], word: &str| {
        names
            .iter()
            .position(|n| word.len() >= 3 && n.starts_with(word))
    };
    let mut parts = Vec::new();
    for word in text
        .split(|c: char| c.is_whitespace() || "-/.,–年月日".contains(c))
        .filter(|w| !w.is_empty())
    {
        let digits = ["st", "nd", "rd", "th"]
            .iter()
            .find_map(|s| word.strip_suffix(s))
            .unwrap_or(word);
        if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) {
            match digits.len() {
                1 | 2 => parts.push(Part::Number(digits.parse().ok()?)),
                4 => parts.push(Part::Year(digits.parse().ok()?)),
                8 => parts.extend([
                    Part::Year(digits[..4].parse().ok()?),
                    Part::Number(digits[4..6].parse().ok()?),
                    Part::Number(digits[6..].parse().ok()?),
                ]),
                _ => return None,
            }
        } else if let Some(month) = named(&MONTHS, word) {
            parts.push(Part::Month(month as i16 + 1));
        } else if word != "of" {
            named(&WEEKDAYS, word)?;
        }
    }
    Some(parts)
}

impl FromStr for Date {
    type Err = DateError;

    fn from_str(text: &str) -> Result<Self, DateError> {
        let period: Period = text.parse()?;
        if period.first == period.last {
            Ok(period.first)
        } else {
            Err(DateError::NotADay(excerpt(text, 60)))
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
