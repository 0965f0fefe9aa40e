//! What a person did with a draft.

use std::{collections::BTreeMap, ops::Range, time::Duration};

use engram_model::{
    Checksum, Date,
    text::{excerpt, fold, slug, squeeze},
};
use serde::{Deserialize, Serialize};
use similar::{DiffTag, TextDiff};

use crate::{likeness::is_unspaced, record::Record};

/// A draft, and what became of it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Draft {
    /// The kind of draft, such as `email`. Edits are compared only within one kind.
    pub kind: String,
    /// What the agent wrote.
    pub text: String,
    /// What was approved; absent if the draft was rejected.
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
    /// As it was, or with a trivial edit: spacing, case, punctuation or one typo.
    Kept,
    /// The person changed it.
    Edited,
    /// The agent changed it on request.
    Refined,
    /// It was not used.
    Rejected,
}

/// A recorded approval.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Approval {
    /// Its id.
    pub id: String,
    /// When.
    pub day: Date,
    /// The kind of draft.
    pub kind: String,
    /// How it was received.
    pub reception: Reception,
    /// A line diff.
    pub diff: String,
    /// The request, or the reason.
    pub note: String,
    /// The words that went and those that came, place by place.
    pub(crate) edits: Vec<[String; 2]>,
    #[doc(hidden)]
    pub outcome: Option<Checksum>,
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

impl std::fmt::Display for Reception {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl Approval {
    /// A later approval with the same id takes this one's place.
    #[doc(hidden)]
    pub fn new(id: String, day: Date, draft: &Draft) -> Self {
        let lines = |text: &str| text.replace("\r\n", "\n").trim_end().to_owned() + "\n";
        let (before, after) = (lines(&draft.text), draft.approved.as_deref().map(lines));
        let edits = after.as_ref().map(|after| edits(&before, after));
        let reception = match &edits {
            None => Reception::Rejected,
            Some(edits) if edits.is_empty() => Reception::Kept,
            Some(_) if draft.refined => Reception::Refined,
            Some(_) => Reception::Edited,
        };
        let diff = TextDiff::configure()
            .timeout(Duration::from_secs(1))
            .diff_lines(&*before, after.as_deref().unwrap_or(""));
        let mut diff = diff.unified_diff().context_radius(1).to_string();
        diff.truncate(diff.floor_char_boundary(8000));
        Self {
            id,
            day,
            kind: slug(&draft.kind),
            reception,
            diff,
            note: excerpt(&draft.note, 300),
            edits: edits.unwrap_or_default(),
            outcome: after.as_deref().map(Self::mark),
        }
    }

    /// Names a text, however it is wrapped.
    #[doc(hidden)]
    pub fn mark(text: &str) -> Checksum {
        Checksum::of(squeeze(text))
    }
}

/// Where each word of `text` stands, and the word without its case and the punctuation around it. Signs and symbols stay.
fn words(text: &str) -> (Vec<Range<usize>>, Vec<String>) {
    let is_punctuation = |c| ".,;:!?\"'“”‘’„«»()*_`…—–。，、！？；：".contains(c);
    let pieces = text
        .split_whitespace()
        .flat_map(|word| word.split_inclusive(is_unspaced));
    let word = |piece: &str| {
        let (start, key) = (
            piece.as_ptr() as usize - text.as_ptr() as usize,
            fold(piece.trim_matches(is_punctuation)).replace('’', "'"),
        );
        (!key.is_empty() && key != "-").then_some((start..start + piece.len(), key))
    };
    pieces.filter_map(word).unzip()
}

/// The places where the words differ, unless all of that is trivial. Places a word apart are one.
fn edits(before: &str, after: &str) -> Vec<[String; 2]> {
    let [(old, old_keys), (new, new_keys)] = [before, after].map(words);
    let deadline = std::time::Instant::now() + Duration::from_secs(1);
    let mut places: Vec<[Range<usize>; 2]> = Vec::new();
    for op in similar::capture_diff_slices_deadline(
        similar::Algorithm::Myers,
        &old_keys,
        &new_keys,
        Some(deadline),
    ) {
        match (op.as_tag_tuple(), places.last_mut()) {
            ((DiffTag::Equal, ..), _) => {}
            ((_, gone, come), Some([old, new])) if gone.start <= old.end + 1 => {
                (old.end, new.end) = (gone.end, come.end)
            }
            ((_, gone, come), _) => places.push([gone, come]),
        }
    }
    if let [[gone, come]] = &places[..]
        && let ([a], [b]) = (&old_keys[gone.clone()], &new_keys[come.clone()])
        && (5..40).contains(&a.chars().count())
        && b.len() < 200
        && a.chars().chain(b.chars()).all(char::is_alphabetic)
        && a.chars().next() == b.chars().next()
        && strsim::osa_distance(a, b) <= 1
    {
        return Vec::new();
    }
    let text = |whole: &str, words: &[Range<usize>]| {
        words
            .first()
            .zip(words.last())
            .map_or(String::new(), |(first, last)| {
                excerpt(&whole[first.start..last.end], 300)
            })
    };
    places
        .into_iter()
        .take(12)
        .map(|[gone, come]| [text(before, &old[gone]), text(after, &new[come])])
        .collect()
}

#[doc(hidden)]
impl Record {
    pub fn edit_rates(&self) -> Vec<EditRate> {
        let mut rates: BTreeMap<&str, EditRate> = BTreeMap::new();
        for Approval {
            kind, reception, ..
        } in self.approvals.values()
        {
            let own = rates.entry(kind).or_insert_with(|| EditRate {
                kind: kind.clone(),
                ..EditRate::default()
            });
            *match reception {
                Reception::Kept => &mut own.kept,
                Reception::Edited => &mut own.edited,
                Reception::Refined => &mut own.refined,
                Reception::Rejected => &mut own.rejected,
            } += 1;
            own.rate =
                1.0 - own.kept as f32 / (own.kept + own.edited + own.refined + own.rejected) as f32;
        }
        rates.into_values().collect()
    }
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
