//! Finds the wording that notes have from a template, even where a name stands in each sentence.

use engram_model::Engram;
use foldhash::{HashMap, HashSet};

use super::{
    near_copies::{MIN_SIMILARITY_OUTSIDE_FORM, MIN_WORDS},
    shingles::{BlockReader, jaccard},
};

/// Wording that this many different files have is taken for part of a template.
const MIN_FILES: u32 = 5;

/// The shingles that many notes share.
pub(super) struct Form(HashSet<u64>);

impl Form {
    /// Finds the shared shingles of `engrams`. Files with the same bytes count once.
    pub(super) fn of<'a>(engrams: impl Iterator<Item = &'a Engram>) -> Self {
        let mut reader = BlockReader::default();
        let mut seen = HashSet::default();
        let mut counts: HashMap<u64, u32> = HashMap::default();
        for engram in engrams.filter(|engram| seen.insert(engram.summary().checksum)) {
            for shingle in reader.shingle_set(engram, |_| true) {
                *counts.entry(shingle).or_default() += 1;
            }
        }
        counts.retain(|_, count| *count >= MIN_FILES);
        Self(counts.into_keys().collect())
    }

    /// Whether two notes with nearly the same words have those from the form.
    pub(super) fn explains(&self, left: &Engram, right: &Engram) -> bool {
        if self.0.is_empty() || left.text() == right.text() {
            return false;
        }
        let mut reader = BlockReader::default();
        let [left, right] = [left, right].map(|engram| {
            let mut shingles = reader.shingle_set(engram, |_| true);
            shingles.retain(|shingle| !self.0.contains(shingle));
            shingles
        });
        left.len().min(right.len()) < MIN_WORDS
            || jaccard(&left, &right) < MIN_SIMILARITY_OUTSIDE_FORM
    }
}
