//! Dates named in a question, against the day on which a note was recorded.

use engram_model::Period;

/// The days and months that `text` names, each as its first and last day since 1970.
pub(super) fn named_in(text: &str) -> Vec<(i32, i32)> {
    let words: Vec<_> = text
        .split_whitespace()
        .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
        .collect();
    let mut periods = Vec::new();
    let mut at = 0;
    while at < words.len() && periods.len() < 8 {
        let longest = (1..=(words.len() - at).min(4)).rev().find_map(|length| {
            let period: Period = words[at..at + length].join(" ").parse().ok()?;
            // A bare year is too often just a number.
            (period.last().days_since(period.first()) <= 31).then_some((length, period))
        });
        periods.extend(
            longest.map(|(_, period)| (period.first().day_number(), period.last().day_number())),
        );
        at += longest.map_or(1, |(length, _)| length);
    }
    periods
}

/// 1 inside a named period, and less with distance. Things are written down after they happen, so a
/// later note keeps more than an earlier one.
pub(super) fn nearness(periods: &[(i32, i32)], day: Option<i32>) -> f32 {
    let Some(day) = day else { return 0.0 };
    let near = |&(first, last): &(i32, i32)| {
        (-((first - day).max(0) as f32 / 3.0 + (day - last).max(0) as f32 / 10.0)).exp()
    };
    periods.iter().map(near).fold(0.0, f32::max)
}
