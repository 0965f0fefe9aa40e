//! Works out what one side did to each line of the base.
//!
//! A diff only says that one run of lines became another. A person who edits the last bullet and
//! adds one below it did two things, and only the first can conflict.

use std::{collections::HashSet, ops::Range};

use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::text::words;

/// The share of their words that two lines have in common, from which one is an edit of the other.
const MIN_LIKENESS: f32 = 0.5;
/// How many new lines are tried as the edit of one old line. This keeps the cost linear.
const MAX_LINES_AHEAD: usize = 50;

/// What one side did to the lines of the base.
pub(super) struct Edits<'a> {
    /// What each line of the base has become, or `None` where it was removed.
    pub(super) lines: Vec<Option<&'a str>>,
    /// The lines that were added before each line of the base, and lastly after them all.
    pub(super) added: Vec<Vec<&'a str>>,
}

impl<'a> Edits<'a> {
    pub(super) fn between(base: &[&'a str], side: &[&'a str]) -> Self {
        let mut edits = Self {
            lines: base.iter().copied().map(Some).collect(),
            added: vec![Vec::new(); base.len() + 1],
        };
        let mut old_start = 0;
        let mut new_start = 0;
        for operation in capture_diff_slices(Algorithm::Myers, base, side) {
            if let (DiffTag::Equal, old, new) = operation.as_tag_tuple() {
                edits.add_run(base, old_start..old.start, &side[new_start..new.start]);
                old_start = old.end;
                new_start = new.end;
            }
        }
        edits.add_run(base, old_start..base.len(), &side[new_start..]);
        edits
    }

    /// Returns the lines that this side added, wherever it did.
    pub(super) fn all_added(&self) -> HashSet<&'a str> {
        self.added.iter().flatten().copied().collect()
    }

    /// Records that the lines `old` became `new`, pairing those that are alike.
    fn add_run(&mut self, base: &[&str], old: Range<usize>, mut new: &[&'a str]) {
        let mut unpaired_from = old.start;
        for index in old.clone() {
            let Some(found) = most_alike(base[index], new) else {
                continue;
            };
            self.add_unlike(base, unpaired_from..index, &new[..found]);
            self.lines[index] = Some(new[found]);
            unpaired_from = index + 1;
            new = &new[found + 1..];
        }
        self.add_unlike(base, unpaired_from..old.end, new);
    }

    /// Records that the lines `old` gave way to `new`, which are not like them. A line that takes
    /// the place of another is still its edit, unless one of the two is blank.
    fn add_unlike(&mut self, base: &[&str], old: Range<usize>, mut new: &[&'a str]) {
        for index in old.clone() {
            let next_text = new.iter().position(|line| !line.trim().is_empty());
            self.lines[index] = None;
            if let Some(found) = next_text
                && !base[index].trim().is_empty()
            {
                self.added[index].extend(&new[..found]);
                self.lines[index] = Some(new[found]);
                new = &new[found + 1..];
            }
        }
        self.added[old.end].extend(new);
    }
}

/// Returns the index of the first of `candidates` that is most like `line`, if any is like it.
fn most_alike(line: &str, candidates: &[&str]) -> Option<usize> {
    let own_words: HashSet<&str> = words(line).collect();
    let mut best: Option<(usize, f32)> = None;
    for (index, candidate) in candidates.iter().take(MAX_LINES_AHEAD).enumerate() {
        let other_words: HashSet<&str> = words(candidate).collect();
        let shared = own_words.intersection(&other_words).count();
        let likeness = (2 * shared) as f32 / (own_words.len() + other_words.len()).max(1) as f32;
        if likeness >= MIN_LIKENESS && best.is_none_or(|(_, so_far)| likeness > so_far) {
            best = Some((index, likeness));
        }
    }
    best.map(|(index, _)| index)
}
