//! Finds the words that a person changed in a draft, and ignores trivial changes.

use std::{
    ops::Range,
    time::{Duration, Instant},
};

use engram_model::text::{excerpt, fold};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::likeness::{is_unspaced, offset_in};

/// After this long, a diff settles for a coarser result.
pub(super) const DIFF_TIMEOUT: Duration = Duration::from_secs(1);
/// The most edits that are kept of one draft.
const MAX_EDITS: usize = 12;
/// Each side of an edit is cut to this many characters.
const MAX_EDIT_CHARS: usize = 300;
/// The lengths of word in which one changed letter is a typo. In a shorter word it often changes
/// the meaning.
const TYPO_WORD_CHARS: Range<usize> = 5..40;
/// A replacement of this many bytes is no typo, and is not worth measuring.
const MAX_TYPO_BYTES: usize = 200;
/// Punctuation that is ignored around a word. Signs and symbols, such as `-` and `%`, count.
const PUNCTUATION: &str = ".,;:!?\"'“”‘’„«»()*_`…—–。，、！？；：";

/// Returns the removed and the added words of each place where two texts differ.
///
/// There are none if the texts differ only in spacing, case, punctuation or one typo.
pub(super) fn word_edits(before: &str, after: &str) -> Vec<[String; 2]> {
    let old = Words::new(before);
    let new = Words::new(after);
    let hunks = hunks(&old, &new);
    if let [hunk] = &hunks[..]
        && let [removed] = &old.keys[hunk.removed.clone()]
        && let [added] = &new.keys[hunk.added.clone()]
        && is_typo(removed, added)
    {
        return Vec::new();
    }
    hunks
        .into_iter()
        .take(MAX_EDITS)
        .map(|hunk| [old.quote(hunk.removed), new.quote(hunk.added)])
        .collect()
}

/// The words of a text.
struct Words<'a> {
    text: &'a str,
    /// The bytes of `text` that each word takes up.
    spans: Vec<Range<usize>>,
    /// Each word as it is compared: without its case and the punctuation around it.
    keys: Vec<String>,
}

impl<'a> Words<'a> {
    fn new(text: &'a str) -> Self {
        let mut spans = Vec::new();
        let mut keys = Vec::new();
        for word in text
            .split_whitespace()
            .flat_map(|run| run.split_inclusive(is_unspaced))
        {
            let bare = word.trim_matches(|character| PUNCTUATION.contains(character));
            let key = fold(bare).replace('’', "'");
            if !key.is_empty() && key != "-" {
                let start = offset_in(text, word);
                spans.push(start..start + word.len());
                keys.push(key);
            }
        }
        Self { text, spans, keys }
    }

    /// Returns the words with these indexes as the text has them.
    fn quote(&self, indexes: Range<usize>) -> String {
        let spans = &self.spans[indexes];
        match (spans.first(), spans.last()) {
            (Some(first), Some(last)) => excerpt(&self.text[first.start..last.end], MAX_EDIT_CHARS),
            _ => String::new(),
        }
    }
}

/// One place where two texts differ, as indexes of words in the old and in the new text.
struct Hunk {
    removed: Range<usize>,
    added: Range<usize>,
}

/// Returns the places where the words differ. Places that are one word apart count as one.
fn hunks(old: &Words<'_>, new: &Words<'_>) -> Vec<Hunk> {
    let deadline = Some(Instant::now() + DIFF_TIMEOUT);
    let mut hunks: Vec<Hunk> = Vec::new();
    for operation in capture_diff_slices_deadline(Algorithm::Myers, &old.keys, &new.keys, deadline)
    {
        let (tag, removed, added) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            continue;
        }
        match hunks.last_mut() {
            Some(last) if removed.start <= last.removed.end + 1 => {
                last.removed.end = removed.end;
                last.added.end = added.end;
            }
            _ => hunks.push(Hunk { removed, added }),
        }
    }
    hunks
}

/// Returns whether one letter, other than the first, was added, dropped, replaced or swapped.
fn is_typo(removed: &str, added: &str) -> bool {
    TYPO_WORD_CHARS.contains(&removed.chars().count())
        && added.len() < MAX_TYPO_BYTES
        && removed
            .chars()
            .chain(added.chars())
            .all(char::is_alphabetic)
        && removed.chars().next() == added.chars().next()
        && strsim::osa_distance(removed, added) <= 1
}
