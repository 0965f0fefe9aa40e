//! What a person did with a draft. Approvals are stored in the ledger.

mod word_diff;

use std::{collections::BTreeMap, fmt, time::Instant};

use engram_model::{
    Checksum, Date,
    text::{excerpt, slug, squeeze},
};
use serde::{Deserialize, Serialize};
use similar::TextDiff;

use self::word_diff::{DIFF_TIMEOUT, word_edits};
use crate::names::variant_name;

/// The stored line diff is cut to this many bytes.
const MAX_DIFF_BYTES: usize = 8000;
/// The stored note is cut to this many characters.
const MAX_NOTE_CHARS: usize = 300;
/// The edit rate over time covers this many weeks.
const SHOWN_WEEKS: usize = 12;
const DAYS_IN_WEEK: i32 = 7;

/// The record of how one draft was received.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Approval {
    /// The approval's id. A later approval with the same id takes its place.
    pub id: String,
    /// The day on which it was recorded.
    pub day: Date,
    /// The kind of draft.
    pub kind: String,
    /// How the draft was received.
    pub reception: Reception,
    /// A line diff from the draft to the approved text.
    pub diff: String,
    /// The request, or the reason.
    pub note: String,
    /// The removed and the added words of each place that changed.
    pub(crate) edits: Vec<[String; 2]>,
    /// The [mark](Self::checksum_of) of the approved text, or `None` if the draft was rejected.
    pub outcome: Option<Checksum>,
    /// The file of the engram that held the draft, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
}

/// A draft, and what became of it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Draft {
    /// The kind of draft, such as `email`. Edits are compared only within one kind.
    pub kind: String,
    /// What the agent wrote.
    pub text: String,
    /// What was approved, or `None` if the draft was rejected.
    pub approved: Option<String>,
    /// Whether the agent made the change on request.
    pub refined: bool,
    /// The request, or the reason.
    pub note: String,
}

/// How a draft was received.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Reception {
    /// It was used as it was, or with a trivial edit: spacing, case, punctuation or one typo.
    Kept,
    /// The person changed it.
    Edited,
    /// The agent changed it on request.
    Refined,
    /// It was not used.
    Rejected,
}

/// How drafts of one kind were received.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct EditRate {
    /// The kind of draft.
    pub kind: String,
    /// How many were kept.
    pub kept: usize,
    /// How many a person edited.
    pub edited: usize,
    /// How many the agent refined.
    pub refined: usize,
    /// How many were rejected.
    pub rejected: usize,
    /// The share that was not kept.
    pub rate: f32,
}

/// How the drafts of one week were received, whatever their kind.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WeeklyEditRate {
    /// The week's Monday.
    pub week: Date,
    /// How many drafts a person dealt with.
    pub drafts: usize,
    /// How many of them were not kept as they were.
    pub corrected: usize,
    /// That share.
    pub rate: f32,
}

impl WeeklyEditRate {
    /// Returns the rates of the latest weeks that have any of `approvals`, oldest first.
    pub(crate) fn latest<'a>(approvals: impl Iterator<Item = &'a Approval>) -> Vec<Self> {
        let some_monday = Date::new(2024, 1, 1).expect("that day exists");
        let mut rates = BTreeMap::new();
        for approval in approvals {
            let weekday = approval
                .day
                .days_since(some_monday)
                .rem_euclid(DAYS_IN_WEEK);
            let week = approval.day.plus_days(-weekday);
            let rate = rates.entry(week).or_insert(Self {
                week,
                drafts: 0,
                corrected: 0,
                rate: 0.0,
            });
            rate.drafts += 1;
            rate.corrected += usize::from(approval.reception != Reception::Kept);
            rate.rate = rate.corrected as f32 / rate.drafts as f32;
        }
        let older = rates.len().saturating_sub(SHOWN_WEEKS);
        rates.into_values().skip(older).collect()
    }
}

