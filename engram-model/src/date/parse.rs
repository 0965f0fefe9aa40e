//! Reads a date as people type it.

use std::str::FromStr;

use super::calendar::{Date, Period};
use crate::text::excerpt;

/// The most characters of a text that an error quotes.
const MAX_QUOTED_CHARS: usize = 60;
/// The fewest letters that name a month or a weekday.
const MIN_ABBREVIATION_LEN: usize = 3;
const LAST_MONTH: i8 = 12;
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

impl FromStr for Period {
    type Err = DateError;

    fn from_str(written: &str) -> Result<Self, DateError> {
        use Part::{Month, Number, Year};

        let quoted = || excerpt(written, MAX_QUOTED_CHARS);
        let bare = written.trim().trim_start_matches('[').trim_end_matches(']');
        let text = without_time(bare).to_lowercase();
        let Some(parts) = split_parts(&text) else {
            return Err(DateError::Invalid(quoted()));
        };
        let period = match parts[..] {
            [Year(year)] => Self::year(year),
            [Year(year), Number(month) | Month(month)]
            | [Number(month) | Month(month), Year(year)] => Self::month(year, month),
            [Year(year), Number(month) | Month(month), Number(day)]
            | [Number(day), Month(month), Year(year)]
            | [Month(month), Number(day), Year(year)] => Self::day(year, month, day),
            // Wherever dates are written with dots, the day comes first.
            [Number(day), Number(month), Year(year)]
                if text.contains('.') || day > LAST_MONTH || day == month =>
            {
                Self::day(year, month, day)
            }
            [Number(month), Number(day), Year(year)] if day > LAST_MONTH => {
                Self::day(year, month, day)
            }
            [Number(1..), Number(1..), Year(_)] => return Err(DateError::Ambiguous(quoted())),
            _ => None,
        };
        period.ok_or_else(|| DateError::Invalid(quoted()))
    }
}

impl FromStr for Date {
    type Err = DateError;

    fn from_str(written: &str) -> Result<Self, DateError> {
        let period: Period = written.parse()?;
        if period.first() != period.last() {
            return Err(DateError::NotADay(excerpt(written, MAX_QUOTED_CHARS)));
        }
        Ok(period.first())
    }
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

/// One word of a date.
#[derive(Clone, Copy)]
enum Part {
    Year(i16),
    /// One or two digits, which may be a day or a month.
    Number(i8),
    /// A month that is given by its name.
    Month(i8),
}

/// Cuts off the time and zone unread, because a timestamp counts for its own calendar day.
fn without_time(text: &str) -> &str {
    let Some((to_hour, _)) = text.split_once(':') else {
        return text;
    };
    let before_hour = to_hour.trim_end_matches(|last: char| last.is_ascii_digit());
    match before_hour.strip_suffix(['T', 't', ' ']) {
        Some(day) => day.trim_end_matches(" at"),
        None => text,
    }
}

/// Splits a date in lower case into its parts. Returns `None` if a word has no place in a date.
fn split_parts(text: &str) -> Option<Vec<Part>> {
    let mut parts = Vec::new();
    for word in text.split(is_separator).filter(|word| !word.is_empty()) {
        if let Some(digits) = as_digits(word) {
            match digits.len() {
                1 | 2 => parts.push(Part::Number(digits.parse().ok()?)),
                4 => parts.push(Part::Year(digits.parse().ok()?)),
                // This is `YYYYMMDD`.
                8 => parts.extend([
                    Part::Year(digits[..4].parse().ok()?),
                    Part::Number(digits[4..6].parse().ok()?),
                    Part::Number(digits[6..].parse().ok()?),
                ]),
                _ => return None,
            }
        } else if let Some(index) = find_name(&MONTHS, word) {
            parts.push(Part::Month(index as i8 + 1));
        } else if word != "of" && find_name(&WEEKDAYS, word).is_none() {
            return None;
        }
    }
    Some(parts)
}

fn is_separator(character: char) -> bool {
    character.is_whitespace()
        || matches!(character, '-' | '/' | '.' | ',' | '–' | '年' | '月' | '日')
}

/// Returns the digits of a number such as `3` or `3rd`.
fn as_digits(word: &str) -> Option<&str> {
    let suffix = word.trim_start_matches(|first: char| first.is_ascii_digit());
    let digits = &word[..word.len() - suffix.len()];
    let is_number = !digits.is_empty() && matches!(suffix, "" | "st" | "nd" | "rd" | "th");
    is_number.then_some(digits)
}

/// Returns the index of the name that `word` spells out or abbreviates.
fn find_name(names: &[&str], word: &str) -> Option<usize> {
    if word.len() < MIN_ABBREVIATION_LEN {
        return None;
    }
    names.iter().position(|name| name.starts_with(word))
}
