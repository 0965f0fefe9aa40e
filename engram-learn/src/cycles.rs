//! How the cycles of an agent's own loop end, and when that loop is stuck.

use std::{collections::BTreeSet, fmt, str::FromStr};

use engram_model::text::{fold, slug, words};
use serde::Serialize;

use crate::{
    journal::{JournalEntry, RecordedEntry, is_vague},
    names::{parse_variant, variant_name},
};

/// A loop is stuck after this many alike failures with no productive cycle between them.
const MAX_ALIKE_FAILURES: usize = 3;
/// Two causes are alike if they have this share of their words in common.
const ALIKE_CAUSES: f32 = 0.6;
/// These words make no step a new one.
const RETRY_WORDS: [&str; 6] = ["just", "once", "please", "retry", "time", "try"];

/// What came of one cycle of a loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum CycleOutcome {
    /// The work moved on.
    Productive,
    /// Nothing changed, but something was learned about the work ahead.
    Scout,
    /// There was nothing to do.
    Idle,
    /// Something was tried, and did not work.
    Failed,
}

/// Why an agent stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum StopReason {
    /// All of the work is done.
    Done,
    /// A person stopped it.
    ByPerson,
    /// Its context was full.
    OutOfContext,
}

/// A loop that keeps failing in one way.
#[derive(Debug)]
pub struct Rut<'a> {
    /// How many alike failures there have been.
    pub failures: usize,
    /// The cause of the last one.
    pub cause: &'a str,
    /// The steps that led to those failures, or were planned after them.
    tried: Vec<&'a str>,
}

impl<'a> Rut<'a> {
    /// Returns the rut that the last of `entries` are in, if they are in one.
    pub fn of(entries: &'a [RecordedEntry]) -> Option<Self> {
        let has = |position: &usize, outcome| entries[*position].entry.outcome == Some(outcome);
        let since_progress = (0..entries.len())
            .rev()
            .take_while(|position| !has(position, CycleOutcome::Productive));
        let mut failed = since_progress
            .filter(|position| has(position, CycleOutcome::Failed))
            .peekable();
        let cause = entries[*failed.peek()?].entry.cause_of_failure();
        let mut rut = Self {
            failures: 0,
            cause,
            tried: Vec::new(),
        };
        for position in failed {
            if are_alike(cause, entries[position].entry.cause_of_failure()) {
                rut.failures += 1;
                let around = &entries[position.saturating_sub(1)..=position];
                rut.tried
                    .extend(around.iter().map(|recorded| recorded.entry.next.as_str()));
            }
        }
        (rut.failures >= MAX_ALIKE_FAILURES).then_some(rut)
    }

    /// Whether `entry` made no progress, and plans a step that has been tried.
    pub fn is_repeated_by(&self, entry: &JournalEntry) -> bool {
        let planned = step_words(&entry.next);
        entry.outcome != Some(CycleOutcome::Productive)
            && !planned.is_empty()
            && self
                .tried
                .iter()
                .any(|tried| planned.is_subset(&step_words(tried)))
    }
}

impl fmt::Display for Rut<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{} cycles have failed alike, so change the approach: a Next that was tried is refused",
            self.failures
        )
    }
}

/// Compares two causes without their numbers, such as a time, a line or an attempt.
fn are_alike(first: &str, second: &str) -> bool {
    let telling_words = |cause: &str| {
        let mut telling = step_words(cause);
        telling.retain(|word| !word.contains(|character: char| character.is_ascii_digit()));
        telling
    };
    let first = telling_words(first);
    let second = telling_words(second);
    let shared = first.intersection(&second).count();
    shared as f32 >= ALIKE_CAUSES * first.len().max(second.len()) as f32
}

fn step_words(text: &str) -> BTreeSet<String> {
    let text = fold(text);
    let concrete = words(&text).filter(|word| !is_vague(word) && !RETRY_WORDS.contains(word));
    concrete.map(str::to_owned).collect()
}

impl FromStr for CycleOutcome {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let all = [Self::Productive, Self::Scout, Self::Idle, Self::Failed];
        parse_variant(&all, &slug(text)).ok_or("it is productive, scout, idle or failed")
    }
}

impl FromStr for StopReason {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match slug(&text.replace('_', " ")).trim_start_matches("stopped-") {
            "done" => Ok(Self::Done),
            "person" | "by-person" | "by-a-person" => Ok(Self::ByPerson),
            "context" | "out-of-context" => Ok(Self::OutOfContext),
            _ => Err("it is done, by-person or out-of-context"),
        }
    }
}

impl fmt::Display for CycleOutcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&variant_name(self))
    }
}

impl fmt::Display for StopReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Done => "done",
            Self::ByPerson => "by a person",
            Self::OutOfContext => "out of context",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::{CycleOutcome::*, *};
    use crate::testing::learned;

    const STEP: &str = "Upload invoice 7 by FTP";

    fn cycle(outcome: CycleOutcome, cause: &str) -> RecordedEntry {
        let mut recorded = learned(0, "");
        recorded.entry = JournalEntry::new(STEP);
        recorded.entry.outcome = Some(outcome);
        recorded.entry.cause = cause.into();
        recorded
    }

    fn timeouts() -> Vec<RecordedEntry> {
        vec![
            cycle(Failed, "FTP timed out after 30 s"),
            cycle(Scout, ""),
            cycle(Failed, "The FTP server timed out after 31 s"),
            cycle(Failed, "The disk is full"),
            cycle(Failed, "ftp timed out after 62 s, again"),
        ]
    }

    #[test]
    fn three_alike_failures_are_a_rut_until_a_cycle_is_productive() {
        let mut entries = timeouts();
        assert!(Rut::of(&entries[..4]).is_none());
        assert_eq!(Rut::of(&entries).unwrap().failures, 3);

        entries.push(cycle(Productive, ""));

        assert!(Rut::of(&entries).is_none());
    }

    #[test]
    fn a_rut_takes_only_a_step_with_something_new_in_it() {
        let entries = timeouts();
        let rut = Rut::of(&entries).unwrap();
        let steps = [
            "Try again: upload invoice 7 by FTP!",
            "Upload invoice 7 by SFTP",
            "Upload invoice 8 by FTP",
        ];

        let are_repeats = steps.map(|step| rut.is_repeated_by(&JournalEntry::new(step)));

        assert_eq!(are_repeats, [true, false, false]);
        assert!(!rut.is_repeated_by(&cycle(Productive, "").entry));
    }
}