impl Approval {
    /// Compares a draft with what was approved, and returns the result without recording it.
    pub fn new(id: String, day: Date, draft: &Draft) -> Self {
        let before = normalise_line_ends(&draft.text);
        let after = draft.approved.as_deref().map(normalise_line_ends);
        let edits = after.as_ref().map(|after| word_edits(&before, after));
        let reception = match &edits {
            None => Reception::Rejected,
            Some(edits) if edits.is_empty() => Reception::Kept,
            Some(_) if draft.refined => Reception::Refined,
            Some(_) => Reception::Edited,
        };
        Self {
            id,
            day,
            kind: slug(&draft.kind),
            reception,
            diff: line_diff(&before, after.as_deref().unwrap_or_default()),
            note: excerpt(&draft.note, MAX_NOTE_CHARS),
            edits: edits.unwrap_or_default(),
            outcome: after.as_deref().map(Self::checksum_of),
            path: None,
        }
    }

    /// Returns a checksum of `text` that does not depend on how the text is spaced or wrapped.
    pub fn checksum_of(text: &str) -> Checksum {
        Checksum::of(squeeze(text))
    }

    pub(crate) fn has_note(&self) -> bool {
        !self.note.is_empty()
    }
}

impl fmt::Display for Reception {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&variant_name(self))
    }
}

impl EditRate {
    /// Returns one rate for each kind of draft among `approvals`.
    pub(crate) fn by_kind<'a>(approvals: impl Iterator<Item = &'a Approval>) -> Vec<Self> {
        let mut rates: BTreeMap<&str, Self> = BTreeMap::new();
        for approval in approvals {
            let rate = rates.entry(&approval.kind).or_insert_with(|| Self {
                kind: approval.kind.clone(),
                ..Self::default()
            });
            rate.add(approval.reception);
        }
        rates.into_values().collect()
    }

    fn add(&mut self, reception: Reception) {
        match reception {
            Reception::Kept => self.kept += 1,
            Reception::Edited => self.edited += 1,
            Reception::Refined => self.refined += 1,
            Reception::Rejected => self.rejected += 1,
        }
        let total = self.kept + self.edited + self.refined + self.rejected;
        self.rate = 1.0 - self.kept as f32 / total as f32;
    }
}

/// Returns `text` with LF line ends, and exactly one of them at its end.
fn normalise_line_ends(text: &str) -> String {
    format!("{}\n", text.replace("\r\n", "\n").trim_end())
}

/// Returns the time after which a diff settles for a coarser result.
pub(crate) fn diff_deadline() -> Instant {
    Instant::now() + DIFF_TIMEOUT
}

fn line_diff(before: &str, after: &str) -> String {
    let diff = TextDiff::configure()
        .timeout(DIFF_TIMEOUT)
        .diff_lines(before, after);
    let mut text = diff.unified_diff().context_radius(1).to_string();
    text.truncate(text.floor_char_boundary(MAX_DIFF_BYTES));
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{approval, day};

    fn reception(text: &str, approved: &str) -> Reception {
        approval("id", "email", text, Some(approved)).reception
    }

    #[test]
    fn spacing_case_and_punctuation_count_as_kept() {
        assert_eq!(
            reception("Hello, the  invoice", "hello the\nInvoice!"),
            Reception::Kept
        );
    }

    #[test]
    fn one_typo_counts_as_kept_and_two_do_not() {
        assert_eq!(
            reception("the invocie is here", "the invoice is here"),
            Reception::Kept
        );
        assert_eq!(
            reception("the invocie is now attahced", "the invoice is now attached"),
            Reception::Edited
        );
    }

    #[test]
    fn a_changed_digit_is_no_typo() {
        assert_eq!(
            reception("pay 10000 now", "pay 10001 now"),
            Reception::Edited
        );
    }

    #[test]
    fn a_draft_without_a_final_text_is_rejected() {
        assert_eq!(
            approval("id", "email", "Hello", None).reception,
            Reception::Rejected
        );
    }

    #[test]
    fn a_change_on_request_is_refined() {
        let draft = Draft {
            text: "Hello".into(),
            approved: Some("Goodbye".into()),
            refined: true,
            ..Draft::default()
        };
        assert_eq!(
            Approval::new("id".into(), day(0), &draft).reception,
            Reception::Refined
        );
    }

    #[test]
    fn edits_one_word_apart_are_stored_as_one_pair() {
        let approval = approval("id", "email", "a red big car", Some("a blue big van"));
        let stored = serde_json::to_value(approval).unwrap();
        assert_eq!(
            stored["edits"],
            serde_json::json!([["red big car", "blue big van"]])
        );
    }
}
